// A small tree for the XML inside office files and books. Names lose their prefixes, which each program may choose.

import { Parser } from 'htmlparser2';
import { ConversionError } from './converter.js';

export interface XmlElement {
  name: string;
  attributes: Record<string, string | undefined>;
  children: (XmlElement | string)[];
}

/** It is called as each element ends. An element for which it returns true is left out of the tree, to save memory. */
export type Consumer = (element: XmlElement, ancestors: XmlElement[]) => boolean;

/** The parser's time grows with the square of the depth. */
const MAX_DEPTH = 512;

export function checkDepth(depth: number): void {
  if (depth >= MAX_DEPTH) throw new ConversionError('conversion-limit', `elements nest more than ${MAX_DEPTH} deep`);
}

const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

export async function parseXml(chunks: AsyncIterable<string> | string[], consume?: Consumer): Promise<XmlElement> {
  const root: XmlElement = { name: '', attributes: {}, children: [] };
  const open = [root];
  const parser = new Parser(
    {
      onopentag(name, given) {
        checkDepth(open.length);
        const attributes: XmlElement['attributes'] = {};
        // An element may have both `id` and `r:id`, and it is the second that refers to a part.
        for (const key in given) if (key.includes(':') || !(key in attributes)) attributes[localName(key)] = given[key];
        open.push({ name: localName(name), attributes, children: [] });
      },
      ontext: (text) => void open.at(-1)?.children.push(text),
      onclosetag() {
        const element = open.pop() as XmlElement;
        if (!consume?.(element, open)) open.at(-1)?.children.push(element);
      },
    },
    { xmlMode: true },
  );
  for await (const chunk of chunks) parser.write(chunk);
  parser.end();
  return root;
}

/** Lists an element's child elements, or those of one name. */
export const childrenOf = (parent: XmlElement | undefined, name?: string): XmlElement[] =>
  parent?.children.filter((node): node is XmlElement => typeof node !== 'string' && (!name || node.name === name)) ??
  [];

export const childOf = (parent: XmlElement | undefined, name: string): XmlElement | undefined =>
  parent?.children.find((node): node is XmlElement => typeof node !== 'string' && node.name === name);

/** Finds the outermost descendants of a name, in document order. */
export function* findAll(parent: XmlElement | undefined, name: string): Generator<XmlElement, undefined> {
  for (const child of childrenOf(parent)) {
    if (child.name === name) yield child;
    else yield* findAll(child, name);
  }
}

export const find = (parent: XmlElement | undefined, name: string): XmlElement | undefined =>
  findAll(parent, name).next().value;

export const textIn = (node: XmlElement | string | undefined): string =>
  typeof node === 'object' ? node.children.map(textIn).join('') : (node ?? '');
