import { LRUCache } from 'lru-cache';
import { clock, Flag, type HostRecord, LANE_NAMES, Lane, type QueuedUrl } from '../../model/index.js';
import { HostHealth, isLimited, pageBudget, sessionBudget, trustsLastmod } from '../../policy/index.js';
import type { Settings } from '../../settings/index.js';
import type { HostNote, LoadRequest, SyncResult } from '../frontier/sync.js';
import type { HostLimiters } from './host-limiter.js';
import { blankMemory, type HostMemory, HostQueue, type VisitTask } from './host-queue.js';
import { loadRequests } from './load-requests.js';
import type { Scheduler } from './scheduler.js';

/** A host's queue holds about this many milliseconds of work, so that a change on disk soon takes effect. */
const QUEUE_TIME = 10_000;
/** While other hosts wait for a lease, a host is released after this long, or before a wait this long. */
const MAX_CROWDED_LEASE = 60_000;
const MAX_CROWDED_WAIT = 5000;
/** It takes up to about this long to release a host and for another worker to lease it and load its URLs. */
const HANDOVER_TIME = 700;

/** A host that changed owner now would miss its turn. Just after its request, the handover costs nothing. */
const isAboutDue = ({ limiter, delay }: HostQueue, now: number): boolean =>
  Math.abs(limiter.nextAt - now) < Math.min(HANDOVER_TIME, 0.7 * delay);

const isUnstartedPage = ({ queued, replies, failures }: VisitTask): boolean =>
  queued.lane > Lane.enqueued && !(queued.flags & Flag.sitemap) && replies.status === null && !failures;

/** The bounded part of the frontier that is in this worker's memory: the leased hosts, and some URLs of each. */
export class LocalFrontier {
  readonly hosts = new Map<string, HostQueue>();
  /** The keys of URLs that were tried and go back to disk unfinished. */
  readonly deferred: string[] = [];
  readonly #settings: Settings;
  readonly #scheduler: Scheduler;
  readonly #limiters: HostLimiters;
  readonly #releasedHosts: LRUCache<string, HostMemory> | undefined;

  constructor(settings: Settings, scheduler: Scheduler, limiters: HostLimiters) {
    this.#settings = settings;
    this.#scheduler = scheduler;
    this.#limiters = limiters;
    if (settings.robotsCache)
      this.#releasedHosts = new LRUCache({ maxSize: settings.robotsCache, sizeCalculation: () => 1 });
  }

  get size(): number {
    let count = 0;
    for (const host of this.hosts.values()) count += host.tasks.size;
    return count;
  }

  /** Whether these are the last tasks worth waiting for. Nobody waits for those of an abandoned host. */
  endsWith(tasks: VisitTask[]): boolean {
    const awaited = ({ health }: HostQueue): boolean => !health.condition.abandoned;
    let count = 0;
    for (const host of this.hosts.values()) if (awaited(host)) count += host.tasks.size;
    return count <= tasks.filter(({ host }) => awaited(host) && this.hosts.get(host.name) === host).length;
  }

  get hasDrainedHost(): boolean {
    return [...this.hosts.values()].some((host) => host.draining && !host.tasks.size);
  }

  drain(host: HostQueue): void {
    host.draining = true;
    for (const task of host.drop(() => true)) if (task.failures) this.deferred.push(task.queued.key);
  }

  /**
   * What the store should hear about the hosts. With `releaseAll`, even those that still have tasks are released. A
   * draining host goes in the very commit that takes its `ending` tasks, so that its next owner gets it sooner.
   */
  notes(now: number, releaseAll: boolean, ending: VisitTask[]): HostNote[] {
    const ends = new Set(ending);
    const notes: HostNote[] = [];
    for (const host of this.hosts.values()) {
      const { recovered, connections, delay } = host;
      const { condition, latency, answered } = host.health;
      const gap = Math.round(connections > 1 ? Math.max(delay, latency / connections) : delay + latency);
      if (answered && Math.abs(gap - (condition.gap ?? -1e9)) > 20 + delay / 20) condition.gap = gap;
      const release = releaseAll || (host.draining && [...host.tasks].every((task) => ends.has(task)));
      const json = JSON.stringify(condition);
      if (!release && !recovered && json === host.reportedCondition) continue;
      host.reportedCondition = json;
      host.recovered = false;
      const wait = Math.max(host.limiter.nextAt - now, host.inFlight ? delay : 0);
      notes.push({ ...condition, name: host.name, leaseToken: host.leaseToken, wait, release, recovered });
    }
    return notes;
  }

  /** Adopts the hosts that the store has leased to this worker, drops the others, and returns which URLs to load. */
  update(result: SyncResult, lanes: Lane[], now: number): LoadRequest[] {
    const owned = new Map(result.hosts.map((record) => [record.name, record]));
    for (const host of this.hosts.values())
      if (owned.get(host.name)?.leaseToken !== host.leaseToken) this.#remove(host);
    const { state } = result;
    const settings = this.#settings;
    const session = sessionBudget(state, settings);
    const pages = Math.min(session, pageBudget(state, settings));
    const left = { urls: session - this.size, pages: pages - this.#expectedPages(result.hosts) };
    const fair = (budget: number): number => Math.ceil(budget / Math.max(1, owned.size));
    let excess =
      result.hosts.filter(({ name, pending }) => pending && !this.hosts.get(name)?.draining).length - result.share;

    const requests: LoadRequest[] = [];
    for (const record of result.hosts) {
      const host = this.hosts.get(record.name) ?? this.#adopt(record, record.nextAt - result.now, now);
      host.trustsLastmod = trustsLastmod(record);
      if (lanes.length < LANE_NAMES.length) host.drop(({ queued }) => !lanes.includes(queued.lane));
      const sessionRoom =
        (settings.sessionUrlsPerHost ?? Number.POSITIVE_INFINITY) -
        (record.session === state.session.number ? record.sessionUrls : 0);
      const spent = sessionRoom <= 0 || lanes.every((lane) => !record[LANE_NAMES[lane]]);
      const longWait = host.limiter.nextAt - now > MAX_CROWDED_WAIT;
      const troubled = host.health.condition.health !== 'ok';
      const makesRoom =
        result.crowded && (host.committed > 0 || troubled) && (longWait || now - host.leasedAt > MAX_CROWDED_LEASE);
      const abandoned = host.health.condition.abandoned === 1 && host.limiter.nextAt > now + 1000;
      const mayMove = !host.draining && record.pending > 0 && !isAboutDue(host, now);
      if (spent || makesRoom || abandoned || (mayMove && excess-- > 0)) host.draining = true;
      if (host.draining) {
        this.drain(host);
        continue;
      }

      const capacity = this.#capacity(host, owned.size);
      host.prune(capacity);
      const room = Math.min(capacity - host.waiting, sessionRoom - host.tasks.size);
      const allowance = {
        urgent: Math.min(capacity, sessionRoom - host.tasks.size),
        enqueued: Math.min(left.urls, left.pages),
        ordinary: host.waiting > capacity / 2 || host.awaitsSitemap ? 0 : Math.min(room, left.urls, fair(session)),
        pass: Math.min(left.pages, fair(pages)),
      };
      for (const request of loadRequests(host, record, lanes, allowance)) {
        if (request.lane !== Lane.forced) left.urls -= request.count;
        if (isLimited(request.lane)) left.pages -= request.count;
        requests.push(request);
      }
    }
    for (const host of this.hosts.values()) host.families.clear();
    for (const { host, name, closed } of result.families) this.hosts.get(host)?.families.set(name, closed);
    return requests;
  }

  /** Queues loaded URLs. */
  fill(urls: QueuedUrl[], addressOf: (url: string) => Promise<string | null>): void {
    const lanes = new Map<HostQueue, QueuedUrl[][]>();
    for (const url of urls) {
      const host = this.hosts.get(url.host);
      if (!host || host.draining) continue;
      if (!lanes.has(host)) lanes.set(host, [[], [], [], []]);
      lanes.get(host)?.[url.lane]?.push(url);
    }
    for (const [host, [forced = [], enqueued = [], pass = [], revisit = []]] of lanes) {
      // New URLs and revisits alternate, so that neither starves the other.
      const ordinary = Array.from({ length: Math.max(pass.length, revisit.length) }, (_, i) => [pass[i], revisit[i]]);
      const ordered = [...forced, ...enqueued, ...ordinary.flat()].filter((url) => url !== undefined);
      for (const url of ordered) host.add(url);
      if (host.awaitsSitemap) host.drop(isUnstartedPage);
      if (host.address === undefined) host.awaitAddress(addressOf(ordered[0]?.url ?? ''));
      else host.wake(clock());
    }
  }

  /** A host that gets only side requests. It has no tasks, and the caller closes it. */
  withoutLease(name: string, now: number): HostQueue {
    return this.#hostQueue(name, 0, blankMemory(this.#settings), now);
  }

  close(): void {
    for (const host of this.hosts.values()) this.#remove(host);
  }

  #capacity(host: HostQueue, hosts: number): number {
    const { hostQueue, requestQueue, lowHosts, lowHostsQueue, perHost } = this.#settings;
    const enough = Math.max(4 * perHost, Math.ceil(QUEUE_TIME / host.delay));
    return Math.max(
      1,
      Math.min(hostQueue, Math.floor(requestQueue / hosts), hosts < lowHosts ? lowHostsQueue : hostQueue, enough),
    );
  }

  /** Pages that will count towards the round's limit: those in memory, and forced ones, which ignore the limit. */
  #expectedPages(hosts: HostRecord[]): number {
    if (this.#settings.maxPages === null) return 0;
    let count = hosts.reduce((sum, { forced }) => sum + forced, 0);
    for (const host of this.hosts.values()) for (const task of host.tasks) if (isLimited(task.queued.lane)) count++;
    return count;
  }

  #adopt(record: HostRecord, wait: number, now: number): HostQueue {
    const { name, leaseToken, health, reason, setbacks, waited, abandoned, gap } = record;
    const condition = { health, reason, setbacks, waited, abandoned, gap };
    const memory = this.#releasedHosts?.get(name) ?? blankMemory(this.#settings, condition);
    this.#releasedHosts?.delete(name);
    // Only `reviveDeadHosts` leaves a dead host without setbacks.
    const revived = health === 'dead' && !setbacks;
    if (revived) memory.health = new HostHealth(this.#settings, condition);
    else Object.assign(memory.health.condition, condition);
    const host = this.#hostQueue(name, leaseToken, memory, now);
    if (revived) host.limiter.endBackoff();
    if (health === 'dead') host.limiter.backOffUntil(now + wait);
    else host.limiter.pauseUntil(now + wait);
    this.hosts.set(name, host);
    return host;
  }

  #hostQueue(name: string, leaseToken: number, memory: HostMemory, now: number): HostQueue {
    const host = new HostQueue(name, leaseToken, memory, this.#settings, this.#limiters, now);
    host.wake = (time) => this.#scheduler.touch(host, time);
    return host;
  }

  #remove(host: HostQueue): void {
    host.close();
    this.#scheduler.forget(host);
    this.hosts.delete(host.name);
    this.#releasedHosts?.set(host.name, host.memory);
  }
}
