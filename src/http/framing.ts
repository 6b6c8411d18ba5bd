import { notHttp } from './fetch-error.js';
import { type Head, MAX_HEADER_BYTES } from './reply-head.js';

/** Extracts a body from the bytes that follow the reply's head. */
export interface Framing {
  readonly ended: boolean;
  /** Bytes arrived after the end of the body, so the connection cannot be reused. */
  readonly overrun: boolean;
  /** Returns the body's bytes within `piece`, and may overwrite `piece` to do so. */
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

/** As in browsers, a bare line feed may end a line, and spaces may follow a chunk's size. */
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
    // A small result is copied, so that it does not keep a large buffer alive.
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
