import type { Settings } from './schema.js';

interface NutchOption {
  setting: keyof Settings;
  /** Converts Nutch's text to Seine's. Text that is not understood passes through, so that the schema reports it. */
  convert?: (text: string) => unknown;
  /** The settings reference shows this note. */
  note?: string;
}

const inUnit = (unit: string) => (text: string) => (/^\d*\.?\d+$/.test(text) ? text + unit : text);
const agentNames = (text: string) =>
  text
    .split(',')
    .map((name) => name.trim())
    .filter((name) => name && name !== '*');
const ifNegative = (value: unknown) => (text: string) => (Number(text) < 0 ? value : text);

export const NUTCH_OPTIONS = new Map<string, NutchOption>([
  ['http.agent.name', { setting: 'agentName' }],
  [
    'http.robots.agents',
    {
      setting: 'robotsAgents',
      convert: agentNames,
      note: 'Separated by commas. `*` is always the last resort.',
    },
  ],
  ['http.agent.description', { setting: 'agentDescription' }],
  ['http.agent.url', { setting: 'agentUrl' }],
  ['http.agent.email', { setting: 'agentEmail' }],
  ['http.agent.version', { setting: 'agentVersion' }],
  ['http.timeout', { setting: 'timeout', convert: inUnit('ms'), note: 'Milliseconds, for the whole request.' }],
  [
    'http.content.limit',
    { setting: 'maxPageSize', convert: ifNegative('256MiB'), note: 'Bytes. -1 is the largest size, 256MiB.' },
  ],
  ['http.version.1.1', { setting: 'http11' }],
  ['fetcher.server.delay', { setting: 'delay', note: 'Seconds.' }],
  ['fetcher.threads.fetch', { setting: 'concurrency', note: 'A thread is a request in flight.' }],
  ['fetcher.threads.output', { setting: 'extractThreads' }],
  ['fetcher.stats.minutes', { setting: 'statsInterval', convert: inUnit('m'), note: 'Minutes.' }],
  ['fetcher.request.queue', { setting: 'requestQueue' }],
  ['fetcher.output.queue', { setting: 'outputQueue' }],
  ['fetcher.active.servers', { setting: 'activeHosts' }],
  ['fetcher.robots.cache', { setting: 'robotsCache' }],
  ['fetcher.server.maxurls', { setting: 'hostQueue', note: 'Further URLs wait on disk.' }],
  ['fetcher.lowservers.threshold', { setting: 'lowHosts', convert: ifNegative(0), note: '-1 turns pruning off.' }],
  ['fetcher.lowservers.maxurls', { setting: 'lowHostsQueue', note: 'Pruned URLs go back to disk.' }],
  [
    'fetcher.retry.max',
    {
      setting: 'attempts',
      convert: (text) => (text === '0' ? 1 : text),
      note: 'Counts the first try. 0 is read as 1.',
    },
  ],
  ['fetcher.redirect.max', { setting: 'maxRedirects' }],
  ['fetcher.host.consecutive.failures', { setting: 'deadAfterFailures' }],
  ['fetcher.host.max.failerr.rate', { setting: 'deadFailureRate' }],
  ['fetcher.host.min.requests.rate', { setting: 'deadMinRequests' }],
  ['excludehosts.suffix.file', { setting: 'excludedHostsFile' }],
  ['fetcher.trace.longmsg', { setting: 'traceLong' }],
  ['fetcher.trace.success', { setting: 'traceSuccess' }],
  ['fetcher.trace.not.found', { setting: 'traceNotFound' }],
  [
    'fetcher.throttle.period',
    { setting: 'throttlePeriod', convert: ifNegative(null), note: 'Seconds. -1 turns the throttle off.' },
  ],
  [
    'fetcher.throttle.bandwidth',
    { setting: 'bandwidth', convert: ifNegative(null), note: 'kbit/s. -1 turns the throttle off.' },
  ],
  ['fetcher.throttle.initial.threads', { setting: 'initialSlots' }],
]);
