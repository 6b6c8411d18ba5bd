import { readConfiguration } from '../../catalog/index.js';
import { isAlive, unendedWorkers } from '../../crawl/index.js';
import {
  Connections,
  type Database,
  type Db,
  FORMAT,
  migratePostgres,
  postgresCollections,
  postgresDatabase,
  postgresFormat,
  refuseNewer,
  schemaOf,
} from '../../db/index.js';
import { JobError } from '../../model/index.js';
import { createWriters, FEATURES } from './features.js';
import type { Backend } from './store.js';

export const listCollections = postgresCollections;

const leaseTimeOf = async (db: Db) => (await readConfiguration(db))?.settings.leaseTime ?? 30_000;

const drop = (database: Database, schema: string): Promise<void> =>
  database.write(async (db, _, now) => {
    const leaseTime = await leaseTimeOf(db);
    if ((await unendedWorkers(db)).some((worker) => isAlive(worker, leaseTime, now)))
      throw new JobError('busy', 'Workers are crawling the collection. Stop them first.');
    await db.schema.dropSchema(schema).cascade().execute();
  });

export async function destroyPostgres(url: string, collection: string): Promise<void> {
  const connections = new Connections(url, schemaOf(collection));
  const dropping = connections.db.schema.dropSchema(connections.schema).cascade().execute();
  await dropping.finally(() => connections.close());
}

/** Each collection is a schema. Returns nothing if there is no such collection. */
export async function openPostgres(url: string, collection: string, create: boolean): Promise<Backend | undefined> {
  const schema = schemaOf(collection);
  const connections = new Connections(url, schema);
  // Readers have their own, so that slow searches cannot keep a worker from renewing its leases.
  const readers = new Connections(url, schema);
  const close = async (): Promise<void> => void (await Promise.all([connections.close(), readers.close()]));
  const reading = postgresDatabase(readers, () => leaseTimeOf(readers.db));
  const database = postgresDatabase(connections, () => leaseTimeOf(connections.db));
  let format: number;
  let ready = Promise.resolve();
  try {
    format = await postgresFormat(connections.db, schema);
    refuseNewer(format, `The collection ${collection} in ${connections.server}`);
    if (format === 0 && !create) return void (await close());
    if (format < FORMAT) {
      ready = migratePostgres(connections, FEATURES).then(() => {
        format = FORMAT;
      });
    }
    if (format === 0) await ready;
    else ready.catch(() => {});
  } catch (error) {
    await close();
    throw error;
  }

  const writers = createWriters({
    ...database,
    write: (work, beside) => ready.then(() => database.write(work, beside)),
  });
  return {
    reading,
    source: { url, schema },
    writer: (name) => writers[name],
    ready,
    isUpgrading: () => format < FORMAT,
    close,
    async destroy() {
      await drop(database, schema);
      await close();
    },
  };
}
