import { Collection as AppCollection } from '../app/index.js';
import { enqueueOrThrow } from '../enqueue/index.js';
import { checkString, JobError } from '../model/index.js';
import {
  COLLECTION_OPTIONS,
  CRAWL_OPTIONS,
  checkOptions,
  PASSAGE_OPTIONS,
  SEARCH_OPTIONS,
  settingsWithSeeds,
} from './arguments.js';
import { checkRun, startRun } from './run.js';
import type { Collection, CollectionOptions } from './types.js';

/** Opens a collection, by default `default` in the folder `seine-data`, and creates it if there is none. */
export async function openCollection(options: CollectionOptions = {}): Promise<Collection> {
  checkOptions(options, COLLECTION_OPTIONS);
  const collection = await AppCollection.openOrCreate(options);
  const calls = new Set<Promise<unknown>>();
  /** What is enqueued just after a call of `crawl` is meant for that crawl, and not for the offline queue. */
  let starting: Promise<unknown> = Promise.resolve();
  let closed: Promise<void> | undefined;

  /** The store stays open until every call that began before `close` has its answer. */
  async function whileOpen<T>(work: () => Promise<T>): Promise<T> {
    if (closed) throw new JobError('failed', `The collection "${collection.name}" has been closed. Open it again.`);
    const call = work();
    calls.add(call);
    return call.finally(() => calls.delete(call));
  }

  async function* each<T>(batches: AsyncGenerator<T[]>): AsyncGenerator<T, void, undefined> {
    for (;;) {
      const { done, value } = await whileOpen(() => batches.next());
      if (done) return;
      yield* value;
    }
  }

  async function close(): Promise<void> {
    await starting;
    await collection.stopAll();
    await Promise.allSettled(calls);
    await collection.close();
  }

  return {
    crawl: (seeds = [], run = {}) =>
      whileOpen(async () => {
        checkOptions(run, CRAWL_OPTIONS);
        const settings = settingsWithSeeds(seeds, run.settings);
        run.signal?.throwIfAborted();
        const started = startRun(collection, settings, run);
        starting = Promise.allSettled([starting, started]).then(() => {});
        const result = await (await started).done;
        run.signal?.throwIfAborted();
        await checkRun(collection, result);
        return collection.status();
      }),
    enqueue: (request) => whileOpen(() => starting.then(() => enqueueOrThrow(collection, request))),
    status: () => whileOpen(() => collection.status()),
    search: (query, page = {}) =>
      whileOpen(() => {
        checkOptions(page, SEARCH_OPTIONS);
        return collection.search(checkString(query, 'query'), page);
      }),
    explain: (url) => whileOpen(() => collection.explain(checkString(url, 'url'))),
    searchPassages: (query, options = {}) =>
      whileOpen(() => {
        checkOptions(options, PASSAGE_OPTIONS);
        return collection.searchPassages(checkString(query, 'query'), options);
      }),
    changes: (after) => each(collection.changes(after)),
    passages: () => each(collection.passages()),
    passageChanges: (after) => each(collection.passageChanges(after)),
    close() {
      closed ??= close();
      return closed;
    },
  };
}
