import { type ColumnDefinitionBuilder, type CreateTableBuilder, sql } from 'kysely';
import { JobError } from '../model/index.js';
import type { Db } from './db.js';
import { META, type Table } from './table.js';

/** The format that this version writes. It rises with any change to what is stored, so that older versions keep out. */
export const FORMAT = 3;
const FIRST_RELEASED_FORMAT = 2;

/** One feature's part of the database. */
export interface Schema {
  tables?: Table[];
  /** Makes what `tables` cannot describe, such as first rows, in a new collection. */
  create?(db: Db): Promise<void>;
  /**
   * Entry n changes the tables of format n - 1 to format n. A released entry is never edited. A new table or index
   * needs no entry, because whatever is missing is made after the entries have run.
   */
  migrations?: Record<number, (db: Db) => Promise<unknown>>;
}

export function refuseNewer(format: number, where: string): void {
  if (format <= FORMAT) return;
  throw new JobError(
    'newer-format',
    `${where} was written by a newer Seine (format ${format}; this one reads up to ${FORMAT}). ` +
      'It has not been touched. Upgrade Seine to open it.',
  );
}

/** With the collation "C", PostgreSQL orders and compares text by its bytes, as SQLite does. */
const TYPES = {
  sqlite: { integer: 'integer', real: 'real', text: 'text', blob: 'blob' },
  postgres: {
    integer: 'bigint',
    real: 'double precision',
    text: 'text collate "C"',
    blob: 'bytea',
  },
};

/** Adds columns that the table's definition has and its stored form lacks. Numbers start at 0, and the rest at null. */
export async function addColumns(db: Db, { name, columns }: Table, ...added: string[]): Promise<void> {
  for (const column of columns.filter((one) => added.includes(one.name)))
    await db.schema
      .alterTable(name)
      .addColumn(...columnDefinition(db, column))
      .execute();
}

export async function renameColumns(db: Db, { name }: Table, names: Record<string, string>): Promise<void> {
  for (const [from, to] of Object.entries(names)) await db.schema.alterTable(name).renameColumn(from, to).execute();
}

function columnDefinition(db: Db, { name, type, nullable }: Table['columns'][number], isKey = false) {
  const constrain = (column: ColumnDefinitionBuilder) => {
    if (nullable) return column;
    return isKey || (type !== 'integer' && type !== 'real') ? column.notNull() : column.notNull().defaultTo(0);
  };
  return [name, sql.raw(TYPES[db.dialect][type]), constrain] as const;
}

async function createMissing(db: Db, { name, columns, key, indexes = {}, clustered }: Table): Promise<void> {
  let table: CreateTableBuilder<string, string> = db.schema.createTable(name).ifNotExists();
  for (const column of columns) table = table.addColumn(...columnDefinition(db, column, key?.includes(column.name)));
  if (key) table = table.addPrimaryKeyConstraint(`${name}_pkey`, key);
  if (clustered && db.dialect === 'sqlite') table = table.modifyEnd(sql`without rowid`);
  await table.execute();

  for (const [indexName, { on, where, unique, longValues }] of Object.entries(indexes)) {
    const terms = sql.join(on.map((term) => (typeof term === 'string' ? sql.ref(term) : term)));
    let index = db.schema.createIndex(indexName).ifNotExists().on(name).expression(terms);
    if (unique) index = index.unique();
    if (where) index = index.where(where.$castTo<boolean>());
    if (longValues && db.dialect === 'postgres') index = index.using('hash');
    await index.execute();
  }
}

export const tablesOf = (schemas: readonly Schema[]): Table[] => [
  META,
  ...schemas.flatMap(({ tables = [] }) => tables),
];

/** Brings a collection from a format, or from 0 if it is new, to the current one. The caller holds the transaction. */
export async function migrate(db: Db, schemas: readonly Schema[], from: number): Promise<void> {
  if (from && from < FIRST_RELEASED_FORMAT)
    throw new JobError(
      'database',
      `The collection has format ${from}, which no release wrote. Remove it and crawl again.`,
    );
  for (let format = from + 1; from && format <= FORMAT; format++)
    for (const { migrations } of schemas) await migrations?.[format]?.(db);
  for (const table of tablesOf(schemas)) await createMissing(db, table);
  if (!from) for (const { create } of schemas) await create?.(db);
}
