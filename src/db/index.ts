/* The two databases behind one typed interface: connections, transactions, table definitions and migrations. */

export type { Database } from './database.js';
export { Db } from './db.js';
export { addColumns, FORMAT, refuseNewer, renameColumns, type Schema, tablesOf } from './migrations.js';
export { Connections } from './postgres/connections.js';
export { postgresDatabase } from './postgres/database.js';
export { migratePostgres, postgresCollections, postgresFormat, schemaOf } from './postgres/schema.js';
export {
  type Beside,
  MustRunAlone,
  PROVISIONAL_NUMBERS,
  type SideTransaction,
  WriteConflict,
} from './side-transaction.js';
export { Connection } from './sqlite/connection.js';
export { type CrawlLock, crawlLock } from './sqlite/crawl-lock.js';
export { migrateSqlite, sqliteDatabase, sqliteFormat } from './sqlite/database.js';
export { WriteAheadLog } from './sqlite/write-ahead-log.js';
export { blankRow, defineTable, META, type Table, type Tables } from './table.js';
