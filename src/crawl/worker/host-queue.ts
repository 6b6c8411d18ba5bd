import {
  clock,
  Flag,
  type HostCondition,
  Lane,
  type Observation,
  type QueuedUrl,
  type Visit,
} from '../../model/index.js';
import { familyNames, familyOf, HostHealth, type Robots, type Suspicion } from '../../policy/index.js';
import type { Settings } from '../../settings/index.js';
import { Soft404Detector } from '../visit/soft-404-detector.js';
import type { HostLimiter, HostLimiters, LimiterUser } from './host-limiter.js';

/** A page that has been extracted, and waits for the site's answer to a made-up URL. */
export type Suspect = Suspicion & { observation: Observation };

/** A queued URL in a worker's memory, with the progress that its visit has made. */
export interface VisitTask {
  readonly queued: QueuedUrl;
  readonly host: HostQueue;
  /** The URL to request next, and those whose redirects led to it. */
  url: string;
  redirectedFrom: string[];
  /** What its requests have brought so far. */
  readonly replies: Pick<Visit, 'firstStatus' | 'status' | 'proxied' | 'wireBytes'>;
  /** The tries that have failed, and the earliest time for the next. */
  failures: number;
  notBefore: number;
  suspect?: Suspect;
  /** How often its answer has shown that the login's session was over. */
  lapses?: number;
}

/** What is worth remembering of a host between leases. */
export interface HostMemory {
  health: HostHealth;
  soft404: Soft404Detector;
  /** By origin. */
  robots: Map<string, { rules: Robots; round: number; expiresAt: number }>;
}

export const blankMemory = (
  settings: Settings,
  condition: HostCondition = { health: 'ok', reason: null, setbacks: 0, waited: 0, abandoned: 0, gap: null },
): HostMemory => ({ health: new HostHealth(settings, condition), robots: new Map(), soft404: new Soft404Detector() });

/** A leased host and those of its URLs that are in memory. The rest wait on disk. */
export class HostQueue implements LimiterUser {
  readonly name: string;
  readonly leaseToken: number;
  readonly memory: HostMemory;
  readonly limiter: HostLimiter;
  /** A task is in here from its loading to its commit. */
  readonly tasks = new Set<VisitTask>();
  /** Its IP address; undefined while that is being looked up. */
  address: string | null | undefined;
  /** A robots.txt that is being fetched. Until it is in, the host has one connection. */
  robotsFetch: { origin: string; url: string; redirects: number; failures: number } | undefined;
  /** The families of URLs that have yielded nothing for a while, and whether each is closed. */
  readonly families = new Map<string, boolean>();
  /** It takes no more tasks, and is released once those in progress have committed. */
  draining = false;
  /** The dates in its sitemaps may spare its pages a request. */
  trustsLastmod = false;
  inFlight = 0;
  /** The number of visits committed under this lease. */
  committed = 0;
  readonly leasedAt: number;
  /** Its condition as the store last heard it, in JSON, and whether it has recovered since. */
  reportedCondition: string;
  recovered = false;
  /** Tells the scheduler that a task may have become ready. */
  wake: (now: number) => void = () => {};

  readonly #settings: Settings;
  #waiting: VisitTask[] = [];
  /** Tasks whose visit has begun and needs another request. They go first when their time has come. */
  #requeued: VisitTask[] = [];
  #probes = 0;
  #closed = false;

  constructor(
    name: string,
    leaseToken: number,
    memory: HostMemory,
    settings: Settings,
    limiters: HostLimiters,
    now: number,
  ) {
    this.name = name;
    this.leaseToken = leaseToken;
    this.memory = memory;
    this.#settings = settings;
    this.leasedAt = now;
    this.reportedCondition = JSON.stringify(memory.health.condition);
    this.limiter = limiters.join(name, this, now);
  }

  get health(): HostHealth {
    return this.memory.health;
  }

  get isDead(): boolean {
    return this.health.condition.health === 'dead';
  }

  get crawlDelay(): number | null {
    let longest: number | null = null;
    for (const { rules } of this.memory.robots.values())
      if (rules.crawlDelay) longest = Math.max(longest ?? 0, rules.crawlDelay);
    return longest;
  }

  get delay(): number {
    return Math.max(this.#settings.delay, this.crawlDelay ?? 0) + this.health.slowdownDelay;
  }

  get connections(): number {
    const careful = this.robotsFetch || this.health.condition.health !== 'ok' || this.crawlDelay;
    return careful ? 1 : this.#settings.perHost;
  }

  get waiting(): number {
    return this.#waiting.length;
  }

  /** While a trusted sitemap is being read, the host's pages stay on disk, where its entries may settle them. */
  get awaitsSitemap(): boolean {
    return this.trustsLastmod && [...this.tasks].some(({ queued }) => queued.flags & Flag.sitemap);
  }

  get readyAt(): number {
    if (this.address === undefined) return Number.POSITIVE_INFINITY;
    let taskAt = this.#waiting.length ? 0 : Number.POSITIVE_INFINITY;
    for (const { notBefore } of this.#requeued) taskAt = Math.min(taskAt, notBefore);
    return Math.max(taskAt, this.limiter.opensAt(this));
  }

  familyState({ key }: QueuedUrl): 'closed' | 'doubtful' | undefined {
    const family = this.families.size ? familyOf(key) : undefined;
    const closed = family ? familyNames(family).map((name) => this.families.get(name)) : [];
    return closed.includes(true) ? 'closed' : closed.includes(false) ? 'doubtful' : undefined;
  }

  /** No task starts before the lookup has ended, because hosts at one address share a limit. */
  awaitAddress(lookup: Promise<string | null>): void {
    void lookup.then((address) => {
      this.address = address;
      this.wake(clock());
    });
  }

  add(queued: QueuedUrl): void {
    const replies = { firstStatus: null, status: null, proxied: false, wireBytes: 0 };
    const task = { queued, host: this, url: queued.url, redirectedFrom: [], replies, failures: 0, notBefore: 0 };
    this.tasks.add(task);
    if (queued.lane > Lane.enqueued) {
      this.#waiting.push(task);
      return;
    }
    // The URL may already be waiting in an ordinary lane, from before it was enqueued.
    this.drop(({ queued: { id } }) => id === queued.id);
    const behind = this.#waiting.findIndex((other) => other.queued.lane > queued.lane);
    this.#waiting.splice(behind < 0 ? this.#waiting.length : behind, 0, task);
  }

  /** Its lease is over. A request that is still in flight is followed by no retry or redirect. */
  close(): void {
    this.#closed = this.draining = true;
    this.drop(() => true);
    this.limiter.users.delete(this);
  }

  requeue(task: VisitTask): void {
    if (!this.#closed) this.#requeued.push(task);
  }

  /** Call only when `readyAt` has come. */
  take(now: number): VisitTask {
    // A dead host is probed with untried URLs from both ends of the queue, because neighbours often fail alike.
    const probing = this.isDead && this.#waiting.length > 0;
    const due = this.#requeued.findIndex(({ notBefore, failures }) => notBefore <= now && !(probing && failures));
    if (due >= 0) return this.#requeued.splice(due, 1)[0] as VisitTask;
    return (probing && this.#probes++ % 2 === 0 ? this.#waiting.pop() : this.#waiting.shift()) as VisitTask;
  }

  /** Forgets and returns the unwanted tasks that are not in flight. Their URLs are still queued on disk. */
  drop(unwanted: (task: VisitTask) => boolean): VisitTask[] {
    const dropped = [...this.#requeued, ...this.#waiting].filter(unwanted);
    if (!dropped.length) return dropped;
    for (const task of dropped) this.tasks.delete(task);
    this.#waiting = this.#waiting.filter((task) => this.tasks.has(task));
    this.#requeued = this.#requeued.filter((task) => this.tasks.has(task));
    return dropped;
  }

  prune(max: number): void {
    for (const task of this.#waiting.splice(max)) this.tasks.delete(task);
  }
}
