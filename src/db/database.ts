import type { Db } from './db.js';

/** One collection's database. */
export interface Database {
  /** Queries through this see only what is committed. */
  readonly db: Db;
  /**
   * Runs a write transaction, and resolves when its commit is on disk. They run one at a time, so changes are numbered
   * in the order of their commits. `state` is the state row as JSON, and `now` is the database's clock. It refuses once
   * a newer Seine has upgraded the collection.
   */
  write<T>(work: (db: Db, state: string, now: number) => Promise<T>): Promise<T>;
  now(): Promise<number>;
  vacuum(): Promise<void>;
  /** Runs `work`, and then overwrites the old versions of these small tables' rows, which a copy of the files would hold. */
  erasing(tables: string[], work: () => Promise<void>): Promise<void>;
}
