/*
 * The text of a link is indexed with the page that has the link, under hashes of the page and the anchor that it leads
 * to. So it appears and disappears with its own page, in any order of crawling, and no other document is written.
 */

import { PART_CODE } from '../format';
import { Chunk, chunkEnd, nextChunk, tokenAt, tokensOf } from './chunks';
import { addOccurrence, targets } from './occurrences';
import { firstCodeOf, linkIdOf } from './terms';

const MAX_LABEL_BYTES = 200;
const MAX_LINKS = 5000;
const BACKSLASH = 0x5c;
const MULTIPLIER: u64 = 0x5851f42d4c957f2d;

const LABEL = memory.data(MAX_LABEL_BYTES + 32);
/** A hash table of the links that a page has had, each with the number of the page. */
const SEEN_SLOTS = 1 << 13;
const SEEN = memory.data(SEEN_SLOTS * 8);
let pages = 0;

function endsWith(from: usize, to: usize, suffix: string): bool {
  if (i32(to - from) < suffix.length) return false;
  for (let back = 1; back <= suffix.length; back++)
    if (load<u8>(to - back) !== suffix.charCodeAt(suffix.length - back)) return false;
  return true;
}

/** Leaves out the scheme, a folder's slash or index page, and Markdown's escapes, in which spellings of a URL differ. */
function hashOfPage(from: usize, to: usize): u64 {
  let end = to;
  if (endsWith(from, to, '/index.html')) end -= 10;
  else if (endsWith(from, to, '/index.htm') || endsWith(from, to, '/index.php')) end -= 9;
  if (endsWith(from, end, '/')) end--;
  let at = from;
  while (at < end && load<u8>(at) !== 0x3a) at++;
  let hash: u64 = 0;
  while (at < end) {
    // Eight bytes are taken at once unless an escape or the end lies among them.
    let word = load<u64>(at);
    if (at + 8 <= end && !v128.any_true(i8x16.eq(i64x2.splat(word), i8x16.splat(i8(BACKSLASH))))) at += 8;
    else {
      word = 0;
      for (let taken = 0; taken < 8 && at < end; at++)
        if (load<u8>(at) !== BACKSLASH) word |= u64(load<u8>(at)) << (8 * taken++);
    }
    hash = (hash ^ word) * MULTIPLIER;
    hash ^= hash >> 32;
  }
  return (hash * MULTIPLIER) >> 24;
}

/** The hash has 40 bits. */
export function pageHash(from: usize, to: usize): f64 {
  return f64(hashOfPage(from, to));
}

function hexDigit(at: usize): i32 {
  const byte = i32(load<u8>(at));
  return u32(byte - 0x30) < 10 ? byte - 0x30 : u32((byte | 32) - 0x61) < 6 ? (byte | 32) - 0x57 : -256;
}

/** The hash has 16 bits, is the same with or without percent-encoding, and is 0 only for no anchor. */
export function anchorHash(from: usize, to: usize): i32 {
  let hash = 0;
  for (let at = from; at < to; at++) {
    let byte = i32(load<u8>(at));
    if (byte === BACKSLASH) continue;
    if (byte === 0x25 && at + 2 < to && hexDigit(at + 1) * 16 + hexDigit(at + 2) >= 0) {
      byte = hexDigit(at + 1) * 16 + hexDigit(at + 2);
      at += 2;
    }
    hash = (hash ^ byte) * 0x01000193;
  }
  return from < to ? max(1, (hash ^ (hash >>> 16)) & 0xffff) : 0;
}

/** Returns the address of the first of the three bytes, or `to`. */
function find(from: usize, to: usize, a: i32, b: i32, c: i32): usize {
  for (let at = from; at < to; at += 16) {
    const bytes = v128.load(at);
    const found = i8x16.bitmask(
      v128.or(
        v128.or(i8x16.eq(bytes, i8x16.splat(i8(a))), i8x16.eq(bytes, i8x16.splat(i8(b)))),
        i8x16.eq(bytes, i8x16.splat(i8(c))),
      ),
    );
    if (found) return min(to, at + ctz(found));
  }
  return to;
}

/** A page that repeats a link has still only one say. Returns whether the link is new. */
function isNew(identity: u64): bool {
  const hash = i32((identity * MULTIPLIER) >> 32);
  let slot = (hash >>> 8) & (SEEN_SLOTS - 1);
  for (; load<i32>(SEEN + slot * 8) === pages; slot = (slot + 1) & (SEEN_SLOTS - 1)) {
    if (load<i32>(SEEN + slot * 8, 4) === hash) return false;
  }
  store<i32>(SEEN + slot * 8, pages);
  store<i32>(SEEN + slot * 8, hash, 4);
  return true;
}

/** Returns the length of the label without Markdown's marks. */
function addLink(from: usize, to: usize, target: u64): i32 {
  let end = LABEL;
  let identity = target;
  for (let at = from; at < to; at++) {
    const byte = load<u8>(at);
    store<u8>(end, byte);
    end += usize(byte !== BACKSLASH && byte !== 0x2a && byte !== 0x60);
    identity = identity * 31 + byte;
  }
  if (isNew(identity)) {
    const position = targets.length;
    store<u64>(targets.extend(8), target);
    for (let at = nextChunk(LABEL, end); at; at = nextChunk(chunkEnd, end)) {
      const tokens = tokensOf(changetype<Chunk>(at));
      for (let index = 0; index < tokens.count; index++) {
        const term = load<i32>(tokenAt(tokens, index));
        if (firstCodeOf(term) !== PART_CODE) addOccurrence(linkIdOf(term), 0, position);
      }
    }
  }
  return i32(end - LABEL);
}

/** Adds the inline links of Markdown as Seine writes it, apart from those to the page `own`. Returns the length of their text. */
export function addLinks(from: usize, to: usize, own: f64): i32 {
  pages++;
  let length = 0;
  let label: usize = 0;
  for (
    let links = 0, at = find(from, to, 0x5b, 0x5d, BACKSLASH);
    at < to && links < MAX_LINKS;
    at = find(at + 1, to, 0x5b, 0x5d, BACKSLASH)
  ) {
    const byte = load<u8>(at);
    if (byte === BACKSLASH) at++;
    // An exclamation mark before the bracket makes an image.
    else if (byte === 0x5b) label = at > from && load<u8>(at - 1) === 0x21 ? 0 : at + 1;
    else {
      const labelStart = label;
      const labelEnd = at;
      label = 0;
      if (!labelStart || at + 1 >= to || load<u8>(at + 1) !== 0x28) continue;
      at = find(at + 2, to, 0x29, 0x20, BACKSLASH);
      while (at < to && load<u8>(at) === BACKSLASH) at = find(at + 2, to, 0x29, 0x20, BACKSLASH);
      if (at === to || load<u8>(at) !== 0x29 || labelEnd - labelStart > usize(MAX_LABEL_BYTES)) continue;
      const fragment = find(labelEnd + 2, at, 0x23, 0x23, 0x23);
      const page = hashOfPage(labelEnd + 2, fragment);
      if (page === u64(own)) continue;
      length += addLink(labelStart, labelEnd, page | (u64(anchorHash(fragment + 1, at)) << 40));
      links++;
    }
  }
  return length;
}
