/*
 * A term has two lists of bytes in a segment. Its postings name each document that has the term, and its positions say
 * where in them it stands. Most queries are scored from the postings alone.
 *
 * A posting is: the gap from the previous document; the count, with the number of bytes by which the positions are
 * longer than it and a flag in its three lowest bits; the rest of that number, if two bits do not hold it; and the
 * fields, if the flag is set. A document's positions are gaps too. A link's term has its targets in their place.
 */

import { ByteReader, type ByteWriter } from './bytes.js';

/** The fields say which names hold the term. A name's length in words, up to 7, tells how much of it a query can cover. */
export const HEADING_WORDS = 0b111;
/** The heading is that of an entry, such as a term of a definition list. */
export const IS_ENTRY = 0b1000;
export const TITLE_SHIFT = 4;
export const IN_URL = 0b1000_0000;
export const MAX_NAME_WORDS = 7;

/** Joins the fields of two occurrences. The shorter heading stands, and a real heading before an entry. */
export function joinFields(a: number, b: number): number {
  const rank = (fields: number): number => (fields & HEADING_WORDS || 8) * 2 + (fields & IS_ENTRY ? 1 : 0);
  return ((a | b) & 0xf0) | ((rank(a) <= rank(b) ? a : b) & 0x0f);
}

export function writePosting(out: ByteWriter, gap: number, count: number, positionBytes: number, fields: number): void {
  const extra = positionBytes - count;
  out.varint(gap);
  out.varint((count << 3) | (Math.min(extra, 3) << 1) | (fields ? 1 : 0));
  if (extra >= 3) out.varint(extra - 3);
  if (fields) out.byte(fields);
}

/** Greater than any document's index or any position. */
export const END = 0x3fffffff;

/** Steps through one term's postings. */
export class Postings extends ByteReader {
  /** The document's index in its segment. */
  document = -1;
  count = 0;
  fields = 0;
  /** The offsets of the document's positions in the term's list. */
  positionsStart = 0;
  positionsEnd = 0;

  /** Starts on another list. Some queries read many thousands, so they use one object for all. */
  open(bytes: Uint8Array, at: number, end: number): void {
    this.bytes = bytes;
    this.at = at;
    this.end = end;
    this.document = -1;
    this.positionsEnd = 0;
  }

  next(): boolean {
    if (this.at >= this.end) {
      this.document = END;
      return false;
    }
    this.document += this.varint();
    const packed = this.varint();
    let extra = (packed >> 1) & 3;
    if (extra === 3) extra += this.varint();
    this.count = packed >> 3;
    this.fields = packed & 1 ? this.bytes[this.at++]! : 0;
    this.positionsStart = this.positionsEnd;
    this.positionsEnd += this.count + extra;
    return true;
  }

  /** Moves on to the document, and returns whether it has the term. */
  seek(document: number): boolean {
    while (this.document < document) this.next();
    return this.document === document;
  }
}
