import { dirname, join } from 'node:path';
import type { CrawlLock } from '../../crawl/frontier/frontier.js';
import { JobError } from '../../model/index.js';
import { Connection, isBusy } from './connection.js';

/** A transaction held open on an empty database. The system drops it with its process, however that ends. */
export function crawlLock(
  databaseFile: string,
  mend = 'Stop it first, give it URLs with seine enqueue, or choose another --collection.',
): CrawlLock & { isHeld(): boolean } {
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
        throw new JobError('busy', `Another crawl of ${folder} is running. ${mend}`);
      }
    },
    release() {
      held?.close();
      held = undefined;
    },
  };
}
