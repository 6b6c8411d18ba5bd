/* The full-text index of each database, queries, ranking and snippets. */

export { searchSchema, textIndexOf } from './schema.js';
export { search } from './search.js';
export type { Indexable } from './text-index.js';
