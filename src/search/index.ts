/*
 * The text index and its queries, the same on both databases. `text/` makes terms, `segments/` inverts documents,
 * and `storage/` keeps the segments in tables. `search.ts` runs a search through the other folders.
 */

export { IndexReader } from './reader/index-reader.js';
export { type SearchRequest, search } from './search.js';
export { IndexWriter } from './storage/index-writer.js';
export { continueRebuild, indexableOf, rebuiltSoFar } from './storage/rebuild.js';
export { searchSchema } from './storage/schema.js';
export { readManifest } from './storage/tables.js';
