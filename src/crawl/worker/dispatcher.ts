import { clock, type Exchange, type FetchRequest } from '../../model/index.js';
import type { VisitContext } from '../visit/context.js';
import type { VisitTask } from './host-queue.js';
import { RequestSlots } from './request-slots.js';
import type { Scheduler } from './scheduler.js';
import { type LocalHosts, SideRequests } from './side-requests.js';

/** While every slot is taken, they are checked for stalls this often. */
const STALL_CHECK_INTERVAL = 100;

export interface DispatcherParts extends Omit<VisitContext, 'slots' | 'sideRequests' | 'round'> {
  get(request: FetchRequest): Promise<Exchange>;
  addressOf(url: string): Promise<string | null>;
}

/** Gives each free slot to the scheduler's next task, and sleeps until there can be another. */
export class Dispatcher {
  /** No request starts after this time, because the leases may have passed to another worker. */
  leasedUntil = 0;
  /** It holds the slots and the side requests, and every visit that starts here must be given it. */
  readonly context: VisitContext;
  readonly #scheduler: Scheduler;
  readonly #start: (task: VisitTask) => void;
  readonly #blocked: () => boolean;
  #timer: NodeJS.Timeout | undefined;
  #timerAt = Number.POSITIVE_INFINITY;
  #awake = false;
  #stallCheckAt = 0;

  constructor(
    parts: DispatcherParts,
    scheduler: Scheduler,
    local: LocalHosts,
    start: (task: VisitTask) => void,
    paused = (): boolean => false,
  ) {
    const { rules, output, get, addressOf, emit, signal } = parts;
    const { settings } = rules;
    const slots = new RequestSlots(settings, scheduler, get);
    const sideRequests = new SideRequests({ settings, scheduler, local, context: { slots, emit, signal }, addressOf });
    this.context = { ...parts, slots, sideRequests, round: 0 };
    this.#scheduler = scheduler;
    this.#start = start;
    this.#blocked = () => output.full || paused();
    scheduler.onChange = () => this.wake();
  }

  /** Something has changed that may let a task start. */
  wake(): void {
    if (this.#awake) return;
    this.#awake = true;
    // All replies that have arrived are read first. Requests then go out together, which costs less than taking turns.
    setImmediate(() => this.#dispatch());
  }

  close(): void {
    this.leasedUntil = 0;
    clearTimeout(this.#timer);
    for (const { controller } of this.context.slots.open) controller.abort();
  }

  #dispatch(): void {
    const { slots, sideRequests } = this.context;
    // Back-pressure does not apply to these, because the pages that cause it may be waiting for them.
    const began = clock();
    if (began < this.leasedUntil) this.#wakeAt(sideRequests.dispatch(began), began);
    const opensAt = slots.throttle?.opensAt ?? 0;
    for (let now = clock(); now < this.leasedUntil && slots.hasFree && !this.#blocked(); now = clock()) {
      const task = opensAt <= now ? this.#scheduler.next(now) : undefined;
      if (!task) {
        this.#wakeAt(Math.max(opensAt, this.#scheduler.wakeAt), now);
        break;
      }
      this.#start(task);
    }
    if (slots.open.size >= slots.concurrency) this.#checkStalls(clock());
    this.#awake = false;
  }

  #checkStalls(now: number): void {
    if (now >= this.leasedUntil || this.#blocked()) return;
    if (now >= this.#stallCheckAt) {
      this.#stallCheckAt = now + STALL_CHECK_INTERVAL;
      const waiter = this.#scheduler.first(now);
      if (waiter) this.context.slots.abortStalled(waiter, now);
    }
    this.#wakeAt(this.#stallCheckAt, now);
  }

  #wakeAt(at: number, now: number): void {
    if (at >= this.#timerAt) return;
    clearTimeout(this.#timer);
    this.#timerAt = at;
    const ring = (): void => {
      this.#timerAt = Number.POSITIVE_INFINITY;
      this.wake();
    };
    this.#timer = setTimeout(ring, Math.min(Math.ceil(at - now), 60_000));
  }
}
