import { type SelectQueryBuilder, sql } from 'kysely';
import { blankRow, type Db, type Table, type Tables } from '../db/index.js';
import type { UrlRecord } from '../model/index.js';
import { URLS } from './tables.js';

/* A refresh reads and writes every URL's row twice and does little else, so these two steps set its speed. */

/** Returns a function that runs a query for these columns. SQLite's driver is far slower to hand them over one by one. */
export function rowReader<Column extends keyof UrlRecord>(columns: readonly Column[]) {
  const asJson = sql.raw<string>(`json_array("${columns.join('", "')}")`).as('values');
  const blank = blankRow({ ...URLS, columns: URLS.columns.filter(({ name }) => columns.includes(name as Column)) });
  function rowOf(values: unknown[]): Pick<UrlRecord, Column> {
    const row: Record<Column, unknown> = { ...blank };
    for (let at = 0; at < columns.length; at++) if (values[at] !== null) row[columns[at] as Column] = values[at];
    return row as Pick<UrlRecord, Column>;
  }
  return async (db: Db, query: SelectQueryBuilder<Tables, 'urls', object>): Promise<Pick<UrlRecord, Column>[]> => {
    if (db.dialect !== 'sqlite') return (await query.execute()) as UrlRecord[];
    return (await query.clearSelect().select(asJson).execute()).map(({ values }) => rowOf(JSON.parse(values)));
  };
}

export const readUrls = rowReader(URLS.columns.map(({ name }) => name as keyof UrlRecord));

const QUEUED = ['flags', 'round', 'lane', 'queueOrder', 'queueVersion', 'chain', 'dueAt'];
const REVISITED = [...QUEUED, 'visits', 'visitedAt', 'fetchedAt', 'tries', 'status', 'changeScore', 'watched'];

/** From the narrowest to the whole row. A column that is left out spares its indexes an update. */
const WRITES: Table<'urls'>[] = [{ ...URLS, changing: QUEUED }, { ...URLS, changing: REVISITED }, URLS];
const WHOLE_ROW = WRITES.length - 1;
const FIRST_WRITE = new Map(REVISITED.map((name) => [name, QUEUED.includes(name) ? 0 : 1]));

function narrowestWrite(row: UrlRecord, before: UrlRecord | undefined): number {
  if (!before) return WHOLE_ROW;
  let needed = 0;
  let column: keyof UrlRecord;
  for (column in row)
    if (row[column] !== before[column]) needed = Math.max(needed, FIRST_WRITE.get(column) ?? WHOLE_ROW);
  return needed;
}

/** Writes records, each of which is new or has a copy of how it is stored. */
export async function writeUrls(db: Db, records: { row: UrlRecord; before: UrlRecord | undefined }[]): Promise<void> {
  const rows = WRITES.map((): UrlRecord[] => []);
  for (const { row, before } of records)
    rows[db.dialect === 'sqlite' ? narrowestWrite(row, before) : WHOLE_ROW]?.push(row);
  for (const [i, table] of WRITES.entries()) await db.put(table, rows[i] ?? []);
}
