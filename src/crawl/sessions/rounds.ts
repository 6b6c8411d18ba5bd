import type { CommitBatch } from '../../catalog/index.js';
import { type Completion, type CrawlState, Lane, queuedPages } from '../../model/index.js';
import { nextRoundAt, openLanes, roundLimit, sessionBudget } from '../../policy/index.js';
import { judgeLeftovers } from '../afresh/leftovers.js';
import { anyWork } from '../frontier/leases.js';
import type { SyncRequest } from '../frontier/sync.js';
import { reviewReplacements } from '../seeds/withdrawal.js';
import { endRound, endSession, startRound } from './periods.js';

/**
 * Between rounds there are only a few visits at a time. A session lasts at least this long then, so that each visit
 * does not get its own.
 */
const MIN_QUIET_SESSION = 60_000;

const isLimit = (complete: Completion | null): boolean => complete === 'urls-limit' || complete === 'docs-limit';

/** A limit is given as the cause only if it keeps pages waiting. */
function completion(state: CrawlState, limit: Completion | null): Completion {
  if (limit && queuedPages(state) > 0 && state.lanes[Lane.pass] + state.lanes[Lane.enqueued] > 0) return limit;
  return state.outcomes['input-limit'] ? 'input-urls-limit' : 'complete';
}

/** Ends the session and the round, and starts the next round, when it is time. Returns whether no work is left. */
export async function advancePeriods(commit: CommitBatch, request: SyncRequest): Promise<boolean> {
  const { idle, enqueuedOnly, revisits } = request;
  const { state, rules, now } = commit;
  const { settings } = rules;

  const lanes = openLanes(state, settings, enqueuedOnly);
  const finished = idle && !(await anyWork(commit, lanes));
  if (idle && !finished && settings.sessionUrlsPerHost !== null && !(await anyWork(commit, lanes, true)))
    await endSession(commit);
  if (enqueuedOnly) return finished;

  const limit = roundLimit(state, settings);
  const spent = !sessionBudget(state, settings);
  // The pages of replaced seeds stay searchable until those of the new seeds are in.
  const crawled = limit !== null || state.lanes[Lane.pass] === 0 || (finished && !spent);
  if (crawled && (await reviewReplacements(commit))) return false;
  const passed = state.lanes[Lane.pass] === 0 && (state.lanes[Lane.revisit] > 0 || idle);
  // A crawler that stays up waits for a paused host, or the round would be on record as done with nothing visited.
  const untried = revisits && !state.round.urls && state.lanes[Lane.pass] > 0;
  const over = limit !== null || passed || (finished && !spent && !untried);
  if (over && state.afresh) {
    commit.requireAlone();
    await judgeLeftovers(commit, limit !== null);
    return false;
  }
  if (state.round.endedAt === null) {
    if (over) {
      await endRound(commit);
      state.complete = completion(state, limit);
    } else if (spent) state.complete = 'urls-limit';
  } else {
    // A limit may be reached or lifted after the round's end.
    const verdict = completion(state, limit);
    if (isLimit(verdict) || isLimit(state.complete)) state.complete = verdict;
    if (finished && state.session.urls && now - state.session.startedAt >= MIN_QUIET_SESSION) await endSession(commit);
  }
  if ((nextRoundAt(state, settings) ?? Number.POSITIVE_INFINITY) > now) return finished;
  await startRound(commit);
  return false;
}

/** New seeds, wider rules or a higher limit may give a round that has ended more to do. */
export function reopenRound({ state, rules }: CommitBatch): void {
  if (state.round.endedAt !== null && (!state.lanes[Lane.pass] || roundLimit(state, rules.settings))) return;
  state.round.endedAt = state.complete = null;
}
