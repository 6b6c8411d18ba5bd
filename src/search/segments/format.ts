// The kernel and its host share these numbers. Both compilers read this file, so it holds only constants.

/** A posting's fields say which names hold its term. A name's length in words, up to 7, tells how much of it a query can cover. */
export const HEADING_WORDS = 0b111;
/** The heading is that of an entry, such as a term of a definition list. */
export const IS_ENTRY = 0b1000;
export const TITLE_SHIFT = 4;
export const IN_URL = 0b10000000;
export const MAX_NAME_WORDS = 7;

/** The first characters of the terms that `text/terms.ts` describes. */
export const PART_CODE = 2;
export const LINK_CODE = 3;

/** A link's target is five bytes of the page's hash and two of the anchor's. */
export const TARGET_BYTES = 7;
