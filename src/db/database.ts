import type { Db } from './db.js';
import type { Beside, SideTransaction } from './side-transaction.js';

/** One collection's database. */
export interface Database {
  /** Queries through this see only what is committed. */
  readonly db: Db;
  /**
   * Runs a write transaction, and resolves when its commit is on disk. `state` is the state row as JSON, and `now` is the
   * database's clock. It refuses once a newer Seine has upgraded the collection.
   *
   * A transaction runs alone, unless `beside` is given and the database is PostgreSQL. Then `work` may be run several
   * times, and it gets `side` in each attempt that does run beside others.
   */
  write<T>(
    work: (db: Db, state: string, now: number, side?: SideTransaction) => Promise<T>,
    beside?: Beside,
  ): Promise<T>;
  now(): Promise<number>;
  vacuum(): Promise<void>;
  /** Runs `work`, and then overwrites the old versions of these small tables' rows, which a copy of the files would hold. */
  erasing(tables: string[], work: () => Promise<void>): Promise<void>;
}
