import { clock, type Exchange, type FetchRequest, type RequestInFlight } from '../../model/index.js';
import { Throttle } from '../../policy/index.js';
import type { Settings } from '../../settings/index.js';
import type { HostQueue } from './host-queue.js';
import type { Scheduler } from './scheduler.js';

/** A request has stalled once it has gone unanswered this long, and this many times longer than is usual. */
const MIN_STALL_TIME = 1000;
const STALL_FACTOR = 8;

type Get = (request: FetchRequest) => Promise<Exchange>;

interface OpenRequest {
  host: HostQueue;
  startedAt: number;
  shown: RequestInFlight;
  controller: AbortController;
  /** False once it is answered. A hanging host's request gets its full time, since such hosts have their own limit. */
  mayStall: boolean;
}

/** The requests in flight: how many there may be, how fast they may download, and which of them have stalled. */
export class RequestSlots {
  readonly open = new Set<OpenRequest>();
  readonly throttle: Throttle | undefined;
  readonly concurrency: number;
  wireBytes = 0;
  readonly #scheduler: Scheduler;
  readonly #get: Get;
  /** A new signal is one of the larger costs of a request, so one that has not been aborted is used again. */
  readonly #spareControllers: AbortController[] = [];
  #usualLatency = 0;

  constructor({ bandwidth, throttlePeriod, initialSlots, concurrency }: Settings, scheduler: Scheduler, get: Get) {
    this.concurrency = concurrency;
    this.#scheduler = scheduler;
    this.#get = get;
    if (bandwidth && throttlePeriod)
      this.throttle = new Throttle(bandwidth, throttlePeriod, initialSlots, concurrency, clock());
  }

  get hasFree(): boolean {
    return this.open.size < (this.throttle?.slots ?? this.concurrency);
  }

  /**
   * Occupies a slot while `work` makes one request through the `get` that it is given. The host's delay starts after
   * `work`, so what that learns about the host applies to the next request. Returns nothing if the request is aborted.
   */
  async use<T>(
    host: HostQueue,
    url: string,
    state: RequestInFlight['state'],
    work: (get: Get, startedAt: number) => Promise<T>,
  ): Promise<T | undefined> {
    const startedAt = clock();
    const slot = this.#scheduler.begin(host, startedAt);
    const controller = this.#spareControllers.pop() ?? new AbortController();
    const shown = { url, state, startedAt: Date.now() };
    const open = { host, startedAt, shown, controller, mayStall: !host.health.hangs };
    this.open.add(open);
    try {
      return await work((request) => this.#send(open, request), startedAt);
    } catch (error) {
      if (!controller.signal.aborted) throw error;
    } finally {
      this.open.delete(open);
      if (!controller.signal.aborted) this.#spareControllers.push(controller);
      this.#scheduler.end(slot, clock());
    }
  }

  /**
   * Keeps hosts that hang from taking every slot while `waiter` is ready. If more than a quarter of the slots have
   * stalled, those requests are aborted. They spend no attempt, and are made again under the limit for hanging hosts.
   */
  abortStalled(waiter: HostQueue, now: number): void {
    const stallsAt = ({ host, startedAt }: OpenRequest): number =>
      startedAt + Math.max(MIN_STALL_TIME, STALL_FACTOR * Math.max(this.#usualLatency, host.health.latency));
    const stalled = [...this.open].filter((open) => open.mayStall && open.host !== waiter && stallsAt(open) <= now);
    if (stalled.length <= Math.ceil(this.concurrency / 4)) return;
    for (const open of stalled) {
      open.host.health.hangs = true;
      open.mayStall = false;
      open.controller.abort();
    }
  }

  async #send(open: OpenRequest, request: FetchRequest): Promise<Exchange> {
    // The client asks `wants` as soon as it has the headers, which shows that the host is answering.
    const wants = (type: string | undefined): boolean => {
      open.mayStall = false;
      return request.wants?.(type) ?? true;
    };
    // Spreading would cost several times as much, because V8 makes a new shape each time that a copy gains a property.
    const exchange = await this.#get(Object.assign({}, request, { wants, signal: open.controller.signal }));
    if (!exchange.failure) this.#usualLatency += (exchange.latency - this.#usualLatency) / 16;
    this.wireBytes += exchange.wireBytes;
    this.throttle?.record(exchange.wireBytes, open.startedAt, clock());
    return exchange;
  }
}
