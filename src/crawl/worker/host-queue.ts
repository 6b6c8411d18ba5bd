import { Lane, type QueuedUrl } from '../../model/index.js';
import { familyOf, type HostHealth, namesOf, type Robots } from '../../policy/index.js';
import type { Settings } from '../../settings/index.js';
import type { Reading } from '../visit/reading.js';
import type { Soft404Probe, Suspicion } from '../visit/soft-404-probe.js';
import type { Pace, Pacer, Paces } from './pace.js';

/** A visit in progress. It takes one turn at its host for each request. */
export interface Job {
  readonly queued: QueuedUrl;
  readonly host: HostQueue;
  /** The redirects followed so far end here. */
  url: string;
  trail: string[];
  firstStatus: number | null;
  /** Tries that have failed. */
  failures: number;
  notBefore: number;
  wireBytes: number;
  /** Its page has been read, and waits for the site's answer to a made-up URL. */
  probe?: { reading: Reading; suspicion: Suspicion };
}

/** What is worth remembering of a host between leases. */
export interface HostMemory {
  health: HostHealth;
  soft404: Soft404Probe;
  /** By origin. */
  robots: Map<string, { rules: Robots; round: number; expiresAt: number }>;
}

/** A leased host and the window of its URLs that is in memory. The rest wait on disk. */
export class HostQueue implements Pacer {
  readonly name: string;
  readonly token: number;
  readonly memory: HostMemory;
  readonly pace: Pace;
  /** Every job from its loading to its commit. */
  readonly held = new Set<Job>();
  /** Its IP address; undefined while that is being looked up. */
  address: string | null | undefined;
  /** A robots.txt that is being fetched. Until it is in, the host has one connection. */
  robotsFetch: { origin: string; url: string; redirects: number; failures: number } | undefined;
  /** Its families of URLs that have yielded nothing for a while, and whether each is closed. */
  readonly families = new Map<string, boolean>();
  /** It takes no more jobs, and is let go once those in progress have committed. */
  draining = false;
  /** Requests in flight, and pages committed under this lease. */
  inFlight = 0;
  served = 0;
  freed: (now: number) => void = () => {};

  readonly #settings: Pick<Settings, 'delay' | 'perHost'>;
  #waiting: Job[] = [];
  /** Jobs that have begun: retries and redirects. They go first when their time has come. */
  #resumed: Job[] = [];
  #probes = 0;
  #closed = false;

  constructor(
    name: string,
    token: number,
    memory: HostMemory,
    settings: Pick<Settings, 'delay' | 'perHost'>,
    paces: Paces,
    now: number,
  ) {
    this.name = name;
    this.token = token;
    this.memory = memory;
    this.#settings = settings;
    this.pace = paces.join(name, this, now);
  }

  get health(): HostHealth {
    return this.memory.health;
  }

  get crawlDelay(): number | null {
    let longest: number | null = null;
    for (const { rules } of this.memory.robots.values())
      if (rules.crawlDelay) longest = Math.max(longest ?? 0, rules.crawlDelay);
    return longest;
  }

  get delay(): number {
    return Math.max(this.#settings.delay, this.crawlDelay ?? 0) + this.health.ease;
  }

  get connections(): number {
    const careful = this.robotsFetch || this.health.condition.health !== 'ok' || this.crawlDelay;
    return careful ? 1 : this.#settings.perHost;
  }

  get waiting(): number {
    return this.#waiting.length;
  }

  get readyAt(): number {
    if (this.address === undefined) return Number.POSITIVE_INFINITY;
    let jobAt = this.#waiting.length ? 0 : Number.POSITIVE_INFINITY;
    for (const { notBefore } of this.#resumed) jobAt = Math.min(jobAt, notBefore);
    return Math.max(jobAt, this.pace.opensAt(this));
  }

  /** Whether the family of a URL is closed, doubtful or neither. */
  watchOn({ key }: QueuedUrl): 'closed' | 'doubtful' | undefined {
    const family = this.families.size ? familyOf(key) : undefined;
    const watched = family ? namesOf(family).map((name) => this.families.get(name)) : [];
    return watched.includes(true) ? 'closed' : watched.includes(false) ? 'doubtful' : undefined;
  }

  add(queued: QueuedUrl): void {
    const job: Job = {
      queued,
      host: this,
      url: queued.url,
      trail: [],
      firstStatus: null,
      failures: 0,
      notBefore: 0,
      wireBytes: 0,
    };
    this.held.add(job);
    if (queued.lane > Lane.enqueued) {
      this.#waiting.push(job);
      return;
    }
    // It may be here already, from before it was enqueued.
    this.drop(({ queued: { id } }) => id === queued.id);
    const behind = this.#waiting.findIndex((other) => other.queued.lane > queued.lane);
    this.#waiting.splice(behind < 0 ? this.#waiting.length : behind, 0, job);
  }

  /** Its lease is over. A request that is still in flight is followed by no retry or redirect. */
  close(): void {
    this.#closed = this.draining = true;
    this.drop(() => true);
    this.pace.users.delete(this);
  }

  resume(job: Job, notBefore: number): void {
    if (this.#closed) return;
    job.notBefore = notBefore;
    this.#resumed.push(job);
  }

  /** Call only when `readyAt` has come. */
  take(now: number): Job {
    // A dead host is probed with another URL, and neighbours in the queue often fail alike.
    const probing = this.health.condition.health === 'dead' && this.#waiting.length > 0;
    const due = this.#resumed.findIndex(({ notBefore, failures }) => notBefore <= now && !(probing && failures));
    if (due >= 0) return this.#resumed.splice(due, 1)[0] as Job;
    return (probing && this.#probes++ % 2 === 0 ? this.#waiting.pop() : this.#waiting.shift()) as Job;
  }

  /** Forgets jobs that are not in flight. Their URLs are still queued on disk. Returns them. */
  drop(unwanted: (job: Job) => boolean): Job[] {
    const dropped = [...this.#resumed, ...this.#waiting].filter(unwanted);
    if (!dropped.length) return dropped;
    for (const job of dropped) this.held.delete(job);
    this.#waiting = this.#waiting.filter((job) => this.held.has(job));
    this.#resumed = this.#resumed.filter((job) => this.held.has(job));
    return dropped;
  }

  prune(most: number): void {
    for (const job of this.#waiting.splice(most)) this.held.delete(job);
  }
}
