import type { CommitBatch } from '../../catalog/index.js';
import { type HostRecord, hostOf } from '../../model/index.js';
import { openLanes } from '../../policy/index.js';
import { anyWork } from '../frontier/leases.js';
import type { SyncRequest } from '../frontier/sync.js';
import { HostReview, type ReviewMode } from './host-review.js';
import { incidentCounts } from './incident-table.js';
import {
  HAS_CHANGED,
  MAX_REVIEW_WAIT,
  REVIEWS,
  type ReviewRow,
  type ReviewState,
  selectReviews,
} from './review-table.js';

/* Decides when a host's holds are reviewed. */

const MAX_PER_COMMIT = 50;

async function review(commit: CommitBatch, row: ReviewRow, mode: ReviewMode): Promise<void> {
  const { db, state, now } = commit;
  await commit.requireOwner([row.host]);
  const saved = JSON.parse(row.body) as ReviewState;
  const undecided = await new HostReview(commit, await commit.host(row.host), saved, mode).run();
  if (!undecided) incidentCounts(state).reviews--;
  if (!undecided && !saved.members) return void (await db.deleteFrom('reviews').where('host', '=', row.host).execute());
  const changed = Number(undecided && mode === 'count');
  const dueAt = undecided ? now + MAX_REVIEW_WAIT : null;
  await db.put(REVIEWS, [{ host: row.host, dueAt, changed, body: JSON.stringify(saved) } satisfies ReviewRow]);
}

/** Only the whole of a pass can show how many of a host's pages are in trouble. */
const hasPassed = ({ forced, enqueued, pass, abandoned }: HostRecord): boolean =>
  forced + enqueued + pass === 0 || abandoned === 1;

/**
 * Reviews the hosts whose pass this commit has ended, those that have waited long, and all others before the crawl
 * ends. Returns true if the crawl must not end yet, because a review has just changed what there is to do.
 */
export async function reviewHosts(commit: CommitBatch, request: SyncRequest): Promise<boolean> {
  const { db, state, now, rules } = commit;
  if (!incidentCounts(state).reviews || state.sweep) return false;
  const some = selectReviews(db).limit(MAX_PER_COMMIT);
  const names = [...new Set(request.visits.map(({ key }) => hostOf(key.replace(/^sitemap:/, ''))))];
  const visited = names.length
    ? await selectReviews(db).where('host', 'in', names).where('dueAt', 'is not', null).execute()
    : [];
  await commit.hosts.load(visited.map(({ host }) => host));
  await commit.requireOwner(visited.map(({ host }) => host));
  const rows: ReviewRow[] = await some.where('dueAt', '<=', now).execute();
  const ending = request.idle && !(await anyWork(commit, openLanes(state, rules.settings, request.enqueuedOnly)));
  if (ending) rows.push(...(await some.where(HAS_CHANGED).execute()));
  for (const row of visited) {
    const { checks, notBefore } = JSON.parse(row.body) as ReviewState;
    const host = await commit.host(row.host);
    if (ending || (notBefore <= now && (hasPassed(host) || Object.keys(checks).length))) rows.push(row);
    else if (!row.changed) await db.put(REVIEWS, [{ ...row, changed: 1 }]);
  }
  const distinct = [...new Map(rows.map((row) => [row.host, row])).values()];
  for (const row of distinct) await review(commit, row, request.enqueuedOnly ? 'fetch-as-enqueued' : 'fetch');
  return ending && distinct.length > 0;
}

/** Brings the incidents up to date after the operator has released or deleted pages. */
export async function recountIncidents(commit: CommitBatch): Promise<void> {
  await commit.flush();
  const hosts = commit.db.selectFrom('incidents').select('host');
  const rows = await selectReviews(commit.db).where(HAS_CHANGED).where('host', 'in', hosts).execute();
  for (const row of rows) await review(commit, row, 'count');
}
