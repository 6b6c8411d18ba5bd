import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Lane } from '../../model/url-record.js';
import { HostHealth } from '../../policy/host-health.js';
import { parseRobots } from '../../policy/robots.js';
import { settingsSchema } from '../../settings/schema.js';
import { HostLimiters } from './host-limiter.js';
import { HostQueue } from './host-queue.js';
import { Scheduler } from './scheduler.js';

const defaults = settingsSchema.parse({});
const upTo = (max, min = 0) => fc.integer({ min, max });

const hostPlan = fc.record({
  name: upTo(5),
  crawlDelay: fc.constantFrom(0, 0, 0, 1),
  hangs: fc.boolean(),
  /** For each URL, how long each of its tries takes. */
  urls: fc.array(fc.array(upTo(900, 1), { minLength: 1, maxLength: 2 }), { maxLength: 8 }),
});
const collectionPlan = fc.record({
  delay: fc.constantFrom(0, 50, 250),
  perHost: upTo(3, 1),
  perAddress: upTo(4, 1),
  concurrency: upTo(9, 1),
  hosts: fc.uniqueArray(hostPlan, { minLength: 1, maxLength: 6, selector: ({ name }) => name }),
});

function build(plan, limiters) {
  const scheduler = new Scheduler(plan);
  const hosts = plan.hosts.map(({ name, crawlDelay, hangs, urls }) => {
    const health = new HostHealth(defaults, { health: 'ok', setbacks: 0, waited: 0, abandoned: 0 });
    health.hangs = hangs;
    const rules = parseRobots(Buffer.from(`User-agent: *\nCrawl-delay: ${crawlDelay}`), ['seine']);
    const host = new HostQueue(`h${name}`, 1, { health, robots: new Map([['', { rules }]]) }, plan, limiters, 0);
    host.address = `address${name % 2}`;
    host.wake = (now) => scheduler.touch(host, now);
    for (const tries of urls) host.add({ lane: Lane.pass, tries });
    scheduler.touch(host, 0);
    return host;
  });
  return { plan, scheduler, hosts };
}

/** Runs collections side by side under a fake clock. `atRest` sees each moment at which nothing more will start. */
function simulate(plans, atRest = () => {}) {
  const limiters = new HostLimiters();
  const crawls = plans.map((plan) => build(plan, limiters));
  const log = [];
  let open = [];
  for (let now = 0; Number.isFinite(now); ) {
    for (const { crawl, task, slot } of open.filter(({ end }) => end <= now)) {
      if (++task.failures < task.queued.tries.length) task.host.requeue(Object.assign(task, { notBefore: now + 1000 }));
      crawl.scheduler.end(slot, now);
    }
    open = open.filter(({ end }) => end > now);
    const hasSlot = (crawl) => open.filter((one) => one.crawl === crawl).length < crawl.plan.concurrency;
    for (const crawl of crawls) {
      while (hasSlot(crawl)) {
        const task = crawl.scheduler.next(now);
        if (!task) break;
        const { host, queued, failures } = task;
        const request = { crawl, task, host, start: now, end: now + queued.tries[failures], before: [...open] };
        open.push({ ...request, slot: crawl.scheduler.begin(host, now) });
        log.push(request);
      }
    }
    for (const crawl of crawls.filter(hasSlot)) atRest(crawl, open, now);
    now = Math.min(...open.map(({ end }) => end), ...crawls.filter(hasSlot).map(({ scheduler }) => scheduler.wakeAt));
  }
  return log;
}

const holds = (property) =>
  fc.assert(fc.property(fc.array(collectionPlan, { minLength: 1, maxLength: 3 }), property), {
    seed: 7346,
    numRuns: 200,
  });

function strictest(plans, name) {
  const users = plans.flatMap((plan) => plan.hosts.filter((host) => `h${host.name}` === name).map((h) => [plan, h]));
  return {
    delay: Math.max(...users.map(([{ delay }, { crawlDelay }]) => Math.max(delay, crawlDelay * 1000))),
    connections: Math.min(...users.map(([{ perHost }, { crawlDelay }]) => (crawlDelay ? 1 : perHost))),
  };
}

test('a host gets the longest delay and the fewest connections of the collections that share it', () => {
  holds((plans) => {
    const log = simulate(plans);
    log.forEach(({ host: { name }, start, before }, i) => {
      const { delay, connections } = strictest(plans, name);
      const earlier = log.slice(0, i).filter(({ host }) => host.name === name);
      const last = Math.max(...earlier.map((one) => (one.end <= start ? one.end : one.start)));
      expect(start - last).toBeGreaterThanOrEqual(delay);
      expect(before.filter(({ host }) => host.name === name).length).toBeLessThan(connections);
    });
  });
});

function withinShares({ plan, hosts }, host, open) {
  const own = open.filter((one) => hosts.includes(one.host));
  return (
    own.filter((one) => one.host.address === host.address).length < Math.max(plan.perAddress, plan.perHost) &&
    (!host.health.hangs || own.filter((one) => one.host.health.hangs).length < plan.concurrency / 4)
  );
}

test('hosts at one address share its limit, and hanging hosts share a quarter of the slots', () => {
  holds((plans) => {
    for (const { crawl, host, before } of simulate(plans)) expect(withinShares(crawl, host, before)).toBe(true);
  });
});

test('every try is made once, and no slot is idle while a host may be asked', () => {
  holds((plans) => {
    const log = simulate(plans, (crawl, open, now) => {
      const waiting = crawl.hosts.filter((host) => host.readyAt <= now && withinShares(crawl, host, open));
      expect(waiting.map(({ name }) => name)).toEqual([]);
    });
    expect(log).toHaveLength(plans.flatMap(({ hosts }) => hosts.flatMap(({ urls }) => urls.flat())).length);
  });
});

test('collections that share a host alternate', () => {
  const hosts = [{ name: 0, crawlDelay: 0, hangs: false, urls: [[10], [10], [10]] }];
  const plan = { delay: 250, perHost: 1, perAddress: 8, concurrency: 8, hosts };
  const plans = [plan, { ...plan }];
  expect(simulate(plans).map(({ crawl }) => plans.indexOf(crawl.plan))).toEqual([0, 1, 0, 1, 0, 1]);
});

test('a request that outlasts its lease is not tried again', () => {
  const plan = {
    delay: 0,
    perHost: 1,
    perAddress: 1,
    concurrency: 1,
    hosts: [{ name: 0, crawlDelay: 0, urls: [[1]] }],
  };
  const {
    scheduler,
    hosts: [host],
  } = build(plan, new HostLimiters());
  const task = scheduler.next(0);
  const slot = scheduler.begin(host, 0);
  host.close();
  scheduler.forget(host);
  host.requeue(task);
  scheduler.end(slot, 1);
  expect(scheduler.next(10_000)).toBeUndefined();
});
