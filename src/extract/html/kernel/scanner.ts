// The HTML standard's tokenizer. It reads each character once.

import { Tag } from '../codes';
import {
  APOSTROPHE,
  BANG,
  CLOSE_BRACKET,
  EQUALS,
  equal,
  GREATER,
  HYPHEN,
  isLetter,
  LESS,
  QUESTION,
  QUOTE,
  SLASH,
  SPACE,
} from './characters';
import { otherTag } from './host';
import { ATTRIBUTE_START, idOf, step, TAG_START } from './names';
import { eightAt, find, sourceLength, startsWith, unitAt } from './page';
import { addAttribute, emptyTree, Tree, tree } from './tree';
import { addText, beginTree, endTag, finishTree, inForeign, startTag } from './tree-builder';

/** The bits stand for tab, line feed, form feed, carriage return and space. */
const SPACES: u64 = 0x100003600;
const NAME_ENDS: u64 = SPACES | (u64(1) << SLASH) | (u64(1) << GREATER);

let xml: bool = false;
let selfClosing = false;

function isIn(set: u64, unit: i32): bool {
  return unit < 64 && ((set >> unit) & 1) !== 0;
}

/** With `asXml`, as for XHTML, `<script/>` is a whole element. */
export function scan(asXml: bool): Tree {
  xml = asXml;
  emptyTree();
  beginTree();
  for (let at = text(0); at < sourceLength; at = text(at)) {
    const next = unitAt(at + 1);
    if (isLetter(next)) at = tag(at + 1, false);
    else if (next === SLASH && isLetter(unitAt(at + 2))) at = tag(at + 2, true);
    else at = declaration(at);
    if (at >= sourceLength) break;
  }
  finishTree();
  return tree;
}

/** Reads up to the next markup, and returns where that is. */
function text(from: i32): i32 {
  let at = from;
  let letters = 0;
  for (;;) {
    const units = eightAt(at);
    const visible = i16x8.bitmask(i16x8.gt_u(units, i16x8.splat(i16(SPACE))));
    const count = ctz(i16x8.bitmask(equal(units, LESS)) | 256);
    letters += popcnt(visible & ((1 << count) - 1));
    at += count;
    if (count === 8) continue;
    const next = unitAt(at + 1);
    if (isLetter(next) || (next === SLASH && at + 2 < sourceLength) || next === BANG || next === QUESTION) break;
    if (at >= sourceLength) break;
    letters++;
    at++;
  }
  if (at > from) addText(from, at, letters);
  return at;
}

/** Reads from a tag's name on, and returns where the next text starts. */
function tag(from: i32, isEnd: bool): i32 {
  let at = from;
  let state = TAG_START;
  let unit = unitAt(at);
  do {
    state = step(state, unit);
    unit = unitAt(++at);
  } while (!isIn(NAME_ENDS, unit));
  let id = idOf(state);
  if (!id) id = otherTag(from, at);
  const first = tree.attributeCount;
  selfClosing = false;
  at = unit === GREATER ? at + 1 : attributes(at);
  if (at > sourceLength) return at;
  if (isEnd) endTag(id);
  else {
    const isRaw = startTag(id, first, tree.attributeCount, selfClosing);
    if (xml && selfClosing && id !== Tag.br) endTag(id);
    else if (isRaw) return rawText(id, at);
  }
  return at;
}

function attributes(start: i32): i32 {
  let at = start;
  let seen = 0;
  for (let unit = unitAt(at); unit !== GREATER; unit = unitAt(at)) {
    if (isIn(NAME_ENDS, unit)) {
      at++;
      selfClosing = unit === SLASH && unitAt(at) === GREATER;
      continue;
    }
    const nameFrom = at;
    let state = ATTRIBUTE_START;
    do {
      state = step(state, unit);
      unit = unitAt(++at);
    } while (!isIn(NAME_ENDS | (u64(1) << EQUALS), unit));
    const nameTo = at;
    while (isIn(SPACES, unit)) unit = unitAt(++at);
    let from = at;
    let to = at;
    if (unit === EQUALS) {
      do unit = unitAt(++at);
      while (isIn(SPACES, unit));
      if (unit === QUOTE || unit === APOSTROPHE) {
        from = at + 1;
        to = find(unit, from, sourceLength);
        at = to + 1;
      } else {
        from = at;
        while (unit !== GREATER && !isIn(SPACES, unit)) unit = unitAt(++at);
        to = at;
      }
    }
    if (at > sourceLength) return at;
    const id = idOf(state);
    // The first of a repeated attribute wins.
    if (!id || !(seen & (1 << id))) addAttribute(id, nameFrom, nameTo, from, to);
    seen |= 1 << id;
  }
  return at + 1;
}

/** Reads a comment, a doctype, a CDATA section, or malformed markup that counts as a comment. */
function declaration(start: i32): i32 {
  if (startsWith('<!--', start)) return commentEnd(start + 4);
  if (!(xml || inForeign()) || !startsWith('<![CDATA[', start)) return find(GREATER, start + 2, sourceLength) + 1;
  const from = start + 9;
  let to = find(CLOSE_BRACKET, from, sourceLength);
  while (to < sourceLength && !startsWith(']]>', to)) to = find(CLOSE_BRACKET, to + 1, sourceLength);
  addText(from, to, to - from);
  return to + 3;
}

function commentEnd(from: i32): i32 {
  if (startsWith('>', from)) return from + 1;
  if (startsWith('->', from)) return from + 2;
  for (let at = find(HYPHEN, from, sourceLength); at < sourceLength; at = find(HYPHEN, at + 1, sourceLength)) {
    if (startsWith('-->', at)) return at + 3;
    if (startsWith('--!>', at)) return at + 4;
  }
  return sourceLength;
}

function rawText(id: i32, from: i32): i32 {
  let to = sourceLength;
  if (id === Tag.script) to = scriptEnd(from);
  else if (id !== Tag.plaintext) {
    to = find(LESS, from, sourceLength);
    while (to < sourceLength && !isEndTag(id, to)) to = find(LESS, to + 1, sourceLength);
  }
  if (to > from) addText(from, to, to - from);
  return to;
}

/** After `<!--`, a script may write a whole script element, whose end tag does not end the outer script. */
function scriptEnd(from: i32): i32 {
  let inComment = false;
  let inInnerScript = false;
  for (let at = from; at < sourceLength; at = inComment ? at + 1 : find(LESS, at + 1, sourceLength)) {
    if (unitAt(at) !== LESS) {
      if (startsWith('-->', at)) inComment = inInnerScript = false;
    } else if (startsWith('<!--', at)) inComment = true;
    else if (isName(Tag.script, at + 1)) inInnerScript = inComment;
    else if (isEndTag(Tag.script, at)) {
      if (!inInnerScript) return at;
      inInnerScript = false;
    }
  }
  return sourceLength;
}

function isEndTag(id: i32, at: i32): bool {
  return unitAt(at + 1) === SLASH && isName(id, at + 2);
}

function isName(id: i32, from: i32): bool {
  let state = TAG_START;
  for (let at = from; state && !isIn(NAME_ENDS, unitAt(at)); at++) state = step(state, unitAt(at));
  return idOf(state) === id;
}
