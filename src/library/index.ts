/* The functions that the npm package exports. */

export { openCollection } from './collection.js';
export type { PublicExplanation, PublicSettings, PublicStatus } from './inferred-types.js';
export { crawl } from './pages.js';
export type { Collection, CollectionOptions, CrawlOptions } from './types.js';
