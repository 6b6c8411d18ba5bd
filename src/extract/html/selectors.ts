import { createRequire } from 'node:module';
import type { Options } from 'css-select';
import { messageOf } from '../../model/index.js';
import { TEXT } from './codes.js';
import { isInert } from './landmarks.js';
import { oneLine, type Tree } from './tree.js';

/** Bounds a field whose selector matches many elements inside one another. */
const MAX_FIELD_CHARACTERS = 1 << 20;

/** css-select needs an object for each node. */
interface Handle {
  node: number;
  parent: Handle | null;
  previous: Handle | null;
  children: Handle[];
}

const load = createRequire(import.meta.url);
/** The library is loaded on first use, because most crawls have no selectors. */
const cssSelect = () => load('css-select') as typeof import('css-select');

function splitField(field: string): { selector: string; attribute: string | undefined } {
  const found = /(?<!\\)@([\w:.-]+)\s*$/.exec(field);
  return { selector: field.slice(0, found?.index).trim(), attribute: found?.[1]?.toLowerCase() };
}

export function selectorProblem(selector: string): string | undefined {
  const css = splitField(selector).selector;
  if (!css) return 'the selector is empty';
  if (/(?<!\\)[>+~]$/.test(css)) return 'the selector ends in a combinator';
  try {
    cssSelect().compile(css);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function adapt(tree: Tree) {
  const elements: Handle[] = [];
  const handles = new Map<number, Handle>();
  for (let node = 0; node < tree.size; node = isInert(tree, node) ? tree.end(node) : node + 1) {
    const parent = handles.get(tree.parent(node)) ?? null;
    const last = parent?.children.at(-1) ?? null;
    const previous = last && tree.tag(last.node) === TEXT ? last.previous : last;
    const handle: Handle = { node, parent, previous, children: [] };
    parent?.children.push(handle);
    if (tree.tag(node) === TEXT) continue;
    handles.set(node, handle);
    elements.push(handle);
  }
  const names = tree.tagNames();
  const options: Options<Handle, Handle> = {
    adapter: {
      isTag: (handle): handle is Handle => tree.tag(handle.node) !== TEXT,
      getName: ({ node }) => names[tree.tag(node)] ?? '',
      getAttributeValue: ({ node }, name) => tree.attributeNamed(node, name),
      hasAttrib: ({ node }, name) => tree.attributeNamed(node, name) !== undefined,
      getParent: ({ parent }) => parent,
      getChildren: ({ children }) => children,
      getSiblings: (handle) => handle.parent?.children ?? [handle],
      prevElementSibling: ({ previous }) => previous,
      getText: ({ node }) => (tree.tag(node) === TEXT ? tree.data(node) : tree.line(node)),
      removeSubsets: (all) => all,
    },
  };
  return { elements, options };
}

/** Runs users' selectors on one page. The tree is adapted for css-select only when there is a selector to run. */
export class SelectorMatcher {
  private readonly tree: Tree;
  private adapted: ReturnType<typeof adapt> | undefined;

  constructor(tree: Tree) {
    this.tree = tree;
  }

  /** Returns the elements that match any of the selectors, in document order. */
  select(selectors: string[]): number[] {
    if (!selectors.length) return [];
    this.adapted ??= adapt(this.tree);
    const { elements, options } = this.adapted;
    const tests = selectors.map((selector) => cssSelect().compile(splitField(selector).selector, options));
    return elements.filter((element) => tests.some((test) => test(element))).map(({ node }) => node);
  }

  /** A field with no match is left out. */
  fields(fields: Record<string, string>): Record<string, string | string[]> {
    const entries = Object.entries(fields).flatMap(([name, field]): [string, string | string[]][] => {
      const values = this.values(field);
      return values[0] === undefined ? [] : [[name, values.length === 1 ? values[0] : values]];
    });
    return Object.fromEntries(entries);
  }

  private values(field: string): string[] {
    const { attribute } = splitField(field);
    const values: string[] = [];
    let room = MAX_FIELD_CHARACTERS;
    for (const node of this.select([field])) {
      const value = attribute ? oneLine(this.tree.attributeNamed(node, attribute) ?? '') : this.tree.line(node);
      if (value) values.push(oneLine(value.slice(0, room)));
      room -= value.length;
      if (room <= 0) break;
    }
    return values;
  }
}
