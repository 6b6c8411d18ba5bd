import { dirname, join } from 'node:path';
import { JobError } from '../../model/index.js';
import { Connection, isBusy } from './connection.js';

/** Only one process may crawl a SQLite collection. It holds this lock from joining to leaving. */
export interface CrawlLock {
  take(): void;
  release(): void;
  isHeld(): boolean;
}

/** A transaction held open on an empty database. The system drops it with its process, however that ends. */
export function crawlLock(
  databaseFile: string,
  remedy = 'Stop it first, give it URLs with seine enqueue, or choose another --collection.',
): CrawlLock {
  const folder = dirname(databaseFile);
  let held: Connection | undefined;
  return {
    isHeld: () => held !== undefined,
    take() {
      const connection = new Connection(join(folder, 'crawl.lock'), 250);
      try {
        connection.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
        held = connection;
      } catch (error) {
        connection.close();
        if (!isBusy((error as Error).cause)) throw error;
        throw new JobError('busy', `Another crawl of ${folder} is running. ${remedy}`);
      }
    },
    release() {
      held?.close();
      held = undefined;
    },
  };
}
