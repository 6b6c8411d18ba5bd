export type { CrawlerStatus } from './status/status.js';
