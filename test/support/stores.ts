import { basename, dirname } from 'node:path';
import { sql } from 'kysely';
import { FEATURES } from '../../src/app/store/features.js';
import { openStore } from '../../src/app/store/open-store.js';
import { Connection } from '../../src/db/sqlite/connection.js';
import { migrateSqlite } from '../../src/db/sqlite/database.js';

export const sqliteStore = (folder: string) => openStore({ data: dirname(folder) }, basename(folder), true);
export const postgresStore = (database: string, name: string, create = true) => openStore({ database }, name, create);

/** The rows of a statement that is written out. */
export const rowsOf = async (db, text: string) => (await sql.raw(text).execute(db)).rows;

export async function memoryDatabase() {
  const connection = new Connection(':memory:');
  await migrateSqlite(connection, ':memory:', FEATURES);
  return connection;
}

/** Searches a store with its stored settings, as a collection does. */
export async function searchIn(store, query: string, options = {}) {
  const { settings } = await store.reports.configuration();
  return store.search({ query, limit: 100, offset: 0, filter: [], sort: 'relevance', settings, ...options });
}
