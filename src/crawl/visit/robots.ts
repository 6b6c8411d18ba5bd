import { clock, DAY, type Observation, pathStart } from '../../model/index.js';
import {
  failureOf,
  isRedirect,
  leavesRobotsUnknown,
  MAX_ROBOTS_BYTES,
  parseRobots,
  type Robots,
  retryDelay,
  robotsAgents,
  sitemapUrls,
  statusOf,
} from '../../policy/index.js';
import type { HostQueue, VisitTask } from '../worker/host-queue.js';
import { backOff, noteFailure } from './back-off.js';
import type { VisitContext } from './context.js';

/** RFC 9309 asks for five. After more, the file counts as missing. */
export const MAX_ROBOTS_REDIRECTS = 5;
/** A Crawl-delay this long is announced, so that nobody takes it for a hang. */
const MIN_ANNOUNCED_DELAY = 5000;
export const NO_FILE = new Uint8Array();

export const originOf = (url: string): string => url.slice(0, pathStart(url)).replace(/\/\/.*@/, '//');

export function cachedRobots(host: HostQueue, origin: string, { round }: VisitContext): Robots | undefined {
  const cached = host.memory.robots.get(origin);
  return cached && cached.round === round && cached.expiresAt > clock() ? cached.rules : undefined;
}

/** The rules for the task's URL, or nothing if they must be fetched first. */
export function robotsFor({ host, url }: VisitTask, context: VisitContext): Robots | undefined {
  const origin = originOf(url);
  const cached = cachedRobots(host, origin, context);
  if (cached) return cached;
  return context.rules.settings.obeyRobots ? undefined : acceptRobots(host, origin, NO_FILE, context);
}

/** Makes the next request on the way to a robots.txt. Returns a failure only if that ends the task's visit. */
export function fetchRobots(task: VisitTask, context: VisitContext): Promise<Observation | undefined> {
  const { host } = task;
  const { rules, emit } = context;
  const origin = originOf(task.url);
  host.robotsFetch ??= { origin, url: `${origin}/robots.txt`, redirects: 0, failures: 0 };
  const fetch = host.robotsFetch;
  const { url } = fetch;
  const hostWasDead = host.isDead;
  return context.slots.use(host, url, 'robots', async (get, startedAt) => {
    // The extra byte lets the parser know that its last line is cut short.
    const exchange = await get({ url, maxBytes: MAX_ROBOTS_BYTES + 1 });
    const { proxied } = exchange;
    const status = statusOf(exchange);
    const failure = failureOf(exchange, false);
    if (!exchange.failure) host.memory.soft404.noteFileReply(exchange);

    if (failure && leavesRobotsUnknown(failure.outcome, status)) {
      const verdict = { ...failure, detail: `robots.txt could not be fetched: ${failure.detail}` };
      noteFailure(task, exchange, verdict, { startedAt }, context);
      if (++fetch.failures < rules.settings.attempts && !hostWasDead) {
        emit({ type: 'retry', url, ...failure, status });
        host.limiter.pauseUntil(clock() + retryDelay(fetch.failures));
        return;
      }
      host.robotsFetch = undefined;
      // For a dead host, `noteFailure` has set the pause already.
      if (!hostWasDead) backOff(task, host.health.unreachable(verdict.detail, clock()), context);
      return { ...verdict, status, proxied, tries: fetch.failures };
    }
    if (failure?.outcome === 'private-address' && !fetch.redirects) {
      host.robotsFetch = undefined;
      return { ...failure, status, proxied };
    }

    // A dead host has recovered only once it serves a page, so its robots.txt does not count.
    if (!exchange.failure && !hostWasDead) host.health.succeeded(startedAt);
    const target = !exchange.failure && isRedirect(exchange.status) && exchange.location;
    if (target && fetch.redirects++ < MAX_ROBOTS_REDIRECTS && !rules.excludedSuffix(new URL(target).host)) {
      fetch.url = target;
      return;
    }
    host.robotsFetch = undefined;
    acceptRobots(host, fetch.origin, !exchange.failure && exchange.status < 300 ? exchange.body : NO_FILE, context);
    const ms = host.crawlDelay ?? 0;
    const reason = 'its robots.txt sets a Crawl-delay';
    if (ms >= MIN_ANNOUNCED_DELAY)
      emit({ type: 'wait', host: host.name, url, cause: 'crawl-delay', reason, ms, left: false });
  });
}

/** Caches a robots.txt for a day or one re-fetch interval, and never past the round in which it was read. */
export function cacheRobots(
  host: HostQueue,
  origin: string,
  body: Uint8Array,
  age: number,
  context: VisitContext,
): Robots {
  const { settings } = context.rules;
  const rules = parseRobots(body, robotsAgents(settings));
  // It must last for a few pages, or a slow host would only ever be asked for its robots.txt.
  const minLifetime = 1000 + 4 * Math.max(settings.delay, rules.crawlDelay ?? 0);
  const lifetime = Math.max(Math.min(DAY, settings.refetchInterval), minLifetime);
  host.memory.robots.set(origin, { rules, round: context.round, expiresAt: clock() - age + lifetime });
  return rules;
}

/** The store gets the file too, to queue its sitemaps and to pass it to the host's next owner. */
function acceptRobots(host: HostQueue, origin: string, body: Uint8Array, context: VisitContext): Robots {
  const rules = cacheRobots(host, origin, body, 0, context);
  const sitemaps = sitemapUrls(rules, origin);
  context.output.robots.push({ origin, body: Buffer.from(body).toString('base64'), sitemaps });
  return rules;
}
