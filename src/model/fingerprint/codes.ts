// The kernel and its host share these numbers. Both compilers read this file, so it holds only constants.

/** An encoded fingerprint starts with five 32-bit numbers, and then has three bytes for each hash of its sample. */
export const HEADER_BYTES = 20;
export const SAMPLE_SIZE = 32;
export const MAX_PARAGRAPHS = 16;
/** In words. The lines in which near duplicates may differ are all shorter. */
export const LONG_LINE = 16;
export const FNV_START = -0x7ee3623b;
export const FNV_PRIME = 0x01000193;
