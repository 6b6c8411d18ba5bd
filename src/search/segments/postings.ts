/*
 * A term has two lists of bytes in a segment. Its postings name each document that has the term, and its positions say
 * where in them it stands. Most queries are scored from the postings alone.
 *
 * A posting is: the gap from the previous document; the count, with the number of bytes by which the positions are
 * longer than it and a flag in its three lowest bits; the rest of that number, if two bits do not hold it; and the
 * fields, if the flag is set. A document's positions are gaps too. A link's term has its targets in their place.
 */

import { ByteReader, type ByteWriter } from './bytes.js';

/** `kernel/segment.ts` writes a new segment's postings in the same way. */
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
    this.seek(this.document + 1);
    return this.document !== END;
  }

  /** Moves on to the document or the first one after it, and returns whether it has the term. */
  seek(wanted: number): boolean {
    // Searches spend most of their time here, so the state is kept in variables and one-byte numbers are read directly.
    const { bytes, end } = this;
    let { at, document, positionsEnd } = this;
    if (document >= wanted) return document === wanted;
    while (at < end) {
      let gap = bytes[at++]!;
      if (gap > 0x7f) {
        gap = this.#longVarint(at - 1);
        at = this.at;
      }
      let packed = bytes[at++]!;
      if (packed > 0x7f) {
        packed = this.#longVarint(at - 1);
        at = this.at;
      }
      let length = (packed >> 3) + ((packed >> 1) & 3);
      if ((packed & 6) === 6) {
        let extra = bytes[at++]!;
        if (extra > 0x7f) {
          extra = this.#longVarint(at - 1);
          at = this.at;
        }
        length += extra;
      }
      at += packed & 1;
      document += gap;
      positionsEnd += length;
      if (document < wanted) continue;
      this.at = at;
      this.document = document;
      this.count = packed >> 3;
      this.fields = bytes[at - 1]! & -(packed & 1);
      this.positionsStart = positionsEnd - length;
      this.positionsEnd = positionsEnd;
      return document === wanted;
    }
    this.document = END;
    return false;
  }

  #longVarint(at: number): number {
    this.at = at;
    return this.varint();
  }
}
