import { notHttp } from './fetch-error.js';
import { type Head, MAX_HEADER_BYTES } from './reply-head.js';

/** Picks a body out of the bytes that follow its head. */
export interface Framing {
  readonly ended: boolean;
  /** Bytes came after the end, so the connection cannot be trusted with another request. */
  readonly overrun: boolean;
  /** The body's bytes in this piece, which may be overwritten. */
  take(piece: Buffer): Buffer;
}

class FixedLength implements Framing {
  #left: number;

  constructor(length: number) {
    this.#left = length;
  }

  get ended(): boolean {
    return this.#left <= 0;
  }

  get overrun(): boolean {
    return this.#left < 0;
  }

  take(piece: Buffer): Buffer {
    this.#left -= piece.length;
    return this.overrun ? piece.subarray(0, piece.length + this.#left) : piece;
  }
}

const LINE_FEED = 10;

/** Like a browser, it takes a bare line feed for a line's end, and spaces after a size. */
class Chunked implements Framing {
  ended = false;
  overrun = false;
  #expected: 'size' | 'end of chunk' | 'trailer' = 'size';
  #left = 0;
  #line = '';

  take(piece: Buffer): Buffer {
    let kept = 0;
    let at = 0;
    while (at < piece.length && !this.ended) {
      if (this.#left > 0) {
        const count = Math.min(this.#left, piece.length - at);
        piece.copyWithin(kept, at, at + count);
        kept += count;
        at += count;
        this.#left -= count;
        continue;
      }
      const next = piece.indexOf(LINE_FEED, at) + 1;
      this.#line += piece.toString('latin1', at, next || piece.length);
      if (this.#line.length > MAX_HEADER_BYTES) throw notHttp('a line between its chunks is too long');
      at = next || piece.length;
      if (next) this.#endLine();
    }
    this.overrun = at < piece.length;
    // A few bytes must not keep a piece alive that is nearly all padding.
    return kept < piece.length / 2 ? Buffer.from(piece.subarray(0, kept)) : piece.subarray(0, kept);
  }

  #endLine(): void {
    const line = this.#line.trim();
    this.#line = '';
    if (this.#expected === 'trailer') this.ended = !line;
    else if (this.#expected === 'end of chunk') {
      if (line) throw notHttp('a chunk is longer than it says');
      this.#expected = 'size';
    } else {
      if (!/^0*[\da-f]{1,12}[ \t]*(;|$)/i.test(line)) throw notHttp('a chunk has no size');
      this.#left = Number.parseInt(line, 16);
      this.#expected = this.#left ? 'end of chunk' : 'trailer';
    }
  }
}

export const framingOf = (length: Head['length']): Framing =>
  length === 'chunked' ? new Chunked() : new FixedLength(length === 'open' ? Number.POSITIVE_INFINITY : length);
