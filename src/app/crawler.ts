import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import type { Configuration } from '../catalog/index.js';
import {
  Crawl,
  type CrawlEnd,
  databaseRetries,
  HostLimiters,
  MACHINE,
  type OpenCollection,
  PageReader,
  type RunTransform,
  TransformGuard,
  type WithRetries,
} from '../crawl/index.js';
import { Extractor } from '../extract/index.js';
import { AddressGuard, Fetcher } from '../http/index.js';
import {
  type Activity,
  blankActivity,
  type Completion,
  type CrawlEvent,
  clock,
  type Exchange,
  type FetchRequest,
  messageOf,
  type WorkerIdentity,
} from '../model/index.js';
import { Rules } from '../policy/index.js';
import { expandSecrets, type Settings } from '../settings/index.js';
import type { Archive } from './archive.js';
import { type CustomSink, openDeliveries } from './deliveries.js';
import { LazyRenderer } from './lazy-renderer.js';
import { openLogins } from './open-logins.js';

export interface RunOptions {
  /** Stay up for ever, and fetch each URL again when its interval has passed. */
  forever?: boolean | undefined;
  /** Under `serve`: like `forever`, unless the `idleTime` setting says otherwise. */
  served?: boolean | undefined;
  /** Fetch only what is enqueued. */
  enqueuedOnly?: boolean | undefined;
  /** An enqueue has started it. It ends when idle, and stopping it does not count as the operator's stop. */
  woken?: boolean | undefined;
  signal?: AbortSignal | undefined;
  /** Null drops the collection's transform. Without either, a collection that has one refuses the run. */
  transform?: RunTransform | null | undefined;
  /** Sinks of the program's own, by the names under which their positions are kept. */
  sinks?: CustomSink[] | undefined;
  /** While it returns true, no request starts. */
  paused?: (() => boolean) | undefined;
  /** Runs once this worker has joined, before it fetches anything. */
  prepare?: (() => Promise<void>) | undefined;
}

export interface RunResult {
  end: Exclude<CrawlEnd, 'reconfigured'>;
  /** Sinks and hooks that were failing when it ended. What they have not had is kept for the next run. */
  undelivered: { name: string; error: string }[];
}

/** Whatever fetches pages in this process shares the politeness of a host. */
export const limiters = new HostLimiters();

const COMPLETIONS: Partial<Record<CrawlEnd, Completion>> = {
  stopped: 'aborted',
  asked: 'aborted',
  'time-limit': 'time-limit',
};

function idleTimeOf({ forever, served, woken }: RunOptions, { idleTime }: Settings): number {
  if (woken) return Math.max(idleTime ?? 0, 0);
  return forever ? -1 : (idleTime ?? (served ? -1 : 0));
}

function isNamedProxy(
  { settings, trustedEndpoints }: Configuration,
  live: Settings,
  host: string,
  port: number,
): boolean {
  return live.proxies.some((proxy, i) => {
    const url = new URL(proxy);
    return (
      trustedEndpoints.includes(settings.proxies[i] ?? '') &&
      url.hostname.toLowerCase() === host &&
      (!url.port || Number(url.port) === port)
    );
  });
}

/** One worker's run, from joining the collection to leaving it. A change of settings makes it start a new `Crawl`. */
export class Crawler {
  readonly worker: WorkerIdentity = {
    id: `${hostname()}-${process.pid}-${randomBytes(2).toString('hex')}`,
    machine: MACHINE,
    pid: process.pid,
  };
  readonly #collection: OpenCollection;
  readonly #options: RunOptions;
  readonly #stop = new AbortController();
  readonly #startedAt = clock();
  readonly #withRetries: WithRetries;
  readonly #transformGuard: TransformGuard;
  readonly #emit = (event: CrawlEvent): void => void this.#collection.events.emit('event', event);
  #crawl: Crawl | undefined;
  #undelivered: RunResult['undelivered'] = [];

  constructor(collection: OpenCollection, options: RunOptions) {
    this.#collection = collection;
    this.#options = options;
    this.#withRetries = databaseRetries(Boolean(options.forever || options.served), this.#stop.signal, this.#emit);
    this.#transformGuard = new TransformGuard(collection.store, collection.name, options.transform, this.#withRetries);
  }

  get activity(): Activity | undefined {
    return this.#crawl?.activity;
  }

  wake(): void {
    this.#crawl?.wake();
  }

  stop(): void {
    this.#stop.abort();
  }

  /** `onStart` is called once nothing can refuse the run any more. */
  async run(onStart: () => void): Promise<RunResult> {
    const { signal } = this.#options;
    const stop = (): void => this.stop();
    signal?.addEventListener('abort', stop);
    if (signal?.aborted) stop();
    try {
      return await this.#joinAndCrawl(onStart);
    } finally {
      signal?.removeEventListener('abort', stop);
    }
  }

  async #joinAndCrawl(onStart: () => void): Promise<RunResult> {
    const { frontier, reports } = this.#collection.store;
    const { enqueuedOnly = false, woken, prepare } = this.#options;
    // A database that is down from the start refuses the run. Joining may wait for other workers, and outlasts a restart.
    const state = await reports.state();
    const resuming = state.run !== null;
    await this.#transformGuard.admit(state);
    const activity = blankActivity(resuming ? 'resuming' : 'crawling');
    await this.#withRetries(() => frontier.join(this.worker, activity, enqueuedOnly, woken));
    let end: CrawlEnd;
    try {
      await prepare?.();
      await this.#transformGuard.declare();
      end = await this.#crawlOnce(resuming, onStart);
      while (end === 'reconfigured') end = await this.#crawlOnce(false, onStart);
    } catch (error) {
      // On a full disk this fails too, and the next run finds that this one has gone.
      await frontier.leave(this.worker, { complete: 'aborted', error: messageOf(error) }).catch(() => {});
      throw error;
    } finally {
      this.#crawl = undefined;
    }
    const complete = woken && end === 'stopped' ? null : (COMPLETIONS[end] ?? null);
    await this.#withRetries(() => frontier.leave(this.worker, { complete, error: null }));
    return { end, undelivered: this.#undelivered };
  }

  async #crawlOnce(resuming: boolean, onStart: () => void): Promise<CrawlEnd> {
    const collection = this.#collection;
    const { store } = collection;
    const { reports } = store;
    const options = this.#options;
    const withRetries = this.#withRetries;
    // The version is read before the settings, so that a change between the two only causes one more restart.
    const settingsVersion = await this.#transformGuard.settingsVersion(this.#stop.signal);
    if (settingsVersion === null) {
      onStart();
      return 'stopped';
    }
    const configuration = await withRetries(() => collection.configuration());
    const settings = expandSecrets(configuration.settings, process.env);
    const closers: (() => unknown)[] = [];
    const owned = <Part extends { close(): unknown }>(part: Part): Part => {
      closers.unshift(() => part.close());
      return part;
    };
    try {
      const extractor = owned(new Extractor(settings));
      // A later round may find nothing to read.
      if (!resuming) extractor.warmUp();
      const ranges = [...settings.allowPrivate, ...collection.allowPrivate];
      const guard = owned(
        new AddressGuard(
          ranges,
          (host, port) => isNamedProxy(configuration, settings, host, port) || withRetries(() => reports.trusts(host)),
        ),
      );
      const findStartUrls = (text: string) => withRetries(() => reports.urls({ text, maxHops: 0 }, 0, 1000));
      const fetcher = owned(
        new Fetcher(settings, guard, { findStartUrls, waitForFileCapacity: () => extractor.waitForFileCapacity() }),
      );
      const get = (request: FetchRequest): Promise<Exchange> => fetcher.get(request);
      let archive: Archive | undefined;
      if (settings.warc !== null) {
        const { Archive } = await import('./archive.js');
        archive = owned(await Archive.open(settings.warc, settings.warcFileSize, store, withRetries));
      }

      const rendering = owned(new LazyRenderer(settings, () => this.#crawl));
      await withRetries(() => rendering.prepare(store, options.enqueuedOnly ?? false));

      const { deliveries } = owned(
        await withRetries(() =>
          openDeliveries(collection, configuration, this.worker.id, options.sinks, () => this.wake()),
        ),
      );

      const logins = await openLogins(settings, {
        store,
        fetcher,
        withRetries,
        workerId: this.worker.id,
        signal: this.#stop.signal,
        send: (request) => crawl.send(request),
      });
      if (logins) owned(logins);

      const rules = new Rules(settings);
      const idleTime = idleTimeOf(options, settings);
      const crawl: Crawl = new Crawl(
        {
          logins,
          rules,
          settingsVersion,
          limiters,
          deliveries,
          emit: this.#emit,
          withRetries,
          worker: this.worker,
          frontier: store.frontier,
          reader: new PageReader(rules, extractor, () => rendering.get(), options.transform?.apply),
          get: (request) => archive?.fetch(request, get) ?? get(request),
          addressOf: (url) => fetcher.addressOf(url),
          carriesIdentity: (url) => fetcher.carriesIdentity(url),
          inScope: (key) => withRetries(() => reports.inScope(key)),
          beforeCommit: async () => archive?.flush(),
        },
        {
          idleTime: idleTime < 0 ? Number.POSITIVE_INFINITY : idleTime,
          revisits: Boolean(options.forever || options.served || idleTime < 0),
          enqueuedOnly: options.enqueuedOnly ?? false,
          resuming,
          endsAt: this.#startedAt + (settings.timeLimit ?? Number.POSITIVE_INFINITY),
          signal: this.#stop.signal,
          paused: options.paused ?? (() => false),
        },
      );
      this.#crawl = crawl;
      onStart();
      const end = await crawl.run();
      if (end === 'finished' || end === 'time-limit') await deliveries.drain(this.#stop.signal);
      this.#undelivered = deliveries.failing;
      return end;
    } finally {
      await closeAll(closers);
    }
  }
}

/** Every part is closed, even after one has failed to. */
async function closeAll(closers: (() => unknown)[]): Promise<void> {
  const results = await Promise.allSettled(closers.map(async (close) => close()));
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}
