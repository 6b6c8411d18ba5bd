import { isDeepStrictEqual } from 'node:util';
import {
  blankUrl,
  type CommitBatch,
  type DocumentRow,
  pageAfter,
  removeRecords,
  sectionedContentOf,
  selectDocuments,
  withinSize,
} from '../catalog/index.js';
import { settle } from '../crawl/index.js';
import { type Db, defineTable } from '../db/index.js';
import { docId, documentIds, Flag, JobError, type UrlRecord } from '../model/index.js';
import type { FeedEntry } from './protocol.js';

type Copy = NonNullable<FeedEntry['document']>;

/** The latest entry of each document. `docId` is that of its URL, and `body` is null for a deletion. */
export interface Staged extends Omit<FeedEntry, 'document'> {
  docId: string;
  size: number;
  body: string | null;
}

declare module '../db/index.js' {
  interface Tables {
    staging: Staged;
  }
}

export const STAGING = defineTable(
  'staging',
  { id: 'text', seq: 'integer', batch: 'integer?', docId: 'text', size: 'integer', body: 'text?' },
  { key: ['id'], indexes: { staging_seq: { on: ['seq'] }, staging_url: { on: ['docId'] } } },
);
const PAGE_SIZE = 500;

const mismatch = (problem: string): JobError => new JobError('mismatch', `The copy failed its check: ${problem}.`);

export function stage(db: Db, entries: FeedEntry[]): Promise<void> {
  const rows = entries.map(({ document, ...entry }): Staged => {
    const body = document && JSON.stringify(document);
    return { ...entry, docId: entry.id.replace(/-.*/, ''), size: body?.length ?? 0, body };
  });
  return db.put(STAGING, rows);
}

/** The rows are removed, because a record that was left as `deleted` would never be crawled if this copy took over. */
async function deleteRecords(commit: CommitBatch, records: UrlRecord[]): Promise<void> {
  for (const record of records) await settle(commit, record, 'deleted', null);
  await removeRecords(commit, records);
}

async function deleteUnstaged(commit: CommitBatch): Promise<void> {
  for (let after = 0; ; ) {
    const records = await commit.select((urls) => pageAfter(urls, after, PAGE_SIZE));
    if (!records.length) return;
    after = records.at(-1)?.id ?? after;
    const ids = records.map(({ key }) => docId(key));
    const staged = await commit.db
      .selectFrom('staging')
      .select('id')
      .where('id', 'in', ids)
      .where('body', 'is not', null)
      .execute();
    const kept = new Set(staged.map(({ id }) => id));
    const gone = records.filter(({ key }) => !kept.has(docId(key)));
    await deleteRecords(commit, gone);
    await commit.write();
  }
}

const isSame = (row: DocumentRow | undefined, { url, changedAt, content }: Copy): boolean =>
  row?.url === url && row.changedAt === changedAt && isDeepStrictEqual(sectionedContentOf(row), content);

/** Makes the copies a URL's documents. If it has them already, nothing is added to this collection's feed. */
async function storeCopies(commit: CommitBatch, first: Copy, copies: Copy[], stored: (DocumentRow | undefined)[]) {
  const { url, changedAt, content, record: copied } = first;
  const record = commit.get(copied.key) ?? commit.create(copied.key, url);
  const { id, host, discoveredAt, queueVersion, lane, documents } = record;
  const pushed = copied.flags & Flag.pushed;
  Object.assign(record, blankUrl(), copied, {
    id,
    host,
    discoveredAt,
    queueVersion,
    lane,
    documents,
    url,
    changedAt,
    // No seed of this collection led to it, so no scope may refuse it.
    flags: pushed | (copied.flags & Flag.allowed) | Flag.enqueued | Flag.processed,
    visitedAt: copied.fetchedAt ?? changedAt,
    ...(!pushed && { status: 200, tries: 1 }),
    contentType: content.contentType,
    language: content.language ?? null,
  } satisfies Partial<UrlRecord>);
  const contents = copies.map((copy) => copy.content);
  const unchanged = documents === copies.length && copies.every((copy, i) => isSame(stored[i], copy));
  if (!unchanged) commit.documents.set(record, contents, changedAt);
  commit.state.round.urls++;
  await settle(commit, record, 'indexed', null);
}

/** `heads` are the entries of URLs' first documents. A source rewrites all documents of a URL at once. */
async function applyUrls(commit: CommitBatch, heads: Omit<Staged, 'body'>[]): Promise<void> {
  const { db } = commit;
  const docIds = heads.map(({ id }) => id);
  const rows = await db
    .selectFrom('staging')
    .selectAll()
    .where('docId', 'in', docIds)
    .where('body', 'is not', null)
    .execute();
  const copies = new Map(rows.map(({ id, body }) => [id, JSON.parse(body ?? '') as Copy]));
  const counts = new Map<string, number>();
  for (const row of rows) counts.set(row.docId, (counts.get(row.docId) ?? 0) + 1);
  const old = await selectDocuments(db, [...docIds, ...copies.keys()]);
  const stored = new Map(old.map((row) => [row.id, row]));
  await commit.load([...copies.values()].map(({ record }) => record.key));
  const deletedIds = docIds.flatMap((id) => (copies.has(id) ? [] : (stored.get(id)?.urlId ?? [])));
  const records = await commit.select((urls) => urls.where('id', 'in', deletedIds));
  const deleted = new Map(records.map((record) => [docId(record.key), record]));

  for (const { id, batch } of heads) {
    commit.documents.batch = batch;
    const [first, gone] = [copies.get(id), deleted.get(id)];
    if (gone) await settle(commit, gone, 'deleted', null);
    if (!first) continue;
    const ids = documentIds(first.record.key, counts.get(id) ?? 0);
    const own = ids.flatMap((one) => copies.get(one) ?? []);
    if (ids[0] !== id || own.length < ids.length) throw mismatch(`the ids of ${id} do not fit its URL`);
    const storedRows = ids.map((one) => stored.get(one));
    await storeCopies(commit, first, own, storedRows);
  }
  commit.documents.batch = null;
  await deleteRecords(commit, [...deleted.values()]);
  await commit.write();
}

/**
 * Applies what is staged, in the source's order so that atomic groups stay together in this collection's own feed.
 * A snapshot also replaces every other record. Throws unless the result has as many documents as the source.
 */
export async function applyStaged(commit: CommitBatch, snapshot: boolean, documents: number): Promise<void> {
  const { db, state } = commit;
  if (snapshot) {
    for (const { recordsReplaced } of commit.features) await recordsReplaced?.(commit);
    await deleteUnstaged(commit);
  }
  const firsts = db.selectFrom('staging').select(['id', 'seq', 'batch', 'docId', 'size']).whereRef('id', '=', 'docId');
  for (let after = 0; ; ) {
    const heads = withinSize(await firsts.where('seq', '>', after).orderBy('seq').limit(PAGE_SIZE).execute());
    if (!heads.length) break;
    await applyUrls(commit, heads);
    after = heads.at(-1)?.seq ?? after;
  }
  if (state.counts.documents !== documents)
    throw mismatch(`it has ${state.counts.documents} documents and the source has ${documents}`);
  await db.deleteFrom('staging').execute();
  if (snapshot) for (const table of ['visits', 'history'] as const) await db.deleteFrom(table).execute();
}
