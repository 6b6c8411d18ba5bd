// Reduces a page to its blocks of text and the boxes around them, with the measures that the classifier judges them by.

import { Attribute, BLOCK, HEADING, PREFORMATTED, Tag, TEXT } from '../codes.js';
import type { NodeStats } from '../node-stats.js';
import type { ChosenContent } from '../render.js';
import { gridOf } from '../table-grid.js';
import type { Tree } from '../tree.js';
import { traitsOf } from '../vocabulary.js';
import { hashNames, Wording } from './tokens.js';

/** A block with more unlinked letters than this is prose. */
export const LABEL_LETTERS = 60;
const MAX_NAME = 120;

/** A box is an element that holds text. Its counts include its descendants. */
export class Box {
  readonly node: number;
  readonly tag: number;
  /** The body is its own parent. */
  readonly parent: Box;
  readonly index: number;
  readonly depth: number;
  /** The nearest ancestor that holds more text. */
  readonly outer: Box;
  readonly letters: number;
  readonly linked: number;
  readonly hints: number;
  /** Hashes of the words in the element's tag, class, id and role. */
  readonly names: number[] = [];
  /** Boxes made from one template have the same kind. */
  kind = 0;
  /** Counts the siblings of the same kind, with the box itself. */
  alike = 1;
  blocks = 0;
  firstBlock: Block | undefined = undefined;
  prose = 0;
  images = 0;
  controls = 0;
  prices = 0;
  headings = 0;
  keptByRules = 0;

  constructor(stats: NodeStats, node: number, parent: Box | undefined, index: number) {
    this.node = node;
    this.tag = stats.tree.tag(node);
    this.parent = parent ?? this;
    this.index = index;
    this.depth = parent ? parent.depth + 1 : 0;
    this.letters = stats.letters(node);
    this.linked = stats.linked(node);
    this.hints = stats.hints(node);
    this.outer = parent?.letters === this.letters ? parent.outer : this.parent;
  }
}

/** A block is a run of inline text, a whole table of data, or a whole piece of code. It is kept or dropped as one. */
export class Block {
  /** The innermost box that holds all of the block. */
  box: Box;
  /** The tag of the block-level element around it. */
  readonly tag: number;
  readonly texts: number[] = [];
  readonly wording = new Wording();
  letters = 0;
  linked = 0;
  keptByRules = 0;

  constructor(box: Box, tag: number) {
    this.box = box;
    this.tag = tag;
  }
}

export interface Outline {
  /** Both lists are in document order, so the first box is the body. */
  boxes: [Box, ...Box[]];
  blocks: Block[];
}

export function outlineOf(stats: NodeStats, unwanted: Uint8Array, byRules: ChosenContent): Outline {
  const { tree } = stats;
  const boxes: Outline['boxes'] = [new Box(stats, tree.body, undefined, 0)];
  const blocks: Block[] = [];
  let open: Block | undefined;

  const addText = (node: number, box: Box, tag: number, kept: boolean): void => {
    if (!open) {
      open = new Block(box, tag);
      blocks.push(open);
    }
    while (node >= tree.end(open.box.node)) open.box = open.box.parent;
    open.texts.push(node);
    open.letters += tree.letters(node);
    open.linked += stats.linked(node);
    if (kept) open.keptByRules += tree.letters(node);
    open.wording.read(tree.html, tree.from(node), tree.to(node));
  };

  // The tree's depth limit bounds this recursion.
  const visit = (box: Box, blockTag: number, inWhole: boolean, inKept: boolean): void => {
    for (let node = box.node + 1, end = tree.end(box.node); node < end; node = tree.end(node)) {
      if (unwanted[node]) continue;
      const tag = tree.tag(node);
      const kept = (inKept || byRules.roots.includes(node)) && !byRules.dropped[node];
      const breaks = !inWhole && traitsOf(tag) & BLOCK;
      if (breaks) open = undefined;
      if (!stats.letters(node)) countWordless(tree, node, box);
      else if (tag === TEXT) addText(node, box, blockTag, kept);
      else {
        const inner = new Box(stats, node, box, boxes.length);
        boxes.push(inner);
        name(tree, inner);
        visit(inner, breaks ? tag : blockTag, inWhole || isWhole(tree, node, unwanted), kept);
      }
      if (breaks) open = undefined;
    }
  };
  visit(boxes[0], Tag.body, false, byRules.roots.includes(tree.body));
  sumUp(boxes, blocks);
  return { boxes, blocks };
}

function isWhole(tree: Tree, node: number, unwanted: Uint8Array): boolean {
  const tag = tree.tag(node);
  return tag === Tag.table ? gridOf(tree, node, unwanted) !== undefined : (traitsOf(tag) & PREFORMATTED) !== 0;
}

function countWordless(tree: Tree, element: number, box: Box): void {
  for (let node = element, end = tree.end(element); node < end; node++) {
    const tag = tree.tag(node);
    if (tag === Tag.img) box.images++;
    else if (tag === Tag.input || tag === Tag.button) box.controls++;
  }
}

function name(tree: Tree, box: Box): void {
  const { names, node } = box;
  // Custom elements are numbered anew on each page.
  box.kind = traitsOf(box.tag) || box.tag <= Tag.ul ? box.tag : 0;
  names.push(box.kind);
  for (let index = tree.from(node), to = tree.to(node); index < to; index++) {
    const id = tree.attributeId(index);
    if (id !== Attribute.class_ && id !== Attribute.id && id !== Attribute.role && id !== Attribute.itemprop) continue;
    const from = tree.valueFrom(index);
    const first = hashNames(tree.html, from, Math.min(tree.valueTo(index), from + MAX_NAME), names);
    if (id === Attribute.class_) box.kind ^= first;
  }
}

function sumUp(boxes: Box[], blocks: Block[]): void {
  for (const block of blocks) {
    const { box } = block;
    box.blocks++;
    box.prose += Math.max(0, block.letters - block.linked - LABEL_LETTERS);
    box.keptByRules += block.keptByRules;
    if (block.wording.currencies && block.letters < LABEL_LETTERS) box.prices++;
    if (traitsOf(block.tag) & HEADING) box.headings++;
    for (let around = box; !around.firstBlock; around = around.parent) around.firstBlock = block;
  }
  const siblings = new Map<number, number>();
  const keyOf = (box: Box) => (Math.imul(box.parent.index, 0x9e3779b1) ^ box.kind) >> 2;
  for (const box of boxes.slice(1).reverse()) {
    const { parent } = box;
    parent.blocks += box.blocks;
    parent.prose += box.prose;
    parent.images += box.images;
    parent.controls += box.controls + Number(box.tag === Tag.button);
    parent.prices += box.prices;
    parent.headings += box.headings;
    parent.keptByRules += box.keptByRules;
    if (box.letters < parent.letters) siblings.set(keyOf(box), (siblings.get(keyOf(box)) ?? 0) + 1);
  }
  for (const box of boxes) {
    box.alike = box.letters < box.parent.letters ? (siblings.get(keyOf(box)) ?? 1) : box.parent.alike;
  }
}
