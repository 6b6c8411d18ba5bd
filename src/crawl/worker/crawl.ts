import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Deliveries } from '../../delivery/index.js';
import {
  type Activity,
  clock,
  type Exchange,
  type FetchRequest,
  Flag,
  hostOf,
  WakeTimer,
  type WorkerIdentity,
} from '../../model/index.js';
import { isTransient, nextRoundAt, openLanes, sessionBudget } from '../../policy/index.js';
import type { Frontier } from '../frontier/frontier.js';
import type { SyncRequest, SyncResult } from '../frontier/sync.js';
import type { VisitContext } from '../visit/context.js';
import { PageResources } from '../visit/page-resources.js';
import { cacheRobots } from '../visit/robots.js';
import { advanceVisit } from '../visit/visit.js';
import type { WithRetries } from './database-retries.js';
import { Dispatcher, type DispatcherParts } from './dispatcher.js';
import type { HostLimiters } from './host-limiter.js';
import { LocalFrontier } from './local-frontier.js';
import { OutputQueue } from './output-queue.js';
import { RateMeter } from './rate-meter.js';
import { Scheduler } from './scheduler.js';

/** How soon work that another process has stored is noticed. */
const POLL_INTERVAL = 200;
/** On a stop, pages that are already fetched get this long to be converted. */
const STOP_GRACE = 500;
const MAX_REQUESTS_SHOWN = 200;

interface CrawlParts extends Omit<DispatcherParts, 'output' | 'signal'> {
  worker: WorkerIdentity;
  frontier: Frontier;
  limiters: HostLimiters;
  deliveries: Deliveries;
  /** Runs before each commit, to put on disk what must not lag behind it. */
  beforeCommit(): Promise<void>;
  /** Calls wait for a database that is down. The leases run out meanwhile, which stops new requests. */
  withRetries: WithRetries;
}

interface CrawlMode {
  /** Milliseconds to stay up once nothing is due. */
  idleTime: number;
  /** URLs come back when their interval has passed. */
  revisits: boolean;
  enqueuedOnly: boolean;
  resuming: boolean;
  endsAt: number;
  signal: AbortSignal;
  /** While true, no request starts. */
  paused(): boolean;
}

/** `asked` is a stop or read-only mode set through the store, by whichever process. */
export type CrawlEnd = 'finished' | 'stopped' | 'asked' | 'time-limit' | 'reconfigured';

/**
 * One worker's crawl under one set of settings. A single loop talks to the store: each step commits what has finished,
 * renews the leases and refills the local frontier. So a URL is never loaded while its visit is on the way to disk,
 * and finished visits gather while the previous commit runs.
 */
export class Crawl {
  readonly #parts: CrawlParts;
  readonly #mode: CrawlMode;
  readonly #wakeTimer = new WakeTimer();
  readonly #abort = new AbortController();
  readonly #meter = new RateMeter();
  readonly #output: OutputQueue;
  readonly #context: VisitContext;
  readonly #local: LocalFrontier;
  readonly #resources: PageResources;
  readonly #dispatcher: Dispatcher;
  #phase: Activity['phase'];
  #idleSince: number | undefined;
  #heartbeat = { at: 0, phase: '' };
  #pages = 0;
  #hasPeers = false;
  #failure: { error: unknown } | undefined;

  constructor(parts: CrawlParts, mode: CrawlMode) {
    const { settings } = parts.rules;
    this.#parts = parts;
    this.#mode = mode;
    this.#phase = mode.resuming ? 'resuming' : 'crawling';
    const scheduler = new Scheduler(settings);
    this.#output = new OutputQueue(settings, this.#wakeTimer);
    this.#local = new LocalFrontier(settings, scheduler, parts.limiters);
    this.#dispatcher = new Dispatcher(
      { ...parts, output: this.#output, signal: this.#abort.signal },
      scheduler,
      this.#local,
      (task) => void advanceVisit(task, this.#context).catch((error: unknown) => this.#fail(error)),
      mode.paused,
    );
    this.#context = this.#dispatcher.context;
    this.#resources = new PageResources(this.#context);
  }

  /** There may be new work in the store. */
  wake(): void {
    this.#wakeTimer.set(0);
  }

  /** Makes a request for a rendered page. Returns null if a rule refuses it. */
  async load(request: FetchRequest): Promise<Exchange | null> {
    try {
      return await this.#resources.load(request);
    } catch (error) {
      const { signal } = this.#abort;
      if (signal.aborted || request.signal?.aborted) throw error;
      // A refused login ends the crawl, and the page must not be finished without this part meanwhile.
      this.#fail(error);
      await once(signal, 'abort');
      throw error;
    }
  }

  /** Makes a request for a login. */
  send(request: FetchRequest): Promise<Exchange> {
    return this.#context.sideRequests.send({ ...request, signal: this.#abort.signal });
  }

  isWaiting(url: string): boolean {
    return this.#context.sideRequests.isWaiting(url);
  }

  get activity(): Activity {
    const { extracting, buffered, committing } = this.#output;
    const { slots } = this.#context;
    const stopsIn =
      this.#idleSince === undefined ? Number.POSITIVE_INFINITY : this.#idleSince + this.#mode.idleTime - clock();
    return {
      phase: this.#phase,
      requests: [...slots.open].slice(0, MAX_REQUESTS_SHOWN).map(({ shown }) => shown),
      extracting,
      buffered,
      committing,
      ...this.#meter.read(clock(), this.#pages, slots.wireBytes),
      expectedStopAt: Number.isFinite(stopsIn) && this.#mode.idleTime > 0 ? Math.round(Date.now() + stopsIn) : null,
    };
  }

  async run(): Promise<CrawlEnd> {
    const wake = (): void => this.wake();
    this.#mode.signal.addEventListener('abort', wake);
    try {
      let end: CrawlEnd | undefined;
      while (!end) {
        end = this.#interruption() ?? (await this.#step());
        if (!end) await this.#wakeTimer.wait(clock() + POLL_INTERVAL);
      }
      await this.#windDown(end);
      if (this.#failure) throw this.#failure.error;
      return end;
    } finally {
      this.#mode.signal.removeEventListener('abort', wake);
      this.#abort.abort();
      this.#dispatcher.close();
      this.#local.close();
      this.#context.sideRequests.releaseHosts();
    }
  }

  #fail(error: unknown): void {
    if (this.#abort.signal.aborted) return;
    this.#failure ??= { error };
    this.wake();
  }

  #interruption(): CrawlEnd | undefined {
    if (this.#mode.signal.aborted || this.#failure) return 'stopped';
    return clock() >= this.#mode.endsAt ? 'time-limit' : undefined;
  }

  async #step(): Promise<CrawlEnd | undefined> {
    const { frontier, rules, settingsVersion, withRetries, addressOf } = this.#parts;
    const result = await this.#sync(true);
    const { state } = result;
    if (state.readOnly || state.stoppingAt !== null) return 'asked';
    if (state.settingsVersion !== settingsVersion) return 'reconfigured';
    this.#context.round = state.round.number;
    const requests = this.#local.update(result, openLanes(state, rules.settings, this.#mode.enqueuedOnly), clock());
    for (const { origin, body, age } of result.robots) {
      const host = this.#local.hosts.get(hostOf(origin));
      if (host) cacheRobots(host, origin, Buffer.from(body, 'base64'), age, this.#context);
    }
    this.#dispatcher.wake();
    if (requests.length) this.#local.fill(await withRetries(() => frontier.load(requests)), addressOf);

    const { preparing } = result;
    const nowIdle = !result.finished && this.#local.size === 0 && result.outcomes.length > 0;
    const othersWait = result.crowded || (result.peers > 0 && result.hosts.length > result.share);
    if (preparing || nowIdle || (othersWait && this.#local.hasDrainedHost)) this.wake();
    if (this.#phase !== 'resuming' || !preparing) this.#phase = result.finished ? 'idle' : 'crawling';
    if (this.#phase !== this.#heartbeat.phase && this.#mode.idleTime > 0) this.wake();
    return this.#isOver(result) ? 'finished' : undefined;
  }

  #isOver({ finished, state }: SyncResult): boolean {
    const { settings } = this.#parts.rules;
    const spent = !sessionBudget(state, settings);
    const moreRounds = !this.#mode.enqueuedOnly && !spent && nextRoundAt(state, settings) !== null;
    this.#idleSince = finished && !moreRounds ? (this.#idleSince ?? clock()) : undefined;
    if (this.#idleSince === undefined) return false;
    return (spent || clock() >= this.#idleSince + this.#mode.idleTime) && this.#parts.deliveries.settled;
  }

  async #sync(wantsWork: boolean): Promise<SyncResult> {
    const { frontier, worker, settingsVersion, rules, deliveries, emit } = this.#parts;
    const { leaseTime } = rules.settings;
    const began = clock();
    const batch = this.#output.take();
    const heartbeatInterval = Math.min(this.#phase === 'idle' ? 2000 : 500, leaseTime / 4);
    const heartbeatDue = began - this.#heartbeat.at >= heartbeatInterval || this.#phase !== this.#heartbeat.phase;
    if (heartbeatDue) this.#heartbeat = { at: began, phase: this.#phase };
    const request: SyncRequest = {
      worker,
      settingsVersion,
      wantsWork,
      visits: batch.visits,
      listings: batch.listings,
      robots: batch.robots,
      hosts: this.#local.notes(began, !wantsWork && !this.#output.waiting, this.#hasPeers ? batch.tasks : []),
      leaving: this.#phase === 'stopping' && !this.#output.waiting,
      deferred: this.#local.deferred.splice(0),
      activity: heartbeatDue ? this.activity : null,
      idle: this.#local.endsWith(batch.tasks) && !this.#output.waiting,
      enqueuedOnly: this.#mode.enqueuedOnly,
      revisits: this.#mode.revisits,
      hasPeers: this.#hasPeers,
    };
    if (batch.visits.length) await this.#parts.beforeCommit();
    // Sending it again is safe: a visit that has committed is void the second time.
    const result = await this.#parts.withRetries(() => frontier.sync(request));
    if (heartbeatDue && wantsWork) this.#dispatcher.leasedUntil = began + leaseTime * 0.9;
    this.#hasPeers = result.peers > 0;
    batch.done(result.outcomes);
    this.#output.noticePruning(result.state);

    batch.visits.forEach(({ finalUrl: url, status, detail }, i) => {
      const outcome = result.outcomes[i];
      if (!outcome || (batch.tasks[i]?.queued.flags ?? 0) & Flag.sitemap) return;
      this.#pages++;
      emit({ type: 'visit', url, outcome, status, detail, spent: isTransient(outcome, status) });
    });
    for (const url of result.banned)
      emit({ type: 'visit', url, outcome: 'excluded-host', status: null, detail: null, spent: false });
    deliveries.notice(result.state);
    emit({ type: 'commit', state: result.state, activity: this.activity });
    return result;
  }

  /** Commits what is finished and gives the hosts back. What was in flight is still queued on disk. */
  async #windDown(end: CrawlEnd): Promise<void> {
    if (end !== 'reconfigured') this.#phase = 'stopping';
    this.#dispatcher.close();
    for (const host of this.#local.hosts.values()) this.#local.drain(host);
    for (const until = clock() + STOP_GRACE; this.#output.extracting && clock() < until; ) await sleep(10);
    this.#abort.abort();
    do await this.#sync(false);
    while (this.#output.waiting);
  }
}
