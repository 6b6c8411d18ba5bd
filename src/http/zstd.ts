// Decodes Zstandard with the reference library, compiled to WebAssembly. Node 20 has no decoder, and the decoders that are
// written in JavaScript do not check their input, so a few damaged bytes could occupy the main thread for minutes.

import { instantiate } from '../model/index.js';
import { FetchError } from './fetch-error.js';

interface Library {
  memory: { buffer: ArrayBuffer };
  malloc(bytes: number): number;
  free(pointer: number): void;
  ZSTD_createDCtx(): number;
  ZSTD_freeDCtx(context: number): void;
  /** Returns 0 at the end of a frame, and a negative number for damaged data. */
  ZSTD_decompressStream(context: number, output: number, input: number): number;
}

const FRAME = 0xfd2fb528;
const SKIPPABLE_FRAME = 0x184d2a5;
/** A frame's header is at most this long. */
export const FRAME_HEADER_BYTES = 18;
/** The decoder reserves as much memory as a frame asks for. RFC 9659 limits this for HTTP, and browsers enforce it. */
const MAX_WINDOW_BYTES = 8 * 2 ** 20;
/** One step reads and writes at most this much, which is the size of a block. */
const STEP_BYTES = 128 * 1024;
/** The library describes a buffer by three 32-bit numbers: its address, its size and the position in it. */
const DESCRIPTOR_BYTES = 12;
/** WebAssembly's memory never shrinks, so a library that has grown past this is dropped once it is idle. */
const MAX_KEPT_BYTES = 64 * 2 ** 20;

let shared: Library | undefined;
let users = 0;

function loadLibrary(): Library {
  const imports = { env: { emscripten_notify_memory_growth() {} } };
  return instantiate('http/zstd.wasm', imports);
}

export const startsFrame = (bytes: Buffer): boolean =>
  bytes.length >= 4 && (bytes.readUInt32LE() === FRAME || bytes.readUInt32LE() >>> 4 === SKIPPABLE_FRAME);

/** Throws if the frame needs a dictionary or too large a window (RFC 8878, 3.1.1.1). */
export function checkFrameHeader(bytes: Buffer): void {
  const header = Buffer.concat([bytes], FRAME_HEADER_BYTES);
  if (header.readUInt32LE() !== FRAME) return;
  const flags = header.readUInt8(4);
  const isOneSegment = Boolean(flags & 0x20);
  const dictionaryAt = isOneSegment ? 5 : 6;
  const sizeAt = dictionaryAt + ((1 << (flags & 3)) >> 1);
  if (header.subarray(dictionaryAt, sizeAt).some(Boolean))
    throw new FetchError('bad-compression', "the reply's zstd data needs a dictionary");
  // The window of a frame in one segment is its whole content.
  const window = isOneSegment
    ? header.subarray(sizeAt, sizeAt + (1 << (flags >> 6))).reduceRight((size, byte) => size * 256 + byte, 0)
    : 2 ** (10 + (header.readUInt8(5) >> 3)) * (1 + (header.readUInt8(5) & 7) / 8);
  if (window > MAX_WINDOW_BYTES)
    throw new FetchError(
      'bad-compression',
      "the reply's zstd data needs a window larger than the 8 MiB that HTTP allows",
    );
}

/** Decodes the frames of one body in small steps. It holds memory of the library until it is closed. */
export class ZstdDecoder {
  readonly #library: Library;
  readonly #context: number;
  /** The input's descriptor is followed by the output's, and then by the two buffers. */
  readonly #space: number;

  constructor() {
    shared ??= loadLibrary();
    this.#library = shared;
    this.#context = shared.ZSTD_createDCtx();
    this.#space = shared.malloc(2 * (DESCRIPTOR_BYTES + STEP_BYTES));
    users++;
    if (this.#context && this.#space) return;
    this.close();
    throw new FetchError('bad-compression', 'there is no memory left to decode zstd');
  }

  /** Output may be left over from earlier input, so more input is needed only once a step gives none. */
  decode(input: Buffer): { used: number; output: Buffer; frameEnded: boolean } {
    const library = this.#library;
    const inputAt = this.#space + 2 * DESCRIPTOR_BYTES;
    const outputAt = inputAt + STEP_BYTES;
    const size = input.copy(new Uint8Array(library.memory.buffer, inputAt, STEP_BYTES));
    new Uint32Array(library.memory.buffer, this.#space, 6).set([inputAt, size, 0, outputAt, STEP_BYTES, 0]);
    const result = library.ZSTD_decompressStream(this.#context, this.#space + DESCRIPTOR_BYTES, this.#space);
    if (result < 0) throw new FetchError('bad-compression', "the reply's zstd data is damaged");
    // The memory may have grown, which detaches every view of it.
    const { buffer } = library.memory;
    const [, , used = 0, , , written = 0] = new Uint32Array(buffer, this.#space, 6);
    return { used, output: Buffer.from(buffer.slice(outputAt, outputAt + written)), frameEnded: result === 0 };
  }

  close(): void {
    this.#library.ZSTD_freeDCtx(this.#context);
    this.#library.free(this.#space);
    if (--users === 0 && this.#library.memory.buffer.byteLength > MAX_KEPT_BYTES) shared = undefined;
  }
}
