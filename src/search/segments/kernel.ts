// Runs the WebAssembly that is built from `kernel/`.

import { instantiate, type Utf8Text } from '../../model/index.js';
import { CHUNKS, isWord, tokenize } from '../text/tokenizer.js';
import { assemble, type DocumentFacts, type Segment } from './segment.js';

/** `kernel/index.ts` exports these functions. `from` and `to` are addresses. */
interface Calls {
  memory: { buffer: ArrayBuffer };
  reserveInput(bytes: number): number;
  reserveTerms(bytes: number): number;
  addSeparator(byte: number): void;
  defineChunk(words: number, tokens: number): number;
  termCount(): number;
  countWords(from: number, to: number): number;
  skipLines(from: number, to: number, lines: number): number;
  pageHash(from: number, to: number): number;
  anchorHash(from: number, to: number): number;
  beginSegment(): void;
  beginDocument(): void;
  addRegion(
    from: number,
    to: number,
    start: number,
    heading: number,
    nameStart: number,
    nameEnd: number,
    ofName: number,
    ofRest: number,
  ): number;
  markUrl(from: number, to: number): void;
  addLinks(from: number, to: number, own: number): void;
  finishSegment(): number;
  beginMerge(): void;
  addSource(terms: number, termBytes: number, listBytes: number, documents: number): number;
  finishMerge(termBytes: number, postingBytes: number, positionBytes: number): number;
}

/** WebAssembly's memory never shrinks, so an instance that has grown past either of these is replaced. */
const MAX_KEPT_TERMS = 100_000;
const MAX_KEPT_BYTES = 128 << 20;

export class Kernel {
  readonly calls: Calls;
  #bytes = Buffer.alloc(0);

  constructor() {
    const transfer = { tokenize: (from: number, to: number) => this.#tokenize(from, to) };
    this.calls = instantiate('search/segments/kernel.wasm', { transfer });
    for (let byte = 0; byte < 0x80; byte++)
      if (String.fromCharCode(byte).search(CHUNKS) < 0) this.calls.addSeparator(byte);
  }

  /** The kernel's memory. Any call may replace it. */
  get bytes(): Buffer {
    if (!this.#bytes.length) this.#bytes = Buffer.from(this.calls.memory.buffer);
    return this.#bytes;
  }

  /** Copies text in, in place of the text before, and returns its addresses. */
  input(text: Utf8Text): [from: number, to: number] {
    const from = this.calls.reserveInput(typeof text === 'string' ? Buffer.byteLength(text) : text.length);
    if (typeof text === 'string') return [from, from + this.bytes.write(text, from)];
    this.bytes.set(text, from);
    return [from, from + text.length];
  }

  /** Copies out the `Lists` at an address, and makes a segment of them. */
  segmentAt(address: number, documents: DocumentFacts[], outlines: [Uint8Array, number[]]): Segment {
    const vector = (index: number): Buffer => this.#vectorAt(address + 4 * index);
    const numbers = ({ buffer, byteOffset, length }: Buffer): Int32Array =>
      new Int32Array(buffer, byteOffset, length / 4);
    return assemble(vector(0).toString('utf16le'), documents, [
      [vector(1), numbers(vector(3))],
      [vector(2), numbers(vector(4))],
      outlines,
    ]);
  }

  /** The bytes of the vector that an address refers to. */
  #vectorAt(address: number): Buffer {
    const { bytes } = this;
    const vector = bytes.readUInt32LE(address);
    const start = bytes.readUInt32LE(vector);
    return bytes.subarray(start, start + bytes.readInt32LE(vector + 4));
  }

  #tokenize(from: number, to: number): number {
    const tokens = tokenize(this.bytes.toString('utf8', from, to));
    let [terms, words] = ['', 0];
    for (const token of tokens) {
      terms += `${token.term}\n`;
      if (isWord(token)) words++;
    }
    let place = this.calls.reserveTerms(4 * tokens.length + 2 * terms.length);
    const { bytes } = this;
    for (const { position } of tokens) place = bytes.writeInt32LE(position, place);
    bytes.write(terms, place, 'utf16le');
    return this.calls.defineChunk(words, tokens.length);
  }
}

/** Returns a function that lends out one kernel. If `work` throws, the kernel may be in any state, so it is not kept. */
export function kernelLender(isKept: (kernel: Kernel) => boolean): <T>(work: (kernel: Kernel) => T) => T {
  let kept: Kernel | undefined;
  return (work) => {
    const kernel = kept ?? new Kernel();
    kept = undefined;
    const result = work(kernel);
    if (isKept(kernel)) kept = kernel;
    return result;
  };
}

/** Lends out the thread's kernel for inverting, which remembers the words that it has met. */
export const withKernel = kernelLender(
  ({ calls, bytes }) => calls.termCount() <= MAX_KEPT_TERMS && bytes.length <= MAX_KEPT_BYTES,
);
