import type { Group, Outcomes, Status } from './api/types.js';
import type { Tone } from './components/badge.js';
import { counted } from './format.js';

export const GROUPS: Record<Group, { label: string; tone: Tone }> = {
  indexed: { label: 'Indexed', tone: 'good' },
  skipped: { label: 'Skipped', tone: 'plain' },
  failed: { label: 'Failed', tone: 'bad' },
  pending: { label: 'Pending', tone: 'busy' },
  refused: { label: 'Refused', tone: 'warn' },
};

export const GROUP_NAMES = Object.keys(GROUPS) as Group[];

export const groupCount = (status: Status, outcomes: Outcomes, group: Group): number =>
  Object.entries(status.outcomes).reduce((sum, [name, n]) => sum + (outcomes[name]?.group === group ? n : 0), 0);

export const knownUrls = (status: Status): number => Object.values(status.outcomes).reduce((sum, n) => sum + n, 0);

export const isRunning = (status: Status): boolean => status['service-status'] === 'running';

export const sourceOf = (status: Status) => status['crawl-remote-status'][0];

export const isFrozen = (status: Status): boolean => Boolean(status['read-only'] || sourceOf(status));

export const LIMITS: Record<string, string> = {
  'docs-limit': 'maxDocuments',
  'urls-limit': 'maxPages',
  'input-urls-limit': 'maxInputUrls',
  'time-limit': 'timeLimit',
};

interface StateLabel {
  label: string;
  tone: Tone;
  live?: boolean;
}

export function stateOf(status: Status): StateLabel {
  if (status['upgrade-schema']) return { label: 'Upgrading', tone: 'busy', live: true };
  if (status['performing-vacuum']) return { label: 'Vacuuming', tone: 'busy', live: true };
  if (isRunning(status) && status['stopping-time']) return { label: 'Stopping', tone: 'warn', live: true };
  if (isRunning(status) && !status.idle) return { label: 'Crawling', tone: 'busy', live: true };
  const source = sourceOf(status);
  if (source)
    return { label: source.state === 'following' ? 'Following' : 'Rebasing', tone: source.error ? 'bad' : 'good' };
  if (status['read-only']) return { label: 'Read-only', tone: 'plain' };
  if (status.error) return { label: 'Failed', tone: 'bad' };
  if (status['n-incidents']) return { label: 'Holding documents', tone: 'warn' };
  if (LIMITS[status.complete ?? '']) return { label: 'At its limit', tone: 'warn' };
  if (isRunning(status) && status['n-pending']) return { label: 'Waiting', tone: 'warn' };
  if (isRunning(status))
    return status['n-documents'] ? { label: 'Up to date', tone: 'good' } : { label: 'Idle', tone: 'plain' };
  if (status.complete === 'complete' && !status['n-pending']) return { label: 'Finished', tone: 'good' };
  return { label: status.final ? 'Stopped' : 'Not started', tone: 'plain' };
}

/** This share of visited URLs may fail before a warning shows, because every real site has some dead links. */
const TOLERATED_FAILURES = 0.1;

export function healthOf(status: Status): StateLabel {
  const troubled = status.queues.filter(({ health }) => health !== 'ok').length;
  const failed = status['n-errors'];
  if (status.error) return { label: 'Crawler error', tone: 'bad' };
  if (sourceOf(status)?.error) return { label: 'Source failing', tone: 'bad' };
  if ([...status.sinks, ...status.hooks].some(({ error }) => error)) return { label: 'Delivery failing', tone: 'bad' };
  if (status['n-incidents']) return { label: counted(status['n-incidents'], 'incident'), tone: 'bad' };
  if (troubled) return { label: `${counted(troubled, 'host')} in trouble`, tone: 'warn' };
  if (status['n-held-deletions']) return { label: 'Documents held', tone: 'warn' };
  if (!status['n-documents'] && !status['n-pending']) return { label: 'Nothing indexed', tone: 'warn' };
  if (failed > TOLERATED_FAILURES * (status['n-input'] - status['n-pending']))
    return { label: 'Many failures', tone: 'warn' };
  return { label: 'Healthy', tone: 'good' };
}
