import pg from 'pg';
import { readMeta, writeMeta } from '../../catalog/meta.js';
import { JobError, UsageError } from '../../model/index.js';
import { POSTGRES_TEXT_INDEX } from '../../search/postgres-index.js';
import type { Sql } from '../database.js';
import { FORMAT, MIGRATIONS, refuseNewer } from '../migrations.js';
import type { Connections, OpenTransaction } from './connections.js';
import { translateMigration } from './dialect.js';

export const SCHEMA_PREFIX = 'seine_';
const LONGEST_NAME = 63 - SCHEMA_PREFIX.length;

export function schemaOf(collection: string): string {
  // PostgreSQL would cut a longer name short, and two collections might then share a schema.
  if (Buffer.byteLength(collection) <= LONGEST_NAME) return SCHEMA_PREFIX + collection;
  throw new UsageError(`On PostgreSQL a collection's name may be ${LONGEST_NAME} bytes long at most.`, 'collection');
}

/** 0 if there is no collection. */
export async function postgresFormat(sql: Sql, schema: string): Promise<number> {
  const [found] = await sql.all<{ usable: boolean }>(
    `SELECT has_schema_privilege(schemaname, 'USAGE') AS usable FROM pg_tables WHERE schemaname = ? AND tablename = 'meta'`,
    schema,
  );
  // The search path would pass over such a schema in silence.
  if (found?.usable === false) {
    throw new JobError(
      'database',
      `This role may not use the schema ${schema}. Use the role that made the collection.`,
    );
  }
  return (found && (await readMeta<number>(sql, 'format'))) ?? 0;
}

async function makeSchema({ sql, script }: OpenTransaction, schema: string, server: string): Promise<void> {
  const [facts] = await sql.all<{ encoding: string; made: boolean }>(
    `SELECT current_setting('server_encoding') AS encoding, EXISTS (SELECT FROM pg_namespace WHERE nspname = ?) AS made`,
    schema,
  );
  if (facts?.encoding !== 'UTF8') {
    throw new JobError(
      'database',
      `The database ${server} is in ${facts?.encoding}, which cannot hold every page. Make one with createdb -E UTF8 -T template0.`,
    );
  }
  // An administrator may have made it for a role that cannot.
  if (!facts.made) await script(`CREATE SCHEMA ${pg.escapeIdentifier(schema)}`);
}

/**
 * Brings a schema to the current format and lets `finish` add to it, all in one commit. Of processes that start at once
 * one does this, and the others find it done. `finish` is told the format that there was.
 */
export const migratePostgres = (
  connections: Connections,
  schema: string,
  finish: (transaction: OpenTransaction, from: number) => Promise<void>,
): Promise<void> =>
  connections.transaction(async (transaction) => {
    const { sql, script } = transaction;
    await sql.all('SELECT pg_advisory_xact_lock(hashtextextended(?, 0))', schema);
    const from = await postgresFormat(sql, schema);
    refuseNewer(from, `The schema ${schema} in ${connections.server}`);
    if (from === 0) await makeSchema(transaction, schema, connections.server);
    // Writers take the state row before any table, and so must this.
    else await sql.all(`SELECT name FROM meta WHERE name = 'state' FOR UPDATE`);
    for (const step of MIGRATIONS.slice(from)) await script(translateMigration(step));
    if (from === 0) await script(POSTGRES_TEXT_INDEX);
    await writeMeta(sql, 'format', FORMAT);
    await finish(transaction, from);
  });
