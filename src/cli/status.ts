import { setTimeout as sleep } from 'node:timers/promises';
import { type CrawlerStatus, statusXml } from '../app/index.js';
import { counted, formatDuration, type Period } from '../model/index.js';
import { type LocationFlags, withCollection } from './location.js';
import { incidentLines, outcomeRows } from './summary.js';
import { plain, printJson, type Row, styled, table, write } from './terminal.js';

const FLAGS = ['idle', 'resume', 'read-only', 'performing-vacuum', 'upgrade-schema', 'from-cache'] as const;
const UPGRADE_WAIT = 3000;
const MAX_HOSTS_SHOWN = 10;
const MAX_SESSIONS_SHOWN = 5;

const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;
const span = (seconds: number): string => formatDuration(seconds * 1000);

const minute = (ms: number): string => `${new Date(ms).toISOString().slice(0, 16)}Z`;

const HOST_COLUMNS = ['host', 'queued', 'each', 'health'];
function hostRow({ host, pending, delay, health, reason }: CrawlerStatus['queues'][number]): Row {
  return [host, pending, span(delay), reason ? `${health}: ${reason}` : health];
}

const SESSION_COLUMNS = [
  'session',
  'began',
  'took',
  'URLs',
  'not modified',
  'written',
  'deleted',
  'failed',
  'received',
];
const sessionRow = (session: Period): Row => [
  session.number,
  minute(session.startedAt),
  formatDuration((session.endedAt ?? session.startedAt) - session.startedAt),
  ...(['urls', 'notModified', 'changed', 'deleted', 'errors'] as const).map((count) => session[count]),
  megabytes(session.bytes),
];

function view(status: CrawlerStatus, sessions: Period[], location: LocationFlags): string {
  const states = [status['service-status'], status.complete, ...FLAGS.map((flag) => status[flag])].filter(Boolean);
  const rate = status['service-status'] === 'running' ? `${status['pages-per-second']} pages/s` : '';
  const finish = status['expected-finish-time'];
  const nextRound = status['next-round-time'];
  const section = (title: string, rows: Row[], heading?: string[]): string =>
    rows.length ? `\n${title}:\n${table(heading ? [heading, ...rows] : rows)}` : '';
  const waiting: Row[] = [
    [status['n-offline-queue'], 'in the offline queue', ''],
    [status['n-awaiting-gate'], 'waiting behind an earlier operation', ''],
    [status['n-held-deletions'], 'documents kept as they were', 'seine urls --held'],
  ];
  const hosts = status.queues.slice(0, MAX_HOSTS_SHOWN).map(hostRow);
  const requests = status['crawl-thread'].map(({ url, state, age }) => [span(age), state, url]);
  const services = status['crawler-status'].map((worker) => worker['service-status']);
  const workers = status.workers.map(({ id, fetched }, i) => [id, fetched, services[i] ?? '']);
  const followers = status['crawl-client-status'].map((one) => [one.name, one.state, one.connected ?? 'not connected']);
  const sinks = status.sinks.map(({ name, behind, rejected, error }) => [name, behind, rejected, error ?? '']);
  const embeddings = [status.embeddings ?? []]
    .flat()
    .map((one) => [one.model, one.behind, one.rejected, one.error ?? '']);
  const failingHooks = status.hooks.flatMap(({ name, error }) => (error ? [[name, error]] : []));
  return [
    `${styled('bold', `${status.collection}: ${states.join(', ')}`)}\n`,
    status.error ? `Stopped by: ${plain(status.error)}\n` : '',
    status['awaited-seed']
      ? `Replaced seeds keep their pages until ${plain(status['awaited-seed'])} has been crawled.\n`
      : '',
    ...incidentLines(status, location).map((line) => `${plain(line)}\n`),
    ...status['crawl-remote-status'].map(
      ({ url, state, error }) => `${plain(`A copy of ${url}: ${state}.${error ? ` ${error}` : ''}`)}\n`,
    ),
    `Round ${status.round}, session ${status.session}. ${status.elapsed ? span(status.elapsed) : 'Under 1 s'} of crawling, ${megabytes(status['n-dl-bytes'])} downloaded.\n`,
    nextRound ? `The next round is due at ${minute(nextRound * 1000)}.\n\n` : '\n',
    table([
      [status['n-output'], 'indexed', rate],
      [
        status['n-pending'],
        'queued',
        finish ? `${span(status['time-left'])} left, until ${minute(finish * 1000)}` : '',
      ],
      [status['n-errors'], 'failed', ''],
      ...waiting.filter(([count]) => count),
    ]),
    section('Other outcomes', outcomeRows(status)),
    section(`Hosts (${counted(status['n-hosts-pending'], 'has', 'have')} URLs queued)`, hosts, HOST_COLUMNS),
    section('Requests', requests.slice(0, MAX_HOSTS_SHOWN)),
    section('Workers', workers.length > 1 ? workers : [], ['id', 'fetched', '']),
    section('Last sessions', sessions.map(sessionRow), SESSION_COLUMNS),
    section('Followers', followers),
    section('Sinks', sinks, ['name', 'behind', 'refused', '']),
    section('Embeddings', embeddings, ['model', 'behind', 'refused', '']),
    section('Failing hooks', failingHooks),
  ].join('');
}

export const status = (flags: LocationFlags & { json?: boolean; xml?: boolean }): Promise<void> =>
  withCollection(flags, async (collection) => {
    // This process is the one that upgrades, so only a long upgrade is worth showing as such.
    await Promise.race([collection.store.ready, sleep(UPGRADE_WAIT, undefined, { ref: false })]);
    const found = await collection.status();
    if (flags.json) return printJson(found);
    if (flags.xml) return write(statusXml(found));
    const { reports, upgrading } = collection.store;
    await write(
      view(
        found,
        upgrading ? [] : await reports.periods('session', Number.MAX_SAFE_INTEGER, MAX_SESSIONS_SHOWN),
        flags,
      ),
    );
  });
