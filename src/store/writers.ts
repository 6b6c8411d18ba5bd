import { createControl } from './control.js';
import type { Database } from './database.js';
import { createFeed } from './feed.js';
import { type CrawlLock, createFrontier } from './frontier.js';
import { createIntake } from './intake.js';
import { createReplica } from './replica.js';
import { createSecrets } from './secrets.js';
import type { Writers } from './store.js';
import { transactor } from './transaction.js';
import { createTransforms } from './transforms.js';

export function createWriters(database: Database, lock?: CrawlLock): Writers {
  const transact = transactor(database);
  return {
    frontier: createFrontier(database, transact, lock),
    control: createControl(database, transact),
    intake: createIntake(transact),
    feed: createFeed(transact),
    replica: createReplica(transact),
    secrets: createSecrets(database, transact),
    transforms: createTransforms(transact),
  };
}
