/*
 * URL records are collected as garbage is, by marking and sweeping. Some records stay for their own sake, and so does
 * whatever they lead to by links, redirects and sitemaps. Pages that only lead to each other do not keep each other.
 *
 * A pass notes when it first finds a URL out of reach, and any link from a page within reach takes that note away.
 * So a URL goes only if nothing has led to it for the whole of `keepGone`, and nothing is left that would find it again.
 */

import {
  type CommitBatch,
  listedAsDeleted,
  pageAfter,
  removeRecords,
  targetsOf,
  unreadPages,
} from '../../catalog/index.js';
import type { Db } from '../../db/index.js';
import { Flag, keyHash, Lane, type UrlRecord } from '../../model/index.js';
import { noteFamiliesInUse } from './families.js';
import type { Pass } from './state.js';
import { CANDIDATES, IS_REACHED } from './tables.js';

const PAGE = 2000;
/** One commit follows a chain of links between candidates this far. */
const MAX_CHAIN = 50;

/** Whether a record stays even if nothing leads to it. */
function isRoot({ flags, outcome, documents, hold, lane, parentId }: UrlRecord): boolean {
  if (documents || hold !== null || flags & (Flag.seed | Flag.staged)) return true;
  if (lane !== null && lane <= Lane.enqueued) return true;
  const isEnqueued = (flags & (Flag.enqueued | Flag.pushed)) !== 0;
  // Deleting an enqueued URL takes it back. Deleting a crawled one is an order to keep it out.
  if (outcome === 'deleted') return !isEnqueued;
  // No table says which sitemaps robots.txt names, so one of those stays for as long as it can be read.
  return isEnqueued || (flags & Flag.wanted) !== 0 || (outcome === 'sitemap' && parentId === null);
}

export async function listCandidates(commit: CommitBatch, pass: Pass): Promise<boolean> {
  const { db } = commit;
  const records = await commit.select((urls) => pageAfter(urls, pass.after, PAGE));
  const unread = await unreadPages(
    db,
    records.flatMap((record) => (isRoot(record) ? [] : (record.parentId ?? []))),
  );
  const candidates = new Set(records.filter((record) => !isRoot(record) && !unread.has(record.parentId ?? 0)));
  for (const record of records) if (!candidates.has(record)) record.unlinkedAt = null;
  await db.put(
    CANDIDATES,
    [...candidates].map(({ id, key }) => ({ urlId: id, hash: keyHash(key.replace(/^sitemap:/, '')), reached: 0 })),
  );
  await noteFamiliesInUse(commit, records);
  pass.after = records.at(-1)?.id ?? 0;
  return records.length === PAGE;
}

const candidateIds = (db: Db) => db.selectFrom('prune_candidates').select('urlId').orderBy('urlId').limit(PAGE);

/** Marks the candidates that these URLs lead to. Returns the first few of the ids, which are those that it dealt with. */
async function markTargets(db: Db, ids: number[]): Promise<number[]> {
  const { hashes, read } = await targetsOf(db, ids);
  await db
    .updateTable('prune_candidates')
    .set({ reached: 1 })
    .where('hash', 'in', hashes)
    .where('reached', '=', 0)
    .execute();
  return read;
}

export async function traceRoots({ db }: CommitBatch, pass: Pass): Promise<boolean> {
  if (!(await db.exists(candidateIds(db)))) return false;
  const page = await db
    .selectFrom('urls')
    .leftJoin('prune_candidates', 'urlId', 'id')
    .select(['id', 'reached'])
    .where('id', '>', pass.after)
    .orderBy('id')
    .limit(PAGE)
    .execute();
  const roots = page.flatMap(({ id, reached }) => (reached === null ? id : []));
  const read = await markTargets(db, roots);
  const isWhole = read.length === roots.length;
  pass.after = (isWhole ? page.at(-1)?.id : read.at(-1)) ?? 0;
  return !isWhole || page.length === PAGE;
}

/** Takes the candidates that have been reached off the list, and marks those that they lead to in turn. */
export async function followReached({ db }: CommitBatch): Promise<boolean> {
  for (let [step, count] = [0, 0]; step < MAX_CHAIN && count < PAGE; step++) {
    const reached = (await candidateIds(db).where(IS_REACHED).execute()).map(({ urlId }) => urlId);
    if (!reached.length) return false;
    const ids = await markTargets(db, reached);
    await db.deleteFrom('prune_candidates').where('urlId', 'in', ids).execute();
    await db
      .updateTable('urls')
      .set({ unlinkedAt: null })
      .where('id', 'in', ids)
      .where('unlinkedAt', 'is not', null)
      .execute();
    count += reached.length;
  }
  return true;
}

/** Nothing leads to the candidates that are left. It forgets those that have been so since `cutoff`. */
export async function judgeCandidates(commit: CommitBatch, pass: Pass, cutoff: number): Promise<boolean> {
  const { db } = commit;
  const ids = (await candidateIds(db).execute()).map(({ urlId }) => urlId);
  await db.deleteFrom('prune_candidates').where('urlId', 'in', ids).execute();
  // A URL may have got a document since it was listed.
  const unlinked = (await commit.select((urls) => urls.where('id', 'in', ids))).filter((record) => !isRoot(record));
  const old = unlinked.filter(({ unlinkedAt }) => unlinkedAt !== null && unlinkedAt <= cutoff);
  for (const record of unlinked) record.unlinkedAt ??= pass.startedAt;
  const listed = await listedAsDeleted(commit, old);
  const forgotten = old.filter(({ id }) => !listed.has(id));
  if (forgotten.length) for (const { recordsForgotten } of commit.features) await recordsForgotten?.(commit, forgotten);
  await removeRecords(commit, forgotten);
  return ids.length === PAGE;
}
