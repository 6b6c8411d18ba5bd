/*
 * The text index and its queries, the same on both databases. `text/` makes terms, `segments/` inverts documents,
 * and `storage/` keeps the segments in tables. `find-pages.ts` matches, filters and ranks through the other folders,
 * and `search.ts` and `passages.ts` make hits of what it finds.
 */

export type { SearchRequest } from './find-pages.js';
export { type PassageRequest, searchPassages } from './passages.js';
export type { Meaning } from './ranking/meaning.js';
export { IndexReader } from './reader/index-reader.js';
export { search } from './search.js';
export type { Indexable } from './segments/builder.js';
export { IndexWriter } from './storage/index-writer.js';
export { searchSchema } from './storage/schema.js';
export { SideIndexWriter } from './storage/side-index-writer.js';
export { liveDocuments, type Manifest, readManifest } from './storage/tables.js';
