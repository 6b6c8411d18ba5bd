import { expect, test } from 'vitest';
import { settingsSchema } from '../settings/schema.js';
import { HostHealth } from './host-health.js';
import { retryAfter } from './replies.js';

const fresh = () =>
  new HostHealth(settingsSchema.parse({}), { health: 'ok', reason: null, setbacks: 0, waited: 0, abandoned: 0 });

test('three URLs that fail in a row make a host dead, and a reply between them does not', () => {
  const health = fresh();
  const fail = () => health.failed('reset', true, 0, 1);
  expect([fail(), fail(), health.succeeded(1), fail(), fail(), fail()]).toEqual([0, 0, false, 0, 0, 2000]);
  expect(health.condition.health).toBe('dead');
  expect(health.succeeded(0)).toBe(false);
  expect(health.succeeded(3000)).toBe(true);
  expect(health.condition.health).toBe('ok');
});

test('the failure rate counts from the tenth request, and must pass a half', () => {
  const run = (pattern) => {
    const health = fresh();
    for (const mark of pattern) mark === 'x' ? health.failed('500', false, 0, 1) : health.succeeded(0);
    return health.condition.health;
  };
  expect(['xxxxxxxxx', '.x.x.x.x.x', '.x.x.x.xxx'].map(run)).toEqual(['ok', 'ok', 'dead']);
});

test.each([1, 5000, 30_000])('a dead host whose probes take %i ms is given up within a minute', (took) => {
  const health = fresh();
  let wait = 0;
  while (!wait) wait = health.failed('down', true, -took, 0);
  let now = 0;
  while (!health.condition.abandoned) {
    now += wait + took;
    wait = health.failed('down', true, now - took, now);
  }
  expect(now).toBeGreaterThan(20_000);
  expect(now).toBeLessThanOrEqual(60_000);
});

test('only a failure that hangs marks a host as hanging', () => {
  const health = fresh();
  health.failed('500', false, 0, 20);
  expect(health.hangs).toBe(false);
  health.failed('timeout', false, 0, 30_000);
  expect(health.hangs).toBe(true);
});

test('pacing eases off as a host slows, and not for one that was always slow', () => {
  const easeAfter = (...latencies) => {
    const health = fresh();
    for (const latency of latencies) health.recordLatency(latency);
    return health.slowdownDelay;
  };
  expect(easeAfter(900, 1000, 950, 1100)).toBe(0);
  expect(easeAfter(50, 50, 2000, 2000, 2000)).toBeGreaterThan(500);
  expect(easeAfter(50, 2000, 2000, ...Array(10).fill(50))).toBe(0);
  expect(easeAfter(50, ...Array(100).fill(2000))).toBe(0);
});

test.each([
  [{ 'retry-after': ' 7 ' }, 7000],
  [{ 'retry-after': 'Wed, 01 Jan 2020 00:00:30 GMT', date: 'Wed, 01 Jan 2020 00:00:00 GMT' }, 30_000],
  [{ 'retry-after': 'Wed, 01 Jan 2020 00:00:30 GMT' }, 0],
  [{ 'retry-after': 'soon' }, null],
  [{}, null],
])('Retry-After in %j is %s', (headers, ms) => expect(retryAfter(headers, Date.UTC(2024, 0, 1))).toBe(ms));
