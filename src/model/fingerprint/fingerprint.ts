import { instantiate } from '../wasm.js';
import { FNV_PRIME, FNV_START, HEADER_BYTES, MAX_PARAGRAPHS, SAMPLE_SIZE } from './codes.js';

/**
 * A small summary of a page's title and main text, from which two pages can be compared without their texts.
 * It is stored with the URL, so the hash functions in this folder are part of the stored format.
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

/** `kernel/index.ts` exports these functions, which return addresses. */
interface Calls {
  memory: { buffer: ArrayBuffer };
  reserve(length: number): number;
  summarize(length: number, title: number): number;
}

/** WebAssembly's memory never shrinks, so an instance that has read a longer text is not kept. */
const MAX_KEPT_BYTES = 4 * 2 ** 20;

export function mix(hash: number): number {
  const once = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

export function hashText(text: string, seed = FNV_START): number {
  let hash = seed;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), FNV_PRIME);
  return mix(hash);
}

let kept: Calls | undefined;

/** The text is UTF-8. `paragraphs` holds the hashes of its first paragraphs. */
export function takeFingerprint(
  title: string,
  text: Uint8Array,
): { fingerprint: EncodedFingerprint; paragraphs: number[] } {
  const calls = kept ?? instantiate<Calls>('model/fingerprint/kernel.wasm');
  kept = text.length <= MAX_KEPT_BYTES ? calls : undefined;
  const address = calls.reserve(text.length);
  const memory = Buffer.from(calls.memory.buffer);
  memory.set(text, address);
  const result = calls.summarize(text.length, hashText(title));
  const paragraphs: number[] = [];
  for (let i = 0, count = memory.readInt32LE(result); i < count; i++)
    paragraphs.push(memory.readInt32LE(result + 4 + i * 4));
  const start = result + 4 + MAX_PARAGRAPHS * 4;
  return { fingerprint: memory.toString('base64', start + 4, start + 4 + memory.readInt32LE(start)), paragraphs };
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
