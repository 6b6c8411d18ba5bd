import type { CrawlLock, Database, Schema } from '../db/index.js';
import type { CrawlState, UrlRecord, Visit } from '../model/index.js';
import type { CommitBatch } from './commit-batch.js';
import type { Transact } from './transaction.js';

export interface WriterContext {
  transact: Transact;
  database: Database;
  /** Only SQLite has one. */
  lock?: CrawlLock | undefined;
}

/** A set of methods that write. On SQLite they run in the writer thread, so their arguments and results are plain data. */
export interface Writer<Methods extends object = object> {
  name: string;
  create(context: WriterContext): Methods;
}

export const defineWriter = <Methods extends object>(
  name: string,
  create: Writer<Methods>['create'],
): Writer<Methods> => ({ name, create });

/** All that a feature adds to the store: its tables, its writers, and its part in the transactions of others. */
export interface StoreFeature extends Schema {
  writers?: Writer[];
  /** The names of its rows in `meta` that hold an encrypted secret. */
  secrets?: string[];
  /** These run at every flush, before and after the records are written. */
  beforeWrite?(commit: CommitBatch): Promise<void>;
  afterWrite?(commit: CommitBatch): void;
  /** All URL records are being replaced, by a reset or by a copy of another collection. */
  recordsReplaced?(commit: CommitBatch): Promise<void>;
  /** These records, which have no documents, are being pruned. */
  recordsForgotten?(commit: CommitBatch, records: UrlRecord[]): Promise<void>;
  /** Takes the visit of a URL that the feature has marked with `Flag.staged`, in place of the crawl. */
  takeVisit?(commit: CommitBatch, record: UrlRecord, visit: Visit): Promise<void>;
  /** Visits that the feature has taken and not applied yet must be made again. */
  discardVisits?(commit: CommitBatch): Promise<void>;
  /** Work that was stored while no crawler ran. A crawler drains it, a page in each commit, before it may finish. */
  backlog?: { exists(state: CrawlState): boolean; drain(commit: CommitBatch): Promise<void> };
}
