import { allocate, emptyArena } from './arena';
import { equal, GREATER, LESS, unitOf } from './characters';

/** Where the page's UTF-16 code units are, and how many. Positions in the page count units, as in its string. */
export let source: usize = 0;
export let sourceLength: i32 = 0;

/** Returns where the host is to write the page. */
export function startPage(length: i32): usize {
  emptyArena();
  source = allocate(usize(length) * 2 + 4);
  sourceLength = length;
  // With these after the page, every loop of the scanner meets what it looks for without testing for the end.
  store<u16>(addressOf(length), LESS);
  store<u16>(addressOf(length + 1), GREATER);
  return source;
}

export function addressOf(at: i32): usize {
  return source + (usize(at) << 1);
}

export function unitAt(at: i32): i32 {
  return load<u16>(addressOf(at));
}

export function eightAt(at: i32): v128 {
  return v128.load(addressOf(at));
}

/** The first position of `unit` from `from` on, or `to` if none comes before that. */
export function find(unit: i32, from: i32, to: i32): i32 {
  for (let at = from; at < to; at += 8) {
    const found = i16x8.bitmask(equal(eightAt(at), unit));
    if (found) return min(at + ctz(found), to);
  }
  return to;
}

export function startsWith(literal: string, at: i32): bool {
  for (let i = 0; i < literal.length; i++) if (unitAt(at + i) !== unitOf(literal, i)) return false;
  return true;
}
