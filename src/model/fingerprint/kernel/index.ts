// Reads a text's words for `../fingerprint.ts`. This is AssemblyScript, and its hashes are part of the stored format.

import { FNV_PRIME, FNV_START, LONG_LINE, SAMPLE_SIZE } from '../codes';

const PARAGRAPH = 30;
const MAX_PARAGRAPHS = 16;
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

/** The numbers of the sample and then those of the paragraphs follow in memory, each with room for as many as there can be. */
@unmanaged
class Summary {
  words: i32 = 0;
  longLines: i32 = 0;
  wording: i32 = 0;
  allWords: i32 = 0;
  sampleCount: i32 = 0;
  paragraphCount: i32 = 0;
}

const SUMMARY = memory.data(i32(offsetof<Summary>()) + (SAMPLE_SIZE + MAX_PARAGRAPHS) * 4);
const SAMPLE = SUMMARY + offsetof<Summary>();
const PARAGRAPHS = SAMPLE + SAMPLE_SIZE * 4;
const summary = changetype<Summary>(SUMMARY);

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

/** Returns the hash from which no more belong in the sample. */
function addToSample(hash: i32): i32 {
  const count = summary.sampleCount;
  let at = 0;
  while (at < count && load<i32>(SAMPLE + at * 4) < hash) at++;
  if (at === count || load<i32>(SAMPLE + at * 4) !== hash) {
    summary.sampleCount = min(count + 1, SAMPLE_SIZE);
    for (let to = summary.sampleCount - 1; to > at; to--) store<i32>(SAMPLE + to * 4, load<i32>(SAMPLE + to * 4 - 4));
    store<i32>(SAMPLE + at * 4, hash);
  }
  return summary.sampleCount === SAMPLE_SIZE ? load<i32>(SAMPLE + (SAMPLE_SIZE - 1) * 4) : i32.MAX_VALUE;
}

function addLine(halfWords: i32, hash: i32, end: usize): void {
  summary.wording += hash;
  if (halfWords < LONG_LINE * 2) return;
  summary.longLines += mix(hash);
  // A long line that ends in a letter or a digit is a list, and not a paragraph.
  const last = load<u8>(end - 1);
  const endsSentence = last >= 0x80 || !load<u8>(last, KINDS);
  if (halfWords >= PARAGRAPH * 2 && endsSentence && summary.paragraphCount < MAX_PARAGRAPHS)
    store<i32>(PARAGRAPHS + summary.paragraphCount++ * 4, hash);
}

function kindAt(at: usize): i32 {
  const kind = i32(load<u8>(load<u8>(at), KINDS));
  if (kind !== MAYBE_THAI) return kind;
  return (load<u8>(at, 1) & 0xfc) === 0xb8 ? UNSPACED : LETTER;
}

/** Reads the text in one pass. Chinese, Japanese and Thai are read as pairs of characters. */
export function summarize(length: usize): Summary {
  const end = __heap_base + length;
  store<u8>(end, NEWLINE);
  memory.fill(SUMMARY, 0, offsetof<Summary>());
  let halfWords = 0;
  let lineStart = 0;
  let lineHash = 0;
  let allWords = 0;
  let lastCharacter = 0;
  let sampleLimit = i32.MAX_VALUE;
  let inUrl = false;
  for (let at = __heap_base; at <= end; ) {
    const first = i32(load<u8>(at));
    const kind = kindAt(at);
    if (!kind) {
      inUrl = bool(i32(first === SLASH) | (i32(inUrl) & i32(first > SPACE)));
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
      inUrl = false;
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
  }
  summary.words = (halfWords + 1) >> 1;
  summary.allWords = allWords;
  return summary;
}
