import { allocate, emptyArena } from './arena';
import { equal, GREATER, LESS, unitOf } from './characters';

/** The page is stored as UTF-16, so a position in it is also an index into the host's string. */
export let source: usize = 0;
export let sourceLength: i32 = 0;

/** Returns the address at which the host must write the page. */
export function startPage(length: i32): usize {
  emptyArena();
  source = allocate(usize(length) * 2 + 4);
  sourceLength = length;
  // These sentinels stop every loop of the scanner, so that no loop needs to test for the end of the page.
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

/** Returns the first position of `unit` between `from` and `to`, or `to` if there is none. */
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
