/*
 * Turns the bytes of a page or file into a document and its links, off the main thread and within time and memory
 * limits. `formats.ts` lists the file types, `html/` and `converters/` read them, and `workers/` runs the converters.
 */

export { digest } from './digest.js';
export type { Extraction, ExtractResult, Source } from './extraction.js';
export { Extractor } from './extractor.js';
export { formatOf } from './formats.js';
export { selectorProblem } from './html/selectors.js';
export { wantsType } from './media-type.js';
export { fileLimit, fileTooLarge, sizeProblem } from './size-limits.js';
