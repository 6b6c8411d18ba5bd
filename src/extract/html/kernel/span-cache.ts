// Caches bytes under a span of the page and a numbered scope. A site repeats its links and class names, so the cache
// outlasts the page. A full cache takes no more entries until the host empties it between two pages.

import { addressOf, eightAt } from './page';

/** The key's code units follow the entry in memory, and the value follows the key. */
@unmanaged
class Entry {
  hash: i32 = 0;
  scope: i32 = 0;
  length: i32 = 0;
}

/** Links use the scopes from 0 up. */
export enum Scope {
  hints = -1,
  callout = -2,
  rel = -3,
}

const SLOT_BITS = 17;
const MAX_ENTRIES = 1 << (SLOT_BITS - 1);
/** A lookup gives up after this many slots, so that keys made to collide cost only their place in the cache. */
const MAX_PROBES = 8;
/** This is 2^64 divided by the golden ratio, which spreads keys evenly. */
const GOLDEN: u64 = (u64(0x9e3779b9) << 32) | 0x7f4a7c15;
const CAPACITY = 12 << 20;
const SLOTS = memory.data((4 << SLOT_BITS) + MAX_PROBES * 4);
const ENTRIES = memory.data(CAPACITY + 16);

let used = 0;
let count = 0;
let full = false;

export function spansAreFull(): bool {
  return full;
}

export function forgetSpans(): void {
  memory.fill(SLOTS, 0, ENTRIES - SLOTS);
  used = count = 0;
  full = false;
}

/** Returns the address of the value, or 0. */
export function cacheLookup(scope: i32, from: i32, to: i32): usize {
  const hash = hashOf(scope, from, to);
  for (let probe = 0; probe < MAX_PROBES; probe++) {
    const address = load<usize>(slotOf(hash, probe));
    if (!address) break;
    const entry = changetype<Entry>(address);
    const key = address + offsetof<Entry>();
    if (entry.hash === hash && entry.scope === scope && entry.length === to - from && contains(key, from, to)) {
      return key + entry.length * 2;
    }
  }
  return 0;
}

/** Makes room for a value of `bytes` bytes and returns its address, or 0 if the cache has no room. */
export function cacheInsert(scope: i32, from: i32, to: i32, bytes: i32): usize {
  const length = to - from;
  const size = (i32(offsetof<Entry>()) + length * 2 + bytes + 3) & ~3;
  if (count === MAX_ENTRIES || used + size > CAPACITY) full = true;
  const hash = hashOf(scope, from, to);
  for (let probe = 0; !full && probe < MAX_PROBES; probe++) {
    if (load<usize>(slotOf(hash, probe))) continue;
    const address = ENTRIES + used;
    const entry = changetype<Entry>(address);
    entry.hash = hash;
    entry.scope = scope;
    entry.length = length;
    memory.copy(address + offsetof<Entry>(), addressOf(from), length * 2);
    store<usize>(slotOf(hash, probe), address);
    used += size;
    count++;
    return address + offsetof<Entry>() + length * 2;
  }
  return 0;
}

/** Caches a number, and returns it. */
export function cacheNumber(scope: i32, from: i32, to: i32, number: i32): i32 {
  const place = cacheInsert(scope, from, to, 4);
  if (place) store<i32>(place, number);
  return number;
}

function slotOf(hash: i32, probe: i32): usize {
  return SLOTS + ((hash >>> (32 - SLOT_BITS)) + probe) * 4;
}

/** Sets the first `count` lanes. Keys are short enough for the count to fit in a lane. */
function firstLanes(count: i32): v128 {
  return i16x8.lt_s(i16x8(0, 1, 2, 3, 4, 5, 6, 7), i16x8.splat(i16(count)));
}

function hashOf(scope: i32, from: i32, to: i32): i32 {
  let sum = i32x4.splat(scope);
  for (let at = from; at < to; at += 8) {
    sum = i32x4.add(i32x4.mul(sum, i32x4.splat(0x01000193)), v128.and(eightAt(at), firstLanes(to - at)));
  }
  const low = u64(i64x2.extract_lane(sum, 0)) * GOLDEN;
  const high = u64(i64x2.extract_lane(sum, 1)) * (GOLDEN * GOLDEN);
  const mixed = low + rotl<u64>(high, 29);
  return i32(((mixed ^ (mixed >> 32)) * GOLDEN) >> 32);
}

function contains(key: usize, from: i32, to: i32): bool {
  for (let at = from; at < to; at += 8) {
    const differences = v128.xor(eightAt(at), v128.load(key + (at - from) * 2));
    if (v128.any_true(v128.and(differences, firstLanes(to - at)))) return false;
  }
  return true;
}
