import { EventEmitter } from 'node:events';
import type { Collections } from '../../crawl/index.js';
import { JobError, KeyedMutex, mayWake } from '../../model/index.js';
import { Follower } from '../../replication/index.js';
import { Collection, type CollectionOptions } from '../collection.js';
import { reconfigure } from '../configuration.js';
import { checkName, collectionNames, destroyUnopened, isMissing, resealCollection } from '../store/open-store.js';
import { type RegistryEvents, ServedCrawler, type StartMode } from './served-crawler.js';
import { ServedPages } from './served-pages.js';
import { type Summary, summarise, unreadableSummary } from './summary.js';

export type RegistryOptions = Omit<CollectionOptions, 'collection'>;

function unlessMissing(error: unknown): undefined {
  if (!isMissing(error)) throw error;
}

/** Any other `JobError` says that the collection is sound, or that its database cannot be reached for now. */
const isDamage = (error: unknown): boolean => !(error instanceof JobError) || error.code === 'database';

/** Call it before anything is stopped, so that a call which is refused changes nothing. */
async function refuseIfShared(collection: Collection): Promise<void> {
  if (await collection.isCrawledElsewhere())
    throw new JobError('busy', `Another process is crawling "${collection.name}". Stop the collection first.`);
}

/**
 * The collections of one folder or database, for a process that stays up. Each is opened once, and the calls that make,
 * start, stop or remove it run one at a time. A crawler's failure is an event and part of its status, never a rejection.
 */
export class CollectionRegistry implements Collections {
  readonly events = new EventEmitter<RegistryEvents>().setMaxListeners(0);
  readonly pages: ServedPages;
  readonly #options: RegistryOptions;
  readonly #open = new Map<string, ServedCrawler>();
  readonly #mutex = new KeyedMutex();
  #closing = false;

  constructor(options: RegistryOptions) {
    this.#options = options;
    this.pages = new ServedPages(options.allowPrivate ?? []);
  }

  /** A collection that cannot be read is listed with the reason. */
  list(): Promise<Summary[]> {
    return this.readAll(summarise, unreadableSummary);
  }

  /** Reads every collection. One that cannot be read is left out, unless `onError` gives a result for it. */
  async readAll<T>(read: (one: Collection) => Promise<T>, onError?: (name: string, error: unknown) => T): Promise<T[]> {
    const found: T[] = [];
    for (const name of await collectionNames(this.#options)) {
      try {
        found.push(await this.#readOnce(name, read));
      } catch (error) {
        if (isMissing(error)) continue;
        if (onError) found.push(onError(name, error));
        else this.events.emit('failed', name, error);
      }
      // SQLite answers at once, so without this a long list would keep everything else waiting.
      await new Promise(setImmediate);
    }
    return found;
  }

  async get(name: string): Promise<Collection> {
    return this.#findOpen(name) ?? this.#with(name, async ({ collection }) => collection);
  }

  find(name: string): Promise<Collection | undefined> {
    return this.get(name).catch(unlessMissing);
  }

  /** With a `revision`, it only changes settings that are still of that revision, and makes no collection. */
  put(name: string, settings: unknown, revision?: string): Promise<{ collection: Collection; created: boolean }> {
    return this.#locked(name, async () => {
      if (revision !== undefined) {
        const { collection } = await this.#load(name);
        await collection.configureAt(revision, settings);
        return { collection, created: false };
      }
      const known = (await this.#load(name).catch(unlessMissing))?.collection;
      if (known) {
        await known.configure(settings, 'api');
        return { collection: known, created: false };
      }
      await reconfigure(undefined, settings, 'api');
      const collection = await Collection.open({ ...this.#options, collection: name }, true);
      try {
        await collection.configure(settings, 'api');
      } catch (error) {
        await collection.close();
        throw error;
      }
      this.#register(collection);
      return { collection, created: true };
    });
  }

  /** A damaged collection can be removed too, although it cannot be opened. */
  remove(name: string): Promise<void> {
    return this.#locked(name, async () => {
      try {
        await this.#removeOpen(await this.#load(name));
      } catch (error) {
        // On PostgreSQL a collection that has lost a table reads as missing, although its schema is still there.
        const damaged = isMissing(error) ? (await collectionNames(this.#options)).includes(name) : isDamage(error);
        if (!damaged) throw error;
        const crawler = this.#open.get(name);
        this.#open.delete(name);
        // Both try to write to the damaged database.
        await crawler?.suspend().catch(() => {});
        await crawler?.collection.close().catch(() => {});
        await destroyUnopened(this.#options, name);
      }
      this.events.emit('removed', name);
    });
  }

  start(name: string, mode: StartMode = 'resume'): Promise<void> {
    return this.#with(name, (crawler) => crawler.start(mode));
  }

  stop(name: string): Promise<void> {
    return this.#with(name, async (crawler) => {
      // The stop is recorded even if no crawler runs, so that no enqueue wakes one.
      const stoppingAt = (await crawler.collection.state()).stoppingAt ?? Date.now();
      await crawler.collection.store.control.patch({ serving: null, stoppingAt });
      await crawler.stop();
    });
  }

  /** A crawler that read-only mode has stopped starts again when the mode is turned off. */
  setReadOnly(name: string, readOnly: boolean): Promise<void> {
    return this.#with(name, async (crawler) => {
      const { collection } = crawler;
      const { serving, following, readOnly: wasReadOnly } = await collection.state();
      if (readOnly) await crawler.stop();
      await collection.setReadOnly(readOnly);
      if (!serving || following) return;
      if (readOnly) await collection.store.control.patch({ serving });
      else if (wasReadOnly) await crawler.start(serving);
    });
  }

  exclusively(name: string, work: Parameters<Collections['exclusively']>[1]): Promise<void> {
    return this.#with(name, (crawler) =>
      work(crawler.collection, async () => {
        await refuseIfShared(crawler.collection);
        await Promise.all([crawler.collection.flushServices(), crawler.stop()]);
      }),
    );
  }

  /** Starts the collections that were running when the last server ended, however it ended, or that an enqueue is to wake. */
  async resume(): Promise<void> {
    for (const name of await collectionNames(this.#options)) {
      try {
        // An upgrade can take minutes. It runs outside the lock, so that the collection's status can be read meanwhile.
        await this.#readOnce(name, ({ store }) => {
          if (store.upgrading) this.events.emit('upgrading', name);
          return store.ready;
        });
        await this.#locked(name, () => this.#resumeOne(name));
      } catch (error) {
        if (!isMissing(error) && !this.#closing) this.events.emit('failed', name, error);
      }
    }
  }

  /** Stops every crawler in such a way that `resume` starts it again. */
  async close(): Promise<void> {
    this.#closing = true;
    await this.#mutex.drain();
    const closed = [...this.#open].map(async ([name, crawler]) => {
      await crawler.suspend();
      await crawler.collection.close().catch((error: unknown) => this.events.emit('failed', name, error));
    });
    this.#open.clear();
    await Promise.all([...closed, this.pages.close()]);
  }

  async #resumeOne(name: string): Promise<void> {
    const state = await this.#readOnce(name, (collection) => collection.state());
    const { serving, readOnly, following } = state;
    if (following) await (await this.#load(name)).collection.service(Follower).start();
    if (serving && !readOnly) await (await this.#load(name)).start(serving);
    else if (state.enqueuedWork && state.run && mayWake(state)) await (await this.#load(name)).collection.wakeCrawler();
    else if (!following) await resealCollection(this.#options, name);
  }

  async #removeOpen(crawler: ServedCrawler): Promise<void> {
    const { collection } = crawler;
    if ((await collection.state()).readOnly)
      throw new JobError('read-only', `"${collection.name}" is read-only. Turn that off before you remove it.`);
    await refuseIfShared(collection);
    await crawler.suspend();
    this.#open.delete(collection.name);
    try {
      await collection.stopAll();
      await collection.store.destroy();
    } catch (error) {
      // Its services cannot be restarted, so it is closed, and the next call opens it again.
      await collection.close();
      throw error;
    }
  }

  async #locked<T>(name: string, work: () => Promise<T>): Promise<T> {
    checkName(name);
    if (this.#closing) throw new JobError('unavailable', 'The server is stopping. Try again once it is back.');
    return this.#mutex.run(name, work);
  }

  #with<T>(name: string, work: (crawler: ServedCrawler) => Promise<T>): Promise<T> {
    return this.#locked(name, async () => work(await this.#load(name)));
  }

  #findOpen(name: string): Collection | undefined {
    const collection = this.#open.get(name)?.collection;
    return collection?.store.orphaned ? undefined : collection;
  }

  async #load(name: string): Promise<ServedCrawler> {
    const old = this.#open.get(name);
    if (old?.collection.store.orphaned) {
      // Somebody has removed its folder, and may have crawled into a new one since.
      this.#open.delete(name);
      await old.suspend();
      await old.collection.close();
      this.events.emit('removed', name);
    }
    try {
      return this.#open.get(name) ?? this.#register(await Collection.open({ ...this.#options, collection: name }));
    } catch (error) {
      throw isMissing(error) ? new JobError('not-found', `There is no collection "${name}".`) : error;
    }
  }

  #register(collection: Collection): ServedCrawler {
    const crawler = new ServedCrawler(collection, this.events);
    this.#open.set(collection.name, crawler);
    this.events.emit('opened', collection);
    return crawler;
  }

  /** Reads a collection without keeping it open, so that a pass over hundreds holds one connection at a time. */
  async #readOnce<T>(name: string, read: (collection: Collection) => Promise<T>): Promise<T> {
    const open = this.#findOpen(name);
    if (open) return read(open);
    const collection = await Collection.open({ ...this.#options, collection: name });
    return read(collection).finally(() => collection.close());
  }
}
