import { sql } from 'kysely';
import { JobError, UsageError } from '../../model/index.js';
import type { Db } from '../db.js';
import { FORMAT, migrate, refuseNewer, type Schema } from '../migrations.js';
import { Connections, type OpenTransaction } from './connections.js';
import { lockAlone } from './locks.js';

const SCHEMA_PREFIX = 'seine_';
const MAX_NAME_BYTES = 63 - SCHEMA_PREFIX.length;

export function schemaOf(collection: string): string {
  // PostgreSQL would cut a longer name short, and two collections might then share a schema.
  if (Buffer.byteLength(collection) <= MAX_NAME_BYTES) return SCHEMA_PREFIX + collection;
  throw new UsageError(`On PostgreSQL a collection's name may be ${MAX_NAME_BYTES} bytes long at most.`, 'collection');
}

export async function postgresCollections(url: string): Promise<string[]> {
  const connections = new Connections(url, 'pg_catalog');
  const { rows } = await sql<{ name: string }>`SELECT schemaname AS name FROM pg_tables WHERE tablename = 'meta'
    AND starts_with(schemaname, ${SCHEMA_PREFIX}) AND has_schema_privilege(schemaname, 'USAGE') ORDER BY name`
    .execute(connections.db)
    .finally(() => connections.close());
  return rows.map(({ name }) => name.slice(SCHEMA_PREFIX.length));
}

/** The format is 0 if there is no collection. */
export async function postgresFormat(db: Db, schema: string): Promise<number> {
  const { rows } = await sql<{ usable: boolean }>`SELECT has_schema_privilege(schemaname, 'USAGE') AS usable
    FROM pg_tables WHERE schemaname = ${schema} AND tablename = 'meta'`.execute(db);
  const [found] = rows;
  // The search path would pass over such a schema in silence.
  if (found?.usable === false) {
    throw new JobError(
      'database',
      `This role may not use the schema ${schema}. Use the role that made the collection.`,
    );
  }
  return (found && (await db.readMeta<number>('format'))) ?? 0;
}

async function makeSchema(db: Db, schema: string, server: string): Promise<void> {
  const { rows } = await sql<{ encoding: string; made: boolean }>`SELECT current_setting('server_encoding') AS encoding,
    EXISTS (SELECT FROM pg_namespace WHERE nspname = ${schema}) AS made`.execute(db);
  const [facts] = rows;
  if (facts?.encoding !== 'UTF8') {
    throw new JobError(
      'database',
      `The database ${server} is in ${facts?.encoding}, which cannot hold every page. Make one with createdb -E UTF8 -T template0.`,
    );
  }
  // An administrator may have made it for a role that cannot.
  if (!facts.made) await db.schema.createSchema(schema).execute();
}

/**
 * Brings a schema to the current format and lets `finish` add to it, all in one commit. Of processes that start at once,
 * one does this and the others find it done. `finish` is told the format that the schema had.
 */
export const migratePostgres = (
  connections: Connections,
  schemas: readonly Schema[],
  finish?: (transaction: OpenTransaction, from: number) => Promise<void>,
): Promise<void> =>
  connections.transaction(async (transaction) => {
    const { db } = transaction;
    const { schema, server } = connections;
    await transaction.script(lockAlone(schema));
    const from = await postgresFormat(db, schema);
    refuseNewer(from, `The schema ${schema} in ${server}`);
    if (from === 0) await makeSchema(db, schema, server);
    // Writers of format 2 lock only the state row, before any table. Taking the locks in another order could deadlock.
    else await db.selectFrom('meta').select('name').where('name', '=', 'state').forUpdate().execute();
    if (from < FORMAT) await migrate(db, schemas, from);
    await db.writeMeta('format', FORMAT);
    await finish?.(transaction, from);
  });
