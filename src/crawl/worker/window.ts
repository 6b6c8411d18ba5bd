import { LRUCache } from 'lru-cache';
import { type HostRecord, LANE_NAMES, Lane, type QueuedUrl } from '../../model/index.js';
import { HostHealth, isLimited, pageBudget, sessionBudget } from '../../policy/index.js';
import type { Settings } from '../../settings/index.js';
import type { HostNote, LoadRequest, SyncResult } from '../frontier/sync.js';
import { Soft404Probe } from '../visit/soft-404-probe.js';
import { type HostMemory, HostQueue, type Job } from './host-queue.js';
import { loadRequests } from './load-requests.js';
import type { Paces } from './pace.js';
import type { Scheduler } from './scheduler.js';

/** A host's window holds about this much work, so that a change on disk soon takes effect. */
const WINDOW_TIME = 10_000;
/** While others wait for a place, a host gives its own up after this long, or before a wait this long. */
const LEASE_TURN = 60_000;
const LONG_WAIT = 5000;

interface Lease {
  host: HostQueue;
  since: number;
  /** Its condition as the store has it. */
  told: string;
  recovered: boolean;
}

interface Surroundings {
  scheduler: Scheduler;
  paces: Paces;
  addressOf(url: string): Promise<string | null>;
  /** A host may have become ready. */
  reschedule(host: HostQueue): void;
}

/** The bounded part of the frontier that is in memory: which hosts are held, and how many URLs of each. */
export class Window {
  readonly #settings: Settings;
  readonly #around: Surroundings;
  readonly #leases = new Map<string, Lease>();
  readonly #remembered: LRUCache<string, HostMemory> | undefined;
  readonly deferred: string[] = [];

  constructor(settings: Settings, surroundings: Surroundings) {
    this.#settings = settings;
    this.#around = surroundings;
    this.#remembered = settings.robotsCache
      ? new LRUCache({ maxSize: settings.robotsCache, sizeCalculation: () => 1 })
      : undefined;
  }

  get held(): number {
    let count = 0;
    for (const { host } of this.#leases.values()) count += host.held.size;
    return count;
  }

  /** Whether these are the last jobs worth waiting for. A host that has been given up on is only probed in passing. */
  endsWith(jobs: Job[]): boolean {
    const awaited = ({ health }: HostQueue): boolean => !health.condition.abandoned;
    let count = 0;
    for (const { host } of this.#leases.values()) if (awaited(host)) count += host.held.size;
    return count <= jobs.filter(({ host }) => awaited(host) && this.host(host.name) === host).length;
  }

  /** Some host is done with, and the store should hear of it. */
  get releasing(): boolean {
    return [...this.#leases.values()].some(({ host }) => host.draining && !host.held.size);
  }

  host(name: string): HostQueue | undefined {
    return this.#leases.get(name)?.host;
  }

  recovered(host: HostQueue): void {
    const lease = this.#leases.get(host.name);
    if (lease) lease.recovered = true;
  }

  drain(host: HostQueue): void {
    host.draining = true;
    for (const job of host.drop(() => true)) if (job.failures) this.deferred.push(job.queued.key);
  }

  drainAll(): void {
    for (const { host } of this.#leases.values()) this.drain(host);
  }

  /** What the store should know of the hosts. `all` lets every one go, whatever it still holds. */
  notes(now: number, all: boolean): HostNote[] {
    const notes: HostNote[] = [];
    for (const lease of this.#leases.values()) {
      const { host, recovered } = lease;
      const { condition, latency, answered } = host.health;
      const gap = Math.round(
        host.connections > 1 ? Math.max(host.delay, latency / host.connections) : host.delay + latency,
      );
      if (answered && Math.abs(gap - (condition.gap ?? -1e9)) > 20 + host.delay / 20) condition.gap = gap;
      const release = all || (host.draining && !host.held.size);
      const told = JSON.stringify(condition);
      if (!release && !recovered && told === lease.told) continue;
      Object.assign(lease, { told, recovered: false });
      const wait = Math.max(host.pace.nextAt - now, host.inFlight ? host.delay : 0);
      notes.push({ ...condition, name: host.name, token: host.token, wait, release, recovered });
    }
    return notes;
  }

  /** Takes up the hosts that the store says are ours, lets others go, and says which URLs to load. */
  update(result: SyncResult, lanes: Lane[], now: number): LoadRequest[] {
    const owned = new Map(result.hosts.map((record) => [record.name, record]));
    for (const { host } of this.#leases.values()) if (owned.get(host.name)?.token !== host.token) this.#leave(host);
    const { state } = result;
    const settings = this.#settings;
    const session = sessionBudget(state, settings);
    const pages = Math.min(session, pageBudget(state, settings));
    const left = { urls: session - this.held, pages: pages - this.#promised(result.hosts) };
    const fair = (budget: number): number => Math.ceil(budget / Math.max(1, owned.size));
    let excess =
      result.hosts.filter(({ name, pending }) => pending && !this.host(name)?.draining).length - result.share;

    const requests: LoadRequest[] = [];
    for (const record of result.hosts) {
      const { host, since } = this.#leases.get(record.name) ?? this.#adopt(record, record.nextAt - result.now, now);
      if (lanes.length < LANE_NAMES.length) host.drop(({ queued }) => !lanes.includes(queued.lane));
      const sessionRoom =
        (settings.sessionUrlsPerHost ?? Number.POSITIVE_INFINITY) -
        (record.session === state.session.number ? record.sessionUrls : 0);
      const spent = sessionRoom <= 0 || lanes.every((lane) => !record[LANE_NAMES[lane]]);
      const longWait = host.pace.nextAt - now > LONG_WAIT;
      const troubled = host.health.condition.health !== 'ok';
      const yields = result.crowded && (host.served > 0 || troubled) && (longWait || now - since > LEASE_TURN);
      const parked = host.health.condition.abandoned === 1 && host.pace.nextAt > now + 1000;
      if (spent || yields || parked || (!host.draining && record.pending && excess-- > 0)) host.draining = true;
      if (host.draining) {
        this.drain(host);
        continue;
      }

      const capacity = this.#capacity(host, owned.size);
      host.prune(capacity);
      const room = Math.min(capacity - host.waiting, sessionRoom - host.held.size);
      const allowance = {
        urgent: Math.min(capacity, sessionRoom - host.held.size),
        enqueued: Math.min(left.urls, left.pages),
        ordinary: host.waiting > capacity / 2 ? 0 : Math.min(room, left.urls, fair(session)),
        pass: Math.min(left.pages, fair(pages)),
      };
      for (const request of loadRequests(host, record, lanes, allowance)) {
        if (request.lane !== Lane.forced) left.urls -= request.count;
        if (isLimited(request.lane)) left.pages -= request.count;
        requests.push(request);
      }
    }
    for (const { host } of this.#leases.values()) host.families.clear();
    for (const { host, name, closed } of result.families) this.host(host)?.families.set(name, closed);
    return requests;
  }

  fill(urls: QueuedUrl[]): void {
    const lanes = new Map<HostQueue, QueuedUrl[][]>();
    for (const url of urls) {
      const host = this.host(url.host);
      if (!host || host.draining) continue;
      if (!lanes.has(host)) lanes.set(host, [[], [], [], []]);
      lanes.get(host)?.[url.lane]?.push(url);
    }
    for (const [host, [forced = [], enqueued = [], pass = [], revisit = []]] of lanes) {
      // New URLs and revisits take turns, so that neither starves the other.
      const ordinary = Array.from({ length: Math.max(pass.length, revisit.length) }, (_, i) => [pass[i], revisit[i]]);
      const ordered = [...forced, ...enqueued, ...ordinary.flat()].filter((url) => url !== undefined);
      for (const url of ordered) host.add(url);
      if (host.address === undefined) {
        void this.#around.addressOf(ordered[0]?.url ?? '').then((address) => {
          host.address = address;
          this.#around.reschedule(host);
        });
      } else this.#around.reschedule(host);
    }
  }

  close(): void {
    for (const { host } of this.#leases.values()) this.#leave(host);
  }

  #capacity(host: HostQueue, hosts: number): number {
    const { hostQueue, requestQueue, lowHosts, lowHostsQueue, perHost } = this.#settings;
    const enough = Math.max(4 * perHost, Math.ceil(WINDOW_TIME / host.delay));
    return Math.max(
      1,
      Math.min(hostQueue, Math.floor(requestQueue / hosts), hosts < lowHosts ? lowHostsQueue : hostQueue, enough),
    );
  }

  /** Pages that will count towards the round's limit: those in hand, and forced ones, which no limit holds back. */
  #promised(hosts: HostRecord[]): number {
    if (this.#settings.maxPages === null) return 0;
    let count = hosts.reduce((sum, { forced }) => sum + forced, 0);
    for (const { host } of this.#leases.values()) for (const job of host.held) if (isLimited(job.queued.lane)) count++;
    return count;
  }

  #adopt(record: HostRecord, wait: number, now: number): Lease {
    const { name, token, health, reason, setbacks, waited, abandoned, gap } = record;
    const condition = { health, reason, setbacks, waited, abandoned, gap };
    const memory = this.#remembered?.get(name) ?? {
      health: new HostHealth(this.#settings, condition),
      robots: new Map(),
      soft404: new Soft404Probe(),
    };
    this.#remembered?.delete(name);
    Object.assign(memory.health.condition, condition);
    const host = new HostQueue(name, token, memory, this.#settings, this.#around.paces, now);
    host.freed = () => this.#around.reschedule(host);
    host.pace.holdUntil(now + wait);
    const lease = { host, since: now, told: JSON.stringify(condition), recovered: false };
    this.#leases.set(name, lease);
    return lease;
  }

  #leave(host: HostQueue): void {
    host.close();
    this.#around.scheduler.forget(host);
    this.#leases.delete(host.name);
    this.#remembered?.set(host.name, host.memory);
  }
}
