import { hash } from 'node:crypto';
import { hostname } from 'node:os';
import type { Configuration } from '../../catalog/configuration.js';
import { hostNameOf } from '../../crawl/frontier/machine.js';
import { incidentCounts } from '../../crawl/incidents/incident-table.js';
import { incidentView } from '../../crawl/incidents/view.js';
import type { Overview } from '../../crawl/reports.js';
import { HOOKS } from '../../delivery/tables.js';
import { enqueueState } from '../../enqueue/tables.js';
import {
  type Completion,
  countOf,
  filteredUrls,
  inputUrls,
  queuedPages,
  VERSION,
  type WorkerRecord,
} from '../../model/index.js';
import { nextRoundAt, pageBudget, timeLeft } from '../../policy/index.js';
import type { FollowerNote } from '../../replication/protocol.js';
import { rebaseStatus } from '../../replication/status.js';
import { redactSecrets } from '../../settings/index.js';
import { sinkNames } from '../configuration.js';

const seconds = (ms: number): number => Math.floor(ms / 1000);
const sum = <T>(items: T[], of: (item: T) => number): number => items.reduce((total, item) => total + of(item), 0);
const flag = <Name extends string>(name: Name, on: boolean) =>
  (on ? { [name]: name } : {}) as Partial<Record<Name, Name>>;
const hops = (counts: Record<number, number>) => Object.entries(counts).map(([hop, n]) => ({ hop: Number(hop), n }));

const threadsOf = ({ activity }: WorkerRecord, now: number) =>
  activity.requests.map(({ url, state, startedAt }) => ({ url, state, age: Math.max(0, now - startedAt) / 1000 }));

function workerNode(worker: WorkerRecord, now: number) {
  const up = worker.endedAt === null;
  return {
    id: worker.id,
    host: hostNameOf(worker.machine),
    time: seconds(worker.seenAt),
    'this-elapsed': seconds((worker.endedAt ?? now) - worker.startedAt),
    'service-status': up ? ('running' as const) : ('stopped' as const),
    ...flag('idle', up && worker.activity.phase === 'idle'),
    ...flag('final', !up),
    'crawl-thread': up ? threadsOf(worker, now) : [],
  };
}

function sinksOf({ outlets, state }: Overview, { settings }: Configuration) {
  const names = [
    ...sinkNames(settings),
    ...outlets.map(({ name }) => name).filter((name) => name.startsWith('custom=')),
  ];
  return names.map((name) => {
    const outlet = outlets.find((one) => one.name === name);
    return {
      name,
      cursor: String(outlet?.position ?? 0),
      behind: outlet?.behind ?? state.counts.documents,
      rejected: outlet?.rejected ?? 0,
      error: outlet?.error ?? null,
    };
  });
}

/**
 * The `crawler-status` node, by Watson Explorer's names, and after them Seine's own. Every value comes from the stored
 * state or from the workers' heartbeats. Times are seconds since the epoch.
 */
export function buildStatus(
  name: string,
  overview: Overview,
  configuration: Configuration,
  awaitingInput: number,
  followers: FollowerNote[] = [],
) {
  const { state, now, workers, hosts } = overview;
  const { counts, outcomes, run } = state;
  const { items } = enqueueState(state);
  const { settings } = configuration;
  const up = workers.filter(({ endedAt }) => endedAt === null);
  const running = up.length > 0;
  const thisRun = run ? (running ? now : run.seenAt) - run.startedAt : 0;
  const converters = Object.entries(state.converters);
  const sinks = sinksOf(overview, configuration);
  const pending = queuedPages(state);
  const rate = sum(up, ({ activity }) => activity.rate);
  const waiting = sum(
    hosts.filter(({ abandoned }) => abandoned),
    (host) => host.pending,
  );
  const budget = pageBudget(state, settings);
  const backlog = { pending: Math.max(0, pending - waiting), hosts: counts.busyHosts, slowest: hosts, rate, budget };
  // One request in a long delay is too few to measure a rate by.
  const left = timeLeft(rate >= 1 ? backlog : { ...backlog, rate: 0 }, settings, now);
  const stopsAt = Math.max(0, ...up.map(({ activity }) => activity.expectedStopAt ?? Number.POSITIVE_INFINITY));
  const nextRound = nextRoundAt(state, settings);
  // A run that was killed could not say how it ended.
  const complete: Completion | null =
    state.complete ?? (run && !running && state.round.endedAt === null && pending > 0 ? 'aborted' : null);

  return {
    version: VERSION,
    id: `${name}-${state.id}`,
    ...(state.stoppingAt !== null && { 'stopping-time': seconds(state.stoppingAt) }),
    ...(running && Number.isFinite(stopsAt) && { 'expected-stop-time': seconds(stopsAt) }),
    time: seconds(now),
    host: hostname(),
    'n-input': inputUrls(state),
    'n-output': counts.urlsWithDocuments,
    'n-errors': countOf(state, 'failed'),
    'n-error-rows': counts.failedVisits,
    'n-http-errors': counts.httpErrors,
    'n-http-location': counts.httpRedirects,
    'n-filtered': filteredUrls(state),
    'n-robots': outcomes.robots ?? 0,
    'n-pending': pending,
    'n-pending-internal':
      pending + counts.queuedSitemaps + (items.gate ?? 0) + (items.open ?? 0) + (items.fetched ?? 0),
    'n-awaiting-gate': items.gate ?? 0,
    'n-awaiting-input': awaitingInput + (items.open ?? 0),
    'n-offline-queue': items.offline ?? 0,
    'n-awaiting-index-input': (items.fetched ?? 0) + sum(up, ({ activity }) => activity.extracting + activity.buffered),
    'n-awaiting-index-reply':
      sum(up, ({ activity }) => activity.committing) + Math.max(0, ...sinks.map(({ behind }) => behind)),
    'conversion-time': Math.round(sum(converters, ([, { ms }]) => ms)),
    'n-sub': counts.converted,
    'n-bytes': counts.bytes,
    'n-dl-bytes': counts.downloadedBytes,
    'n-redirect': outcomes.redirect ?? 0,
    'n-duplicates': outcomes.duplicate ?? 0,
    'n-deleted': counts.deleted,
    'n-cache-complete': counts.notModified,
    'converted-size': sum(converters, ([, { bytesOut }]) => bytesOut),
    elapsed: seconds(state.earlierRunsMs + thisRun),
    'this-elapsed': seconds(thisRun),
    ...flag(
      'resume',
      up.some(({ activity }) => activity.phase === 'resuming'),
    ),
    ...(complete !== null && { complete }),
    ...flag('idle', running && up.every(({ activity }) => activity.phase === 'idle')),
    ...flag('final', !running && run !== null),
    ...flag('performing-vacuum', state.vacuuming !== null),
    ...(state.error !== null && { error: state.error }),
    'config-md5': hash('md5', JSON.stringify(Object.entries(redactSecrets(configuration.input)).sort())),
    'service-status': running ? ('running' as const) : ('stopped' as const),

    'converter-timings': converters.map(([converter, { n, errors, ms, bytesIn, bytesOut }]) => ({
      'timing-name': converter,
      n,
      'n-errors': errors,
      ms: Math.round(ms),
      'bytes-in': bytesIn,
      'bytes-out': bytesOut,
    })),
    'crawl-thread': up.flatMap((worker) => threadsOf(worker, now)),
    'crawler-status': workers.map((worker) => workerNode(worker, now)),
    'crawl-hops-output': hops(state.hopsOut),
    'crawl-hops-input': hops(state.hopsIn),
    queues: hosts.map((host) => ({
      host: host.name,
      pending: host.pending,
      'next-time': Math.ceil(Math.max(now, host.nextAt) / 1000),
      delay: Math.max(host.gap ?? 0, settings.delay) / 1000,
      health: host.health,
      ...(host.reason !== null && { reason: host.reason }),
    })),
    ...rebaseStatus(overview, followers, settings.leaseTime),

    collection: name,
    session: state.session.urls || running ? state.session.number : Math.max(1, state.session.number - 1),
    round: state.round.number,
    workers: workers.map(({ id, fetched, round }) => ({ id, fetched: round === state.round.number ? fetched : 0 })),
    'n-documents': counts.documents,
    'n-hosts-pending': counts.busyHosts,
    'n-held-deletions': counts.held,
    'n-expired-groups': enqueueState(state).counts.expiredGroups,
    'n-incidents': incidentCounts(state).incidents,
    incidents: overview.incidents.map(incidentView),
    'n-shells': counts.shells,
    outcomes,
    'pages-per-second': Number(rate.toFixed(1)),
    'bytes-per-second': sum(up, ({ activity }) => activity.bandwidth),
    'time-left': Math.ceil(left / 1000),
    ...(pending > 0 && { 'expected-finish-time': Math.ceil((now + left) / 1000) }),
    ...(nextRound !== null && { 'next-round-time': seconds(nextRound) }),
    ...(state.awaitedSeeds[0] !== undefined && { 'awaited-seed': state.awaitedSeeds[0] }),
    ...flag('read-only', state.readOnly),
    sinks,
    hooks: overview.outlets
      .filter((outlet) => HOOKS.some((hook) => hook === outlet.name && settings[hook] !== null))
      .map(({ name, error }) => ({ name, error })),
  };
}

export type CrawlerStatus = ReturnType<typeof buildStatus> & {
  'from-cache'?: 'from-cache';
  'upgrade-schema'?: 'upgrade-schema';
};
