import { type CommitBatch, defineWriter, refuseIfReadOnly, type Transact } from '../../catalog/index.js';
import { type Activity, type Completion, JobError, mayWake, type WorkerIdentity } from '../../model/index.js';
import { endSession, isSessionFull } from '../sessions/periods.js';
import { reopenRound } from '../sessions/rounds.js';
import { reviveHosts } from './leases.js';
import { loadQueued } from './load.js';
import { besideOthers } from './side-by-side.js';
import { retryFailed } from './sweep.js';
import type { LoadRequest, SyncRequest, SyncResult } from './sync.js';
import { commitSync } from './sync-commit.js';
import { liveWorkers, newWorker, retire, saveWorker, unendedWorkers } from './workers.js';

async function syncBeside(transact: Transact, request: SyncRequest): Promise<SyncResult> {
  const work = async (commit: CommitBatch) => ({ commit, result: await commitSync(commit, request) });
  const { commit, result } = await transact.beside(work, besideOthers(request.worker.id));
  if (isSessionFull(commit)) await transact(async (alone) => isSessionFull(alone) && endSession(alone));
  return result;
}

async function beginRun(commit: CommitBatch, enqueuedOnly: boolean): Promise<void> {
  const { state, now, db } = commit;
  if (state.run) state.earlierRunsMs += state.run.seenAt - state.run.startedAt;
  await endSession(commit);
  state.run = { startedAt: now, seenAt: now, firstSession: state.session.number, enqueuedOnly };
  state.error = null;
  await db
    .deleteFrom('workers')
    .where((eb) => eb('round', '<', state.round.number).or('fetched', '=', 0))
    .execute();
  await reviveHosts(commit);
  if (!enqueuedOnly) await retryFailed(commit);
}

export type Frontier = ReturnType<typeof frontierWriter.create>;

/** The queue of URLs, as a worker sees it. */
export const frontierWriter = defineWriter('frontier', ({ transact, database, lock }) => ({
  /**
   * On SQLite this refuses with `busy` while another process crawls the collection. So it does for a worker that an
   * enqueue has `woken`, if the operator has stopped the collection meanwhile.
   */
  async join(worker: WorkerIdentity, activity: Activity, enqueuedOnly: boolean, woken = false) {
    lock?.take();
    try {
      return await transact(async (commit) => {
        refuseIfReadOnly(commit.state);
        if (woken && !mayWake(commit.state)) throw new JobError('busy', 'The collection has been stopped.');
        // The lock was free, so any other worker on record is dead.
        if (lock) for (const other of await unendedWorkers(commit.db)) await retire(commit, other);
        if (!(await liveWorkers(commit)).length) await beginRun(commit, enqueuedOnly);
        await saveWorker(commit.db, newWorker(worker, activity, commit));
        commit.state.stoppingAt = null;
        await commit.flush();
        if (!enqueuedOnly) reopenRound(commit);
        return commit.state;
      });
    } catch (error) {
      lock?.release();
      throw error;
    }
  },

  /** Commits a worker's results and renews its leases, all in one transaction. */
  sync: (request: SyncRequest) =>
    request.hasPeers ? syncBeside(transact, request) : transact((commit) => commitSync(commit, request)),

  load: (requests: LoadRequest[]) => loadQueued(database.db, requests),

  async leave(worker: WorkerIdentity, { complete, error }: { complete: Completion | null; error: string | null }) {
    try {
      await transact(async (commit) => {
        const { state, now } = commit;
        const live = await liveWorkers(commit, worker.id);
        const self = live.find(({ id }) => id === worker.id);
        if (self) await retire(commit, { ...self, seenAt: now });
        if (live.some((other) => other !== self)) return;
        if (state.run) state.run.seenAt = now;
        if (complete && state.round.endedAt === null) state.complete ??= complete;
        if (complete === 'aborted') state.stoppingAt ??= now;
        state.error = error;
        await endSession(commit);
      });
    } finally {
      lock?.release();
    }
  },
}));
