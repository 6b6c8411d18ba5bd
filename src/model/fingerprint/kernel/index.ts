// Reads a text's words for `../fingerprint.ts`. This is AssemblyScript, and its hashes are part of the stored format.

import { FNV_PRIME, FNV_START, HEADER_BYTES, LONG_LINE, MAX_PARAGRAPHS, SAMPLE_SIZE } from '../codes';

const PARAGRAPH = 30;
const NEWLINE = 10;
const SPACE = 32;
const SLASH = 47;

// These bits say what a byte of UTF-8 begins or continues.
const LETTER = 1;
const DIGIT = 2;
const UNSPACED = 4;
const SYMBOL = 8;
/** The byte begins either a letter or a Thai character. */
const MAYBE_THAI = 16;

function kindOfByte(byte: i32): i32 {
  if (byte < 0x80) return u32((byte | 32) - 97) < 26 ? LETTER : u32(byte - 48) < 10 ? DIGIT : 0;
  if (byte === 0xc2 || byte === 0xe2 || byte === 0xef) return SYMBOL;
  if (byte === 0xe0) return MAYBE_THAI;
  return byte >= 0xe3 && byte <= 0xe9 ? UNSPACED : LETTER;
}

const KINDS = memory.data(256);
const LOWER_CASE = memory.data(256);
for (let byte = 0; byte < 256; byte++) {
  store<u8>(byte, kindOfByte(byte), KINDS);
  store<u8>(byte, byte < 0x80 ? byte | 32 : byte, LOWER_CASE);
}

/** An insertion moves a whole sample's length of numbers, so the sample has twice its room. */
const SAMPLE = memory.data(2 * SAMPLE_SIZE * 4);
/** The result is the count of paragraphs, room for their hashes, and the fingerprint's size and bytes. */
const RESULT = memory.data(4 + MAX_PARAGRAPHS * 4 + 4 + HEADER_BYTES + SAMPLE_SIZE * 4);
const FINGERPRINT = RESULT + 4 + MAX_PARAGRAPHS * 4 + 4;

let paragraphs = 0;
let longLines = 0;
let wording = 0;

/** Returns the address at which the host must write a text of this many bytes. */
export function reserve(length: usize): usize {
  const lacking = i32((__heap_base + length + 4) >> 16) + 1 - memory.size();
  if (lacking > 0) memory.grow(lacking);
  return __heap_base;
}

/** This is `mix` of `../fingerprint.ts`. */
function mix(hash: i32): i32 {
  const once = (hash ^ (hash >>> 16)) * 0x85ebca6b;
  const twice = (once ^ (once >>> 13)) * 0xc2b2ae35;
  return twice ^ (twice >>> 16);
}

/** The sample is sorted, and its free places hold the largest number. Returns the hash from which no more belong in it. */
function addToSample(hash: i32): i32 {
  let smaller = 0;
  for (let at = 0; at < SAMPLE_SIZE; at += 4)
    smaller |= i32x4.bitmask(i32x4.lt_s(v128.load(SAMPLE + at * 4), i32x4.splat(hash))) << at;
  const place = SAMPLE + popcnt(smaller) * 4;
  if (load<i32>(place) !== hash) {
    for (let at = SAMPLE_SIZE - 4; at >= 0; at -= 4) v128.store(place + at * 4, v128.load(place + at * 4), 4);
    store<i32>(place, hash);
  }
  return load<i32>(SAMPLE + (SAMPLE_SIZE - 1) * 4);
}

function addLine(halfWords: i32, hash: i32, end: usize): void {
  wording += hash;
  if (halfWords < LONG_LINE * 2) return;
  longLines += mix(hash);
  // A long line that ends in a letter or a digit is a list, and not a paragraph.
  const last = load<u8>(end - 1);
  const endsSentence = last >= 0x80 || !load<u8>(last, KINDS);
  if (halfWords >= PARAGRAPH * 2 && endsSentence && paragraphs < MAX_PARAGRAPHS)
    store<i32>(RESULT + ++paragraphs * 4, hash);
}

function kindAt(at: usize): i32 {
  const kind = i32(load<u8>(load<u8>(at), KINDS));
  if (kind !== MAYBE_THAI) return kind;
  return (load<u8>(at, 1) & 0xfc) === 0xb8 ? UNSPACED : LETTER;
}

/** Reads the text in one pass, and returns the result's address. Chinese, Japanese and Thai are read as pairs of characters. */
export function summarize(length: usize, title: i32): usize {
  const end = __heap_base + length;
  store<u8>(end, NEWLINE);
  paragraphs = longLines = wording = 0;
  for (let at = 0; at < SAMPLE_SIZE; at++) store<i32>(SAMPLE + at * 4, i32.MAX_VALUE);
  let halfWords = 0;
  let lineStart = 0;
  let lineHash = 0;
  let allWords = 0;
  let lastCharacter = 0;
  let sampleLimit = i32.MAX_VALUE;
  /** It is 1 from a slash to the next white space. */
  let inUrl = 0;
  for (let at = __heap_base; at <= end; ) {
    const first = i32(load<u8>(at));
    const kind = kindAt(at);
    if (!kind) {
      inUrl = i32(first === SLASH) | (inUrl & i32(first > SPACE));
      if (first === NEWLINE) {
        addLine(halfWords - lineStart, lineHash, at);
        lineStart = halfWords;
        lineHash = lastCharacter = 0;
      }
      at++;
      continue;
    }
    if (kind === SYMBOL) {
      at = min(end, at + (first === 0xc2 ? 2 : 3));
      continue;
    }
    let hash = FNV_START;
    let kinds = 0;
    if (kind === UNSPACED) {
      const character = i32(bswap(load<u32>(at)) >> 8);
      hash = (lastCharacter * FNV_PRIME) ^ character;
      lastCharacter = character;
      at = min(end, at + 3);
      halfWords++;
      inUrl = 0;
    } else {
      for (let next = kind; next & (LETTER | DIGIT); next = kindAt(++at)) {
        kinds |= next;
        hash = (hash ^ load<u8>(load<u8>(at), LOWER_CASE)) * FNV_PRIME;
      }
      halfWords += 2;
    }
    hash = mix(hash);
    allWords += hash;
    if (kind !== DIGIT) lineHash += hash;
    if (hash >>> 8 < sampleLimit && !(kinds & DIGIT) && !inUrl) sampleLimit = addToSample(hash >>> 8);
    // Most words end in one space, which is passed without a branch for the processor to guess.
    const isSpace = i32(load<u8>(at) === SPACE);
    inUrl &= ~isSpace;
    at += isSpace;
  }
  writeResult((halfWords + 1) >> 1, title, allWords);
  return RESULT;
}

/** The fingerprint's numbers are big-endian. */
function writeResult(words: i32, title: i32, allWords: i32): void {
  store<i32>(RESULT, paragraphs);
  store<i32>(FINGERPRINT, bswap(words));
  store<i32>(FINGERPRINT, bswap(title), 4);
  store<i32>(FINGERPRINT, bswap(longLines), 8);
  store<i32>(FINGERPRINT, bswap(wording), 12);
  store<i32>(FINGERPRINT, bswap(allWords), 16);
  let size = HEADER_BYTES;
  for (let at = 0; at < SAMPLE_SIZE && load<i32>(SAMPLE + at * 4) !== i32.MAX_VALUE; at++, size += 3)
    store<i32>(FINGERPRINT + size, bswap(load<i32>(SAMPLE + at * 4) << 8));
  store<i32>(FINGERPRINT - 4, size);
}
