/*
 * A document's text is nearly its Markdown without the markup, so only the differences are stored. The marks of links,
 * code and emphasis are taken out of the Markdown, and steps make the text from what is left. A step is two bytes: how
 * many bytes to skip, and how many to copy. Two zeros are followed by a length and as many bytes of the text itself. Any
 * text can be written so, whatever the Markdown is.
 */

import { asBuffer } from './packed-content.js';

const MAX_STEP = 255;
const setOf = (characters: string) =>
  Uint8Array.from({ length: 256 }, (_, byte) => +characters.includes(String.fromCharCode(byte)));
const INLINE_MARKS = setOf('*[\\]`');
const OTHER_MARKUP = setOf('\n !#-.0123456789>_|~');
const CLOSE_TEXT = 0x5d;
const OPEN_URL = 0x28;
const CLOSE_URL = 0x29;
const BACKSLASH = 0x5c;
const SPACE = 0x20;
/** Where the two differ by more than markup, this much of the text is sought this far ahead in the Markdown. */
const SOUGHT = 12;
const WINDOW = 2000;
const scratch = new Uint8Array(2 ** 17);

/** The most bytes that `writeDelta` writes. */
export const maxDeltaBytes = (text: Uint8Array, markdown: Uint8Array): number =>
  4 * text.length + (markdown.length >> 6) + 2;

/** Stored steps depend on exactly what this leaves, so a change here is a change of the format. */
function withoutInlineMarks(markdown: Uint8Array): Uint8Array {
  const plain = markdown.length <= scratch.length ? scratch : new Uint8Array(markdown.length);
  let end = 0;
  for (let at = 0; at < markdown.length; at++) {
    const byte = markdown[at] as number;
    if (!INLINE_MARKS[byte]) plain[end++] = byte;
    else if (byte === BACKSLASH) plain[end++] = markdown[++at] ?? byte;
    else if (byte === CLOSE_TEXT && markdown[at + 1] === OPEN_URL) {
      for (at += 2; at < markdown.length && markdown[at] !== CLOSE_URL; at++) if (markdown[at] === BACKSLASH) at++;
    }
  }
  return plain.subarray(0, end);
}

/** Returns where this byte comes next, if only markup comes before it, and otherwise -1. */
function afterMarkup(plain: Uint8Array, from: number, wanted: number): number {
  for (let at = from; at < Math.min(plain.length, from + WINDOW); at++) {
    if (plain[at] === wanted) return at;
    if (!OTHER_MARKUP[plain[at] as number]) break;
  }
  return -1;
}

/** Writes the steps into `out` from `start` on, and returns where they end. */
export function writeDelta(text: Uint8Array, markdown: Uint8Array, out: Uint8Array, start: number): number {
  const plain = withoutInlineMarks(markdown);
  let end = start;
  for (let at = 0, read = 0; at < text.length; ) {
    const byte = text[at] as number;
    let from = afterMarkup(plain, read, byte);
    const isOdd = byte <= SPACE || INLINE_MARKS[byte];
    if (from < 0 && !isOdd) {
      const found = asBuffer(plain.subarray(read, read + WINDOW)).indexOf(text.subarray(at, at + SOUGHT));
      if (found >= 0) from = read + found;
    }
    if (from < 0) {
      const length = isOdd ? 1 : Math.min(SOUGHT, text.length - at);
      out[end++] = 0;
      out[end++] = 0;
      out[end++] = length;
      for (const last = at + length; at < last; at++) out[end++] = text[at] as number;
      continue;
    }
    for (; from - read > MAX_STEP; read += MAX_STEP) {
      out[end++] = MAX_STEP;
      out[end++] = 0;
    }
    const most = Math.min(MAX_STEP, text.length - at, plain.length - from);
    let copied = 1;
    while (copied < most && text[at + copied] === plain[from + copied]) copied++;
    out[end++] = from - read;
    out[end++] = copied;
    at += copied;
    read = from + copied;
  }
  return end;
}

export function applyDelta(delta: Uint8Array, markdown: Uint8Array, length: number): Uint8Array {
  const plain = withoutInlineMarks(markdown);
  const text = new Uint8Array(length);
  for (let at = 0, read = 0, end = 0; at < delta.length; ) {
    const skipped = delta[at++] as number;
    const copied = delta[at++] as number;
    if (skipped || copied) {
      read += skipped;
      for (const last = end + copied; end < last; end++) text[end] = plain[read++] as number;
    } else for (const last = end + (delta[at++] as number); end < last; end++) text[end] = delta[at++] as number;
  }
  return text;
}
