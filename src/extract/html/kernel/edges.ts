// Describes the blocks at both edges of the rendered content, so that a crawl can compare them across a site's pages.
// The hashes are stored, so a change to them makes every site's template unknown until its pages are read again.
// `model/edge-blocks.ts` explains the result and reads it.

import { Attribute, CODE, PREFORMATTED, Tag, TEXT } from '../codes';
import { allocate } from './arena';
import { Block, blockAt, blockCount } from './blocks';
import { COLON, isDigit, isWhiteSpace } from './characters';
import { hashImage, mix } from './host';
import { traitsOf } from './names';
import { addressOf } from './page';
import { dataOf } from './references';
import { isDropped } from './renderer';
import { beginRows, closeRow, finishRows, openRow, putNumber } from './rows';
import { TextBuffer } from './text-buffer';
import {
  attributeAt,
  briefEnd,
  findAttribute,
  findBrief,
  isEmpty,
  isHeading,
  isWritten,
  nodeAt,
  previousSibling,
  tree,
} from './tree';

/** An edge ends after this many blocks or unlinked letters, and before code or a block that is longer than a notice or a menu. */
const MAX_BLOCKS = 80;
const MAX_EDGE_LETTERS = 2000;
const MAX_BLOCK_LETTERS = 1000;
const MAX_MENU_LETTERS = 10_000;
const MAX_LABEL_LETTERS = 60;
const MIN_MENU_LINKS = 3;
const LINKED_SHARE = 0.6;
const COPYRIGHT = 0xa9;
const WIDE_COLON = 0xff1a;

/** These are the values of `BlockKind`. */
enum Kind {
  text,
  heading,
  label,
  link,
  menu,
  middle,
}

/** Of the elements that start on one line, the innermost stands for the block. Only those at the edges get the other fields. */
@unmanaged
class Start {
  block: Block = changetype<Block>(0);
  hash: i32 = 0;
  letters: i32 = 0;
  kind: Kind = Kind.text;
  /** The block's markup does not tie it to the block before it. */
  standsApart: i32 = 0;
}

/** Describes the block that was measured last. */
@unmanaged
class Measures {
  letters: i32 = 0;
  linked: i32 = 0;
  links: i32 = 0;
  /** Counts the text nodes outside nested lists. A menu often unfolds the branch that leads to its page. */
  outerTexts: i32 = 0;
  partCount: i32 = 0;
}

const measures = changetype<Measures>(memory.data(offsetof<Measures>()));
/** Lists that block's images and text nodes. A text node in a nested list is negated. */
let parts: usize = 0;
const words = changetype<TextBuffer>(memory.data(offsetof<TextBuffer>()));
let starts: usize = 0;
let count = 0;
let root = 0;

function startAt(index: i32): Start {
  return changetype<Start>(starts + index * offsetof<Start>());
}

/** Writes the blocks in order, with one for all that lies between the edges. */
export function listEdges(content: i32): TextBuffer {
  root = content;
  parts = allocate(tree.size * 4);
  words.begin(MAX_BLOCK_LETTERS);
  findStarts();
  const leading = readEdge(0, 1, count);
  const trailing = readEdge(count - 1, -1, count - leading);
  beginRows();
  for (let index = 0; index < leading; index++) writeStart(index);
  if (leading + trailing < count) {
    const middle = startAt(leading);
    middle.hash = middle.standsApart = 0;
    middle.letters = MAX_BLOCK_LETTERS;
    middle.kind = Kind.middle;
    writeStart(leading);
  }
  for (let index = count - trailing; index < count; index++) writeStart(index);
  return finishRows();
}

function writeStart(index: i32): void {
  const start = startAt(index);
  openRow();
  putNumber(start.block.line);
  putNumber(start.block.markdownLine);
  putNumber(start.hash);
  putNumber(start.letters);
  putNumber(start.kind);
  putNumber(i32(!start.standsApart && continues(index)));
  closeRow();
}

function isList(tag: i32): bool {
  return tag === Tag.ul || tag === Tag.ol;
}

/** Markdown indents what these hold, so nothing inside them can be taken out alone. */
function isWhole(tag: i32): bool {
  return isList(tag) || tag === Tag.li || tag === Tag.dl || tag === Tag.dt || tag === Tag.dd || tag === Tag.blockquote;
}

function findStarts(): void {
  starts = allocate(blockCount * offsetof<Start>());
  count = 0;
  for (let index = 0, wholeEnd = 0; index < blockCount; index++) {
    const block = blockAt(index);
    if (block.node < wholeEnd) continue;
    const tag = nodeAt(block.node).tag;
    if (tag === Tag.tr || tag === Tag.caption) continue;
    if (isWhole(tag)) wholeEnd = nodeAt(block.node).end;
    if (count && startAt(count - 1).block.markdownLine === block.markdownLine) count--;
    startAt(count++).block = block;
  }
}

/** Describes the starts from `first` on in one direction, and returns how many belong to the edge. */
function readEdge(first: i32, direction: i32, available: i32): i32 {
  let length = 0;
  for (let letters = 0; length < min(available, MAX_BLOCKS) && letters < MAX_EDGE_LETTERS; length++) {
    const index = first + length * direction;
    const start = startAt(index);
    if (!measure(start.block.node, index + 1 < count ? startAt(index + 1).block.node : nodeAt(root).end)) break;
    describe(start);
    if (start.kind !== Kind.menu && start.kind !== Kind.link) letters += start.letters;
  }
  return length;
}

function addPart(part: i32): void {
  store<i32>(parts + measures.partCount++ * 4, part);
}

/** Returns false for a block that cannot be part of a template. */
function measure(from: i32, to: i32): bool {
  if (traitsOf(nodeAt(from).tag) & PREFORMATTED) return false;
  measures.letters = measures.linked = measures.links = measures.outerTexts = measures.partCount = 0;
  let linkEnd = nodeAt(nodeAt(from).parent).tag === Tag.a ? nodeAt(from).end : 0;
  let nestedEnd = 0;
  for (let index = from + 1; index < to; index++) {
    const node = nodeAt(index);
    const tag = node.tag;
    if (isDropped(index)) index = node.end - 1;
    else if (node.letters) {
      addPart(index < nestedEnd ? -index : index);
      if (index >= nestedEnd) measures.outerTexts++;
      measures.letters += node.letters;
      if (index < linkEnd) measures.linked += node.letters;
      if (measures.letters - measures.linked > MAX_BLOCK_LETTERS || measures.linked > MAX_MENU_LETTERS) return false;
    } else if (tag === Tag.a && findAttribute(node, Attribute.href) >= 0) {
      linkEnd = node.end;
      measures.links++;
    } else if (tag === Tag.img) addPart(index);
    else if (tag === Tag.math || traitsOf(tag) & (CODE | PREFORMATTED)) return false;
    else if (index >= nestedEnd && isList(tag)) nestedEnd = node.end;
  }
  return true;
}

function describe(start: Start): void {
  const element = nodeAt(start.block.node);
  const heads = isHeading(start.block.node);
  const isLinks = f64(measures.linked) > f64(measures.letters) * LINKED_SHARE;
  gatherWords(isLinks && isList(element.tag) && measures.outerTexts >= MIN_MENU_LINKS);
  // A copyright line changes with the year, and often has the time of the request.
  const isCopyright = holdsCopyright();
  let hash = hashWords(heads ? element.tag : 1, !isCopyright);
  for (let i = 0; i < measures.partCount; i++) {
    const part = load<i32>(parts + i * 4);
    if (part > 0 && nodeAt(part).tag === Tag.img) hash = hashImage(part, hash);
  }
  start.hash = mix(hash);
  start.letters = measures.letters;
  start.standsApart = i32(isCopyright || (isLinks && element.parent === tree.body));
  if (heads) start.kind = Kind.heading;
  else if (isLinks) start.kind = measures.links >= MIN_MENU_LINKS ? Kind.menu : Kind.link;
  else start.kind = measures.letters <= MAX_LABEL_LETTERS && endsInColon() ? Kind.label : Kind.text;
}

function gatherWords(onlyOuter: bool): void {
  words.length = 0;
  for (let i = 0; i < measures.partCount; i++) {
    const part = load<i32>(parts + i * 4);
    if ((onlyOuter && part < 0) || nodeAt(abs(part)).tag !== TEXT) continue;
    const data = dataOf(abs(part));
    words.copy(data.units, data.length);
  }
}

function holdsCopyright(): bool {
  for (let at = 0; at < words.length; at++) if (words.at(at) === COPYRIGHT) return true;
  return false;
}

function endsInColon(): bool {
  let at = words.length - 1;
  while (isWhiteSpace(words.at(at))) at--;
  return words.at(at) === COLON || words.at(at) === WIDE_COLON;
}

/** Spaces and marks are left out, since a menu may point at its current entry with one. */
function hashWords(seed: i32, withDigits: bool): i32 {
  let hash = seed;
  for (let at = 0; at < words.length; at++) {
    const unit = words.at(at);
    const counts =
      unit < 65 ? withDigits && isDigit(unit) : unit < 123 || (unit >= 0xc0 && (unit < 0x2000 || unit >= 0x2c00));
    if (counts) hash = (hash ^ unit) * 0x01000193;
  }
  return hash;
}

function isSubheading(index: i32): bool {
  return isHeading(index) && nodeAt(index).tag !== Tag.h1;
}

function continues(index: i32): bool {
  const element = startAt(index).block.node;
  if (followsProse(element)) return true;
  // Where the page declares its content, a headed section is the author's, such as a list of inherited methods.
  const tag = nodeAt(root).tag;
  const isDeclared =
    tag === Tag.main || tag === Tag.article || isWritten(findBrief(nodeAt(root), Attribute.role), 'main');
  return isDeclared && (isSubheading(element) || (index > 0 && isSubheading(startAt(index - 1).block.node)));
}

function isProse(index: i32): bool {
  const tag = nodeAt(index).tag;
  if (isHeading(index) || isList(tag) || tag === Tag.p || tag === Tag.dl) return true;
  return tag === Tag.blockquote || tag === Tag.pre || tag === Tag.table || tag === Tag.figure;
}

/** Authors write plain paragraphs, lists and headings side by side. A template's parts have boxes or classes of their own. */
function followsProse(element: i32): bool {
  const previous = previousSibling(element);
  if (!previous || !isProse(element) || !isProse(previous) || nodeAt(element).tag === Tag.h1) return false;
  const names = findBrief(nodeAt(element), Attribute.class_);
  if (isEmpty(names)) return true;
  const others = findBrief(nodeAt(previous), Attribute.class_);
  const length = briefEnd(names) - attributeAt(names).from;
  if (others < 0 || briefEnd(others) - attributeAt(others).from !== length) return false;
  return !memory.compare(addressOf(attributeAt(names).from), addressOf(attributeAt(others).from), length * 2);
}
