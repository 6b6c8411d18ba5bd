/*
 * A document's text is nearly its Markdown without the markup, so only the differences are stored. The marks of links,
 * code and emphasis are taken out of the Markdown, and steps make the text from what is left. A step is two bytes: how
 * many bytes to skip, and how many to copy. Two zeros are followed by a length and as many bytes of the text itself. Any
 * text can be written so, whatever the Markdown is.
 *
 * This is AssemblyScript. `../delta.ts` lays out the memory, with room for loops to pass an end by 16 bytes.
 */

const MAX_STEP = 255;
/** Where the two differ by more than markup, this much of the text is sought this far ahead. */
const SOUGHT = 8;
const WINDOW: usize = 2000;
/** White space and marks are often the text's own, so they are sought only this far. */
const NEAR: usize = 4;

const BACKSLASH: i8 = 0x5c;
const CLOSE_URL: i8 = 0x29;
/** The two bytes between a link's text and its URL. */
const OPEN_URL: u16 = 0x285d;

function equals(bytes: v128, byte: i8): v128 {
  return i8x16.eq(bytes, i8x16.splat(byte));
}

/** Returns a bit for each of the 16 bytes that is an asterisk, a backtick, a bracket or a backslash. */
function inlineMarks(bytes: v128): i32 {
  const brackets = i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(0x5b)), i8x16.splat(3));
  return i8x16.bitmask(v128.or(brackets, v128.or(equals(bytes, 0x2a), equals(bytes, 0x60))));
}

/** Headings, lists, quotes and tables are marked with these. */
function isOtherMarkup(byte: u8): bool {
  return (
    byte <= 0x21 || (byte >= 0x2d && byte <= 0x39) || byte === 0x23 || byte === 0x3e || byte === 0x5f || byte === 0x7c
  );
}

function afterUrl(from: usize, to: usize): usize {
  for (let at = from; at < to; ) {
    const bytes = v128.load(at);
    const found = i8x16.bitmask(v128.or(equals(bytes, CLOSE_URL), equals(bytes, BACKSLASH)));
    at += ctz(found | 0x10000);
    if (!found) continue;
    if (load<i8>(at) === CLOSE_URL) return at + 1;
    at += 2;
  }
  return to;
}

/** Returns where the result ends. Stored steps depend on exactly what is left, so a change here is one of the format. */
export function removeInlineMarks(from: usize, to: usize, out: usize): usize {
  let end = out;
  for (let at = from; at < to; ) {
    const bytes = v128.load(at);
    const length = min(usize(ctz(inlineMarks(bytes) | 0x10000)), to - at);
    v128.store(end, bytes);
    end += length;
    at += length;
    if (length === 16 || at === to) continue;
    const hasNext = at + 1 < to;
    if (hasNext && load<i8>(at) === BACKSLASH) store<u8>(end++, load<u8>(++at));
    else if (hasNext && load<u16>(at) === OPEN_URL) at = afterUrl(at + 2, to) - 1;
    at++;
  }
  return end;
}

/** Returns where this byte comes next, if only markup comes before it, and otherwise 0. */
function afterMarkup(from: usize, to: usize, wanted: u8): usize {
  for (let at = from; at < to; at++) {
    if (load<u8>(at) === wanted) return at;
    if (!isOtherMarkup(load<u8>(at))) break;
  }
  return 0;
}

function find(from: usize, to: usize, sought: u64): usize {
  for (let at = from; at + SOUGHT <= to; at += 16) {
    for (let found = i8x16.bitmask(equals(v128.load(at), i8(sought))); found; found &= found - 1) {
      const place = at + ctz(found);
      if (place + SOUGHT <= to && load<u64>(place) === sought) return place;
    }
  }
  return 0;
}

function commonLength(first: usize, second: usize, most: i32): i32 {
  for (let length = 0; length < most; length += 16) {
    const different = i8x16.bitmask(i8x16.ne(v128.load(first + length), v128.load(second + length)));
    if (different) return min(most, length + ctz(different));
  }
  return most;
}

/** Returns where the steps end. They take at most four bytes for each of the text's, and one for each 127 of `plain`. */
export function writeSteps(text: usize, textEnd: usize, plain: usize, plainEnd: usize, out: usize): usize {
  let end = out;
  for (let at = text, read = plain; at < textEnd; ) {
    const byte = load<u8>(at);
    const isWord = byte > 0x20 && !(inlineMarks(v128.load(at)) & 1);
    const limit = min(plainEnd, read + (isWord ? WINDOW : NEAR));
    let from = afterMarkup(read, limit, byte);
    if (!from && isWord && at + SOUGHT <= textEnd) from = find(read, limit, load<u64>(at));
    if (!from) {
      const length = isWord ? min(SOUGHT, i32(textEnd - at)) : 1;
      store<u32>(end, length << 16);
      store<u64>(end + 3, load<u64>(at));
      end += 3 + length;
      at += length;
      continue;
    }
    for (; from - read > usize(MAX_STEP); read += MAX_STEP, end += 2) store<u16>(end, MAX_STEP);
    const copied = commonLength(at, from, min(MAX_STEP, i32(min(textEnd - at, plainEnd - from))));
    store<u16>(end, i32(from - read) | (copied << 8));
    end += 2;
    at += copied;
    read = from + copied;
  }
  return end;
}

export function followSteps(steps: usize, stepsEnd: usize, plain: usize, out: usize): void {
  for (let at = steps, read = plain, end = out; at < stepsEnd; ) {
    const isOwn = !load<u16>(at);
    const length = usize(load<u8>(at + (isOwn ? 2 : 1)));
    read += load<u8>(at);
    const from = isOwn ? at + 3 : read;
    for (let copied: usize = 0; copied < length; copied += 16) v128.store(end + copied, v128.load(from + copied));
    end += length;
    if (!isOwn) read += length;
    at += isOwn ? 3 + length : 2;
  }
}
