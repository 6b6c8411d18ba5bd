import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';

/** The result keeps a whole chunk in memory, and the default of 16 KiB is many times what most need. */
const chunkFor = (bytes: Uint8Array): number => constants.Z_MIN_CHUNK + 256 + (bytes.length >> 2);

/** Brotli's quality 1 takes about half the time of zlib's fastest, for the same size. Quality 2 is slower and 7% smaller. */
export const compress = (bytes: Uint8Array, quality: 1 | 2 = 1): Uint8Array =>
  brotliCompressSync(bytes, {
    params: { [constants.BROTLI_PARAM_QUALITY]: quality, [constants.BROTLI_PARAM_LGWIN]: 20 },
    chunkSize: chunkFor(bytes),
  });
export const decompress = (bytes: Uint8Array | null): Buffer => (bytes ? brotliDecompressSync(bytes) : Buffer.alloc(0));
