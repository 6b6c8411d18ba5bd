/*
 * Format 2 stored text and Markdown as they are. Compressing a large collection takes minutes, so its migration only sets
 * the table aside. The documents are then moved over a batch in each commit, and nothing else reads or writes meanwhile.
 */

import { sql } from 'kysely';
import type { Db } from '../db/index.js';
import { type DocumentBody, packBody } from '../model/index.js';
import { firstToIndex, MAX_REINDEXED } from './reindex.js';
import { DOCUMENTS, type DocumentRow } from './tables.js';

declare module '../db/index.js' {
  interface Tables {
    format_2_documents: Omit<DocumentRow, 'number' | 'firstSeq' | 'cut' | keyof DocumentBody> &
      Omit<DocumentBody, 'sections'>;
  }
}

/** This row of `meta` exists for as long as the old table does. */
const MARK = 'format2Documents';

export async function setDocumentsAside(db: Db): Promise<void> {
  await db.schema.dropIndex('documents_id').execute();
  await db.schema.alterTable('documents').renameTo('format_2_documents').execute();
  if (db.dialect === 'postgres') await sql`ALTER INDEX documents_pkey RENAME TO format_2_documents_pkey`.execute(db);
  await db.writeMeta(MARK, true);
}

/** Moves as many as `continueRebuild` indexes at a time. They keep their places in the change feed. */
export async function moveNextDocuments(db: Db): Promise<void> {
  if (!(await db.readMeta(MARK))) return;
  const next = await db
    .selectFrom('format_2_documents')
    .select(['seq as number', 'size'])
    .orderBy('seq')
    .limit(MAX_REINDEXED)
    .execute();
  if (!next.length) {
    await db.schema.dropTable('format_2_documents').execute();
    await db.deleteFrom('meta').where('name', '=', MARK).execute();
    return;
  }
  const rows = await db
    .deleteFrom('format_2_documents')
    .where('seq', 'in', firstToIndex(next))
    .returningAll()
    .execute();
  await db.put(
    DOCUMENTS,
    rows.map((row) => ({
      ...row,
      number: row.seq,
      firstSeq: null,
      cut: null,
      body: packBody({ ...row, sections: null }),
    })),
  );
}
