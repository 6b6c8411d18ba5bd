/**
 * A small summary of a page's title and main text, from which two pages can be compared without their texts.
 * It is stored with the URL, so the hash functions in this file are part of the stored format.
 */
export interface Fingerprint {
  /** The number of words. Two characters of a script without spaces count as one. */
  words: number;
  title: number;
  /** Digests that ignore order: of the long lines without their numbers, of all words but numbers, and of all words. */
  longLines: number;
  wording: number;
  allWords: number;
  /** The smallest hashes of its distinct words, ascending. Words with digits and parts of URLs are left out. */
  sample: number[];
}

/** A fingerprint in base64, as it is stored and passed between threads. */
export type EncodedFingerprint = string;

const SAMPLE_SIZE = 32;
const HEADER_BYTES = 20;
/** In words. The lines in which near duplicates may differ are all shorter. */
export const LONG_LINE = 16;
const PARAGRAPH = 30;
const MAX_PARAGRAPHS = 16;

export function mix(hash: number): number {
  const once = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

const FNV_START = 0x811c9dc5 | 0;
const FNV_PRIME = 0x01000193;

export function hashText(text: string, seed = FNV_START): number {
  let hash = seed;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), FNV_PRIME);
  return mix(hash);
}

// What a byte of UTF-8 begins or continues.
const LETTER = 1;
const DIGIT = 2;
const UNSPACED = 3;
const SYMBOL = 4;
const BYTE_KINDS = Uint8Array.from({ length: 256 }, (_, byte) => {
  if (byte < 0x80) return /[a-z]/i.test(String.fromCharCode(byte)) ? LETTER : byte >= 48 && byte <= 57 ? DIGIT : 0;
  if (byte === 0xc2 || byte === 0xe2 || byte === 0xef) return SYMBOL;
  return byte >= 0xe3 && byte <= 0xe9 ? UNSPACED : LETTER;
});

const isThai = (text: Uint8Array, at: number): boolean => text[at] === 0xe0 && ((text[at + 1] ?? 0) & 0xfc) === 0xb8;

/** A long line that ends in a letter or a digit is a list, and not a paragraph. */
const endsSentence = (lastByte: number): boolean => lastByte >= 0x80 || BYTE_KINDS[lastByte] === 0;

function addToSample(sample: number[], hash: number): void {
  let at = sample.length;
  while (at > 0 && (sample[at - 1] as number) > hash) at--;
  if (sample[at - 1] === hash) return;
  sample.splice(at, 0, hash);
  if (sample.length > SAMPLE_SIZE) sample.pop();
}

/**
 * Reads the text, given as UTF-8, in one pass. Chinese, Japanese and Thai are read as pairs of characters.
 * `paragraphs` holds the hashes of its first paragraphs.
 */
export function takeFingerprint(
  title: string,
  text: Uint8Array,
): { fingerprint: EncodedFingerprint; paragraphs: number[] } {
  const sample: number[] = [];
  const paragraphs: number[] = [];
  let [halfWords, lineStart, lineHash, longLines, wording, allWords, lastCharacter] = [0, 0, 0, 0, 0, 0, 0];
  let sampleLimit = 1 << 24;
  let inUrl = false;
  const { length } = text;
  for (let at = 0; at <= length; ) {
    const first = at < length ? (text[at] as number) : 10;
    const kind = first === 0xe0 && isThai(text, at) ? UNSPACED : (BYTE_KINDS[first] as number);
    if (kind === 0 || kind === SYMBOL) {
      if (first === 47) inUrl = true;
      else if (first <= 32) inUrl = false;
      if (first === 10) {
        const lineWords = (halfWords - lineStart) / 2;
        if (lineWords >= LONG_LINE) longLines = (longLines + mix(lineHash)) | 0;
        if (lineWords >= PARAGRAPH && endsSentence(text[at - 1] ?? 0) && paragraphs.length < MAX_PARAGRAPHS)
          paragraphs.push(lineHash);
        wording = (wording + lineHash) | 0;
        lineStart = halfWords;
        lineHash = lastCharacter = 0;
      }
      at += kind === 0 ? 1 : first === 0xc2 ? 2 : 3;
      if (at > length && kind === SYMBOL) at = length;
      continue;
    }
    let hash = FNV_START;
    let kinds = 0;
    if (kind === UNSPACED) {
      const character = (first << 16) | ((text[at + 1] ?? 0) << 8) | (text[at + 2] ?? 0);
      hash = Math.imul(lastCharacter, FNV_PRIME) ^ character;
      lastCharacter = character;
      at = Math.min(length, at + 3);
      halfWords++;
      inUrl = false;
    } else {
      for (; at < length; at++) {
        const byte = text[at] as number;
        const next = BYTE_KINDS[byte] as number;
        if ((next !== LETTER && next !== DIGIT) || (byte === 0xe0 && isThai(text, at))) break;
        kinds |= next;
        hash = Math.imul(hash ^ (byte < 0x80 ? byte | 32 : byte), FNV_PRIME);
      }
      halfWords += 2;
    }
    hash = mix(hash);
    allWords = (allWords + hash) | 0;
    if (kind !== DIGIT) lineHash = (lineHash + hash) | 0;
    if (hash >>> 8 < sampleLimit && !(kinds & DIGIT) && !inUrl) {
      addToSample(sample, hash >>> 8);
      if (sample.length === SAMPLE_SIZE) sampleLimit = sample[SAMPLE_SIZE - 1] as number;
    }
  }

  const bytes = Buffer.allocUnsafe(HEADER_BYTES + sample.length * 3);
  [Math.ceil(halfWords / 2), hashText(title), longLines, wording, allWords].forEach((number, i) => {
    bytes.writeInt32BE(number, i * 4);
  });
  sample.forEach((hash, i) => {
    bytes.writeUIntBE(hash, HEADER_BYTES + i * 3, 3);
  });
  return { fingerprint: bytes.toString('base64'), paragraphs };
}

export function decodeFingerprint(encoded: EncodedFingerprint): Fingerprint {
  const bytes = Buffer.from(encoded, 'base64');
  const sample: number[] = [];
  for (let at = HEADER_BYTES; at < bytes.length; at += 3) sample.push(bytes.readUIntBE(at, 3));
  return {
    words: bytes.readInt32BE(0),
    title: bytes.readInt32BE(4),
    longLines: bytes.readInt32BE(8),
    wording: bytes.readInt32BE(12),
    allWords: bytes.readInt32BE(16),
    sample,
  };
}

/** Counts the hashes of both samples, and of their overlap, in the range that both samples cover. */
function overlap(a: number[], b: number[]): { inA: number; inB: number; inBoth: number } {
  const limit = Math.min(
    a[SAMPLE_SIZE - 1] ?? Number.POSITIVE_INFINITY,
    b[SAMPLE_SIZE - 1] ?? Number.POSITIVE_INFINITY,
  );
  const [ofA, ofB] = [a.filter((hash) => hash <= limit), b.filter((hash) => hash <= limit)];
  return { inA: ofA.length, inB: ofB.length, inBoth: ofA.filter((hash) => ofB.includes(hash)).length };
}

/** Estimates the share of their distinct words that two pages have in common, from 0 to 1. */
export function resemblance(a: Fingerprint, b: Fingerprint): number {
  const { inA, inB, inBoth } = overlap(a.sample, b.sample);
  return inA + inB ? inBoth / (inA + inB - inBoth) : 1;
}

/** Estimates the share of the distinct words of `before` that are still in `after`, from 0 to 1. */
export function shareKept(before: Fingerprint, after: Fingerprint): number {
  if (!before.sample.length) return 1;
  const { inA, inBoth } = overlap(before.sample, after.sample);
  return inA ? inBoth / inA : 0;
}
