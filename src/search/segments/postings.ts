/*
 * A term has two lists of bytes in a segment. Its postings name each document that has the term, and its positions say
 * where in them it stands. Most queries are scored from the postings alone.
 *
 * A posting is three varints: the gap from the previous document, the count with a flag as its lowest bit, and the length
 * of the document's positions in bytes. Nearly all take one byte, so reading them seldom branches. The fields follow if
 * the flag is set. A document's positions are gaps too. A link's term has its targets in their place.
 *
 * A long list that a merge has written starts with a zero, the length of its skips, and the skips. A skip is three
 * varints that pass over a run of postings: how far the document, the postings and the positions advance.
 */

import { ByteReader, ByteWriter } from './bytes.js';

const SKIPPED_POSTINGS = 64;
const MIN_SKIPS = 3;

/** Writes one list after another. `kernel/segment.ts` writes a new segment's in the same way, without skips. */
export class PostingsWriter {
  readonly #postings = new ByteWriter();
  readonly #skips = new ByteWriter();
  #count = 0;
  #document = -1;
  #runDocument = -1;
  #runStart = 0;
  #runPositions = 0;

  add(document: number, count: number, positionBytes: number, fields: number): void {
    const out = this.#postings;
    out.varint(document - this.#document);
    out.varint((count << 1) | (fields ? 1 : 0));
    out.varint(positionBytes);
    if (fields) out.byte(fields);
    this.#document = document;
    this.#runPositions += positionBytes;
    if (++this.#count % SKIPPED_POSTINGS) return;
    this.#skips.varint(document - this.#runDocument);
    this.#skips.varint(out.length - this.#runStart);
    this.#skips.varint(this.#runPositions);
    this.#runDocument = document;
    this.#runStart = out.length;
    this.#runPositions = 0;
  }

  /** Appends the list to `out`, and returns whether it has any postings. */
  finish(out: ByteWriter): boolean {
    const count = this.#count;
    if (count >= MIN_SKIPS * SKIPPED_POSTINGS) {
      out.byte(0);
      out.varint(this.#skips.length);
      out.copy(this.#skips.bytes, 0, this.#skips.length);
    }
    out.copy(this.#postings.bytes, 0, this.#postings.length);
    this.#postings.length = this.#skips.length = this.#count = this.#runStart = this.#runPositions = 0;
    this.#document = this.#runDocument = -1;
    return count > 0;
  }
}

/** Greater than any document's index or any position. */
export const END = 0x3fffffff;

const long = new ByteReader(new Uint8Array());

/** Reads a varint of several bytes, after which `long.at` is its end. */
function longVarint(bytes: Uint8Array, at: number): number {
  long.bytes = bytes;
  long.at = at;
  return long.varint();
}

/** Where the postings of a list start, after its skips. */
function firstPosting(bytes: Uint8Array, at: number): number {
  return bytes[at] === 0 ? longVarint(bytes, at + 1) + long.at : at;
}

/**
 * Unpacks a whole list into `into`, as each posting's document and then its count above eight bits of fields. Returns
 * how many numbers that is. Searches spend most of their time here and in the loops over its result.
 */
export function unpackPostings(bytes: Uint8Array, start: number, end: number, into: Int32Array): number {
  let length = 0;
  for (let at = firstPosting(bytes, start), document = -1; at < end; length += 2) {
    let gap = bytes[at]!;
    let packed = bytes[at + 1]!;
    if ((gap | packed | bytes[at + 2]!) < 0x80) at += 3;
    else {
      gap = longVarint(bytes, at);
      packed = long.varint();
      long.varint();
      at = long.at;
    }
    at += packed & 1;
    document += gap;
    into[length] = document;
    into[length + 1] = ((packed >> 1) << 8) | (bytes[at - 1]! & -(packed & 1));
  }
  return length;
}

/** Steps through one term's postings. */
export class Postings {
  /** The document's index in its segment. */
  document = -1;
  count = 0;
  fields = 0;
  /** The offsets of the document's positions in the term's list. */
  positionsStart = 0;
  positionsEnd = 0;
  #bytes: Uint8Array;
  #at = 0;
  #end = 0;
  readonly #skips: ByteReader;
  /** Where the next skip leads. */
  #skipDocument = END;
  #skipAt = 0;
  #skipPositions = 0;

  constructor({ bytes, at, end }: ByteReader) {
    this.#bytes = bytes;
    this.#skips = new ByteReader(bytes);
    this.open(bytes, at, end);
  }

  /** Starts on another list. A merge reads very many, so it uses one object for all. */
  open(bytes: Uint8Array, at: number, end: number): void {
    this.#bytes = bytes;
    this.#at = firstPosting(bytes, at);
    this.#end = end;
    this.document = -1;
    this.positionsEnd = 0;
    this.#skipDocument = END;
    if (this.#at === at) return;
    this.#skips.bytes = bytes;
    this.#skips.at = long.at;
    this.#skips.end = this.#skipAt = this.#at;
    this.#skipDocument = -1;
    this.#skipPositions = 0;
  }

  next(): boolean {
    this.seek(this.document + 1);
    return this.document !== END;
  }

  /** Moves on to the document or the first one after it, and returns whether it has the term. */
  seek(wanted: number): boolean {
    if (this.document >= wanted) return this.document === wanted;
    if (this.#skipDocument < wanted) this.#skipTowards(wanted);
    const bytes = this.#bytes;
    let { document, positionsEnd } = this;
    for (let at = this.#at; at < this.#end; ) {
      let gap = bytes[at]!;
      let packed = bytes[at + 1]!;
      let length = bytes[at + 2]!;
      if ((gap | packed | length) < 0x80) at += 3;
      else {
        gap = longVarint(bytes, at);
        packed = long.varint();
        length = long.varint();
        at = long.at;
      }
      at += packed & 1;
      document += gap;
      positionsEnd += length;
      if (document < wanted) continue;
      this.#at = at;
      this.document = document;
      this.count = packed >> 1;
      this.fields = bytes[at - 1]! & -(packed & 1);
      this.positionsStart = positionsEnd - length;
      this.positionsEnd = positionsEnd;
      return document === wanted;
    }
    this.document = END;
    return false;
  }

  #skipTowards(wanted: number): void {
    const skips = this.#skips;
    while (this.#skipDocument < wanted) {
      this.document = this.#skipDocument;
      this.#at = this.#skipAt;
      this.positionsEnd = this.#skipPositions;
      if (skips.at === skips.end) this.#skipDocument = END;
      else {
        this.#skipDocument += skips.varint();
        this.#skipAt += skips.varint();
        this.#skipPositions += skips.varint();
      }
    }
  }
}
