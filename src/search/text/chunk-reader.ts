import { asBuffer } from '../../model/index.js';
import { CHUNKS, isWord, OPERATOR, tokenize } from './tokenizer.js';

const SEPARATOR = 0;
const LETTER = 1;
const SIGN = 2;
const OTHER = 3;
const NOT_ASCII = 4;

const KINDS = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  if (byte > 0x7f) return NOT_ASCII;
  if (character.search(CHUNKS) < 0) return SEPARATOR;
  return /[a-z\d]/i.test(character) ? LETTER : new RegExp(OPERATOR).test(character) ? SIGN : OTHER;
});

/** Steps through the chunks of UTF-8 text, and counts their words as `tokenize` would, mostly without calling it. */
export class ChunkReader {
  /** The offsets of the current chunk, and its number of words. */
  start = 0;
  end: number;
  words = 0;
  readonly #bytes: Uint8Array;
  readonly #to: number;

  constructor(bytes: Uint8Array, from: number, to: number) {
    this.#bytes = bytes;
    this.end = from;
    this.#to = to;
  }

  next(): boolean {
    const bytes = this.#bytes;
    const to = this.#to;
    let at = this.end;
    while (at < to && KINDS[bytes[at]!] === SEPARATOR) at++;
    if (at >= to) return false;
    this.start = at;
    let words = 0;
    let isPlain = true;
    for (let previous = SEPARATOR; at < to; at++) {
      const kind = KINDS[bytes[at]!]!;
      if (kind === SEPARATOR) break;
      if (kind === LETTER) words += Number(previous !== LETTER);
      else if (kind === NOT_ASCII || (kind === SIGN && previous === SIGN)) isPlain = false;
      previous = kind;
    }
    this.end = at;
    this.words =
      isPlain && words ? words : tokenize(asBuffer(bytes).toString('utf8', this.start, at)).filter(isWord).length;
    return true;
  }
}
