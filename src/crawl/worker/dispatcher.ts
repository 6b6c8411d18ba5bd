import { clock, type Exchange, type RequestInFlight } from '../../model/index.js';
import { Throttle } from '../../policy/index.js';
import type { Settings } from '../../settings/index.js';
import type { HostQueue, Job } from './host-queue.js';
import type { Scheduler } from './scheduler.js';
import { Stalls, Watch } from './stalls.js';

/** While every slot is taken, they are checked for stalls this often. */
const STALL_CHECK = 100;

/** Starts jobs as slots, the throttle and the scheduler allow, and keeps account of the requests in flight. */
export class Dispatcher {
  readonly requests = new Set<RequestInFlight>();
  wireBytes = 0;
  /** No request starts after this: the leases may have passed to another worker. */
  leasedUntil = 0;
  readonly #scheduler: Scheduler;
  readonly #concurrency: number;
  readonly #throttle: Throttle | undefined;
  readonly #stalls: Stalls;
  readonly #start: (job: Job, now: number) => void;
  readonly #blocked: () => boolean;
  #timer: NodeJS.Timeout | undefined;
  #timerAt = Number.POSITIVE_INFINITY;
  #due = false;
  #stallCheckAt = 0;

  constructor(
    settings: Settings,
    scheduler: Scheduler,
    start: (job: Job, now: number) => void,
    blocked: () => boolean,
  ) {
    const { bandwidth, throttlePeriod, initialSlots, concurrency } = settings;
    this.#scheduler = scheduler;
    this.#concurrency = concurrency;
    this.#stalls = new Stalls(concurrency);
    this.#start = start;
    this.#blocked = blocked;
    this.#throttle =
      bandwidth && throttlePeriod
        ? new Throttle(bandwidth, throttlePeriod, initialSlots, concurrency, clock())
        : undefined;
  }

  /** Something has changed that may let a job start. */
  reschedule(host?: HostQueue): void {
    if (host) this.#scheduler.touch(host, clock());
    if (this.#due) return;
    this.#due = true;
    process.nextTick(() => this.#dispatch());
  }

  async turn<T>(
    job: Job,
    { url, state }: Omit<RequestInFlight, 'startedAt'>,
    request: (watch: Watch) => Promise<Exchange>,
    react: (exchange: Exchange, startedAt: number) => T,
  ): Promise<T | undefined> {
    const { host } = job;
    const startedAt = clock();
    const turn = this.#scheduler.begin(host, startedAt);
    const shown = { url, state, startedAt: Date.now() };
    this.requests.add(shown);
    const watch = new Watch(host, startedAt);
    this.#stalls.watches.add(watch);
    try {
      const exchange = await request(watch);
      if (!exchange.failure) this.#stalls.noteLatency(exchange.latency);
      this.wireBytes += exchange.wireBytes;
      this.#throttle?.record(exchange.wireBytes, startedAt, clock());
      return react(exchange, startedAt);
    } catch (error) {
      if (!watch.signal.aborted) throw error;
      host.resume(job, 0);
    } finally {
      this.#stalls.watches.delete(watch);
      watch.release();
      this.requests.delete(shown);
      this.#scheduler.end(turn, clock());
      this.reschedule();
    }
  }

  close(): void {
    this.leasedUntil = 0;
    clearTimeout(this.#timer);
    for (const watch of this.#stalls.watches) watch.cut();
  }

  #dispatch(): void {
    const slots = this.#throttle?.slots ?? this.#concurrency;
    const opensAt = this.#throttle?.opensAt ?? 0;
    for (let now = clock(); now < this.leasedUntil && this.requests.size < slots && !this.#blocked(); now = clock()) {
      const job = opensAt <= now ? this.#scheduler.next(now) : undefined;
      if (!job) {
        this.#wakeAt(Math.max(opensAt, this.#scheduler.wakeAt), now);
        break;
      }
      this.#start(job, now);
    }
    if (this.requests.size >= this.#concurrency) this.#checkStalls(clock());
    this.#due = false;
  }

  #checkStalls(now: number): void {
    if (now >= this.leasedUntil || this.#blocked()) return;
    if (now >= this.#stallCheckAt) {
      this.#stallCheckAt = now + STALL_CHECK;
      const waiter = this.#scheduler.first(now);
      if (waiter) this.#stalls.makeRoom(waiter, now);
    }
    this.#wakeAt(this.#stallCheckAt, now);
  }

  #wakeAt(at: number, now: number): void {
    if (at >= this.#timerAt) return;
    clearTimeout(this.#timer);
    this.#timerAt = at;
    this.#timer = setTimeout(
      () => {
        this.#timerAt = Number.POSITIVE_INFINITY;
        this.#dispatch();
      },
      Math.min(Math.ceil(at - now), 60_000),
    );
  }
}
