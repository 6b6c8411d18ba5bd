import { asBuffer } from '../../model/index.js';
import { grown } from '../segments/bytes.js';
import { LINK } from './terms.js';
import { CHUNKS, isWord, tokenize } from './tokenizer.js';

/** Holds 1 for each byte that is part of a chunk. */
const IN_CHUNK = Uint8Array.from({ length: 256 }, (_, byte) => Number(String.fromCharCode(byte).search(CHUNKS) === 0));
const MAX_CHUNKS = 150_000;
const MAX_RECORD_NUMBERS = 1 << 22;

/** A record has these fields, and then a term's id and position for each token. */
export const WORDS = 0;
export const TOKENS = 1;
const HASH = 2;
const OFFSET = 3;
const LENGTH = 4;
export const FIRST_TOKEN = 5;

/**
 * Reads UTF-8 text a chunk at a time. A site repeats its words, so each distinct chunk is tokenized once and then
 * found by the hash of its bytes, and no string is made for it.
 */
export class ChunkCache {
  /** The terms by their ids. */
  readonly terms: string[] = [];
  /** `next` may replace this array. */
  records = new Int32Array(1 << 16);
  /** The offsets of the chunk that `next` has just read. */
  start = 0;
  end = 0;
  readonly #ids = new Map<string, number>();
  #linkIds = new Int32Array(1 << 12);
  #slots = new Int32Array(1 << 14);
  #bytes = new Uint8Array(1 << 16);
  #chunks = 0;
  #recordsEnd = 1;
  #bytesEnd = 0;

  get isFull(): boolean {
    return this.#chunks > MAX_CHUNKS || this.#recordsEnd > MAX_RECORD_NUMBERS;
  }

  idOf(term: string): number {
    let id = this.#ids.get(term);
    if (id === undefined) {
      id = this.terms.push(term) - 1;
      this.#ids.set(term, id);
    }
    return id;
  }

  /** The id of the same term in the text of a link. */
  linkIdOf(id: number): number {
    if (id >= this.#linkIds.length) this.#linkIds = grown(this.#linkIds, id + 1);
    return (this.#linkIds[id] ||= this.idOf(LINK + this.terms[id]));
  }

  /** Returns the offset in `records` of the first chunk between `from` and `to`, or 0 if there is none. */
  next(text: Uint8Array, from: number, to: number): number {
    let start = from;
    while (start < to && IN_CHUNK[text[start]!] === 0) start++;
    if (start >= to) return 0;
    let end = start;
    let hash = 0x811c9dc5 | 0;
    for (; end < to; end++) {
      const byte = text[end]!;
      if (IN_CHUNK[byte] === 0) break;
      hash = Math.imul(hash ^ byte, 0x01000193);
    }
    this.start = start;
    this.end = end;
    const { records } = this;
    const slots = this.#slots;
    const bytes = this.#bytes;
    for (let slot = hash ^ (hash >>> 15); ; slot++) {
      const record = slots[slot & (slots.length - 1)]!;
      if (record === 0) return this.#add(text, hash);
      if (records[record + HASH] !== hash || records[record + LENGTH] !== end - start) continue;
      const shift = records[record + OFFSET]! - start;
      let at = start;
      while (at < end && bytes[at + shift] === text[at]) at++;
      if (at === end) return record;
    }
  }

  countWords(text: Uint8Array, from = 0, to = text.length): number {
    let words = 0;
    for (let record = this.next(text, from, to); record; record = this.next(text, this.end, to))
      words += this.records[record + WORDS]!;
    return words;
  }

  #add(text: Uint8Array, hash: number): number {
    const { start, end } = this;
    const tokens = tokenize(asBuffer(text).toString('utf8', start, end));
    const record = this.#recordsEnd;
    this.#recordsEnd += FIRST_TOKEN + 2 * tokens.length;
    const records = (this.records = grown(this.records, this.#recordsEnd));
    records[record + TOKENS] = tokens.length;
    records[record + HASH] = hash;
    records[record + OFFSET] = this.#bytesEnd;
    records[record + LENGTH] = end - start;
    tokens.forEach((token, at) => {
      if (isWord(token)) records[record + WORDS]!++;
      records[record + FIRST_TOKEN + 2 * at] = this.idOf(token.term);
      records[record + FIRST_TOKEN + 2 * at + 1] = token.position;
    });
    const bytes = (this.#bytes = grown(this.#bytes, this.#bytesEnd + end - start));
    for (let at = start; at < end; at++) bytes[this.#bytesEnd++] = text[at]!;

    this.#place(record);
    if (++this.#chunks * 2 > this.#slots.length) {
      const full = this.#slots;
      this.#slots = new Int32Array(full.length * 4);
      for (const known of full) if (known) this.#place(known);
    }
    return record;
  }

  #place(record: number): void {
    const slots = this.#slots;
    const hash = this.records[record + HASH]!;
    let slot = hash ^ (hash >>> 15);
    while (slots[slot & (slots.length - 1)]) slot++;
    slots[slot & (slots.length - 1)] = record;
  }
}

let shared = new ChunkCache();

/** The thread's cache. Ids and records are valid until the next call, which replaces a cache that has grown too large. */
export function chunkCache(): ChunkCache {
  if (shared.isFull) shared = new ChunkCache();
  return shared;
}
