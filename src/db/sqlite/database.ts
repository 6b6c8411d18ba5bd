import { randomUUID } from 'node:crypto';
import { newCrawlState } from '../../model/index.js';
import { SQLITE_TEXT_INDEX, sqliteIndex, TEXT_TABLES } from '../../search/sqlite-index.js';
import type { Database } from '../database.js';
import { MIGRATIONS, refuseNewer } from '../migrations.js';
import type { Connection } from './connection.js';

export const formatOf = (connection: Connection): number =>
  connection.query<{ user_version: number }>('PRAGMA user_version')[0]?.user_version ?? 0;

/** Makes a connection fit to write, and brings the file up to a format. All steps commit together or not at all. */
export function migrate(connection: Connection, file: string, format = MIGRATIONS.length): void {
  refuseNewer(formatOf(connection), file);
  connection.exec(`
    PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    PRAGMA cache_size = -32000; PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = 100000000;
  `);
  if (formatOf(connection) === format) return;
  connection.exec('BEGIN IMMEDIATE');
  try {
    const from = formatOf(connection);
    refuseNewer(from, file);
    for (const step of MIGRATIONS.slice(from, format)) connection.exec(step);
    if (from === 0) {
      connection.exec(SQLITE_TEXT_INDEX);
      connection.query(`INSERT INTO meta VALUES ('state', ?)`, JSON.stringify(newCrawlState(randomUUID(), Date.now())));
    }
    connection.exec(`PRAGMA user_version = ${format}; COMMIT`);
  } finally {
    connection.rollBack();
  }
}

const CHECKPOINT_PAGES = 4000;

/** SQLite would do this inside a commit, and keep its caller waiting. Like SQLite, it leaves a failure for the next try. */
export function checkpointIfDue(connection: Connection): void {
  try {
    const [wal] = connection.query<{ log: number; checkpointed: number }>('PRAGMA wal_checkpoint(NOOP)');
    if (wal && wal.log >= CHECKPOINT_PAGES && wal.checkpointed < wal.log)
      connection.exec('PRAGMA wal_checkpoint(PASSIVE)');
  } catch {}
}

const truncateLog = (connection: Connection): void =>
  connection.exec('PRAGMA busy_timeout = 2000; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = 600000');

/** The caller runs one thing at a time on it. */
export const sqliteDatabase = (connection: Connection): Database => ({
  sql: connection,
  text: sqliteIndex,
  now: async () => Date.now(),

  async write(work) {
    connection.exec('BEGIN IMMEDIATE');
    try {
      refuseNewer(formatOf(connection), 'The collection');
      const [state] = connection.query<{ value: string }>(`SELECT value FROM meta WHERE name = 'state'`);
      const result = await work(connection, state?.value ?? '', Date.now());
      connection.exec('COMMIT');
      return result;
    } finally {
      connection.rollBack();
    }
  },

  async erasing(tables, work) {
    connection.exec('PRAGMA secure_delete = ON');
    try {
      await work();
      // Emptying a table zeroes its pages, with whatever earlier versions of its rows had left between the live ones.
      const rewrites = tables.map(
        (table) => `CREATE TEMP TABLE kept AS SELECT * FROM ${table}; DELETE FROM ${table};
          INSERT INTO ${table} SELECT * FROM kept; DROP TABLE kept;`,
      );
      connection.exec(`BEGIN IMMEDIATE; ${rewrites.join('')} COMMIT`);
    } finally {
      connection.rollBack();
      connection.exec('PRAGMA secure_delete = OFF');
    }
    truncateLog(connection);
  },

  async vacuum() {
    for (const table of TEXT_TABLES) connection.exec(`INSERT INTO ${table} (${table}) VALUES ('optimize')`);
    // Otherwise the log holds the merged index as well as a copy of the whole file.
    checkpointIfDue(connection);
    connection.exec('VACUUM');
    truncateLog(connection);
  },
});
