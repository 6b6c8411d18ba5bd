import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { createDocuments } from '../../catalog/documents.js';
import { readConfiguration, writeMeta } from '../../catalog/meta.js';
import { createReports } from '../../catalog/reports.js';
import { QUEUED_COLUMNS } from '../../crawl/frontier/frontier.js';
import type { LoadRequest } from '../../crawl/frontier/sync.js';
import { isAlive, readWorkers } from '../../crawl/frontier/workers.js';
import type { Database, Sql } from '../../db/database.js';
import { FORMAT, refuseNewer } from '../../db/migrations.js';
import { Connections } from '../../db/postgres/connections.js';
import { postgresDatabase } from '../../db/postgres/database.js';
import { migratePostgres, postgresFormat, SCHEMA_PREFIX, schemaOf } from '../../db/postgres/schema.js';
import { JobError, newCrawlState, type QueuedUrl } from '../../model/index.js';
import type { Store } from './store.js';
import { createWriters } from './writers.js';

export async function postgresCollections(url: string): Promise<string[]> {
  const connections = new Connections(url, 'pg_catalog');
  const rows = await connections.sql
    .all<{ schemaname: string }>(
      `SELECT schemaname FROM pg_tables WHERE tablename = 'meta' AND starts_with(schemaname, ?)
       AND has_schema_privilege(schemaname, 'USAGE') ORDER BY schemaname`,
      SCHEMA_PREFIX,
    )
    .finally(() => connections.close());
  return rows.map(({ schemaname }) => schemaname.slice(SCHEMA_PREFIX.length));
}

/** One round trip for all hosts, where SQLite's query for each costs none. */
const load = (sql: Sql, requests: LoadRequest[]): Promise<QueuedUrl[]> =>
  sql.all<QueuedUrl>(
    `SELECT queued.* FROM json_to_recordset(?) AS wanted (host text, lane bigint, count bigint, "except" bigint[]),
     LATERAL (
       SELECT ${QUEUED_COLUMNS} FROM urls WHERE host = wanted.host AND lane = wanted.lane AND id <> ALL(wanted."except")
       ORDER BY turn, id LIMIT wanted.count
     ) AS queued`,
    JSON.stringify(requests),
  );

const drop = (database: Database, schema: string): Promise<void> =>
  database.write(async (sql, _, now) => {
    const leaseTime = (await readConfiguration(sql))?.settings.leaseTime ?? 0;
    if ((await readWorkers(sql, 'endedAt IS NULL')).some((worker) => isAlive(worker, leaseTime, now)))
      throw new JobError('busy', 'Workers are crawling the collection. Stop them first.');
    await sql.run(`DROP SCHEMA ${pg.escapeIdentifier(schema)} CASCADE`);
  });

/** Each collection is a schema. Returns nothing if there is no such collection. */
export async function openPostgres(url: string, collection: string, create: boolean): Promise<Store | undefined> {
  const schema = schemaOf(collection);
  const connections = new Connections(url, schema);
  // Readers have their own, so that slow searches cannot keep a worker from renewing its leases.
  const readers = new Connections(url, schema);
  const close = async (): Promise<void> => void (await Promise.all([connections.close(), readers.close()]));
  const reading = postgresDatabase(readers);
  const database = postgresDatabase(connections);
  let format: number;
  let ready = Promise.resolve();
  try {
    format = await postgresFormat(connections.sql, schema);
    refuseNewer(format, `The collection ${collection} in ${connections.server}`);
    if (format === 0 && !create) return void (await close());
    if (format < FORMAT) {
      const state = newCrawlState(randomUUID(), await database.now());
      ready = migratePostgres(connections, schema, async ({ sql }, from) => {
        if (from === 0) await writeMeta(sql, 'state', state);
      }).then(() => {
        format = FORMAT;
      });
    }
    if (format === 0) await ready;
    else ready.catch(() => {});
  } catch (error) {
    await close();
    throw error;
  }

  const writers = createWriters({ ...database, write: (work) => ready.then(() => database.write(work)) });
  return {
    ...writers,
    frontier: { ...writers.frontier, load: (requests) => load(connections.sql, requests) },
    documents: createDocuments(reading),
    reports: createReports(reading),
    ready,
    get upgrading() {
      return format < FORMAT;
    },
    close,
    async destroy() {
      await drop(database, schema);
      await close();
    },
  };
}
