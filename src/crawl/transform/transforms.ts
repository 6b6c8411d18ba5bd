import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { sql } from 'kysely';
import {
  type CommitBatch,
  contentOf,
  type DocumentRow,
  defineWriter,
  refuseIfReadOnly,
  stateSection,
  withinSize,
  withUrls,
} from '../../catalog/index.js';
import type { Db } from '../../db/index.js';
import { type Content, Flag, sectionsAfterEdit, type UrlRecord, withBody } from '../../model/index.js';
import { startSweep } from '../frontier/sweep.js';
import { forgetValidators } from '../record/settle.js';

/** A program's transform, which every fetched page of the collection must pass through. */
export interface TransformMark {
  /** The digest of the function's source. It is null if only the documents show that there was a transform. */
  digest: string | null;
  /** The part of the change feed whose documents were stored before the transform, and have yet to pass through it. */
  backlog: { after: number; through: number } | null;
}

export const transformState = stateSection(() => ({
  transform: null as TransformMark | null,
  /** Format 2 kept no mark, so a collection's documents are searched once for the traces of a transform. */
  transformChecked: false,
}));

const PAGE = 200;

type Stored = DocumentRow & Pick<UrlRecord, 'flags' | 'contentHash'>;

/**
 * The hash that a visit gives a transform's result. The hash of an untransformed page is shorter, which tells the two
 * apart.
 */
function transformedHash(content: Content): string {
  const { title, text, markdown, description, language, contentType, type, author, publishedAt, data } = content;
  const ordered = { title, text, markdown, description, language, contentType, type, author, publishedAt, data };
  return hash('sha256', JSON.stringify(ordered), 'base64url');
}
const TRANSFORMED_HASH_LENGTH = 43;

const isTransformed = (row: Stored): boolean => row.contentHash === transformedHash(contentOf(row));

async function documentsAt(db: Db, rows: { seq: number }[]): Promise<Stored[]> {
  const seqs = rows.map(({ seq }) => seq);
  const stored = await withUrls(db)
    .selectAll('documents')
    .select(['flags', 'contentHash'])
    .where('seq', 'in', seqs)
    .orderBy('seq')
    .execute();
  return stored.map(withBody);
}

async function hasTransformedDocument(db: Db): Promise<boolean> {
  const likely = await withUrls(db)
    .select('seq')
    .where(sql`LENGTH("contentHash")`, '=', TRANSFORMED_HASH_LENGTH)
    .limit(10)
    .execute();
  return (await documentsAt(db, likely)).some(isTransformed);
}

/** Nothing that was read under the old mark may commit, whether a worker holds it or a feature has set it aside. */
async function discardVisits(commit: CommitBatch): Promise<void> {
  commit.state.settingsVersion++;
  for (const feature of commit.features) await feature.discardVisits?.(commit);
}

function replace(commit: CommitBatch, record: UrlRecord, row: DocumentRow, content: Content | null): void {
  const old = contentOf(row);
  if (!isDeepStrictEqual(old, content)) {
    const edited = content && { ...content, sections: sectionsAfterEdit(row.sections ?? undefined, old, content) };
    commit.documents.set(record, edited ? [edited] : [], commit.now);
    commit.links.keep(record);
  }
  if (content) record.contentHash = transformedHash(content);
  else if (record.outcome === 'indexed')
    Object.assign(record, {
      outcome: 'not-processed',
      detail: 'the transform dropped it',
    } satisfies Partial<UrlRecord>);
  else forgetValidators(record);
}

export type Transforms = ReturnType<typeof transformWriter.create>;

/** Keeps the mark that a collection's pages pass through a program's transform. A change to it voids the visits under way. */
export const transformWriter = defineWriter('transforms', ({ transact }) => ({
  /** Marks a collection of format 2 whose documents came from a transform. */
  detect: () =>
    transact(async ({ db, state }) => {
      if (!transformState(state).transformChecked && (await hasTransformedDocument(db)))
        transformState(state).transform ??= { digest: null, backlog: null };
      transformState(state).transformChecked = true;
      return state;
    }),

  /** A first transform gets the stored documents as its backlog. Another in its place has every page fetched again. */
  adopt: (digest: string) =>
    transact(async (commit) => {
      const { state } = commit;
      const old = transformState(state).transform;
      if (old?.digest === digest) return;
      refuseIfReadOnly(state);
      // A stored document is no longer what the site sent, so a second transform cannot start from it.
      if (old?.digest) startSweep(commit, true);
      const stored = state.counts.documents ? { after: 0, through: state.last.change } : null;
      transformState(state).transform = { digest, backlog: old?.digest ? old.backlog : stored };
      await discardVisits(commit);
    }),

  /** Removes the mark, and has every page fetched again. */
  drop: () =>
    transact(async (commit) => {
      if (!transformState(commit.state).transform) return;
      refuseIfReadOnly(commit.state);
      transformState(commit.state).transform = null;
      startSweep(commit, true);
      await discardVisits(commit);
    }),

  /** The next documents of the backlog and the position that follows them, or null once there is no backlog. */
  backlog: () =>
    transact(async ({ db, state }) => {
      const backlog = transformState(state).transform?.backlog;
      if (!backlog) return null;
      const listed = await db
        .selectFrom('documents')
        .select(['seq', 'size'])
        .where('seq', '>', backlog.after)
        .where('seq', '<=', backlog.through)
        .orderBy('seq')
        .limit(PAGE)
        .execute();
      const taken = withinSize(listed);
      const rows = (await documentsAt(db, taken)).filter((row) => !(row.flags & Flag.pushed) && !isTransformed(row));
      return {
        pages: rows.map((row) => ({ seq: row.seq, url: row.url, content: contentOf(row) })),
        position: taken.at(-1)?.seq ?? backlog.through,
      };
    }),

  /** Stores what the transform made of them. Null deletes a document, and one that has changed meanwhile is left. */
  rewrite: (results: { seq: number; content: Content | null }[], position: number) =>
    transact(async (commit) => {
      const mark = transformState(commit.state).transform;
      if (!mark?.backlog) return;
      refuseIfReadOnly(commit.state);
      const rows = await documentsAt(commit.db, results);
      const urlIds = rows.map(({ urlId }) => urlId);
      const records = await commit.select((urls) => urls.where('id', 'in', urlIds));
      for (const row of rows) {
        const record = records.find(({ id }) => id === row.urlId);
        const result = results.find(({ seq }) => seq === row.seq);
        if (record && result) replace(commit, record, row, result.content);
      }
      mark.backlog.after = Math.max(mark.backlog.after, position);
      if (mark.backlog.after >= mark.backlog.through) mark.backlog = null;
    }),
}));
