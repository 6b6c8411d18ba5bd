import { expect, test } from 'vitest';
import { parseAssignments, parseSink } from './assignments.js';
import { NUTCH_OPTIONS } from './nutch-options.js';
import { resolveSettings } from './validate.js';

test.each([
  [
    ['agentVersion=1.0', 'maxPages=1_000', 'bulk=Yes', 'delay=0.5'],
    { agentVersion: '1.0', maxPages: 1000, bulk: true, delay: 0.5 },
  ],
  [
    ['maxPages=none', 'repeat=null', 'agentName=none', 'idleTime=-1'],
    { maxPages: null, repeat: null, agentName: 'none', idleTime: -1 },
  ],
  [['include=*?a=1,2', 'include=["b","c"]'], { include: ['*?a=1,2', 'b', 'c'] }],
  [['exclude=a', 'exclude=none', 'fields={}'], { exclude: [], fields: {} }],
  [['contentSelectors=[role=main]'], { contentSelectors: ['[role=main]'] }],
  [['fields.price=.price', 'fields={"sku":"#sku"}'], { fields: { price: '.price', sku: '#sku' } }],
  [['credentials={"host":"a.example","password":"007"}'], { credentials: [{ host: 'a.example', password: '007' }] }],
  [['http.timeout=', 'delay=1', 'fetcher.server.delay=2'], { delay: 2 }],
])('reads %j', (pairs, settings) => {
  expect(parseAssignments(pairs)).toEqual(settings);
});

test.each([
  ['maxPages', '--set takes KEY=VALUE'],
  ['maxPage=1', 'Did you mean maxPages?'],
  ['fetcher.server.dealy=1', 'Did you mean fetcher.server.delay?'],
  ['__proto__=1', 'no setting'],
  ['maxPages=1,000', 'maxPages cannot be "1,000": expected a number'],
  ['delay=0,5', 'expected a duration'],
  ['http.timeout=soon', 'http.timeout: timeout cannot be "soon"'],
  ['include=[a,b]', 'not valid JSON'],
])('explains %s', (pair, message) => {
  expect(() => parseAssignments([pair])).toThrow(message);
});

const NUTCH: [string, string, object][] = [
  ['http.agent.name', 'Bot', { agentName: 'Bot' }],
  ['http.robots.agents', 'Bot, Old,*', { robotsAgents: ['Bot', 'Old'] }],
  ['http.agent.description', 'two\n  lines', { agentDescription: 'two lines' }],
  ['http.agent.url', 'https://a.example', { agentUrl: 'https://a.example' }],
  ['http.agent.email', 'me@a.example', { agentEmail: 'me@a.example' }],
  ['http.agent.version', '1.10', { agentVersion: '1.10' }],
  ['http.timeout', '1500', { timeout: 1500 }],
  ['http.content.limit', '65536', { maxPageSize: 65_536 }],
  ['http.content.limit', '-1', { maxPageSize: 2 ** 28 }],
  ['http.version.1.1', 'false', { http11: false }],
  ['fetcher.server.delay', '5.0', { delay: 5000 }],
  ['fetcher.threads.fetch', '7', { concurrency: 7 }],
  ['fetcher.threads.output', '7', { extractThreads: 7 }],
  ['fetcher.stats.minutes', '0.5', { statsInterval: 30_000 }],
  ['fetcher.request.queue', '7', { requestQueue: 7 }],
  ['fetcher.output.queue', '7', { outputQueue: 7 }],
  ['fetcher.active.servers', '7', { activeHosts: 7 }],
  ['fetcher.robots.cache', '7', { robotsCache: 7 }],
  ['fetcher.server.maxurls', '7', { hostQueue: 7 }],
  ['fetcher.lowservers.threshold', '7', { lowHosts: 7 }],
  ['fetcher.lowservers.threshold', '-1', { lowHosts: 0 }],
  ['fetcher.lowservers.maxurls', '7', { lowHostsQueue: 7 }],
  ['fetcher.retry.max', '7', { attempts: 7 }],
  ['fetcher.retry.max', '0', { attempts: 1 }],
  ['fetcher.redirect.max', '0', { maxRedirects: 0 }],
  ['fetcher.host.consecutive.failures', '7', { deadAfterFailures: 7 }],
  ['fetcher.host.max.failerr.rate', '.66', { deadFailureRate: 0.66 }],
  ['fetcher.host.min.requests.rate', '7', { deadMinRequests: 7 }],
  ['excludehosts.suffix.file', 'banned.txt', { excludedHostsFile: 'banned.txt' }],
  ['fetcher.trace.longmsg', 'true', { traceLong: true }],
  ['fetcher.trace.success', 'false', { traceSuccess: false }],
  ['fetcher.trace.not.found', 'FALSE', { traceNotFound: false }],
  ['fetcher.throttle.period', '7', { throttlePeriod: 7000 }],
  ['fetcher.throttle.period', '-1', { throttlePeriod: null }],
  ['fetcher.throttle.bandwidth', '700', { bandwidth: 700 }],
  ['fetcher.throttle.bandwidth', '-1', { bandwidth: null }],
  ['fetcher.throttle.initial.threads', '7', { initialSlots: 7 }],
];

test.each(NUTCH)("Nutch's %s=%j", (name, value, effect) => {
  expect(resolveSettings(parseAssignments([`${name}=${value}`]))).toEqual({ ...resolveSettings({}), ...effect });
});

test("the cases cover all 32 of Nutch's options", () => {
  expect(new Set(NUTCH.map(([name]) => name))).toEqual(new Set(NUTCH_OPTIONS.keys()));
  expect(NUTCH_OPTIONS.size).toBe(32);
});

test('reads a sink', () => {
  expect(parseSink('OpenSearch=http://db.example/pages?a=b')).toEqual({
    kind: 'opensearch',
    url: 'http://db.example/pages?a=b',
  });
  expect(() => parseSink('http://db.example/?a=b')).toThrow('--sink takes KIND=URL');
  expect(() => parseSink('meili=http://db.example/')).toThrow('Did you mean meilisearch?');
  expect(() => parseSink('webhook=db.example')).toThrow("The sink's url is not valid: expected a URL");
});
