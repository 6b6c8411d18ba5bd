/* Everything here is released and must keep working. scripts/declarations.mjs turns it into the package's types. */

export type { CrawlerStatus as Status } from './app/index.js';
export type { Explanation } from './catalog/index.js';
export type { EnqueuedNode, EnqueueRequest, EnqueueResult } from './enqueue/index.js';
export type { Collection, CollectionOptions, CrawlOptions } from './library/index.js';
export { crawl, openCollection } from './library/index.js';
export type { Change, Content, Document, SearchResult } from './model/index.js';
export { JobError, UsageError } from './model/index.js';
export type { SettingsInput as Settings } from './settings/index.js';
