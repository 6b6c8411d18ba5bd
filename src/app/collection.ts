import { EventEmitter } from 'node:events';
import { type Configuration, parseFilter, type UrlAction, type UrlFilterInput } from '../catalog/index.js';
import type {
  Caller,
  ChangeResult,
  CollectionService,
  ListFlaws,
  OpenCollection,
  SettingsChange,
  SettingsUpdate,
} from '../crawl/index.js';
import { anyUrl, type CrawlEvent, JobError, Semaphore, urlKey } from '../model/index.js';
import { effectsOfChange, type Settings, type SettingsInput } from '../settings/index.js';
import { CollectionReader } from './collection-reader.js';
import { changesTo, reconfigure } from './configuration.js';
import type { RunOptions, RunResult } from './crawler.js';
import { LocalRun } from './local-run.js';
import { type CrawlerStatus, readStatus } from './status/status.js';
import { DEFAULT_DATA, openStore, type StoreLocation } from './store/open-store.js';
import { Waker } from './waker.js';

export interface CollectionOptions extends StoreLocation {
  /** By default `default`. */
  collection?: string | undefined;
  /** Private ranges that this process may reach, besides those stored with the collection. */
  allowPrivate?: string[] | undefined;
}

/**
 * `refresh` starts a round, and `afresh` one that drops the pages to which no link leads any more. `rejudge` applies
 * the settings to all known URLs again.
 */
export type Recrawl = 'refresh' | 'afresh' | 'rejudge';

export interface StartOptions extends RunOptions {
  /** `new` forgets all but the settings and seeds, and `pending` leaves new links for later. */
  begin?: 'new' | 'pending' | Recrawl | undefined;
}

/** Seeds that are too many to keep in the settings. */
export interface SeedList {
  /** The file's real path, or the empty string for a stream. */
  name: string;
  batches: AsyncIterable<string[]>;
  /** Call it after the last batch. */
  flaws(): Promise<ListFlaws>;
}

/** One named crawl with its settings and data, and the crawler and services that this process runs on it. */
export class Collection extends CollectionReader implements OpenCollection {
  readonly events = new EventEmitter<{ event: [CrawlEvent] }>().setMaxListeners(0);
  turningReadOnly = false;
  readonly #services = new Map<object, CollectionService>();
  readonly #configureMutex = new Semaphore(1);
  readonly #waker = new Waker(this);
  #run: LocalRun | undefined;
  #lastStatus: CrawlerStatus | undefined;
  #vacuuming = false;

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

  /** Opens a collection for the operator. A missing one is made, with the default settings. */
  static async openOrCreate(options: CollectionOptions): Promise<Collection> {
    const collection = await Collection.open(options, true);
    try {
      if (!(await collection.store.reports.configuration())) await collection.configure({}, 'operator');
      return collection;
    } catch (error) {
      await collection.close();
      throw error;
    }
  }

  /**
   * Lays settings over the stored ones, and applies them to what is known. A running crawler takes them up. `given`
   * may be a `SettingsUpdate`. Given seeds replace those in the settings, unless `keepSeeds`.
   */
  async configure(given: unknown, caller: Caller, keepSeeds = false): Promise<Settings> {
    const { settings } = await this.#storeSettings(given, caller, keepSeeds ? 'add' : 'replace');
    await this.#applyRules();
    return settings;
  }

  /** Configures as an API caller, and refuses with `stale` unless the stored settings are still those of `revision`. */
  configureAt(revision: string, given: unknown): Promise<Settings> {
    return this.configure(async () => {
      if (revision === (await this.revision())) return given;
      throw new JobError('stale', 'The settings have changed since they were read. Read them again, and then retry.');
    }, 'api');
  }

  /**
   * Configures as the operator does with `seine crawl`. Seeds add to the stored ones, or with `replacesAll` take the
   * place of them all. Nothing is withdrawn before the list has been read to its end.
   */
  async configureCrawl(update: SettingsUpdate, replacesAll: boolean, list?: SeedList): Promise<ChangeResult['kept']> {
    const { control } = this.store;
    let ended: SettingsChange['list'];
    if (list) {
      await this.#storeSettings(
        (stored: Configuration | undefined) => ({ ...update(stored), seeds: undefined }),
        'operator',
        'add',
      );
      // A stream has no later version to compare with, so what it named need not be remembered.
      const reading = list.name || replacesAll ? await control.openList(list.name, replacesAll) : undefined;
      for await (const urls of list.batches) await control.addSeeds(urls, true, reading);
      ended = reading && { ...reading, ...(await list.flaws()) };
    }
    const { kept } = await this.#storeSettings(update, 'operator', replacesAll ? 'replace-all' : 'add', ended);
    await this.#applyRules();
    return kept;
  }

  get running(): boolean {
    return this.#run !== undefined;
  }

  /** Its crawler was started by an enqueue, and gives way to any other start. */
  get woken(): boolean {
    return this.#run?.woken ?? false;
  }

  async isCrawled(): Promise<boolean> {
    return this.running || this.isCrawledElsewhere();
  }

  async isCrawledElsewhere(): Promise<boolean> {
    const own = this.#run?.crawler?.worker.id;
    return (await this.status())['crawler-status'].some(({ id, final }) => id !== own && !final);
  }

  /** Resolves once the crawler has started. `done` settles when it ends. */
  async start({ begin, ...options }: StartOptions = {}): Promise<{ done: Promise<RunResult> }> {
    while (this.woken && !options.woken) await this.stop();
    if (this.#run) throw new JobError('busy', `The crawler of "${this.name}" is already running. Stop it first.`);
    const { store } = this;
    const prepare = async (): Promise<void> => {
      await options.prepare?.();
      if (begin === 'new') await store.control.reset();
      else if (begin === 'pending') await this.act('single-out', { queued: true });
      else if (begin) await this.#beginRecrawl(begin);
      if (this.allowPrivate.length) await this.#requeueAllowedHosts();
    };
    const enqueuedOnly = options.enqueuedOnly || begin === 'pending';
    const run = new LocalRun(this, { ...options, prepare, enqueuedOnly }, () => {
      this.#run = undefined;
    });
    this.#run = run;
    await run.started;
    return { done: run.done };
  }

  async stop(): Promise<void> {
    await this.#run?.stop();
  }

  wake(): void {
    this.#run?.crawler?.wake();
  }

  wakeCrawler(): Promise<void> {
    return this.#waker.wake();
  }

  async refresh(recrawl: Recrawl = 'refresh'): Promise<void> {
    await this.#beginRecrawl(recrawl);
    await this.#sweep();
  }

  async setReadOnly(readOnly: boolean): Promise<void> {
    this.turningReadOnly = readOnly;
    try {
      if (readOnly) await Promise.all([this.flushServices(), this.stop()]);
      await this.store.control.patch({ readOnly });
    } finally {
      this.turningReadOnly = false;
    }
  }

  async vacuum(): Promise<void> {
    if (this.#vacuuming) throw new JobError('busy', 'A vacuum is already running.');
    this.#vacuuming = true;
    try {
      this.#lastStatus = await readStatus(this, this.#run?.crawler);
      await this.store.control.vacuum();
    } finally {
      this.#vacuuming = false;
    }
  }

  /** While the database is being rewritten, or cannot be reached, the last status is served again and flagged. */
  async status(): Promise<CrawlerStatus> {
    const cached = this.#lastStatus && ({ ...this.#lastStatus, 'from-cache': 'from-cache' } as const);
    if (cached && this.#vacuuming) return { ...cached, 'performing-vacuum': 'performing-vacuum' };
    try {
      this.#lastStatus = await readStatus(this, this.#run?.crawler);
      return this.#lastStatus;
    } catch (error) {
      if (cached && error instanceof JobError && error.code === 'unavailable') return cached;
      throw error;
    }
  }

  /** Returns the number of URLs that it applied to. */
  async act(action: UrlAction | 'single-out', input: UrlFilterInput): Promise<number> {
    const filter = parseFilter(input);
    let total = 0;
    for (let after: number | null = 0; after !== null; ) {
      const page: { count: number; afterId: number | null } = await this.store.control.act(action, filter, after);
      total += page.count;
      after = page.afterId;
    }
    this.wake();
    return total;
  }

  service<Service extends CollectionService>(kind: new (collection: OpenCollection) => Service): Service {
    if (!this.#services.has(kind)) this.#services.set(kind, new kind(this));
    return this.#services.get(kind) as Service;
  }

  async flushServices(): Promise<void> {
    for (const service of this.#services.values()) await service.flush?.();
  }

  async openDeliveries(configuration: Configuration, ownerId: string) {
    return (await import('./deliveries.js')).openDeliveries(this, configuration, ownerId);
  }

  /** Closes the services and stops the crawler. The store stays open. */
  async stopAll(): Promise<void> {
    await Promise.all([this.#waker, ...this.#services.values()].map(async (service) => service.close?.()));
    await this.stop();
  }

  async close(): Promise<void> {
    await this.stopAll();
    await this.store.close();
  }

  /** Stores settings. It tries again if another process has changed them meanwhile, so that neither change is lost. */
  #storeSettings(
    update: unknown,
    caller: Caller,
    seeding: 'add' | 'replace' | 'replace-all',
    list?: SettingsChange['list'],
  ): Promise<ChangeResult & { settings: Settings }> {
    return this.#configureMutex.run(async () => {
      await this.store.ready;
      for (;;) {
        const previous = await this.store.reports.configuration();
        const given = await changesTo(previous, update);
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

  /** A follower holds its source's records, so its own rules are not applied until it stops following. */
  async #applyRules(): Promise<void> {
    if (!(await this.state()).following) await this.#sweep();
  }

  /** Queues the URLs that were refused for an address in this process's ranges. No sweep does so, as those are not settings. */
  async #requeueAllowedHosts(): Promise<void> {
    const { rangeMatcher, refusedAddress } = await import('../policy/index.js');
    const allowed = rangeMatcher(this.allowPrivate);
    const outcome = 'private-address';
    const hosts = new Set<string>();
    for await (const batch of this.urls({ outcome, queued: false }))
      for (const { host, reason } of batch) if (allowed(refusedAddress(reason))) hosts.add(host);
    for (const host of hosts) await this.act('mark-unfetched', { outcome, host });
  }

  #beginRecrawl(recrawl: Recrawl): Promise<void> {
    const { control } = this.store;
    return recrawl === 'rejudge' ? control.rejudge() : control.startRound(recrawl === 'afresh');
  }

  async #sweep(): Promise<void> {
    for (let more = (await this.state()).sweep !== null; more; ) more = await this.store.control.sweep();
    this.wake();
  }
}
