import { type CommitBatch, defineWriter, refuseIfReadOnly, type Transact } from '../../catalog/index.js';
import {
  type Activity,
  type Completion,
  Flag,
  JobError,
  mayWake,
  type UrlRecord,
  type Visit,
  type WorkerIdentity,
  type WorkerRecord,
} from '../../model/index.js';
import { isLinkCheck, openLanes } from '../../policy/index.js';
import { reviewHosts } from '../incidents/reviews.js';
import { recordChecks } from '../link-checks/answers.js';
import { prune } from '../pruning/pass.js';
import { isPruningDue } from '../pruning/state.js';
import { VisitRecorder } from '../record/visit-recorder.js';
import { endSession, isSessionFull } from '../sessions/periods.js';
import { advancePeriods, reopenRound } from '../sessions/rounds.js';
import { recordRobots } from '../sitemaps/from-robots.js';
import { recordListing } from '../sitemaps/listings.js';
import { keepTemplates } from '../templates/upkeep.js';
import { watchedFamilies } from '../traps/family-table.js';
import { Keepers } from './forwarding.js';
import { lease, noteHosts, reviveHosts } from './leases.js';
import { loadQueued } from './load.js';
import { besideOthers } from './side-by-side.js';
import { continueSweep, queueDueUrls, retryFailed } from './sweep.js';
import type { LoadRequest, SyncRequest, SyncResult } from './sync.js';
import { liveWorkers, readWorkers, retire, saveWorker, unendedWorkers } from './workers.js';

/** A visit commits at most once: it is discarded unless its URL is still queued as it was, under the same lease. */
async function commitVisits(
  commit: CommitBatch,
  { visits, worker }: SyncRequest,
  keepers: Keepers,
  checks: [UrlRecord, Visit][],
): Promise<SyncResult['outcomes']> {
  const recorder = new VisitRecorder(commit);
  const [forwarded] = await Promise.all([keepers.receive(), recorder.prepare(visits)]);
  recorder.addForwarded(forwarded);
  const outcomes: SyncResult['outcomes'] = [];
  for (const visit of visits) {
    const record = commit.get(visit.key);
    const host = record && (await commit.host(record.host));
    const valid =
      record?.queueVersion === visit.queueVersion &&
      host?.owner === worker.id &&
      host.leaseToken === visit.leaseToken &&
      record.lane !== null &&
      openLanes(commit.state, commit.rules.settings, false).includes(record.lane);
    if (!valid) outcomes.push(null);
    else if (isLinkCheck(record)) {
      checks.push([record, visit]);
      outcomes.push(record.outcome);
    } else if (visit.familyClosed) outcomes.push(await recorder.admitOrRefuse(record));
    else if (record.flags & Flag.staged) {
      commit.requireAlone();
      for (const { takeVisit } of commit.features) await takeVisit?.(commit, record, visit);
      outcomes.push(visit.outcome);
    } else {
      const { record: final } = await recorder.record(record, visit);
      outcomes.push(visit.outcome === 'unchanged' ? visit.outcome : final.outcome);
    }
  }
  await recorder.finish(keepers);
  return outcomes;
}

async function defer(commit: CommitBatch, keys: string[]): Promise<void> {
  await commit.load(keys);
  for (const record of keys.map((key) => commit.get(key))) if (record) record.queueOrder = commit.now;
}

const newWorker = (identity: WorkerIdentity, activity: Activity, { now, state }: CommitBatch): WorkerRecord => ({
  ...identity,
  startedAt: now,
  seenAt: now,
  endedAt: null,
  round: state.round.number,
  fetched: 0,
  activity,
});

const backlogOf = ({ features, state }: CommitBatch) => features.find(({ backlog }) => backlog?.exists(state))?.backlog;

async function sync(commit: CommitBatch, request: SyncRequest): Promise<SyncResult> {
  const { db, state, now, rules } = commit;
  const { worker, activity } = request;
  const live = await liveWorkers(commit, worker.id);
  const own = live.find(({ id }) => id === worker.id);
  if (!own || request.leaving || state.sweep || backlogOf(commit)) commit.requireAlone();
  const keepers = new Keepers(commit, live, worker.id);
  const current = request.settingsVersion === state.settingsVersion && !state.readOnly;
  // robots.txt is recorded first, so that sitemaps are queued before a seed's links however results are split into
  // commits.
  if (current) await recordRobots(commit, request.robots);
  const checks: [UrlRecord, Visit][] = [];
  const outcomes = current ? await commitVisits(commit, request, keepers, checks) : request.visits.map(() => null);
  if (current) {
    for (const listing of request.listings) await recordListing(commit, listing, request.revisits);
    await defer(commit, request.deferred);
  }
  await noteHosts(commit, worker.id, request.hosts);
  await recordChecks(commit, checks);

  // A worker that was retired while it stalled has lost its hosts, and carries on without them.
  const self = own ?? (await readWorkers(db, (eb) => eb('id', '=', worker.id))).find(({ id }) => id === worker.id);
  const record = self ?? (activity && newWorker(worker, activity, commit));
  if (record && (activity || !own || outcomes.length)) {
    const round = state.round.number;
    const fetched = (record.round === round ? record.fetched : 0) + outcomes.filter(Boolean).length;
    await saveWorker(db, {
      ...record,
      seenAt: now,
      endedAt: null,
      round,
      fetched,
      activity: activity ?? record.activity,
    });
    state.run = { startedAt: now, firstSession: state.session.number, ...state.run, seenAt: now };
  }

  // Only a recorded worker can be retired, so an unrecorded one must not be given hosts.
  const working = current && request.wantsWork && Boolean(record);
  const sweeping = working && state.sweep !== null;
  const backlog = backlogOf(commit);
  // Every worker reads the same due URLs to find its own, so beside others it does so only at a heartbeat.
  const revisits = request.revisits && !request.enqueuedOnly && (!commit.side || activity !== null);
  if (sweeping) await continueSweep(commit);
  else if (working && backlog) await backlog.drain(commit);
  else if (working && revisits) await queueDueUrls(commit, keepers);
  const banned = [...commit.tracked()].flatMap(({ row, before }) =>
    row.outcome === 'excluded-host' && before?.outcome !== row.outcome ? row.url : [],
  );
  await commit.flush();
  if (sweeping) reopenRound(commit);

  const reviewing = working && (await reviewHosts(commit, request));
  const mending = working && !reviewing && !state.sweep && (await keepTemplates(commit, request));
  const preparing = (): boolean => mending || state.sweep !== null || backlogOf(commit) !== undefined;
  const done = working && !reviewing && !preparing() && (await advancePeriods(commit, request));
  const pruning = working && !preparing() && isPruningDue(state, rules.settings, now);
  if (pruning) {
    commit.requireAlone();
    await prune(commit);
  }
  const finished = done && !pruning;
  if (finished) state.enqueuedWork = false;
  const lanes = working ? openLanes(state, rules.settings, request.enqueuedOnly) : [];
  const peers = live.filter(({ id, activity }) => id !== worker.id && activity.phase !== 'stopping').length;
  if (request.leaving && !peers) await endSession(commit);
  const leased = await lease(commit, worker.id, lanes, peers + 1);
  const families = await watchedFamilies(commit, leased.hosts);
  return { state, now, outcomes, banned, preparing: pruning || preparing(), finished, families, peers, ...leased };
}

async function syncBeside(transact: Transact, request: SyncRequest): Promise<SyncResult> {
  const work = async (commit: CommitBatch) => ({ commit, result: await sync(commit, request) });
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
    request.hasPeers ? syncBeside(transact, request) : transact((commit) => sync(commit, request)),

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
