// The kernel and its host share these numbers. Both compilers read this file, so it holds only constants.

export const SAMPLE_SIZE = 32;
/** In words. The lines in which near duplicates may differ are all shorter. */
export const LONG_LINE = 16;
export const FNV_START = -0x7ee3623b;
export const FNV_PRIME = 0x01000193;
