import { Collection } from '../app/index.js';
import { LOOP } from '../delivery/index.js';
import { batchesOf, type Change, clock, type Document, UsageError, WakeTimer } from '../model/index.js';
import type { SettingsInput } from '../settings/index.js';
import { COLLECTION_OPTIONS, CRAWL_OPTIONS, checkOptions, settingsWithSeeds } from './arguments.js';
import { checkRun, startRun } from './run.js';
import { makeTemporary, removeTemporary } from './temporary-folder.js';
import type { CollectionOptions, CrawlOptions, Seeds } from './types.js';

/** No request starts while the loop is this many stored changes behind. */
const MAX_AHEAD = 100;
const BATCH_SIZE = 100;
const MAX_BATCH_BYTES = 8 * 2 ** 20;

/**
 * Follows the change feed while the crawler fills it, so pages wait on disk and not in memory. The position passes a
 * page only when the loop asks for the next, because a `break` cannot be told from a loop body that threw.
 */
async function* follow(
  collection: Collection,
  settings: SettingsInput,
  options: CrawlOptions,
): AsyncGenerator<Document, void, undefined> {
  const { feed, documents } = collection.store;
  const wakeTimer = new WakeTimer();
  // The consumer is its own owner, because the loop may outlast the worker.
  let { position } = await feed.claim(LOOP, LOOP);
  let saved = position;
  let stored = (await collection.state()).last.change;
  let running = true;
  const paused = (): boolean => stored - position >= MAX_AHEAD;
  const save = async (): Promise<void> => {
    if (position > saved) await feed.advance(LOOP, LOOP, { position, error: null });
    saved = position;
  };
  collection.events.on('event', (event) => {
    if (event.type !== 'commit') return;
    stored = event.state.last.change;
    if (stored > position) wakeTimer.set(0);
  });

  const { done } = await startRun(collection, settings, options, paused);
  const ended = (): void => {
    running = false;
    wakeTimer.set(0);
  };
  done.then(ended, ended);
  try {
    for (let more = true; more; ) {
      more = running;
      const reached = stored;
      // The loop takes no deletions, so its position never expires as an outside reader's cursor does.
      for await (const changes of batchesOf<Change>(() => documents.changes(position, BATCH_SIZE, MAX_BATCH_BYTES))) {
        for (const change of changes) {
          options.signal?.throwIfAborted();
          if (change.type === 'upsert') yield change.document;
          const wasPaused = paused();
          position = Number(change.cursor);
          if (wasPaused && !paused()) collection.wake();
        }
        await save();
      }
      position = Math.max(position, reached);
      if (more) await wakeTimer.wait(clock() + 1000);
    }
    options.signal?.throwIfAborted();
    await checkRun(collection, await done);
  } finally {
    await save();
  }
}

/**
 * Crawls from the seeds and yields each document once it is stored. The crawl waits for a slow loop, and `break` stops
 * it. With `data` or `database` it resumes where the last loop ended; without, it works in a temporary folder.
 */
export async function* crawl(
  seeds: Seeds,
  options: CrawlOptions & CollectionOptions = {},
): AsyncGenerator<Document, void, undefined> {
  checkOptions(options, { ...CRAWL_OPTIONS, ...COLLECTION_OPTIONS });
  const settings = settingsWithSeeds(seeds, options.settings);
  if (!settings.seeds?.length)
    throw new UsageError("There is nothing to crawl. Give a URL, as in crawl('https://docs.example.com/').", 'seeds');
  options.signal?.throwIfAborted();
  const { data, database, collection: name } = options;
  const folder = (data ?? database) === undefined ? makeTemporary() : undefined;
  let collection: Collection | undefined;
  try {
    collection = await Collection.openOrCreate({ data: folder ?? data, database, collection: name });
    yield* follow(collection, settings, options);
  } finally {
    try {
      await collection?.close();
    } finally {
      if (folder) removeTemporary(folder);
    }
  }
}
