export { openCollection } from './collection.js';
export { crawl } from './pages.js';
export type { Collection, CollectionOptions, CrawlOptions } from './types.js';
