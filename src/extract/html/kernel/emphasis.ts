// Emphasis is recorded as spans of the Markdown and marked at the end, when the text on both sides of each span is
// known.

import { allocate } from './arena';
import { ASTERISK, DELETE, isWhiteSpace, isWordy, SPACE } from './characters';
import { isPunctuation } from './host';
import { markdown } from './text-buffer';
import { encode } from './utf8';

@unmanaged
class Span {
  from: i32 = 0;
  to: i32 = 0;
  asterisks: i32 = 0;
}

let spans: usize = 0;
let count = 0;
/** Counts the asterisks of the open span, and is 0 if no span is open. */
export let openMark = 0;

function spanAt(index: i32): Span {
  return changetype<Span>(spans + index * offsetof<Span>());
}

export function beginSpans(maxSpans: i32): void {
  spans = allocate((maxSpans + 1) * offsetof<Span>());
  count = openMark = 0;
}

export function openSpan(asterisks: i32): void {
  spanAt(count).from = markdown.length;
  spanAt(count).asterisks = openMark = asterisks;
}

export function closeSpan(): void {
  if (openMark) spanAt(count++).to = markdown.length;
  openMark = 0;
}

/** Called before a backslash is inserted ahead of the Markdown's last code unit. */
export function widenLastSpan(): void {
  if (count && spanAt(count - 1).to === markdown.length) spanAt(count - 1).to++;
}

export function maxAsterisks(): i32 {
  return count * 4;
}

function beside(index: i32): i32 {
  return markdown.at(index) || SPACE;
}

/** CommonMark sees a delimiter only if it touches a word, or has space or punctuation on its other side. */
function isDelimited(insideAt: i32, outsideAt: i32): bool {
  const inside = beside(insideAt);
  if (isWhiteSpace(inside)) return false;
  const outside = beside(outsideAt);
  return isWhiteSpace(outside) || !isMark(inside, false) || isMark(outside, true);
}

function isMark(unit: i32, surely: bool): bool {
  return unit > DELETE ? isPunctuation(unit, surely) : unit > SPACE && unit < DELETE && !isWordy(unit);
}

/** Writes the Markdown as UTF-8, and returns its end. A span that a parser would show as stray asterisks stays plain. */
export function encodeMarkdown(start: usize): usize {
  let place = start;
  let done = 0;
  for (let i = 0; i < count; i++) {
    const span = spanAt(i);
    if (done && span.from === done) continue;
    if (!isDelimited(span.from, span.from - 1) || !isDelimited(span.to - 1, span.to)) continue;
    place = mark(encode(markdown, done, span.from, place), span);
    place = mark(encode(markdown, span.from, span.to, place), span);
    done = span.to;
  }
  return encode(markdown, done, markdown.length, place);
}

function mark(place: usize, span: Span): usize {
  store<u16>(place, ASTERISK * 0x101);
  return place + span.asterisks;
}
