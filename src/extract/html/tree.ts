import { decodeHTML, decodeHTMLAttribute } from 'entities/decode';
import { BLOCK, BRIEF_ATTRIBUTES, BRIEF_LENGTH, NOT_CONTENT, Tag, TEXT } from './codes.js';
import type { Kernel } from './kernel.js';
import { TAG_NAMES, traitsOf } from './vocabulary.js';

/** A `Node` and an `AttributeSpan` have this many fields. `kernel/tree.ts` gives their order, and that of a `Tree`. */
const NODE_SIZE = 6;
const ATTRIBUTE_SIZE = 6;

/**
 * Reads a page that is stored as flat arrays. A node is a number in document order, so the descendants of `node` are
 * those from `node + 1` up to `end(node)`. Node 0 is the html element. Text and attributes stay in the source until
 * they are requested. The next page overwrites the arrays in the kernel's memory, so nothing may keep a tree.
 */
export class Tree {
  readonly kernel: Kernel;
  readonly html: string;
  readonly size: number;
  readonly body: number;
  readonly tooDeep: boolean;
  readonly notable: number[] = [];
  readonly attributesSeen: number;
  private readonly otherTags: string[];
  private readonly nodes: number;
  private readonly attributes: number;

  constructor(kernel: Kernel, address: number, html: string, otherTags: string[]) {
    const field = (index: number) => kernel.number(address + index * 4);
    this.kernel = kernel;
    this.html = html;
    this.otherTags = otherTags;
    this.nodes = field(0) >> 2;
    this.size = field(1);
    this.attributes = field(2) >> 2;
    for (let i = 0; i < field(5); i++) this.notable.push(kernel.number(field(4) + i * 4));
    this.body = field(6);
    this.attributesSeen = field(7);
    this.tooDeep = field(8) !== 0;
    kernel.setHost({
      decoded: (from, to) => kernel.text(decodeHTML(html.slice(from, to))),
      decodedValue: (attribute) => kernel.text(this.value(attribute)),
    });
  }

  tag(node: number): number {
    return this.kernel.numbers[this.nodes + node * NODE_SIZE] ?? TEXT;
  }

  setTag(element: number, tag: number): void {
    this.kernel.numbers[this.nodes + element * NODE_SIZE] = tag;
  }

  parent(node: number): number {
    return this.kernel.numbers[this.nodes + node * NODE_SIZE + 1] ?? 0;
  }

  end(node: number): number {
    return this.kernel.numbers[this.nodes + node * NODE_SIZE + 2] ?? 0;
  }

  /** `from` and `to` bound a text node's characters, or an element's attributes. */
  from(node: number): number {
    return this.kernel.numbers[this.nodes + node * NODE_SIZE + 3] ?? 0;
  }

  to(node: number): number {
    return this.kernel.numbers[this.nodes + node * NODE_SIZE + 4] ?? 0;
  }

  /** Counts the characters of a text node that are not white space. */
  letters(node: number): number {
    return this.kernel.numbers[this.nodes + node * NODE_SIZE + 5] ?? 0;
  }

  tagNames(): string[] {
    return [...TAG_NAMES, ...this.otherTags];
  }

  tagName(node: number): string {
    const tag = this.tag(node);
    return TAG_NAMES[tag] ?? this.otherTags[tag - TAG_NAMES.length] ?? '';
  }

  /** `next` and `previous` return a sibling, or 0. They pass over white space. */
  next(node: number): number {
    return this.kernel.calls.nextSibling(node);
  }

  previous(node: number): number {
    return this.kernel.calls.previousSibling(node);
  }

  attributeId(index: number): number {
    return this.kernel.numbers[this.attributes + index * ATTRIBUTE_SIZE] ?? 0;
  }

  valueFrom(index: number): number {
    return this.kernel.numbers[this.attributes + index * ATTRIBUTE_SIZE + 3] ?? 0;
  }

  valueTo(index: number): number {
    return this.kernel.numbers[this.attributes + index * ATTRIBUTE_SIZE + 4] ?? 0;
  }

  value(index: number): string {
    const raw = this.html.slice(this.valueFrom(index), this.valueTo(index));
    return raw.includes('&') ? decodeHTMLAttribute(raw) : raw;
  }

  /** Returns the index of an element's attribute, or -1. */
  find(element: number, id: number): number {
    for (let index = this.from(element), to = this.to(element); index < to; index++) {
      if (this.attributeId(index) === id) return index;
    }
    return -1;
  }

  attribute(element: number, id: number): string | undefined {
    const index = this.find(element, id);
    return index < 0 ? undefined : this.value(index);
  }

  /** Returns the start of an attribute, or ''. Its cost is bounded, so each of an element's children may ask for it. */
  brief(element: number, id: number): string {
    if (this.tag(element) === TEXT) return '';
    for (
      let index = this.from(element), to = Math.min(this.to(element), index + BRIEF_ATTRIBUTES);
      index < to;
      index++
    ) {
      if (this.attributeId(index) !== id) continue;
      const from = this.valueFrom(index);
      return this.html.slice(from, Math.min(this.valueTo(index), from + BRIEF_LENGTH));
    }
    return '';
  }

  /** Finds an attribute that has no id in `Attribute`. `name` must be in lower case. */
  attributeNamed(element: number, name: string): string | undefined {
    for (let index = this.from(element), to = this.to(element); index < to; index++) {
      const at = this.attributes + index * ATTRIBUTE_SIZE;
      const written = this.html.slice(this.kernel.numbers[at + 1], this.kernel.numbers[at + 2]);
      if (written.toLowerCase() === name) return this.value(index);
    }
    return undefined;
  }

  /** Returns a text node's characters, with references decoded. */
  data(node: number): string {
    const raw = this.html.slice(this.from(node), this.to(node));
    return raw.includes('&') && !this.kernel.calls.isLiteral(node) ? decodeHTML(raw) : raw;
  }

  /** Returns an element's text on one line, without scripts and styles. */
  line(element: number, maxNodes = Number.POSITIVE_INFINITY): string {
    return oneLine(this.textBefore(element, Math.min(this.end(element), element + maxNodes)));
  }

  private textBefore(element: number, limit: number): string {
    let text = '';
    for (let node = element + 1, end = Math.min(this.end(element), limit); node < end; node = this.end(node)) {
      const tag = this.tag(node);
      if (tag === TEXT) text += this.data(node);
      else if (traitsOf(tag) & BLOCK || tag === Tag.br) text += ` ${this.textBefore(node, limit)} `;
      else if (!(traitsOf(tag) & NOT_CONTENT)) text += this.textBefore(node, limit);
    }
    return text;
  }
}

/** A single space is not matched, so that most text needs no copy. */
export const collapse = (text: string): string => text.replace(/[\s\0]{2,}|[^\S ]|\0/g, ' ').trim();

/** Collapses white space. The result is a copy, since a mere substring would keep the whole page in memory. */
export function oneLine(text: string): string {
  return Buffer.from(collapse(text)).toString();
}
