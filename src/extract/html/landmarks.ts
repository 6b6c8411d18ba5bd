import { Attribute, Tag, TEXT } from './codes.js';
import type { Tree } from './tree.js';

export interface Meta {
  element: number;
  /** The name is in lower case. An element with several of `name`, `property` and `http-equiv` is listed under each. */
  name: string;
  isPragma: boolean;
}

/** Landmarks are the elements that say something about the page as a whole, in document order. */
export interface Landmarks {
  /** Lists the `a` elements that have a `rel`. */
  links: number[];
  metas: Meta[];
  scripts: number[];
  times: number[];
  items: number[];
  title?: number;
  /** Lists the `h1` elements. */
  headings: number[];
  baseHref?: string;
}

/** A template's content is not part of the page, unless it is a declarative shadow root. */
export function isInert(tree: Tree, node: number): boolean {
  return tree.tag(node) === Tag.template && tree.attribute(node, Attribute.shadowrootmode) === undefined;
}

export function findLandmarks(tree: Tree): Landmarks {
  const found: Landmarks = { links: [], metas: [], scripts: [], times: [], headings: [], items: findItems(tree) };
  let foreignEnd = 0;
  let inertEnd = 0;
  for (const node of tree.notable) {
    if (node < inertEnd) continue;
    const tag = tree.tag(node);
    if (tag === Tag.a) found.links.push(node);
    else if (tag === Tag.meta) addMeta(tree, node, found.metas);
    else if (tag === Tag.script) found.scripts.push(node);
    else if (tag === Tag.time) found.times.push(node);
    else if (tag === Tag.h1) found.headings.push(node);
    else if (tag === Tag.base) found.baseHref ??= tree.attribute(node, Attribute.href);
    else if (tag === Tag.svg || tag === Tag.math) foreignEnd = Math.max(foreignEnd, tree.end(node));
    else if (tag === Tag.title && node >= foreignEnd) found.title ??= node;
    else if (isInert(tree, node)) inertEnd = tree.end(node);
  }
  return found;
}

function addMeta(tree: Tree, element: number, metas: Meta[]): void {
  for (let index = tree.from(element); index < tree.to(element); index++) {
    const id = tree.attributeId(index);
    const isPragma = id === Attribute.httpEquiv;
    if (isPragma || id === Attribute.name || id === Attribute.property) {
      metas.push({ element, name: tree.value(index).trim().toLowerCase(), isPragma });
    }
  }
}

function findItems(tree: Tree): number[] {
  const items: number[] = [];
  if (!(tree.attributesSeen & ((1 << Attribute.itemprop) | (1 << Attribute.itemtype)))) return items;
  for (let node = 0; node < tree.size; node = isInert(tree, node) ? tree.end(node) : node + 1) {
    if (tree.tag(node) === TEXT) continue;
    if (tree.find(node, Attribute.itemprop) >= 0 || tree.find(node, Attribute.itemtype) >= 0) items.push(node);
  }
  return items;
}
