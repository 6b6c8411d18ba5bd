import { setTimeout as sleep } from 'node:timers/promises';
import type { CrawlerStatus } from '../app/status/status.js';
import { statusXml } from '../app/status/xml.js';
import { counted, formatDuration, type Period } from '../model/index.js';
import { type LocationFlags, withCollection } from './location.js';
import { incidentLines, outcomeRows } from './summary.js';
import { plain, printJson, styled, table, write } from './terminal.js';

const FLAGS = ['idle', 'resume', 'read-only', 'performing-vacuum', 'upgrade-schema', 'from-cache'] as const;
const UPGRADE_WAIT = 3000;
const HOSTS_SHOWN = 10;
const SESSIONS_SHOWN = 5;

const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;
const span = (seconds: number): string => formatDuration(seconds * 1000);

const minute = (ms: number): string => `${new Date(ms).toISOString().slice(0, 16)}Z`;

const sessionRow = (session: Period): (string | number)[] => [
  session.number,
  minute(session.startedAt),
  formatDuration((session.endedAt ?? session.startedAt) - session.startedAt),
  ...[session.urls, session.notModified, session.changed, session.deleted, session.errors],
  megabytes(session.bytes),
];

function view(status: CrawlerStatus, sessions: Period[], place: LocationFlags): string {
  const states = [
    status['service-status'],
    ...(status.complete ? [status.complete] : []),
    ...FLAGS.filter((flag) => status[flag]),
  ];
  const finish = status['expected-finish-time'];
  const nextRound = status['next-round-time'];
  const section = (title: string, rows: (string | number)[][], heading?: string[]): string =>
    rows.length ? `\n${title}:\n${table(heading ? [heading, ...rows] : rows)}` : '';
  const waiting: (string | number)[][] = [
    [status['n-offline-queue'], 'in the offline queue', ''],
    [status['n-awaiting-gate'], 'waiting behind an earlier operation', ''],
    [status['n-held-deletions'], 'documents kept as they were', 'seine urls --held'],
  ];
  return [
    `${styled('bold', `${status.collection}: ${states.join(', ')}`)}\n`,
    status.error ? `Stopped by: ${plain(status.error)}\n` : '',
    status['awaited-seed']
      ? `Replaced seeds keep their pages until ${plain(status['awaited-seed'])} has been crawled.\n`
      : '',
    ...incidentLines(status, place).map((line) => `${plain(line)}\n`),
    ...status['crawl-remote-status'].map(
      ({ url, state, error }) => `${plain(`A copy of ${url}: ${state}.${error ? ` ${error}` : ''}`)}\n`,
    ),
    `Round ${status.round}, session ${status.session}. ${status.elapsed ? span(status.elapsed) : 'Under 1 s'} of crawling, ${megabytes(status['n-dl-bytes'])} downloaded.\n`,
    nextRound ? `The next round is due at ${minute(nextRound * 1000)}.\n\n` : '\n',
    table([
      [
        status['n-output'],
        'indexed',
        status['service-status'] === 'running' ? `${status['pages-per-second']} pages/s` : '',
      ],
      [
        status['n-pending'],
        'queued',
        finish ? `${span(status['time-left'])} left, until ${minute(finish * 1000)}` : '',
      ],
      [status['n-errors'], 'failed', ''],
      ...waiting.filter(([count]) => count),
    ]),
    section('Other outcomes', outcomeRows(status)),
    section(
      `Hosts (${counted(status['n-hosts-pending'], 'has', 'have')} URLs queued)`,
      status.queues
        .slice(0, HOSTS_SHOWN)
        .map(({ host, pending, delay, health, reason }) => [
          host,
          pending,
          span(delay),
          reason ? `${health}: ${reason}` : health,
        ]),
      ['host', 'queued', 'each', 'health'],
    ),
    section(
      'Requests',
      status['crawl-thread'].slice(0, HOSTS_SHOWN).map(({ url, state, age }) => [span(age), state, url]),
    ),
    section(
      'Workers',
      status.workers.length > 1
        ? status.workers.map(({ id, fetched }, i) => [
            id,
            fetched,
            status['crawler-status'][i]?.['service-status'] ?? '',
          ])
        : [],
      ['id', 'fetched', ''],
    ),
    section('Last sessions', sessions.map(sessionRow), [
      'session',
      'began',
      'took',
      'URLs',
      'not modified',
      'written',
      'deleted',
      'failed',
      'received',
    ]),
    section(
      'Followers',
      status['crawl-client-status'].map(({ name, state, connected }) => [name, state, connected ?? 'not connected']),
    ),
    section(
      'Sinks',
      status.sinks.map(({ name, behind, rejected, error }) => [name, behind, rejected, error ?? '']),
      ['name', 'behind', 'refused', ''],
    ),
    section(
      'Failing hooks',
      status.hooks.flatMap(({ name, error }) => (error ? [[name, error]] : [])),
    ),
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
      view(found, upgrading ? [] : await reports.periods('session', Number.MAX_SAFE_INTEGER, SESSIONS_SHOWN), flags),
    );
  });
