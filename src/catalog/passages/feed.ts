import { sql } from 'kysely';
import type { Db } from '../../db/index.js';
import { type PassageChange, withBody } from '../../model/index.js';
import { passagesOf } from '../../passages/index.js';
import { selectDocuments } from '../document-writes.js';
import { selectFeed } from '../documents.js';
import { IS_LIVE } from './history.js';

export interface PassageBatch {
  /** It may be empty, since a document can change while its passages stay as they are. */
  changes: PassageChange[];
  /** The position in the change feed up to which the batch is complete. */
  through: number;
}

const MAX_POSITIONS = 200;
/** What a passage that has a row is taken to weigh, when a batch is sized. */
const PASSAGE_BYTES = 2000;

/** The last position of the next batch. A batch never ends within a document's change or an atomic group. */
async function endOfBatch(db: Db, after: number, limit: number, maxBytes: number): Promise<number> {
  let last: { seq: number; batch: number | null } | undefined;
  for (let [count, bytes] = [0, 0]; ; ) {
    const from = last?.seq ?? after;
    const documents = await selectFeed(db, from, MAX_POSITIONS).execute();
    const passages = await db
      .selectFrom('passage_changes')
      .select(['seq', 'batch'])
      .where('seq', '>', from)
      .orderBy('seq')
      .limit(MAX_POSITIONS)
      .execute();
    const known = Math.min(
      ...[documents, passages].map((rows) => rows[MAX_POSITIONS - 1]?.seq ?? Number.POSITIVE_INFINITY),
    );
    const rows = [...documents, ...passages.map((row) => ({ ...row, size: PASSAGE_BYTES }))]
      .filter(({ seq }) => seq <= known)
      .sort((a, b) => a.seq - b.seq);
    for (const row of rows) {
      const isJoined = last && (row.seq === last.seq || (row.batch !== null && row.batch === last.batch));
      bytes += row.size ?? 0;
      if (last && !isJoined && (count >= limit || bytes > maxBytes)) return last.seq;
      count += Math.ceil((row.size ?? 0) / (2 * PASSAGE_BYTES));
      last = row;
    }
    if (known === Number.POSITIVE_INFINITY) return last?.seq ?? after;
  }
}

/** Returns nothing if a document changed while it was read, because its passages may then have moved to rows. */
async function changesBetween(db: Db, after: number, through: number): Promise<PassageChange[] | undefined> {
  const hasRows = db
    .selectFrom('passage_changes')
    .select('id')
    .whereRef('documentId', '=', sql.ref('documents.id'))
    .where(IS_LIVE);
  // It is one statement, so that both tables are read as of the same commit.
  const entries = await db
    .selectFrom('passage_changes')
    .select(['seq', 'id', 'documentId', 'url', 'deleted'])
    .where('seq', '>', after)
    .where('seq', '<=', through)
    .unionAll(
      db
        .selectFrom('documents')
        .select(['seq', sql<string>`''`.as('id'), 'id as documentId', 'url', sql<number>`0`.as('deleted')])
        .where('seq', '>', after)
        .where('seq', '<=', through)
        .where(({ not, exists }) => not(exists(hasRows))),
    )
    .execute();
  const ids = [...new Set(entries.filter(({ deleted }) => !deleted).map(({ documentId }) => documentId))];
  const rows = await selectDocuments(db, ids);
  const documents = new Map(
    rows.map((row) => [
      row.id,
      { seq: row.seq, passages: new Map(passagesOf(row).map(({ passage }) => [passage.id, passage])) },
    ]),
  );

  const found: (PassageChange & { seq: number })[] = [];
  for (const { seq, id, documentId, url, deleted } of entries) {
    const document = documents.get(documentId);
    if (!id && document?.seq !== seq) return;
    if (deleted) found.push({ seq, cursor: '', type: 'delete', id, url });
    // A passage that has gone since is left to its later entry.
    else
      for (const passage of (id ? [document?.passages.get(id)] : document?.passages.values()) ?? [])
        if (passage) found.push({ seq, cursor: '', type: 'upsert', id: passage.id, url: passage.url, passage });
  }
  // The changes at one position are in order of their ids, so that a cursor within them can name the last that was read.
  found.sort((a, b) => a.seq - b.seq || (a.id < b.id ? -1 : 1));
  return found.map(({ seq, ...change }, at) => ({
    ...change,
    cursor: found[at + 1]?.seq === seq ? `${seq - 1}.${hashIn(change.id)}` : String(seq),
  }));
}

const hashIn = (id: string): string => id.slice(id.indexOf('_') + 1);

/** Splits a cursor of the passages' feed into a position and, if it lies within the next one, a passage's hash. */
export function splitCursor(cursor = ''): [position: string, hash: string] {
  const [, position, hash] = /^(\d+)\.([\da-f]{16})$/.exec(cursor) ?? [];
  return [position ?? cursor, hash ?? ''];
}

/** Leaves out the changes of the next position that a cursor's hash has passed. */
export const notYetRead = (changes: PassageChange[], position: number, hash: string): PassageChange[] =>
  changes.filter(
    ({ cursor, id }) => !((cursor.startsWith(`${position}.`) || cursor === String(position + 1)) && hashIn(id) <= hash),
  );

export type PassageReader = ReturnType<typeof createPassageReader>;

export const createPassageReader = (db: Db) => ({
  /** The latest change of each passage after a position, oldest first. Both limits are rough. Returns nothing at the end. */
  async changes(after: number, limit: number, maxBytes = Number.POSITIVE_INFINITY): Promise<PassageBatch | undefined> {
    for (;;) {
      const through = await endOfBatch(db, after, limit, maxBytes);
      if (through === after) return;
      const changes = await changesBetween(db, after, through);
      if (changes) return { changes, through };
    }
  },

  /** The documents after the one with this id, in order of their ids, each with its passages. */
  async page(afterId: string, limit: number) {
    const rows = await db
      .selectFrom('documents')
      .selectAll()
      .where('id', '>', afterId)
      .orderBy('id')
      .limit(limit)
      .execute();
    return rows.map((row) => ({ id: row.id, passages: passagesOf(withBody(row)).map(({ passage }) => passage) }));
  },

  /** A document as it is stored, from which its outline and passages follow. */
  source: async (id: string) => (await selectDocuments(db, [id]))[0],
});
