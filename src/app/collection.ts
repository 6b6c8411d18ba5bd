import { EventEmitter } from 'node:events';
import type { Configuration } from '../catalog/configuration.js';
import type { UrlAction, UrlFilterInput } from '../catalog/url-filter.js';
import type { ChangeResult, SettingsChange } from '../crawl/control.js';
import type { Overview } from '../crawl/reports.js';
import type { ListFlaws } from '../crawl/seeds/lists.js';
import type { Store } from '../crawl/store.js';
import { overviewAfterExpiry } from '../enqueue/expiry.js';
import { type CrawlEvent, JobError, newCrawlState, Semaphore, urlKey } from '../model/index.js';
import { readFollowers } from '../replication/replica.js';
import { effectsOfChange, type Settings, type SettingsInput } from '../settings/index.js';
import { anyUrl, parseFilter } from './arguments.js';
import { CollectionReader } from './collection-reader.js';
import { type Caller, changesTo, reconfigure, type SettingsUpdate } from './configuration.js';
import type { RunOptions, RunResult } from './crawler.js';
import { LocalRun } from './local-run.js';
import { buildStatus, type CrawlerStatus } from './status/status.js';
import { DEFAULT_DATA, openStore, type StoreLocation } from './store/open-store.js';

export interface CollectionOptions extends StoreLocation {
  /** By default `default`. */
  collection?: string | undefined;
  /** Private ranges that this process may reach, besides those stored with the collection. */
  allowPrivate?: string[] | undefined;
}

export interface Start extends RunOptions {
  /** `new` forgets all but the settings and seeds; `refresh` starts a round; `pending` leaves new links for later. */
  begin?: 'new' | 'refresh' | 'pending' | undefined;
}

/** Seeds that are too many to keep in the settings. */
export interface SeedList {
  /** The file's real path, or the empty string for a stream. */
  name: string;
  batches: AsyncIterable<string[]>;
  /** Asked after the last batch. */
  flaws(): Promise<ListFlaws>;
}

/** One named crawl with its settings and data: what changes it, the crawler that this process runs on it, and its status. */
export class Collection extends CollectionReader {
  /** Events of the crawler that runs in this process. */
  readonly events = new EventEmitter<{ event: [CrawlEvent] }>().setMaxListeners(0);
  /** Private ranges that this process may reach, besides those stored. */
  readonly allowPrivate: string[];
  /** Holds the enqueue calls that are not on disk yet. The first call brings it. */
  enqueueService: { line: { load: { items: number } }; flush(): Promise<void>; close(): Promise<void> } | undefined;
  turningReadOnly = false;
  readonly #configureMutex = new Semaphore(1);
  #run: LocalRun | undefined;
  #lastStatus: CrawlerStatus | undefined;
  #vacuuming = false;

  private constructor(name: string, store: Store, allowPrivate: string[]) {
    super(name, store);
    this.allowPrivate = allowPrivate;
  }

  /** With `create`, a missing collection is made, and must then be given its settings with `configure`. */
  static async open(options: CollectionOptions, create = false): Promise<Collection> {
    const { collection: name = 'default', data = DEFAULT_DATA, database, allowPrivate = [] } = options;
    const store = await openStore(options, name, create);
    if (store && (create || (await store.reports.configuration()))) return new Collection(name, store, allowPrivate);
    await store?.close();
    throw new JobError(
      'not-found',
      `There is no collection "${name}" in ${database ? 'that database' : data}. Start one with seine crawl URL, or name another with ${database ? '' : '--data and '}--collection.`,
    );
  }

  /**
   * Lays settings over the stored ones, and applies them to what is known. A running crawler takes them up. `given`
   * may be a `SettingsUpdate`. Given seeds replace those in the settings, unless `keepSeeds`.
   */
  async configure(given: unknown, caller: Caller, keepSeeds = false): Promise<Settings> {
    const { settings } = await this.#commit(given, caller, keepSeeds ? 'add' : 'replace');
    await this.#applyRules();
    return settings;
  }

  /**
   * Configures as the operator does with `seine crawl`. Seeds add to the stored ones, or with `replacesAll` take the
   * place of them all. Nothing is withdrawn before the list has been read to its end.
   */
  async configureCrawl(update: SettingsUpdate, replacesAll: boolean, list?: SeedList): Promise<ChangeResult['kept']> {
    const { control } = this.store;
    let ended: SettingsChange['list'];
    if (list) {
      await this.#commit(
        (stored: Configuration | undefined) => ({ ...update(stored), seeds: undefined }),
        'operator',
        'add',
      );
      // A stream has no later version to compare with, so what it named need not be remembered.
      const reading = list.name || replacesAll ? await control.openList(list.name, replacesAll) : undefined;
      for await (const urls of list.batches) await control.addSeeds(urls, true, reading);
      ended = reading && { ...reading, ...(await list.flaws()) };
    }
    const { kept } = await this.#commit(update, 'operator', replacesAll ? 'replace-all' : 'add', ended);
    await this.#applyRules();
    return kept;
  }

  get running(): boolean {
    return this.#run !== undefined;
  }

  /** By any process. */
  async isCrawled(): Promise<boolean> {
    return this.running || this.isCrawledElsewhere();
  }

  async isCrawledElsewhere(): Promise<boolean> {
    const own = this.#run?.crawler?.worker.id;
    return (await this.status())['crawler-status'].some(({ id, final }) => id !== own && !final);
  }

  /** Resolves once the crawler is up, with the promise of its end. */
  async start({ begin, ...options }: Start = {}): Promise<{ done: Promise<RunResult> }> {
    if (this.#run) throw new JobError('busy', `The crawler of "${this.name}" is already running. Stop it first.`);
    const { store, name: collection } = this;
    const prepare = async (): Promise<void> => {
      await options.prepare?.();
      if (begin === 'new') await store.control.reset();
      if (begin === 'refresh') await store.control.startRound();
      if (begin === 'pending') await this.#act('single-out', { queued: true });
      if (this.allowPrivate.length) await this.#readmit();
    };
    const emit = (event: CrawlEvent): void => void this.events.emit('event', event);
    const context = {
      store,
      collection,
      allowPrivate: this.allowPrivate,
      configuration: () => this.configuration(),
      emit,
    };
    const enqueuedOnly = options.enqueuedOnly || begin === 'pending';
    const run = new LocalRun(context, { ...options, prepare, enqueuedOnly }, () => {
      this.#run = undefined;
    });
    this.#run = run;
    await run.started;
    return { done: run.done };
  }

  /** Stops the crawler in this process. */
  async stop(): Promise<void> {
    await this.#run?.stop();
  }

  /** Tells a crawler in this process that there is new work. One in another finds out within a moment. */
  wake(): void {
    this.#run?.crawler?.wake();
  }

  /** Starts a new round. */
  async refresh(): Promise<void> {
    await this.store.control.startRound();
    await this.#sweep();
  }

  async setReadOnly(readOnly: boolean): Promise<void> {
    this.turningReadOnly = readOnly;
    try {
      if (readOnly) await Promise.all([this.enqueueService?.flush(), this.stop()]);
      await this.store.control.patch({ readOnly });
    } finally {
      this.turningReadOnly = false;
    }
  }

  async vacuum(): Promise<void> {
    if (this.#vacuuming) throw new JobError('busy', 'A vacuum is already running.');
    this.#vacuuming = true;
    try {
      this.#lastStatus = await this.#freshStatus(0);
      await this.store.control.vacuum();
    } finally {
      this.#vacuuming = false;
    }
  }

  /** While the database is being rewritten, or cannot be reached, the last status is served again and flagged. */
  async status(awaitingInput = this.enqueueService?.line.load.items ?? 0): Promise<CrawlerStatus> {
    const cached = this.#lastStatus && ({ ...this.#lastStatus, 'from-cache': 'from-cache' } as const);
    if (cached && this.#vacuuming) return { ...cached, 'performing-vacuum': 'performing-vacuum' };
    try {
      this.#lastStatus = await this.#freshStatus(awaitingInput);
      return this.#lastStatus;
    } catch (error) {
      if (cached && error instanceof JobError && error.code === 'unavailable') return cached;
      throw error;
    }
  }

  /** Returns how many URLs it applied to. */
  act(action: UrlAction, filter: UrlFilterInput): Promise<number> {
    return this.#act(action, filter);
  }

  async close(): Promise<void> {
    await this.enqueueService?.close();
    await this.stop();
    await this.store.close();
  }

  async destroy(): Promise<void> {
    await this.enqueueService?.close();
    await this.stop();
    await this.store.destroy();
  }

  /** Starts again if another process has changed the settings meanwhile, so that neither change is lost. */
  #commit(
    update: unknown,
    caller: Caller,
    seeding: 'add' | 'replace' | 'replace-all',
    list?: SettingsChange['list'],
  ): Promise<ChangeResult & { settings: Settings }> {
    return this.#configureMutex.run(async () => {
      await this.store.ready;
      for (;;) {
        const previous = await this.store.reports.configuration();
        const given = changesTo(previous, update);
        const configuration = await reconfigure(previous, given, caller);
        const { settings, input } = configuration;
        if (seeding === 'add' && previous?.input.seeds)
          input.seeds = settings.seeds = [...new Set([...previous.settings.seeds, ...settings.seeds])];
        const keys = new Set(settings.seeds.map(urlKey));
        const dropped = previous?.settings.seeds.filter((seed) => !keys.has(urlKey(seed))) ?? [];
        // Only what the operator names now is trusted, and not a seed that an API caller stored before.
        const trusted = caller === 'operator' ? ((given as SettingsInput).seeds?.map(anyUrl) ?? []) : [];
        const withdrawn = seeding === 'replace-all' ? 'others' : dropped;
        const effects = effectsOfChange(previous?.settings, settings);
        const change: SettingsChange = { previous, effects, trusted, withdrawn, list };
        const result = await this.store.control.configure(configuration, change);
        if (result !== 'stale') return { ...result, settings };
      }
    });
  }

  /** A follower's rules wait until it stops following. */
  async #applyRules(): Promise<void> {
    if (!(await this.state()).following) await this.#sweep();
  }

  async #act(action: UrlAction | 'single-out', input: UrlFilterInput): Promise<number> {
    const filter = parseFilter(input);
    let total = 0;
    for (let after: number | null = 0; after !== null; ) {
      const { count, afterId }: { count: number; afterId: number | null } = await this.store.control.act(
        action,
        filter,
        after,
      );
      total += count;
      after = afterId;
    }
    this.wake();
    return total;
  }

  /** This process's ranges are no setting, so no sweep has queued what was refused without them. */
  async #readmit(): Promise<void> {
    const { rangeMatcher, refusedAddress } = await import('../policy/index.js');
    const allowed = rangeMatcher(this.allowPrivate);
    const outcome = 'private-address';
    const hosts = new Set<string>();
    for await (const batch of this.urls({ outcome, queued: false }))
      for (const { host, reason } of batch) if (allowed(refusedAddress(reason))) hosts.add(host);
    for (const host of hosts) await this.#act('mark-unfetched', { outcome, host });
  }

  async #sweep(): Promise<void> {
    for (let more = (await this.state()).sweep !== null; more; ) more = await this.store.control.sweep();
    this.wake();
  }

  async #freshStatus(awaitingInput: number): Promise<CrawlerStatus> {
    const configuration = await this.configuration();
    if (this.store.upgrading) {
      const state = { ...newCrawlState('', 0), ...(await this.state()) };
      const overview: Overview = { state, now: Date.now(), workers: [], hosts: [], outlets: [], incidents: [] };
      return { ...buildStatus(this.name, overview, configuration, awaitingInput), 'upgrade-schema': 'upgrade-schema' };
    }
    const overview = await overviewAfterExpiry(this.store, configuration.settings);
    const crawler = this.#run?.crawler;
    // The heartbeat is a moment old, and this process knows better.
    for (const worker of overview.workers)
      if (worker.id === crawler?.worker.id) worker.activity = crawler.activity ?? worker.activity;
    return buildStatus(
      this.name,
      overview,
      configuration,
      awaitingInput,
      await readFollowers(this.store.db, overview.now),
    );
  }
}
