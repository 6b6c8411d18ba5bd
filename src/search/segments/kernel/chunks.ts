// A chunk is text between two separators. A site repeats its words, so the host tokenizes each distinct chunk once, and
// after that it is found here by its bytes.

import { idOf } from './terms';
import { newTerms, tokenize } from './transfer';
import { allocateZeros, newVector } from './vector';

/** A slot of the hash table holds all that most chunks need, so that a look-up touches one line of the processor's cache. */
@unmanaged
export class Chunk {
  /** Its first 16 bytes, and zeros if it has fewer. */
  head: v128 = i8x16.splat(0);
  hash: i32 = 0;
  bytes: i32 = 0;
  /** If it is one plain word, that word's term. Otherwise 0. */
  word: i32 = 0;
  /** The offset of its `Tokens`. */
  tokens: i32 = 0;
}

/** A term's id and a position for each token follow this, and then the chunk's bytes after the first 16. */
@unmanaged
export class Tokens {
  words: i32 = 0;
  count: i32 = 0;
}

const records = newVector();
let mask = (1 << 12) - 1;
let slots = allocateZeros((mask + 1) * offsetof<Chunk>());
let known = 0;
/** For each low half of a byte, a bit for each high half with which it is a separator. */
const SEPARATORS = memory.data(16);
/** Where to go on after the chunk that `nextChunk` has just returned. */
export let chunkEnd: usize = 0;

export function addSeparator(byte: i32): void {
  store<u8>(SEPARATORS + (byte & 15), i32(load<u8>(SEPARATORS + (byte & 15))) | (1 << (byte >> 4)));
}

/** Returns a bit for each of the 16 bytes that is not a separator. */
function inChunk(bytes: v128): i32 {
  const low = i8x16.swizzle(v128.load(SEPARATORS), v128.and(bytes, i8x16.splat(15)));
  const high = i8x16.swizzle(i8x16(1, 2, 4, 8, 16, 32, 64, -128, 0, 0, 0, 0, 0, 0, 0, 0), i8x16.shr_u(bytes, 4));
  return i8x16.bitmask(i8x16.eq(v128.and(low, high), i8x16.splat(0)));
}

function firstBytes(bytes: v128, count: i32): v128 {
  return v128.and(
    bytes,
    i8x16.lt_s(i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), i8x16.splat(i8(min(count, 16)))),
  );
}

function mix(hash: u64, bytes: v128): u64 {
  return (
    (((hash ^ u64(i64x2.extract_lane(bytes, 0))) * 0x5851f42d4c957f2d) ^
      rotl<u64>(u64(i64x2.extract_lane(bytes, 1)), 29) ^
      (hash >> 32)) *
    0x2545f4914f6cdd1d
  );
}

function slotAt(slot: i32): Chunk {
  return changetype<Chunk>(slots + (slot & mask) * offsetof<Chunk>());
}

export function tokensOf(chunk: Chunk): Tokens {
  return changetype<Tokens>(records.start + chunk.tokens);
}

export function tokenAt(tokens: Tokens, index: i32): usize {
  return changetype<usize>(tokens) + offsetof<Tokens>() + index * 8;
}

/** Returns the first chunk between `from` and `to`, or 0. It is valid until the next call. */
export function nextChunk(from: usize, to: usize): usize {
  let start = from;
  let bytes = v128.load(start);
  let inside = inChunk(bytes);
  while (!(inside & 1) && start < to) {
    start += ctz(inside | 0x10000);
    bytes = v128.load(start);
    inside = inChunk(bytes);
  }
  if (start >= to) return 0;
  let end = min(to, start + ctz(~inside));
  const head = firstBytes(bytes, i32(end - start));
  let mixed = mix(0, head);
  for (let at = start + 16; at === end && at < to; at += 16) {
    bytes = v128.load(at);
    end = min(to, at + ctz(~inChunk(bytes)));
    if (end > at) mixed = mix(mixed, firstBytes(bytes, i32(end - at)));
  }
  chunkEnd = end + usize(end < to);
  const length = i32(end - start);
  const hash = i32(mixed >> 36);
  let chunk = slotAt(hash);
  for (let slot = hash; chunk.bytes; chunk = slotAt(++slot)) {
    if (chunk.hash !== hash || chunk.bytes !== length || v128.any_true(v128.xor(chunk.head, head))) continue;
    if (length <= 16 || !memory.compare(tokenAt(tokensOf(chunk), tokensOf(chunk).count), start + 16, length - 16))
      return changetype<usize>(chunk);
  }
  return addChunk(start, length, head, hash);
}

function freeSlot(hash: i32): usize {
  let slot = hash;
  while (slotAt(slot).bytes) slot++;
  return changetype<usize>(slotAt(slot));
}

function growTable(): void {
  const old = slots;
  const end = old + (mask + 1) * offsetof<Chunk>();
  mask = mask * 2 + 1;
  slots = allocateZeros((mask + 1) * offsetof<Chunk>());
  for (let at = old; at < end; at += offsetof<Chunk>()) {
    if (changetype<Chunk>(at).bytes) memory.copy(freeSlot(changetype<Chunk>(at).hash), at, offsetof<Chunk>());
  }
}

function addChunk(start: usize, length: i32, head: v128, hash: i32): usize {
  if (++known * 3 > mask * 2) growTable();
  const chunk = changetype<Chunk>(freeSlot(hash));
  chunk.tokens = tokenize(start, start + length);
  if (length > 16) memory.copy(records.extend((length - 13) & ~3), start + 16, length - 16);
  const tokens = tokensOf(chunk);
  chunk.head = head;
  chunk.hash = hash;
  chunk.bytes = length;
  chunk.word = tokens.count === 1 ? load<i32>(tokenAt(tokens, 0)) : 0;
  return changetype<usize>(chunk);
}

/** The host has written each token's position, and then the terms in UTF-16, each with a line feed after it. */
export function defineChunk(words: i32, count: i32): i32 {
  const offset = records.length;
  const tokens = changetype<Tokens>(records.extend(offsetof<Tokens>() + count * 8));
  tokens.words = words;
  tokens.count = count;
  for (let index = 0, at = newTerms.start + count * 4; index < count; index++, at += 2) {
    const start = at;
    while (load<u16>(at) !== 10) at += 2;
    store<i32>(tokenAt(tokens, index), idOf(start, i32(at - start)));
    store<i32>(tokenAt(tokens, index), load<i32>(newTerms.start + index * 4), 4);
  }
  return offset;
}

export function countWords(from: usize, to: usize): i32 {
  let words = 0;
  for (let chunk = nextChunk(from, to); chunk; chunk = nextChunk(chunkEnd, to))
    words += tokensOf(changetype<Chunk>(chunk)).words;
  return words;
}
