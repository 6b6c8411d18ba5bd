import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';

/** This setting of Brotli takes about half the time of zlib's fastest, for the same size. */
const FAST = { [constants.BROTLI_PARAM_QUALITY]: 1, [constants.BROTLI_PARAM_LGWIN]: 18 };
/** The result keeps a whole chunk in memory, and the default of 16 KiB is many times what most need. */
const chunkFor = (bytes: Uint8Array): number => constants.Z_MIN_CHUNK + 256 + (bytes.length >> 2);

export const compress = (bytes: Uint8Array): Uint8Array =>
  brotliCompressSync(bytes, { params: FAST, chunkSize: chunkFor(bytes) });
export const decompress = (bytes: Uint8Array | null): Buffer => (bytes ? brotliDecompressSync(bytes) : Buffer.alloc(0));
