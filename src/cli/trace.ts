import { type CrawlEvent, OUTCOMES, type Outcome } from '../model/index.js';
import type { Settings } from '../settings/index.js';

/** Nutch's codes. An outcome that it has no code for is a fetch that succeeded, or else COD. */
const CODES: Partial<Record<Outcome, string>> = {
  'not-found': 'FND',
  'soft-404': 'FND',
  forbidden: 'FBD',
  robots: 'XCL',
  'excluded-host': 'BAN',
  'private-address': 'BAN',
  dns: 'DNS',
  'connection-refused': 'REF',
  proxy: 'REF',
  tls: 'REF',
  'connect-timeout': 'CTO',
  'read-timeout': 'STO',
  'connection-reset': 'RST',
  'incomplete-reply': 'EOF',
  'bad-reply': 'EOF',
  'bad-compression': 'ZIP',
  'too-many-redirects': 'RDR',
  'redirect-loop': 'LOP',
  'no-redirect-target': 'TGT',
  'unwanted-type': 'UCT',
  encrypted: 'UCT',
  scanned: 'UCT',
  corrupt: 'UCT',
  'too-large': 'UCT',
  'conversion-limit': 'UCT',
};

type Switches = Pick<Settings, 'traceLong' | 'traceSuccess' | 'traceNotFound'>;

/** An event's lines in the trace: a code or its long message, and the URL. */
export function traceLines(event: CrawlEvent, { traceLong, traceSuccess, traceNotFound }: Switches): string[] {
  const line = (code: string, message: string, url: string): string =>
    traceLong ? `${message}: ${url}` : `${code} ${url}`;
  if (event.type === 'wait')
    return event.cause === 'dead' ? [line('DED', `Dead host (${event.reason})`, event.url)] : [];
  if (event.type !== 'visit' && event.type !== 'retry') return [];
  const outcome = event.outcome === 'unchanged' ? 'indexed' : event.outcome;
  const { group, label } = OUTCOMES[outcome];
  const code = CODES[outcome] ?? (group === 'failed' ? 'COD' : 'SUC');
  if ((code === 'SUC' && !traceSuccess) || (code === 'FND' && !traceNotFound)) return [];
  const message = code === 'SUC' ? 'Success' : `${label}${event.detail ? ` (${event.detail})` : ''}`;
  const spent = event.type === 'visit' && event.spent ? [line('ERR', 'Attempts spent', event.url)] : [];
  return [line(code, message, event.url), ...spent];
}

export function statisticsLine(
  { state, activity }: Extract<CrawlEvent, { type: 'commit' }>,
  traceLong: boolean,
): string {
  const { counts, lanes } = state;
  const queued = lanes.reduce((sum, count) => sum + count, 0);
  return (
    `${traceLong ? 'Statistics:' : 'STS'} visits=${counts.visits} failed=${counts.failedVisits} queued=${queued} ` +
    `hosts=${counts.busyHosts} requests=${activity.requests.length} pages/s=${activity.rate.toFixed(1)} ` +
    `kbit/s=${Math.round(activity.bandwidth / 125)}`
  );
}
