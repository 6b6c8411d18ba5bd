// The kernel holds the loops that touch every byte or word as documents are indexed and segments are merged.
// It is AssemblyScript, compiled to WebAssembly with no garbage collector. `../kernel.ts` runs it.

export { addSeparator, countWords, defineChunk } from './chunks';
export { addLinks, anchorHash, pageHash } from './links';
export { addSource, beginMerge, finishMerge } from './merge';
export { addRegion, beginDocument, beginSegment, markUrl, skipLines } from './occurrences';
export { finishSegment } from './segment';
export { termCount } from './terms';
export { reserveInput, reserveTerms } from './transfer';
