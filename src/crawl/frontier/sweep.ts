import { sql } from 'kysely';
import { type CommitBatch, type Condition, HAS_FAILED, hasFlag, pageAfter } from '../../catalog/index.js';
import { Flag, Lane, OUTCOMES, type UrlRecord } from '../../model/index.js';
import { roundLimit } from '../../policy/index.js';
import { isUnfound, markUnfound } from '../afresh/marks.js';
import { registerDocuments } from '../duplicates/near-duplicates.js';
import { checkLinksOf } from '../link-checks/queue.js';
import { dropHold, fetchAgain, forgetValidators, schedule, settle } from '../record/settle.js';
import { placeOfSitemap } from '../sitemaps/lastmod-evidence.js';
import { applyRules, passOnShorterPath } from './admission.js';
import type { Keepers } from './forwarding.js';

const PAGE = 1000;

export function startSweep({ state }: CommitBatch, reread: boolean, retry = false): void {
  if (!state.last.url) return;
  state.sweep = { round: false, reread: false, ...state.sweep, afterId: 0 };
  state.sweep.reread ||= reread;
  state.sweep.retry ||= retry;
}

/** Whether the last answer may have come from a login or a fault on the way, in place of the page or sitemap. */
function mayHaveBeenBlocked({ flags, outcome, status }: UrlRecord): boolean {
  if (flags & Flag.sitemap || outcome === 'sign-in') return true;
  if (outcome === 'redirect') return status !== 301 && status !== 308;
  // Some sites hide from strangers behind a 404, which then shows at the seed.
  if (outcome === 'not-found' || outcome === 'soft-404') return Boolean(flags & Flag.seed);
  return OUTCOMES[outcome].group === 'failed';
}

/** Applies the current rules to the next batch of known URLs, and queues those that the sweep is meant to queue. */
export async function continueSweep(commit: CommitBatch): Promise<void> {
  const { state, rules } = commit;
  const { sweep } = state;
  if (!sweep) return;
  const records = await commit.select((urls) => pageAfter(urls, sweep.afterId, PAGE));
  await registerDocuments(commit, records);
  await commit.documents.recut(commit.db, records, rules.settings.passageSize);
  const afresh = state.afresh?.stage === 'marking' ? state.afresh : undefined;
  if (sweep.round)
    for (const record of records) record.flags &= ~(Flag.countedPage | Flag.countedDocument | Flag.countedVisit);
  for (const record of await applyRules(commit, records)) {
    if (record.flags & Flag.sitemap && !rules.readsSitemaps) {
      commit.unqueue(record);
      record.dueAt = null;
      continue;
    }
    const again = sweep.round && (record.round < state.round.number || record.failures > 0);
    // A seed is crawled for its links even if the include patterns leave it out, but then it has no document.
    const unwanted = record.documents > 0 && record.lane === null && rules.unprocessed(record.url, record.flags);
    if (unwanted) {
      record.flags &= ~Flag.processed;
      dropHold(record);
      await settle(commit, record, 'not-processed', unwanted);
    }
    if (sweep.reread) forgetValidators(record);
    if (sweep.reread && record.documents) record.flags |= Flag.reread;
    if (afresh) markUnfound(commit, record);
    if (isUnfound(commit, record)) continue;
    passOnShorterPath(commit, record);
    if (sweep.round) record.chain = 0;
    if (sweep.round && record.outcome === 'pending') record.round = state.round.number;
    const retried = record.outcome === 'private-address' || (sweep.retry && mayHaveBeenBlocked(record));
    if ((sweep.reread || again || retried) && record.outcome !== 'pending') {
      // In the lane of revisits, a page that now gets its first document would not count against maxDocuments.
      if (record.outcome === 'not-processed' && rules.settings.maxDocuments !== null) commit.queue(record, Lane.pass);
      else fetchAgain(commit, record, await placeOfSitemap(commit, record));
    }
    schedule(commit, record);
  }
  // In a new round, each page's visit queues its checks.
  if (rules.settings.checkLinks && !sweep.round) await checkLinksOf(commit, records);
  sweep.afterId = records.at(-1)?.id ?? sweep.afterId;
  if (records.length === PAGE) return;
  state.sweep = null;
  if (afresh) afresh.stage = 'keeping';
}

/** Queues URLs whose interval has passed, on the hosts that this worker keeps. */
export async function queueDueUrls(commit: CommitBatch, keepers: Keepers): Promise<void> {
  const all = await commit.select((urls) => urls.where('dueAt', '<=', commit.now).orderBy('dueAt').limit(PAGE));
  const due = await keepers.kept(all);
  // Its keeper may be a worker that makes no revisits. A commit that runs alone keeps every host.
  const [oldest] = all;
  if (oldest && oldest !== due[0] && commit.now - (oldest.dueAt ?? 0) > commit.rules.settings.leaseTime)
    commit.requireAlone();
  const dueTimes = new Map(due.map((record) => [record, record.dueAt ?? commit.now]));
  for (const record of due) record.dueAt = null;
  const limited = roundLimit(commit.state, commit.rules.settings) !== null;
  for (const record of await applyRules(commit, due)) {
    if (record.lane !== null) continue;
    // A URL that has never given a page would count as a new page if it gave one now.
    if (limited && record.fetchedAt === null) commit.queue(record, Lane.pass);
    else commit.queue(record, Lane.revisit, (await placeOfSitemap(commit, record)) ?? dueTimes.get(record));
  }
}

const CHANCES = 3;

/** Queues the URLs that had a transient failure: all of them when a run starts, or those of a host that has recovered. */
export async function retryFailed(commit: CommitBatch, host?: string): Promise<void> {
  const hasChances = sql<boolean>`failures < ${CHANCES}`;
  const worthIt: Condition = host
    ? sql`host = ${host} AND ${hasChances}`
    : sql`(${hasChances} OR ${hasFlag(Flag.seed)})`;
  const failed = await commit.select((urls) =>
    urls.where(HAS_FAILED).where('lane', 'is', null).where(worthIt).limit(10_000),
  );
  // These URLs go last, because they may be what made the host seem dead.
  for (const record of failed) if (record.failures && record.lane === null) fetchAgain(commit, record, commit.now);
}
