import { isDeepStrictEqual } from 'node:util';
import { sql } from 'kysely';
import { type Db, defineTable, type Tables } from '../../db/index.js';
import { type Cuttable, type Passages, passagesOf, recut } from '../../passages/index.js';

/*
 * The passages of a document that has never changed all stand at its position in the change feed, and have no rows. Once
 * it changes, each gets a row with the position of its own last change. So a first crawl pays nothing for passages.
 */

declare module '../../db/index.js' {
  interface Tables {
    passage_changes: {
      id: string;
      documentId: string;
      seq: number;
      /** No reader had the passage before this position. It is null where its document's is. */
      firstSeq: number | null;
      batch: number | null;
      deleted: number;
      url: string;
    };
  }
}

export const IS_LIVE = sql<boolean>`deleted = 0`;

export const PASSAGE_CHANGES = defineTable(
  'passage_changes',
  {
    id: 'text',
    documentId: 'text',
    seq: 'integer',
    firstSeq: 'integer?',
    batch: 'integer?',
    deleted: 'integer',
    url: 'text',
  },
  {
    key: ['id'],
    immutable: ['firstSeq'],
    indexes: { passage_changes_seq: { on: ['seq'] }, passage_changes_live: { on: ['documentId'], where: IS_LIVE } },
  },
);

type Row = Tables['passage_changes'];
type Position = Pick<Row, 'seq' | 'batch'>;

/** The live passages that have rows, of these documents. */
async function recorded(db: Db, ids: string[]): Promise<Set<string>> {
  const rows = await db
    .selectFrom('passage_changes')
    .select('id')
    .where('documentId', 'in', ids)
    .where(IS_LIVE)
    .execute();
  return new Set(rows.map(({ id }) => id));
}

/** A stored document, and its next version or its tombstone. */
export type Replacement = [
  old: Cuttable & Position & Pick<Row, 'firstSeq'>,
  next: Position & (Cuttable | { id: string }),
];

/** Records what becomes of the passages of documents that change or go. It gives each new version its cut. */
export async function recordPassageChanges(db: Db, replacements: Replacement[], size: number): Promise<void> {
  if (!replacements.length) return;
  const known = await recorded(
    db,
    replacements.map(([{ id }]) => id),
  );
  const rows: Row[] = [];
  for (const [old, next] of replacements) {
    let before: Passages;
    let after: Passages = [];
    if ('text' in next) ({ cut: next.cut, before, after } = recut(old, next, size));
    else before = passagesOf(old);
    const earlier = new Map(before.map(({ passage }) => [passage.id, passage]));
    const add = ({ id, url }: { id: string; url: string }, { seq, batch }: Position, deleted = 0): void =>
      void rows.push({
        id,
        documentId: old.id,
        seq,
        firstSeq: earlier.has(id) ? old.firstSeq : seq,
        batch,
        deleted,
        url,
      });
    for (const { passage } of after) {
      if (!isDeepStrictEqual(earlier.get(passage.id), passage)) add(passage, next);
      else if (!known.has(passage.id)) add(passage, old);
      earlier.delete(passage.id);
    }
    for (const passage of earlier.values()) add(passage, next, 1);
  }
  await db.put(PASSAGE_CHANGES, rows);
}

/** Documents that come back must not have tombstones for the passages that come back with them. */
export async function forgetDeletedPassages(db: Db, returning: Cuttable[]): Promise<void> {
  const ids = returning.flatMap((document) => passagesOf(document).map(({ passage }) => passage.id));
  if (ids.length) await db.deleteFrom('passage_changes').where('id', 'in', ids).execute();
}
