/* A sync stores a worker's results, takes the collection's upkeep one step further, and leases the worker its hosts. */

import type { CommitBatch } from '../../catalog/index.js';
import type { WorkerRecord } from '../../model/index.js';
import { openLanes } from '../../policy/index.js';
import { reviewHosts } from '../incidents/reviews.js';
import { prune } from '../pruning/pass.js';
import { isPruningDue } from '../pruning/state.js';
import { endSession } from '../sessions/periods.js';
import { advancePeriods, reopenRound } from '../sessions/rounds.js';
import { keepTemplates } from '../templates/upkeep.js';
import { watchedFamilies } from '../traps/family-table.js';
import { Keepers } from './forwarding.js';
import { lease } from './leases.js';
import { commitResults, isCurrent } from './results.js';
import { continueSweep, queueDueUrls } from './sweep.js';
import type { SyncRequest, SyncResult } from './sync.js';
import { liveWorkers, newWorker, readWorkers, saveWorker } from './workers.js';

const backlogOf = ({ features, state }: CommitBatch) => features.find(({ backlog }) => backlog?.exists(state))?.backlog;
const isQueueGrowing = (commit: CommitBatch): boolean => commit.state.sweep !== null || backlogOf(commit) !== undefined;

/** Notes that the worker is alive, with its share of the round. Returns whether it is on record. */
async function recordWorker(
  commit: CommitBatch,
  { worker, activity }: SyncRequest,
  own: WorkerRecord | undefined,
  outcomes: SyncResult['outcomes'],
): Promise<boolean> {
  const { db, state, now } = commit;
  // A worker that was retired while it stalled has lost its hosts, and carries on without them.
  const self = own ?? (await readWorkers(db, (eb) => eb('id', '=', worker.id)))[0];
  const record = self ?? (activity && newWorker(worker, activity, commit));
  if (!record) return false;
  if (own && !activity && !outcomes.length) return true;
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
  return true;
}

/** Adds a batch to the queue: from a sweep, or else from a feature's backlog, or else from the URLs that are due. */
async function feedQueue(commit: CommitBatch, request: SyncRequest, keepers: Keepers): Promise<void> {
  const backlog = backlogOf(commit);
  // Every worker reads the same due URLs to find its own, so beside others it does so only at a heartbeat.
  const revisits = request.revisits && !request.enqueuedOnly && (!commit.side || request.activity !== null);
  if (commit.state.sweep) await continueSweep(commit);
  else if (backlog) await backlog.drain(commit);
  else if (revisits) await queueDueUrls(commit, keepers);
}

/** Reviews held changes, mends templates, ends sessions and rounds, and prunes. Each waits for those that it depends on. */
async function keepUp(commit: CommitBatch, request: SyncRequest): Promise<Pick<SyncResult, 'preparing' | 'finished'>> {
  const { state, rules, now } = commit;
  const reviewing = await reviewHosts(commit, request);
  const mending = !reviewing && !state.sweep && (await keepTemplates(commit, request));
  const preparing = (): boolean => mending || isQueueGrowing(commit);
  const finished = !reviewing && !preparing() && (await advancePeriods(commit, request));
  if (!preparing() && isPruningDue(state, rules.settings, now)) {
    commit.requireAlone();
    await prune(commit);
    return { preparing: true, finished: false };
  }
  if (finished) state.enqueuedWork = false;
  return { preparing: preparing(), finished };
}

export async function commitSync(commit: CommitBatch, request: SyncRequest): Promise<SyncResult> {
  const { state, now, rules } = commit;
  const { worker } = request;
  const live = await liveWorkers(commit, worker.id);
  const own = live.find(({ id }) => id === worker.id);
  if (!own || request.leaving || isQueueGrowing(commit)) commit.requireAlone();
  const keepers = new Keepers(commit, live, worker.id);
  const wantsWork = request.wantsWork && isCurrent(commit, request);
  const outcomes = await commitResults(commit, request, keepers);
  // Only a recorded worker can be retired, so an unrecorded one must not be given hosts.
  const working = (await recordWorker(commit, request, own, outcomes)) && wantsWork;

  const sweeping = working && state.sweep !== null;
  if (working) await feedQueue(commit, request, keepers);
  const banned = [...commit.tracked()].flatMap(({ row, before }) =>
    row.outcome === 'excluded-host' && before?.outcome !== row.outcome ? row.url : [],
  );
  await commit.flush();
  if (sweeping) reopenRound(commit);
  const progress = working ? await keepUp(commit, request) : { preparing: isQueueGrowing(commit), finished: false };

  const lanes = working ? openLanes(state, rules.settings, request.enqueuedOnly) : [];
  const peers = live.filter(({ id, activity }) => id !== worker.id && activity.phase !== 'stopping').length;
  if (request.leaving && !peers) await endSession(commit);
  const leased = await lease(commit, worker.id, lanes, peers + 1);
  const families = await watchedFamilies(commit, leased.hosts);
  return { state, now, outcomes, banned, families, peers, ...progress, ...leased };
}
