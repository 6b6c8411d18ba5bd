import { hash } from 'node:crypto';
import { type CommitBatch, defineWriter } from '../../catalog/index.js';
import { type Db, defineTable } from '../../db/index.js';
import type { UrlRecord } from '../../model/index.js';

/** The WARC record that holds the body which a URL last gave. A later run needs it to record a 304. */
export interface CaptureRow {
  /** A digest of the URL. */
  id: string;
  /** A digest of the archive's folder and of the validators that came with the body. */
  version: string;
  /** The record, as JSON. */
  original: string;
}

declare module '../../db/index.js' {
  interface Tables {
    captures: CaptureRow;
  }
}

export const CAPTURES = defineTable(
  'captures',
  { id: 'text', version: 'text', original: 'text' },
  { key: ['id'], clearedOnReset: true },
);

export const captureDigest = (...parts: (string | null | undefined)[]): string =>
  hash('sha256', parts.map((part) => part ?? '').join('\n'), 'base64url').slice(0, 22);

export async function forgetCaptures({ db }: CommitBatch, records: UrlRecord[]): Promise<void> {
  const ids = records.map(({ url }) => captureDigest(url));
  await db.deleteFrom('captures').where('id', 'in', ids).execute();
}

export const readCapture = (db: Db, id: string): Promise<CaptureRow | undefined> =>
  db.selectFrom('captures').selectAll().where('id', '=', id).executeTakeFirst();

export const captureWriter = defineWriter('captures', ({ database }) => ({
  /** Every worker saves these before each of its commits, so they must not wait for the other workers. */
  save: (rows: CaptureRow[]) =>
    database.write((db) => db.put(CAPTURES, rows), { name: `capture ${rows[0]?.id}`, tables: ['captures'] }),
}));
