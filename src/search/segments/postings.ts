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
 *
 * `kernel/segment.ts` and `kernel/merge.ts` write the lists, and this file reads them.
 */

import { ByteReader } from './bytes.js';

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
  readonly #bytes: Uint8Array;
  #at: number;
  readonly #end: number;
  readonly #skips: ByteReader;
  /** Where the next skip leads. */
  #skipDocument = END;
  #skipAt = 0;
  #skipPositions = 0;

  constructor({ bytes, at, end }: ByteReader) {
    this.#bytes = bytes;
    this.#skips = new ByteReader(bytes);
    this.#at = firstPosting(bytes, at);
    this.#end = end;

    if (this.#at === at) return;
    this.#skips.at = long.at;
    this.#skips.end = this.#skipAt = this.#at;
    this.#skipDocument = -1;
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
