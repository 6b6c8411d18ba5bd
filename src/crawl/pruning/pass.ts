/* Pruning forgets what has been gone for longer than `keepGone`, so that a site's turnover does not fill the database. */

import type { CommitBatch } from '../../catalog/index.js';
import { noteIdleConsumers } from '../../delivery/index.js';
import { pruneFamilies } from './families.js';
import { pruneHosts } from './hosts.js';
import { type Pass, pruningState, STAGES, type Stage } from './state.js';
import { pruneDeletions } from './tombstones.js';
import { followReached, judgeCandidates, listCandidates, traceRoots } from './urls.js';

/** Each deals with one batch, and returns whether its stage has more. What was gone by `cutoff` may be forgotten. */
const STEPS: Record<Stage, (commit: CommitBatch, pass: Pass, cutoff: number) => Promise<boolean>> = {
  listing: listCandidates,
  tracing: traceRoots,
  following: followReached,
  judging: judgeCandidates,
  families: pruneFamilies,
  hosts: pruneHosts,
  passages: (commit, pass) => pruneDeletions(commit, pass, 'passages'),
  tombstones: (commit, pass) => pruneDeletions(commit, pass, 'documents'),
};

async function beginPass(commit: CommitBatch, cutoff: number): Promise<Pass> {
  const { db, state, now } = commit;
  const { marks } = pruningState(state);
  marks.splice(0, marks.filter(({ at }) => at <= cutoff).length - 1);
  marks.push({ at: now, change: state.last.change });
  // Where some worker is always up, no new run comes to clear away those that have left.
  await db.deleteFrom('workers').where('endedAt', '<=', cutoff).execute();
  const oldThrough = marks.find(({ at }) => at <= cutoff)?.change ?? 0;
  return { stage: 'listing', startedAt: now, after: 0, afterName: '', oldThrough };
}

/** Takes pruning one batch further. Call it only when `isPruningDue`. */
export async function prune(commit: CommitBatch): Promise<void> {
  await commit.flush();
  const cutoff = commit.now - (commit.rules.settings.keepGone ?? commit.now);
  const pruning = pruningState(commit.state);
  pruning.pass ??= await beginPass(commit, cutoff);
  const { pass } = pruning;
  const hasMore = await STEPS[pass.stage](commit, pass, cutoff);
  await commit.write();
  if (hasMore) return;
  const stage = STAGES[STAGES.indexOf(pass.stage) + 1];
  pruning.pass = stage ? { ...pass, stage, after: 0, afterName: '' } : null;
  if (stage === 'passages') await noteIdleConsumers(commit);
}
