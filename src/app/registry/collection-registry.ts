import { EventEmitter } from 'node:events';
import { JobError, KeyedMutex } from '../../model/index.js';
import { probeSource, type SourceInput } from '../../replication/feed-service.js';
import { replicaOf } from '../../replication/replica.js';
import { Collection, type CollectionOptions } from '../collection.js';
import { reconfigure } from '../configuration.js';
import { checkName, collectionNames, isMissing, resealCollection } from '../store/open-store.js';
import { Hosted, type RegistryEvents, type StartMode } from './hosted.js';
import { type Summary, summarise, unreadable } from './summary.js';

export type RegistryOptions = Omit<CollectionOptions, 'collection'>;

function unlessMissing(error: unknown): undefined {
  if (!isMissing(error)) throw error;
}

/** Asked before anything is stopped, so that a call which is refused changes nothing. */
async function refuseIfShared(collection: Collection): Promise<void> {
  if (await collection.isCrawledElsewhere())
    throw new JobError('busy', `Another process is crawling "${collection.name}". Stop the collection first.`);
}

/**
 * The collections of one place, for a process that stays up and whose callers are not the operator. Each is opened
 * once, and what changes its life (making, starting, stopping, removing) takes turns. A crawler's failure is an event
 * and part of its status, never a rejection.
 */
export class CollectionRegistry {
  readonly events = new EventEmitter<RegistryEvents>().setMaxListeners(0);
  readonly #options: RegistryOptions;
  readonly #open = new Map<string, Hosted>();
  readonly #mutex = new KeyedMutex();
  #closing = false;

  constructor(options: RegistryOptions) {
    this.#options = options;
  }

  /** One that cannot be read is listed with the reason. */
  list(): Promise<Summary[]> {
    return this.survey(summarise, unreadable);
  }

  /** Reads every collection. One that cannot be read is left out, unless something stands `instead` of it. */
  async survey<T>(
    read: (collection: Collection) => Promise<T>,
    instead?: (name: string, error: unknown) => T,
  ): Promise<T[]> {
    const found: T[] = [];
    for (const name of await collectionNames(this.#options)) {
      try {
        found.push(await this.#glance(name, read));
      } catch (error) {
        if (isMissing(error)) continue;
        if (instead) found.push(instead(name, error));
        else this.events.emit('failed', name, error);
      }
      // SQLite answers at once, so without this a long list would keep everything else waiting.
      await new Promise(setImmediate);
    }
    return found;
  }

  /** Throws `not-found`. The collection stays open until the registry closes or removes it. */
  async get(name: string): Promise<Collection> {
    return this.#kept(name) ?? this.#with(name, async ({ collection }) => collection);
  }

  find(name: string): Promise<Collection | undefined> {
    return this.get(name).catch(unlessMissing);
  }

  /** Lays settings over the stored ones, or makes the collection with them. Refused settings leave nothing behind. */
  put(name: string, settings: unknown): Promise<{ collection: Collection; created: boolean }> {
    return this.#exclusively(name, async () => {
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
      this.#keep(collection);
      return { collection, created: true };
    });
  }

  /** Refused while it is read-only, or another process crawls it. */
  remove(name: string): Promise<void> {
    return this.#with(name, async (hosted) => {
      const { collection } = hosted;
      if ((await collection.state()).readOnly)
        throw new JobError('read-only', `"${name}" is read-only. Turn that off before you remove it.`);
      await refuseIfShared(collection);
      await hosted.leave();
      this.#open.delete(name);
      try {
        await collection.destroy();
      } catch (error) {
        // Its enqueue service has closed for good, so the next call opens it afresh.
        await collection.close();
        throw error;
      }
      this.events.emit('removed', name);
    });
  }

  start(name: string, mode: StartMode = 'resume'): Promise<void> {
    return this.#with(name, (hosted) => hosted.start(mode));
  }

  /** Resolves once the crawler in this process has stopped. Those in other processes are asked to. */
  stop(name: string): Promise<void> {
    return this.#with(name, async (hosted) => {
      const crawled = await hosted.collection.isCrawled();
      await hosted.collection.store.control.patch({ serving: null, ...(crawled && { stoppingAt: Date.now() }) });
      await hosted.halt();
    });
  }

  setReadOnly(name: string, readOnly: boolean): Promise<void> {
    return this.#with(name, async (hosted) => {
      if (readOnly) await hosted.halt();
      await hosted.collection.setReadOnly(readOnly);
    });
  }

  /** Makes the collection a copy of another, and keeps it so. A source that cannot be read leaves it as it was. */
  rebase(name: string, source: SourceInput, signal: AbortSignal): Promise<void> {
    return this.#with(name, async (hosted) => {
      const { collection } = hosted;
      const probed = await probeSource(collection, source, signal);
      await refuseIfShared(collection);
      await Promise.all([collection.enqueueService?.flush(), hosted.halt()]);
      await replicaOf(collection.store).follow(probed);
      await hosted.follow();
    });
  }

  /** The copy stays, as a collection like any other. */
  unfollow(name: string): Promise<void> {
    return this.#with(name, async (hosted) => {
      const { collection } = hosted;
      await hosted.stopFollowing();
      await replicaOf(collection.store).unfollow();
      // Its own seeds and rules have waited for this.
      if (!(await collection.state()).readOnly) await collection.configure({}, 'api');
    });
  }

  /** Starts the collections that were running when the last server ended, however it ended. */
  async resume(): Promise<void> {
    for (const name of await collectionNames(this.#options)) {
      const resumed = this.#exclusively(name, async () => {
        const { serving, readOnly, following } = await this.#glance(name, (collection) => collection.state());
        if (following) await (await this.#load(name)).follow();
        if (serving && !readOnly) await (await this.#load(name)).start(serving);
        else if (!following) await resealCollection(this.#options, name);
      });
      await resumed.catch((error: unknown) => {
        if (!isMissing(error) && !this.#closing) this.events.emit('failed', name, error);
      });
    }
  }

  /** Stops every crawler in such a way that `resume` starts it again. */
  async close(): Promise<void> {
    this.#closing = true;
    await this.#mutex.drain();
    const closed = [...this.#open].map(async ([name, hosted]) => {
      await hosted.leave();
      await hosted.collection.close().catch((error: unknown) => this.events.emit('failed', name, error));
    });
    this.#open.clear();
    await Promise.all(closed);
  }

  async #exclusively<T>(name: string, work: () => Promise<T>): Promise<T> {
    checkName(name);
    if (this.#closing) throw new JobError('unavailable', 'The server is stopping. Try again once it is back.');
    return this.#mutex.run(name, work);
  }

  #with<T>(name: string, work: (hosted: Hosted) => Promise<T>): Promise<T> {
    return this.#exclusively(name, async () => work(await this.#load(name)));
  }

  #kept(name: string): Collection | undefined {
    const collection = this.#open.get(name)?.collection;
    return collection?.store.orphaned ? undefined : collection;
  }

  async #load(name: string): Promise<Hosted> {
    const old = this.#open.get(name);
    if (old?.collection.store.orphaned) {
      // Somebody has removed its folder, and may have crawled into a new one since.
      this.#open.delete(name);
      await old.leave();
      await old.collection.close();
      this.events.emit('removed', name);
    }
    try {
      return this.#open.get(name) ?? this.#keep(await Collection.open({ ...this.#options, collection: name }));
    } catch (error) {
      throw isMissing(error) ? new JobError('not-found', `There is no collection "${name}".`) : error;
    }
  }

  #keep(collection: Collection): Hosted {
    const hosted = new Hosted(collection, this.events);
    this.#open.set(collection.name, hosted);
    this.events.emit('opened', collection);
    return hosted;
  }

  /** Reads a collection without keeping it open, so that a pass over hundreds holds one connection at a time. */
  async #glance<T>(name: string, read: (collection: Collection) => Promise<T>): Promise<T> {
    const kept = this.#kept(name);
    if (kept) return read(kept);
    const collection = await Collection.open({ ...this.#options, collection: name });
    return read(collection).finally(() => collection.close());
  }
}
