import { setTimeout as sleep } from 'node:timers/promises';
import type { Deliveries } from '../../delivery/deliveries.js';
import {
  type Activity,
  type CrawlEvent,
  clock,
  type Exchange,
  type FetchRequest,
  Flag,
  hostOf,
  WakeTimer,
  type WorkerIdentity,
} from '../../model/index.js';
import { isTransient, nextRoundAt, openLanes, type Rules, sessionBudget } from '../../policy/index.js';
import type { Frontier, SyncRequest, SyncResult } from '../frontier/sync.js';
import type { PageReader } from '../visit/page-reader.js';
import { originOf, RobotsKeeper } from '../visit/robots-keeper.js';
import { Visitor } from '../visit/visitor.js';
import type { WithRetries } from './database-retries.js';
import { Dispatcher } from './dispatcher.js';
import type { HostQueue } from './host-queue.js';
import { Meter } from './meter.js';
import type { Paces } from './pace.js';
import { Results } from './results.js';
import { Scheduler } from './scheduler.js';
import { Window } from './window.js';

/** How soon work that another process has stored is noticed. */
const POLL = 200;
/** On a stop, pages that are already fetched get this long to be converted. */
const GRACE = 500;
const REQUESTS_SHOWN = 200;

interface CrawlParts {
  rules: Rules;
  epoch: number;
  worker: WorkerIdentity;
  frontier: Frontier;
  paces: Paces;
  reader: PageReader;
  deliveries: Deliveries;
  get(request: FetchRequest): Promise<Exchange>;
  addressOf(url: string): Promise<string | null>;
  carriesIdentity(url: string): boolean;
  inScope(key: string): Promise<boolean>;
  /** Runs before each commit, to put on disk what must not lag behind it. */
  beforeCommit(): Promise<void>;
  /** While the database is away the leases run out, so nothing is fetched without one. */
  withRetries: WithRetries;
  emit(event: CrawlEvent): void;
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
 * One worker's crawl under one set of settings. A single loop talks to the store: each pass commits what has finished,
 * renews the leases and refills the window. So a URL is never loaded while its result is on the way to disk, and
 * results gather while the last commit runs.
 */
export class Crawl {
  readonly #parts: CrawlParts;
  readonly #mode: CrawlMode;
  readonly #wakeTimer = new WakeTimer();
  readonly #abort = new AbortController();
  readonly #meter = new Meter();
  readonly #results: Results;
  readonly #robots: RobotsKeeper;
  readonly #window: Window;
  readonly #dispatcher: Dispatcher;
  #phase: Activity['phase'];
  #idleSince: number | undefined;
  #beat = { at: 0, phase: '' };
  #pages = 0;
  #failure: { error: unknown } | undefined;

  constructor(parts: CrawlParts, mode: CrawlMode) {
    const { rules, paces, addressOf } = parts;
    const { settings } = rules;
    this.#parts = parts;
    this.#mode = mode;
    this.#phase = mode.resuming ? 'resuming' : 'crawling';
    const scheduler = new Scheduler(settings);
    const reschedule = (host: HostQueue): void => this.#dispatcher.reschedule(host);
    this.#results = new Results(settings, this.#wakeTimer);
    this.#robots = new RobotsKeeper(rules, this.#results.robots);
    this.#window = new Window(settings, { scheduler, paces, addressOf, reschedule });
    const visitor = new Visitor({
      ...parts,
      results: this.#results,
      robots: this.#robots,
      signal: this.#abort.signal,
      turn: (...args) => this.#dispatcher.turn(...args),
      recovered: (host) => this.#window.recovered(host),
      reschedule,
    });
    this.#dispatcher = new Dispatcher(
      settings,
      scheduler,
      (job, now) => void visitor.step(job, now).catch((error: unknown) => this.#fail(error)),
      () => this.#results.full || mode.paused(),
    );
  }

  /** There may be new work in the store. */
  wake(): void {
    this.#wakeTimer.set(0);
  }

  /** Whether the excluded hosts and robots.txt, as far as it is known, let a rendered page make this request. */
  allows(url: string): boolean {
    if (this.#parts.rules.excludedSuffix(hostOf(url))) return false;
    return this.#window.host(hostOf(url))?.memory.robots.get(originOf(url))?.rules.check(url).allowed ?? true;
  }

  get activity(): Activity {
    const { extracting, buffered, committing } = this.#results;
    const stopsIn =
      this.#idleSince === undefined ? Number.POSITIVE_INFINITY : this.#idleSince + this.#mode.idleTime - clock();
    return {
      phase: this.#phase,
      requests: [...this.#dispatcher.requests].slice(0, REQUESTS_SHOWN),
      extracting,
      buffered,
      committing,
      ...this.#meter.read(clock(), this.#pages, this.#dispatcher.wireBytes),
      expectedStopAt: Number.isFinite(stopsIn) && this.#mode.idleTime > 0 ? Math.round(Date.now() + stopsIn) : null,
    };
  }

  async run(): Promise<CrawlEnd> {
    const wake = (): void => this.wake();
    this.#mode.signal.addEventListener('abort', wake);
    try {
      let end: CrawlEnd | undefined;
      while (!end) {
        end = this.#interruption() ?? (await this.#pass());
        if (!end) await this.#wakeTimer.wait(clock() + POLL);
      }
      await this.#windDown(end);
      if (this.#failure) throw this.#failure.error;
      return end;
    } finally {
      this.#mode.signal.removeEventListener('abort', wake);
      this.#abort.abort();
      this.#dispatcher.close();
      this.#window.close();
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

  async #pass(): Promise<CrawlEnd | undefined> {
    const { frontier, rules, epoch } = this.#parts;
    const result = await this.#sync(true);
    const { state } = result;
    if (state.readOnly || state.stoppingAt !== null) return 'asked';
    if (state.epoch !== epoch) return 'reconfigured';
    this.#robots.round = state.round.number;
    const requests = this.#window.update(result, openLanes(state, rules.settings, this.#mode.enqueuedOnly), clock());
    for (const shared of result.robots) this.#robots.inherit(this.#window.host(hostOf(shared.origin)), shared, clock());
    this.#dispatcher.reschedule();
    if (requests.length) this.#window.fill(await this.#parts.withRetries(() => frontier.load(requests)));

    const preparing = state.sweep !== null || Boolean(state.items.offline);
    const nowIdle = !result.finished && this.#window.held === 0 && result.outcomes.length > 0;
    if (preparing || nowIdle || (result.crowded && this.#window.releasing)) this.wake();
    if (this.#phase !== 'resuming' || !preparing) this.#phase = result.finished ? 'idle' : 'crawling';
    if (this.#phase !== this.#beat.phase && this.#mode.idleTime > 0) this.wake();
    return this.#over(result) ? 'finished' : undefined;
  }

  #over({ finished, state }: SyncResult): boolean {
    const { settings } = this.#parts.rules;
    const spent = !sessionBudget(state, settings);
    const moreRounds = !this.#mode.enqueuedOnly && !spent && nextRoundAt(state, settings) !== null;
    this.#idleSince = finished && !moreRounds ? (this.#idleSince ?? clock()) : undefined;
    if (this.#idleSince === undefined) return false;
    return (spent || clock() >= this.#idleSince + this.#mode.idleTime) && this.#parts.deliveries.settled;
  }

  async #sync(wantsWork: boolean): Promise<SyncResult> {
    const { frontier, worker, epoch, rules, deliveries, emit } = this.#parts;
    const { leaseTime } = rules.settings;
    const began = clock();
    const batch = this.#results.take();
    const pulse = Math.min(this.#phase === 'idle' ? 2000 : 500, leaseTime / 4);
    const beats = began - this.#beat.at >= pulse || this.#phase !== this.#beat.phase;
    if (beats) this.#beat = { at: began, phase: this.#phase };
    const request: SyncRequest = {
      worker,
      epoch,
      wantsWork,
      visits: batch.visits,
      listings: batch.listings,
      robots: batch.robots,
      hosts: this.#window.notes(began, !wantsWork && !this.#results.waiting),
      leaving: this.#phase === 'stopping' && !this.#results.waiting,
      deferred: this.#window.deferred.splice(0),
      activity: beats ? this.activity : null,
      idle: this.#window.endsWith(batch.jobs) && !this.#results.waiting,
      enqueuedOnly: this.#mode.enqueuedOnly,
      revisits: this.#mode.revisits,
    };
    if (batch.visits.length) await this.#parts.beforeCommit();
    // Sending it again is safe: a visit that has committed is void the second time.
    const result = await this.#parts.withRetries(() => frontier.sync(request));
    if (beats && wantsWork) this.#dispatcher.leasedUntil = began + leaseTime * 0.9;
    batch.done(result.outcomes);

    batch.visits.forEach(({ finalUrl: url, status, detail }, i) => {
      const outcome = result.outcomes[i];
      if (!outcome || (batch.jobs[i]?.queued.flags ?? 0) & Flag.sitemap) return;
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
    this.#window.drainAll();
    for (const until = clock() + GRACE; this.#results.extracting && clock() < until; ) await sleep(10);
    this.#abort.abort();
    do await this.#sync(false);
    while (this.#results.waiting);
  }
}
