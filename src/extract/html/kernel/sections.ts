// Divides the rendered content into sections: at headings, at the terms of definition lists, and at anchored entries.
// They are written as `encodeSections` in `model/sections.ts` writes them.

import { CODE, STRONG, Tag } from '../codes';
import { anchorOfEntry, anchorOfHeading, NO_ANCHOR } from './anchors';
import { allocate } from './arena';
import { Block, blockAt, blockCount } from './blocks';
import { headsCallout } from './callouts';
import { COLON, isWhiteSpace, NEWLINE, TAB } from './characters';
import { lineOf, shortLength } from './host';
import { traitsOf } from './names';
import { attributeValue } from './references';
import { isDropped } from './renderer';
import { beginRows, closeRow, dropLastRow, finishRows, openRow, putNull, putNumber, putString } from './rows';
import { TextBuffer, text } from './text-buffer';
import { isHeading, nodeAt } from './tree';

/** Holds the nodes at which the open entries end, outermost first. */
let entryEnds: usize = 0;
let openEntries = 0;
let entryLevel = 0;
let maxHeadingLength = 0;
let count = 0;
/** These describe the last section. */
let lastLine = -1;
let lastHasHeading = false;

/** The arguments are the constants of `model/sections.ts`. */
export function listSections(levelOfEntries: i32, longestHeading: i32, maxSections: i32): TextBuffer {
  entryLevel = levelOfEntries;
  maxHeadingLength = longestHeading;
  entryEnds = allocate(blockCount * 4);
  openEntries = count = 0;
  lastLine = -1;
  beginRows();
  for (let index = 0; index < blockCount && count < maxSections; index++) {
    const block = blockAt(index);
    const wereOpen = openEntries;
    while (openEntries && block.node >= load<i32>(entryEnds + (openEntries - 1) * 4)) openEntries--;
    if (openEntries < wereOpen) add(block, entryLevel + openEntries, 0, NO_ANCHOR);
    const tag = nodeAt(block.node).tag;
    if (tag === Tag.p || tag === Tag.li || tag === Tag.tr) readEntry(block);
    else if (tag === Tag.dt) readTerm(block);
    else if (isHeading(block.node)) readHeading(block);
  }
  return finishRows();
}

/** The heading is the block's first `length` units. Returns false if the line already starts a section with a heading. */
function add(block: Block, level: i32, length: i32, anchor: i32): bool {
  if (block.line !== lastLine) count++;
  else if (lastHasHeading) return false;
  else dropLastRow();
  lastLine = block.line;
  lastHasHeading = length > 0;
  openRow();
  putNumber(level);
  putString(text.addressOf(block.start), length);
  if (anchor === NO_ANCHOR) putNull();
  else {
    const name = attributeValue(anchor);
    putString(name.units, name.length);
  }
  putNumber(block.line);
  putNumber(block.markdownLine);
  closeRow();
  return true;
}

function addEntry(block: Block, length: i32, anchor: i32): void {
  if (length && add(block, entryLevel + openEntries, length, anchor))
    store<i32>(entryEnds + openEntries++ * 4, entryEnd(block.node));
}

function readHeading(block: Block): void {
  if (!firstText(block.node) || headsCallout(block.node)) return;
  const length = headingLength(block, lengthBefore(NEWLINE, block));
  if (!length) return;
  openEntries = 0;
  add(block, nodeAt(block.node).tag - Tag.h1 + 1, length, anchorOfHeading(block.node));
}

function readTerm(block: Block): void {
  if (!firstText(block.node)) return;
  const length = headingLength(block, lengthBefore(NEWLINE, block));
  const anchor = anchorOfEntry(block.node, nodeAt(block.node).end);
  // A term such as "Returns:" only labels a part of the entry around it.
  if (anchor !== NO_ANCHOR || text.at(block.start + length - 1) !== COLON) addEntry(block, length, anchor);
}

/**
 * A row, list item or paragraph is an entry if it has an anchor and starts with a name: a first cell, code or bold text.
 * Some editors give every paragraph an id, so an anchor alone is not enough.
 */
function readEntry(block: Block): void {
  const element = block.node;
  const first = firstText(element);
  const anchor = first ? anchorOfEntry(element, first) : NO_ANCHOR;
  if (anchor === NO_ANCHOR) return;
  let name = 0;
  for (let index = nodeAt(first).parent; index > element; index = nodeAt(index).parent) {
    if (traitsOf(nodeAt(index).tag) & (CODE | STRONG)) name = index;
  }
  if (!name && nodeAt(element).tag !== Tag.tr) return;
  let length = lengthBefore(TAB, block);
  if (name) {
    const named = lineOf(name);
    if (named.length < length && !memory.compare(named.units, text.addressOf(block.start), named.length * 2))
      length = named.length;
  }
  addEntry(block, headingLength(block, length), anchor);
}

/** Returns the first text node of the element that is shown, or 0. */
function firstText(element: i32): i32 {
  for (let index = element + 1, end = nodeAt(element).end; index < end; index++) {
    if (isDropped(index)) index = nodeAt(index).end - 1;
    else if (nodeAt(index).letters) return index;
  }
  return 0;
}

/** Measures the block's first line as far as `stop`, or until it is too long for a heading. */
function lengthBefore(stop: i32, block: Block): i32 {
  const end = min(text.length, block.start + maxHeadingLength + 1);
  let at = block.start;
  while (at < end && text.at(at) !== stop && text.at(at) !== NEWLINE) at++;
  return at - block.start;
}

/** Returns how many of the block's first `length` units make its heading. */
function headingLength(block: Block, length: i32): i32 {
  if (length > maxHeadingLength) return shortLength(text.addressOf(block.start), length);
  let end = length;
  while (end && isWhiteSpace(text.at(block.start + end - 1))) end--;
  return end;
}

/** A term's entry lasts until the next term, and an entry that opens a cell or an item takes in all of that. */
function entryEnd(element: i32): i32 {
  const parent = nodeAt(nodeAt(element).parent);
  const tag = nodeAt(element).tag;
  if (tag === Tag.p && (parent.tag === Tag.td || parent.tag === Tag.li)) return parent.end;
  let end = nodeAt(element).end;
  if (tag === Tag.dt) while (end < parent.end && nodeAt(end).tag !== Tag.dt) end = nodeAt(end).end;
  return end;
}
