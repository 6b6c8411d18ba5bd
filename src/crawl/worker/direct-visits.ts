import { LRUCache } from 'lru-cache';
import { blankUrl } from '../../catalog/index.js';
import {
  clock,
  decodeFingerprint,
  type Exchange,
  type FetchRequest,
  Flag,
  hostOf,
  JobError,
  Lane,
  type QueuedUrl,
  unpack,
  urlKey,
  type Visit,
  WakeTimer,
} from '../../model/index.js';
import { classifyAnswer } from '../../policy/index.js';
import type { PageResult } from '../open-collection.js';
import type { VisitContext } from '../visit/context.js';
import { PageResources } from '../visit/page-resources.js';
import { advanceVisit } from '../visit/visit.js';
import { Dispatcher, type DispatcherParts } from './dispatcher.js';
import type { HostLimiters } from './host-limiter.js';
import { blankMemory, type HostMemory, HostQueue, type VisitTask } from './host-queue.js';
import { OutputQueue } from './output-queue.js';
import { Scheduler } from './scheduler.js';

const MAX_HOSTS_REMEMBERED = 1000;
const NO_COLLECTION = { logins: undefined, settingsVersion: 0, inScope: async () => true, emit: () => {} };

interface DirectParts extends Pick<DispatcherParts, 'rules' | 'reader' | 'carriesIdentity' | 'get' | 'addressOf'> {
  limiters: HostLimiters;
}

interface Waiter {
  deadline: number;
  resolve(visit: Visit): void;
  reject(error: unknown): void;
  timeOut(): void;
}

/**
 * Visits single URLs for callers who wait for them. It runs a crawl's own scheduler and visit, so robots.txt, pacing,
 * retries and limits are the same, but it has no store: a finished visit goes to its caller in place of a commit.
 */
export class DirectVisits {
  readonly #parts: DirectParts;
  readonly #abort = new AbortController();
  readonly #wakeTimer = new WakeTimer();
  readonly #scheduler: Scheduler;
  readonly #dispatcher: Dispatcher;
  readonly #context: VisitContext;
  readonly #resources: PageResources;
  readonly #hosts = new Map<string, HostQueue>();
  readonly #memories = new LRUCache<string, HostMemory>({ max: MAX_HOSTS_REMEMBERED });
  readonly #callers = new Map<QueuedUrl, Waiter>();
  #lastId = 0;

  constructor(parts: DirectParts) {
    const { settings } = parts.rules;
    this.#parts = parts;
    this.#scheduler = new Scheduler(settings);
    this.#dispatcher = new Dispatcher(
      { ...parts, ...NO_COLLECTION, output: new OutputQueue(settings, this.#wakeTimer), signal: this.#abort.signal },
      this.#scheduler,
      { hosts: this.#hosts, withoutLease: (name) => this.#hostQueue(name) },
      (task) => void this.#advance(task),
    );
    this.#context = this.#dispatcher.context;
    this.#resources = new PageResources(this.#context);
    this.#dispatcher.leasedUntil = Number.POSITIVE_INFINITY;
    void this.#handOver();
  }

  /** Follows the URL's redirects to their end. It rejects if `signal` aborts. */
  async fetch(start: string, timeout: number, signal: AbortSignal): Promise<PageResult> {
    const deadline = clock() + timeout;
    for (let [url, chain] = [start, 0]; ; ) {
      const key = urlKey(url);
      const record = { ...blankUrl(), id: ++this.#lastId, url, key, host: hostOf(key), flags: Flag.seed, chain };
      const refusal = this.#parts.rules.refusal(record, true);
      if (refusal) return { url, ...refusal, status: null };
      const visit = await this.#visit({ ...record, lane: Lane.enqueued }, deadline, signal);
      if (!('finalUrl' in visit)) return visit;
      if (!visit.location) {
        const { finalUrl, page, traits, status } = visit;
        const { outcome, detail } = classifyAnswer(record, visit, traits && decodeFingerprint(traits.fingerprint));
        if (page && outcome === 'indexed') return { url: finalUrl, content: unpack(page.content) };
        return { url: finalUrl, outcome, detail, status };
      }
      [url, chain] = [visit.location, chain + visit.redirects + 1];
    }
  }

  /** Makes a request for a rendered page. Returns null if a rule refuses it. */
  load(request: FetchRequest): Promise<Exchange | null> {
    return this.#resources.load(request);
  }

  isWaiting(url: string): boolean {
    return this.#context.sideRequests.isWaiting(url);
  }

  close(): void {
    this.#abort.abort();
    this.#dispatcher.close();
    for (const { reject } of this.#callers.values()) reject(new JobError('unavailable', 'The server is stopping.'));
    for (const host of this.#hosts.values()) this.#release(host);
    this.#context.sideRequests.releaseHosts();
    this.#wakeTimer.set(0);
  }

  async #visit(queued: QueuedUrl, deadline: number, signal: AbortSignal): Promise<Visit | PageResult> {
    signal.throwIfAborted();
    const { url } = queued;
    const host = this.#hosts.get(queued.host) ?? this.#adopt(queued);
    const tooLate = (): PageResult => {
      const { reason } = host.health.condition;
      const asked = [...this.#context.slots.open].some((open) => open.host === host && open.shown.url === url);
      return asked || host.limiter.nextAt <= deadline
        ? { url, outcome: 'read-timeout', detail: 'the page did not come within the timeout', status: null }
        : { url, outcome: 'pending', detail: reason ?? 'its delay between requests has not passed', status: null };
    };
    let timer: NodeJS.Timeout | undefined;
    let onAbort = (): void => {};
    try {
      if (host.limiter.nextAt > deadline) return tooLate();
      return await new Promise((resolve, reject) => {
        const timeOut = (): void => resolve(tooLate());
        this.#callers.set(queued, { deadline, resolve, reject, timeOut });
        timer = setTimeout(timeOut, deadline - clock());
        onAbort = () => reject(signal.reason);
        signal.addEventListener('abort', onAbort);
        host.add(queued);
        host.wake(clock());
      });
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', onAbort);
      this.#leave(host, queued);
    }
  }

  /** A request that nobody waits for must not keep the host from the next caller. */
  #leave(host: HostQueue, queued: QueuedUrl): void {
    this.#callers.delete(queued);
    host.drop((task) => task.queued === queued);
    const underWay = [...host.tasks].find((task) => task.queued === queued);
    for (const open of this.#context.slots.open)
      if (open.host === host && open.shown.url === underWay?.url) open.controller.abort();
    this.#wakeTimer.set(0);
  }

  async #advance(task: VisitTask): Promise<void> {
    const { host, queued } = task;
    try {
      await advanceVisit(task, this.#context);
    } catch (error) {
      host.tasks.delete(task);
      this.#callers.get(queued)?.reject(error);
    }
    if (!this.#callers.has(queued)) this.#leave(host, queued);
    // The host may just have asked for a pause that outlasts the patience of some callers.
    const late = host.drop((other) => (this.#callers.get(other.queued)?.deadline ?? 0) < host.limiter.nextAt);
    for (const other of late) this.#callers.get(other.queued)?.timeOut();
    host.wake(clock());
  }

  /** Gives finished visits to their callers, and releases the hosts that have nothing left to do. */
  async #handOver(): Promise<void> {
    while (!this.#abort.signal.aborted) {
      const { tasks, visits, done } = this.#context.output.take();
      done([]);
      tasks.forEach(({ queued }, i) => void this.#callers.get(queued)?.resolve(visits[i] as Visit));
      for (const host of this.#hosts.values()) if (!host.tasks.size) this.#release(host);
      if (!this.#hosts.size) this.#context.sideRequests.releaseHosts();
      this.#dispatcher.wake();
      await this.#wakeTimer.wait(Number.POSITIVE_INFINITY);
    }
  }

  #hostQueue(name: string): HostQueue {
    const { rules, limiters } = this.#parts;
    const memory = this.#memories.get(name) ?? blankMemory(rules.settings);
    const host = new HostQueue(name, 0, memory, rules.settings, limiters, clock());
    host.wake = (now) => this.#scheduler.touch(host, now);
    return host;
  }

  #adopt({ host: name, url }: QueuedUrl): HostQueue {
    const host = this.#hostQueue(name);
    this.#hosts.set(name, host);
    host.awaitAddress(this.#parts.addressOf(url));
    return host;
  }

  /** A crawl of the same host is slowed to these settings only while a caller waits. */
  #release(host: HostQueue): void {
    host.close();
    this.#scheduler.forget(host);
    this.#hosts.delete(host.name);
    this.#memories.set(host.name, host.memory);
  }
}
