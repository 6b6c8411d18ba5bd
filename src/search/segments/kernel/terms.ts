// Numbers the distinct terms. A term's text is UTF-16, so that terms sort here as JavaScript's strings do.

import { LINK_CODE } from '../format';
import { allocateZeros, newVector } from './vector';

@unmanaged
export class Term {
  /** The offset of its text, which zeros follow up to a multiple of eight bytes. */
  text: i32 = 0;
  bytes: i32 = 0;
  hash: i32 = 0;
  /** The id of the same term in the text of a link, or 0 if that is not known yet. */
  inLink: i32 = 0;
}

const terms = newVector();
const texts = newVector();
const scratch = newVector();
/** For each term, its number of occurrences in the segment. It is apart from the rest because every word touches it. */
export const counts = newVector();
let mask = (1 << 12) - 1;
let slots = allocateZeros((mask + 1) * 4);

// No term has the id 0, which marks an empty slot.
terms.extend(offsetof<Term>());
counts.push(0);

export function termCount(): i32 {
  return counts.length / 4;
}

export function termAt(id: i32): Term {
  return changetype<Term>(terms.start + id * offsetof<Term>());
}

export function textOf(term: Term): usize {
  return texts.start + term.text;
}

function place(id: i32): void {
  let slot = termAt(id).hash;
  while (load<i32>(slots + (slot & mask) * 4)) slot++;
  store<i32>(slots + (slot & mask) * 4, id);
}

export function idOf(text: usize, bytes: i32): i32 {
  let hash = bytes;
  for (let at = 0; at < bytes; at += 2) hash = (hash ^ load<u16>(text + at)) * 0x01000193;
  hash ^= hash >>> 15;
  for (let slot = hash; load<i32>(slots + (slot & mask) * 4); slot++) {
    const known = load<i32>(slots + (slot & mask) * 4);
    const term = termAt(known);
    if (term.hash === hash && term.bytes === bytes && !memory.compare(textOf(term), text, bytes)) return known;
  }

  const id = terms.length / offsetof<Term>();
  const term = changetype<Term>(terms.extend(offsetof<Term>()));
  term.text = texts.length;
  term.bytes = bytes;
  term.hash = hash;
  term.inLink = 0;
  const copy = texts.extend((bytes + 8) & ~7);
  memory.copy(copy, text, bytes);
  store<u64>(copy + bytes, 0);
  counts.push(0);
  if (id * 2 > mask) {
    mask = mask * 2 + 1;
    slots = allocateZeros((mask + 1) * 4);
    for (let earlier = 1; earlier < id; earlier++) place(earlier);
  }
  place(id);
  return id;
}

export function firstCodeOf(id: i32): i32 {
  return load<u16>(textOf(termAt(id)));
}

export function linkIdOf(id: i32): i32 {
  if (!termAt(id).inLink) {
    const bytes = termAt(id).bytes;
    const text = scratch.reserve(bytes + 2);
    store<u16>(text, LINK_CODE);
    memory.copy(text + 2, textOf(termAt(id)), bytes);
    const inLink = idOf(text, bytes + 2);
    termAt(id).inLink = inLink;
  }
  return termAt(id).inLink;
}

/** The two terms must differ. */
function precedes(first: usize, second: usize): bool {
  let at = 0;
  while (load<u64>(first + at) === load<u64>(second + at)) at += 8;
  at += i32(ctz(load<u64>(first + at) ^ load<u64>(second + at)) >> 4) * 2;
  return load<u16>(first + at) < load<u16>(second + at);
}

/** Sorts ids in place by their terms, with a merge sort. */
export function sortTerms(ids: usize, count: i32): void {
  // An item is the address of the text and the id.
  let from = scratch.reserve(count * 16);
  let to = from + count * 8;
  for (let at = 0; at < count; at++) {
    const id = load<i32>(ids + at * 4);
    store<usize>(from + at * 8, textOf(termAt(id)));
    store<i32>(from + at * 8, id, 4);
  }
  for (let width = 1; width < count; width *= 2) {
    for (let start = 0; start < count; start += 2 * width) {
      const middle = min(start + width, count);
      const end = min(middle + width, count);
      for (let left = start, right = middle, at = start; at < end; at++) {
        const isLeft =
          right === end || (left < middle && precedes(load<usize>(from + left * 8), load<usize>(from + right * 8)));
        store<u64>(to + at * 8, load<u64>(from + (isLeft ? left : right) * 8));
        left += i32(isLeft);
        right += i32(!isLeft);
      }
    }
    const sorted = to;
    to = from;
    from = sorted;
  }
  for (let at = 0; at < count; at++) store<i32>(ids + at * 4, load<i32>(from + at * 8, 4));
}
