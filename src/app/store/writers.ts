import { transactor } from '../../catalog/transaction.js';
import { createControl } from '../../crawl/control.js';
import { type CrawlLock, createFrontier } from '../../crawl/frontier/frontier.js';
import { createTransforms } from '../../crawl/transform/transforms.js';
import type { Database } from '../../db/database.js';
import { createFeed } from '../../delivery/cursors.js';
import { createIntake } from '../../enqueue/intake.js';
import { createReplica } from '../../replication/replica.js';
import { createSecrets } from '../secrets/stored-secrets.js';
import type { Writers } from './store.js';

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
