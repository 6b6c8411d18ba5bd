import { LRUCache } from 'lru-cache';
import {
  abortWatchers,
  clock,
  type Exchange,
  type FailedFetch,
  type FetchRequest,
  formatDuration,
  hostOf,
  urlKey,
  withoutQuery,
} from '../../model/index.js';
import { asksForPause, failureOf, statusOf } from '../../policy/index.js';
import type { Settings } from '../../settings/index.js';
import { noteFailure } from '../visit/back-off.js';
import type { VisitContext } from '../visit/context.js';
import type { HostQueue } from './host-queue.js';
import type { LocalFrontier } from './local-frontier.js';
import type { Scheduler } from './scheduler.js';

const MAX_OTHER_HOSTS = 1000;

interface Waiter {
  host: HostQueue;
  start(): void;
  fail(detail: string): void;
}

export type LocalHosts = Pick<LocalFrontier, 'hosts' | 'withoutLease'>;

interface Parts {
  settings: Settings;
  scheduler: Scheduler;
  local: LocalHosts;
  context: Pick<VisitContext, 'slots' | 'emit' | 'signal'>;
  addressOf(url: string): Promise<string | null>;
}

export const unanswered = (detail: string): FailedFetch => ({
  failure: { outcome: 'read-timeout', detail },
  wireBytes: 0,
  address: null,
  proxied: false,
});

/**
 * The requests that a visit needs besides its own: those of a rendered page, and those that sign in. Each takes a slot
 * and its host's turn as a page does. They go before new pages, since a visit that has begun is waiting for them.
 */
export class SideRequests {
  readonly #parts: Parts;
  readonly #waiting = new Set<Waiter>();
  /** Hosts that this worker has no lease for, such as a page's CDN. */
  readonly #otherHosts = new LRUCache<string, HostQueue>({ max: MAX_OTHER_HOSTS, dispose: (host) => host.close() });

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async hostFor(url: string): Promise<HostQueue> {
    const { local, addressOf, context } = this.#parts;
    // A host that is added after the end would never be closed, and would go on limiting other crawls.
    context.signal.throwIfAborted();
    const name = hostOf(urlKey(url));
    const host = local.hosts.get(name) ?? this.#otherHosts.get(name) ?? local.withoutLease(name, clock());
    if (!local.hosts.has(name)) this.#otherHosts.set(name, host);
    host.address ??= await addressOf(url);
    return host;
  }

  /** Whether requests to this URL's host are waiting for their turn. */
  isWaiting(url: string): boolean {
    const name = hostOf(urlKey(url));
    return [...this.#waiting].some(({ host }) => host.name === name);
  }

  /** A GET is tried again after a pause that the host has asked for. Rejects only when the signal aborts. */
  async send(request: FetchRequest & { signal: AbortSignal }): Promise<Exchange> {
    const host = await this.hostFor(request.url);
    const mayRepeat = (request.method ?? 'GET') === 'GET';
    for (let tries = 1; ; tries++) {
      const exchange = await this.#inTurn(host, request.signal, () => this.#fetch(host, request));
      if (exchange) {
        if (!mayRepeat || !asksForPause(statusOf(exchange)) || tries >= this.#parts.settings.attempts) return exchange;
      } else if (!mayRepeat) {
        // It has stalled, or the crawl is stopping. In the second case no turn comes, so no failure is made of it.
        await this.#inTurn(host, request.signal, async () => undefined);
        return unanswered('the request stalled');
      }
    }
  }

  /** Starts the requests whose turn has come, and returns the time at which another's may. */
  dispatch(now: number): number {
    const { scheduler, settings, context } = this.#parts;
    let next = Number.POSITIVE_INFINITY;
    for (const waiter of this.#waiting) {
      const { host } = waiter;
      const pause = host.limiter.nextAt - now;
      const at = Math.max(host.limiter.opensAt(host), context.slots.throttle?.opensAt ?? 0);
      if (pause > host.limiter.delay + settings.timeout)
        waiter.fail(`${host.name} is left alone for ${formatDuration(Math.round(pause))}`);
      else if (at > now) next = Math.min(next, at);
      else if (context.slots.hasFree && scheduler.hasRoomFor(host)) waiter.start();
    }
    return next;
  }

  /** Lets go of the other hosts, whose limiters would otherwise keep to this worker's settings. */
  releaseHosts(): void {
    this.#otherHosts.clear();
  }

  /** `work` is called by the dispatcher itself, so that nothing can take the slot in between. */
  #inTurn(host: HostQueue, signal: AbortSignal, work: () => Promise<Exchange | undefined>) {
    signal.throwIfAborted();
    return new Promise<Exchange | undefined>((resolve, reject) => {
      const leave = (settle: () => void): void => {
        this.#waiting.delete(waiter);
        watchers.delete(abort);
        settle();
      };
      const abort = () => leave(() => reject(signal.reason));
      const watchers = abortWatchers(signal).add(abort);
      const waiter: Waiter = {
        host,
        start: () => leave(() => resolve(work())),
        fail: (detail) => leave(() => resolve(unanswered(detail))),
      };
      this.#waiting.add(waiter);
      this.#parts.scheduler.onChange();
    });
  }

  #fetch(host: HostQueue, request: FetchRequest): Promise<Exchange | undefined> {
    const { context } = this.#parts;
    return context.slots.use(host, withoutQuery(request.url), 'fetching', async (get, startedAt) => {
      const exchange = await get({ ...request, unarchived: true });
      const failure = failureOf(exchange, false);
      if (failure && asksForPause(statusOf(exchange)))
        noteFailure({ host, url: withoutQuery(request.url) }, exchange, failure, { startedAt }, context);
      else if (!failure && !host.isDead && host.health.succeeded(startedAt)) host.recovered = true;
      return exchange;
    });
  }
}
