// Writes a text node's words. It decodes references, collapses white space, and escapes what Markdown would misread.

import {
  AMPERSAND,
  ASTERISK,
  BACKSLASH,
  BACKTICK,
  between,
  CLOSE,
  DOLLAR,
  DOT,
  equal,
  HASH,
  isAmong,
  isDigit,
  isLetter,
  isWordy,
  LESS,
  OPEN_BRACKET,
  PIPE,
  SPACE,
  UNDERSCORE,
  unitOf,
} from './characters';
import { formulasIn } from './host';
import { addressOf, eightAt } from './page';
import { decode } from './references';
import { markdown, text } from './text-buffer';
import { isLiteral, nodeAt } from './tree';
import { Gap, OneLine, prepare, writeFormula, writer } from './writer';

enum Kind {
  plain,
  blank,
  invisible,
  markup,
}

const KINDS = memory.data(1 << 16);
memory.fill(KINDS, u8(Kind.invisible), SPACE);
memory.fill(KINDS + 0x2000, u8(Kind.blank), 11);
classify(' \t\n\f\r\u00a0\u1680\u2028\u2029\u202f\u205f\u3000', Kind.blank);
classify('\u007f\u00ad\u200b\ufeff', Kind.invisible);
classify('\\*_[]<`~&|#', Kind.markup);

function classify(characters: string, kind: Kind): void {
  for (let i = 0; i < characters.length; i++) store<u8>(unitOf(characters, i), kind, KINDS);
}

function kindOf(unit: i32): Kind {
  return load<u8>(unit, KINDS);
}

/** Sets a bit for each of eight units that may be neither plain nor a space. False positives are harmless. */
function specialUnits(units: v128): i32 {
  const marks = v128.or(
    v128.or(equal(units, HASH), equal(units, AMPERSAND)),
    v128.or(equal(units, ASTERISK), equal(units, LESS)),
  );
  const low = v128.or(between(units, 0, SPACE - 1), between(units, OPEN_BRACKET, BACKTICK));
  const high = v128.or(v128.or(between(units, PIPE, 0xad), between(units, 0x1680, 0x3000)), equal(units, 0xfeff));
  return i16x8.bitmask(v128.or(marks, v128.or(low, high)));
}

export function writeText(index: i32): void {
  const node = nodeAt(index);
  let from = node.from;
  if (!writer.code && mayHoldTex(from, node.to)) {
    for (let formula = formulasIn(index, writer.oneLine === OneLine.cell); load<i32>(formula); formula += 16) {
      writeRun(index, from, load<i32>(formula, 8));
      writeFormula(formula);
      from = load<i32>(formula, 12);
    }
  }
  writeRun(index, from, node.to);
}

/** A formula has a dollar sign or a backslash at each end. */
function mayHoldTex(from: i32, to: i32): bool {
  let marks = 0;
  for (let at = from; at < to; at += 8) {
    const units = eightAt(at);
    marks += popcnt(
      i16x8.bitmask(v128.or(equal(units, DOLLAR), equal(units, BACKSLASH))) & ((1 << min(8, to - at)) - 1),
    );
  }
  return marks > 1;
}

function writeRun(index: i32, from: i32, to: i32): void {
  const end = addressOf(to);
  const stop = words(addressOf(from), end, true);
  if (stop === end) return;
  if (isLiteral(index)) words(stop, end, false);
  else {
    const rest = decode(to - i32((end - stop) >> 1), to);
    words(rest.units, rest.units + rest.length * 2, false);
  }
}

export function writeLiteral(literal: string): void {
  words(changetype<usize>(literal), changetype<usize>(literal) + literal.length * 2, false);
}

/** Writes the units between two addresses, or only up to the first `&` with `untilReference`. Returns where it stopped. */
function words(from: usize, to: usize, untilReference: bool): usize {
  let at = from;
  for (; at < to; at += 2) {
    const kind = kindOf(load<u16>(at));
    if (kind === Kind.blank) writer.gap = writer.gap || Gap.space;
    else if (kind !== Kind.invisible) break;
  }
  if (at === to || (untilReference && load<u16>(at) === AMPERSAND)) return at;
  prepare(writer.code);

  const start = markdown.length;
  const first = i32(load<u16>(at));
  if (start === writer.lineStart && startsBlock(first)) markdown.put(BACKSLASH);
  let plain = text.reserve(i32((to - at) >> 1));
  let marked = markdown.reserve(i32(to - at));
  /** `blank` is 1 after a space. */
  let blank = 0;
  while (at < to) {
    // Eight units are copied at once, and those before the first special unit are kept.
    const units = v128.load(at);
    const spaces = i16x8.bitmask(equal(units, SPACE));
    const count = min(ctz(specialUnits(units) | (spaces & ((spaces << 1) | blank)) | 256), i32((to - at) >> 1));
    v128.store(plain, units);
    v128.store(marked, units);
    at += count * 2;
    plain += count * 2;
    marked += count * 2;
    blank = (((spaces << 1) | blank) >> count) & 1;
    if (count === 8 || at === to) continue;

    let unit = i32(load<u16>(at));
    if (unit === AMPERSAND && untilReference) break;
    at += 2;
    const kind = kindOf(unit);
    if (kind === Kind.invisible || (kind === Kind.blank && blank)) continue;
    blank = i32(kind === Kind.blank);
    if (blank) unit = SPACE;
    else if (kind === Kind.markup) {
      if (writer.code && unit === BACKTICK) writer.codeHasBacktick = true;
      const before = marked > markdown.start ? i32(load<u16>(marked - 2)) : 0;
      if ((!writer.code || unit === PIPE) && escapes(unit, before, at < to ? load<u16>(at) : 0)) {
        store<u16>(marked, BACKSLASH);
        marked += 2;
      }
    }
    store<u16>(plain, unit);
    store<u16>(marked, unit);
    plain += 2;
    marked += 2;
  }
  text.length = i32((plain - text.start) >> 1) - blank;
  markdown.length = i32((marked - markdown.start) >> 1) - blank;
  if (blank) writer.gap = Gap.space;
  if (start - writer.lineStart < 10 && isDigit(markdown.at(writer.lineStart))) escapeItemNumber(start);
  return at;
}

/** Tells whether a line that starts with `unit` would be read as another kind of block, unless `unit` is escaped anyway. */
function startsBlock(unit: i32): bool {
  return !isLetter(unit) && isAmong(unit, '#>-+=|:') && !(kindOf(unit) === Kind.markup && escapes(unit, 0, 0));
}

/** Keeps a line such as "1. July" from starting a list. Only what was written from `from` on is new. */
function escapeItemNumber(from: i32): void {
  let at = writer.lineStart;
  while (isDigit(markdown.at(at))) at++;
  if (at < from || (markdown.at(at) !== DOT && markdown.at(at) !== CLOSE)) return;
  if (writer.oneLine || (at + 1 < markdown.length && markdown.at(at + 1) !== SPACE)) return;
  markdown.insert(at, BACKSLASH, 1);
}

/** Tells whether `unit` would be read as markup between its neighbours. `next` is 0 if it is not known yet. */
function escapes(unit: i32, before: i32, next: i32): bool {
  if (unit === UNDERSCORE) return !(isWordy(next) && isWordy(before));
  if (unit === AMPERSAND) return next !== SPACE;
  if (unit === PIPE) return writer.oneLine === OneLine.cell;
  return unit !== HASH || writer.oneLine === OneLine.heading;
}
