import type { CommitBatch } from '../../catalog/commit-batch.js';
import { type HostRecord, hostOf } from '../../model/index.js';
import { openLanes } from '../../policy/index.js';
import { anyWork } from '../frontier/leases.js';
import type { SyncRequest } from '../frontier/sync.js';
import { HostReview, type ReviewMode } from './host-review.js';
import { MAX_REVIEW_WAIT, REVIEWS, type ReviewMemory, type ReviewRow } from './review-table.js';

/* Decides when a host's holds are reviewed. */

interface Transaction {
  commit: CommitBatch;
  flush(): Promise<void>;
}

const MAX_PER_COMMIT = 50;

async function review({ commit, flush }: Transaction, row: ReviewRow, mode: ReviewMode): Promise<void> {
  const { sql, state, now } = commit;
  const memory = JSON.parse(row.body) as ReviewMemory;
  const undecided = await new HostReview(commit, await commit.host(row.host), memory, mode).run(flush);
  if (!undecided) state.counts.reviews--;
  if (!undecided && !memory.members) return sql.run('DELETE FROM reviews WHERE host = ?', row.host);
  const changed = Number(undecided && mode === 'count');
  const dueAt = undecided ? now + MAX_REVIEW_WAIT : null;
  await sql.put(REVIEWS, [{ host: row.host, dueAt, changed, body: JSON.stringify(memory) } satisfies ReviewRow]);
}

/** Only the whole of a pass can show how many of a host's pages are in trouble. */
const hasPassed = ({ forced, enqueued, pass, abandoned }: HostRecord): boolean =>
  forced + enqueued + pass === 0 || abandoned === 1;

/**
 * Reviews the hosts whose pass this commit has ended, those that have waited long, and all others before the crawl
 * ends. Returns true if the crawl must not end yet, because a review has just changed what there is to do.
 */
export async function reviewHosts(transaction: Transaction, request: SyncRequest): Promise<boolean> {
  const { commit } = transaction;
  const { sql, state, now, rules } = commit;
  if (!state.counts.reviews || state.sweep) return false;
  const select = (condition: string, ...params: (number | string[])[]): Promise<ReviewRow[]> =>
    sql.all(`SELECT * FROM reviews WHERE ${condition} LIMIT ${MAX_PER_COMMIT}`, ...params);
  const names = [...new Set(request.visits.map(({ key }) => hostOf(key.replace(/^sitemap:/, ''))))];
  const visited = names.length
    ? await sql.all<ReviewRow>('SELECT * FROM reviews WHERE host IN ? AND dueAt IS NOT NULL', names)
    : [];
  await commit.loadHosts(visited.map(({ host }) => host));
  const rows: ReviewRow[] = await select('dueAt <= ?', now);
  const ending = request.idle && !(await anyWork(commit, openLanes(state, rules.settings, request.enqueuedOnly)));
  if (ending) rows.push(...(await select('changed > 0')));
  for (const row of visited) {
    const { checks, notBefore } = JSON.parse(row.body) as ReviewMemory;
    const host = await commit.host(row.host);
    if (ending || (notBefore <= now && (hasPassed(host) || Object.keys(checks).length))) rows.push(row);
    else if (!row.changed) await sql.put(REVIEWS, [{ ...row, changed: 1 }]);
  }
  const distinct = [...new Map(rows.map((row) => [row.host, row])).values()];
  for (const row of distinct) await review(transaction, row, request.enqueuedOnly ? 'fetch-as-enqueued' : 'fetch');
  return ending && distinct.length > 0;
}

/** Brings the incidents up to date after the operator has released or deleted pages. */
export async function recountIncidents(transaction: Transaction): Promise<void> {
  await transaction.flush();
  const rows = await transaction.commit.sql.all<ReviewRow>(
    'SELECT * FROM reviews WHERE changed > 0 AND host IN (SELECT host FROM incidents)',
  );
  for (const row of rows) await review(transaction, row, 'count');
}
