import type { StoreFeature } from '../../catalog/feature.js';
import { catalogSchema } from '../../catalog/schema.js';
import { transactor } from '../../catalog/transaction.js';
import { crawlFeatures } from '../../crawl/features.js';
import type { CrawlLock, Database } from '../../db/index.js';
import { deliveryFeature } from '../../delivery/cursors.js';
import { enqueueFeature } from '../../enqueue/store-feature.js';
import { replicationFeature } from '../../replication/writer.js';
import { searchSchema } from '../../search/schema.js';
import { secretsWriter } from '../secrets/stored-secrets.js';

/** Everything that keeps data in a collection. Hooks run in this order, so a feature comes before those that it uses. */
export const FEATURES: readonly StoreFeature[] = [
  enqueueFeature,
  replicationFeature,
  ...crawlFeatures,
  deliveryFeature,
  catalogSchema,
  searchSchema,
  { writers: [secretsWriter] },
];

/** The methods of every writer, by the writer's name. */
export function createWriters(database: Database, lock?: CrawlLock): Record<string, object> {
  const context = { database, lock, transact: transactor(database, FEATURES) };
  return Object.fromEntries(
    FEATURES.flatMap(({ writers = [] }) => writers.map(({ name, create }) => [name, create(context)])),
  );
}
