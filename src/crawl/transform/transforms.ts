import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Transforms } from '../../app/store/store.js';
import type { CommitBatch } from '../../catalog/commit-batch.js';
import { contentOf, type DocumentRow } from '../../catalog/document-writes.js';
import { refuseIfReadOnly, type Transact, type Transaction } from '../../catalog/transaction.js';
import type { Sql } from '../../db/database.js';
import { type Content, Flag, type UrlRecord } from '../../model/index.js';
import { withinSize } from '../../replication/feed-pages.js';
import { startSweep } from '../frontier/sweep.js';

const PAGE = 200;

type Stored = DocumentRow & Pick<UrlRecord, 'flags' | 'contentHash'>;

/** The hash that a visit gives a transform's result. That of an extraction is made in another way, and is shorter. */
function transformedHash(content: Content): string {
  const { title, text, markdown, description, language, contentType, type, author, publishedAt, data } = content;
  const ordered = { title, text, markdown, description, language, contentType, type, author, publishedAt, data };
  return hash('sha256', JSON.stringify(ordered), 'base64url');
}
const TRANSFORMED_HASH_LENGTH = 43;

const isTransformed = (row: Stored): boolean => row.contentHash === transformedHash(contentOf(row));

const documentsAt = (sql: Sql, rows: { seq: number }[]): Promise<Stored[]> =>
  sql.all<Stored>(
    `SELECT d.*, u.flags, u.contentHash FROM documents d CROSS JOIN urls u WHERE d.seq IN ? AND u.id = d.urlId ORDER BY d.seq`,
    rows.map(({ seq }) => seq),
  );

async function hasTransformedDocument(sql: Sql): Promise<boolean> {
  const likely = await sql.all<{ seq: number }>(
    `SELECT d.seq FROM documents d CROSS JOIN urls u WHERE u.id = d.urlId AND LENGTH(u.contentHash) = ? LIMIT 10`,
    TRANSFORMED_HASH_LENGTH,
  );
  return (await documentsAt(sql, likely)).some(isTransformed);
}

/** Nothing that was read under the old mark may commit: not a worker's visit, nor a page set aside for its group. */
async function voidVisits({ commit, pipeline }: Transaction): Promise<void> {
  commit.state.epoch++;
  await pipeline.refetch();
}

function replace(commit: CommitBatch, record: UrlRecord, old: Content, content: Content | null): void {
  if (!isDeepStrictEqual(old, content)) commit.documents.set(record, content ? [content] : [], commit.now);
  if (content) record.contentHash = transformedHash(content);
  else if (record.outcome === 'indexed')
    Object.assign(record, {
      outcome: 'not-processed',
      detail: 'the document hook dropped it',
    } satisfies Partial<UrlRecord>);
}

export const createTransforms = (transact: Transact): Transforms => ({
  detect: () =>
    transact(async ({ commit: { sql, state } }) => {
      if (!state.transformChecked && (await hasTransformedDocument(sql)))
        state.transform ??= { digest: null, backlog: null };
      state.transformChecked = true;
      return state;
    }),

  adopt: (digest) =>
    transact(async (transaction) => {
      const { commit } = transaction;
      const { state } = commit;
      const old = state.transform;
      if (old?.digest === digest) return;
      refuseIfReadOnly(state);
      // A stored document is no longer what the site sent, so a second transform cannot start from it.
      if (old?.digest) startSweep(commit, true);
      const stored = state.counts.documents ? { after: 0, through: state.last.change } : null;
      state.transform = { digest, backlog: old?.digest ? old.backlog : stored };
      await voidVisits(transaction);
    }),

  drop: () =>
    transact(async (transaction) => {
      const { commit } = transaction;
      if (!commit.state.transform) return;
      refuseIfReadOnly(commit.state);
      commit.state.transform = null;
      startSweep(commit, true);
      await voidVisits(transaction);
    }),

  backlog: () =>
    transact(async ({ commit: { sql, state } }) => {
      const backlog = state.transform?.backlog;
      if (!backlog) return null;
      const listed = await sql.all<{ seq: number; size: number }>(
        'SELECT seq, size FROM documents WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?',
        ...[backlog.after, backlog.through, PAGE],
      );
      const taken = withinSize(listed);
      const rows = (await documentsAt(sql, taken)).filter((row) => !(row.flags & Flag.pushed) && !isTransformed(row));
      return {
        pages: rows.map((row) => ({ seq: row.seq, url: row.url, content: contentOf(row) })),
        position: taken.at(-1)?.seq ?? backlog.through,
      };
    }),

  rewrite: (results, position) =>
    transact(async ({ commit }) => {
      const mark = commit.state.transform;
      if (!mark?.backlog) return;
      refuseIfReadOnly(commit.state);
      const rows = await documentsAt(commit.sql, results);
      const records = await commit.where(
        'id IN ?',
        rows.map(({ urlId }) => urlId),
      );
      for (const row of rows) {
        const record = records.find(({ id }) => id === row.urlId);
        const result = results.find(({ seq }) => seq === row.seq);
        if (record && result) replace(commit, record, contentOf(row), result.content);
      }
      mark.backlog.after = Math.max(mark.backlog.after, position);
      if (mark.backlog.after >= mark.backlog.through) mark.backlog = null;
    }),
});
