import { parse } from 'csv-parse/sync';
import { onTestFinished } from 'vitest';
import { Collection } from '../../src/app/collection.js';
import { commandsOn } from './command.js';
import { scratchFolder } from './scratch-files.js';

async function gather(batches) {
  const all = [];
  for await (const batch of batches) all.push(batch);
  return all.flat();
}

/** A new collection that this process crawls, with no delay and one try for each URL. `seine` runs commands on it. */
export async function driveCollection(settings = {}, database = undefined) {
  const data = scratchFolder();
  const collection = await Collection.open({ data, database }, true);
  onTestFinished(() => collection.close());
  const set = (changes) => collection.configure(changes, 'operator');
  await set({ delay: 0, attempts: 1, extractThreads: 1, ...settings });
  async function run(changes, options) {
    if (changes) await set(changes);
    return (await collection.start(options)).done;
  }
  return {
    collection,
    set,
    seine: commandsOn(database ? ['--database', database] : ['--data', data]),
    crawl: (changes = undefined) => run(changes, {}),
    refresh: (changes = undefined) => run(changes, { begin: 'refresh' }),
    stayUp: () => collection.start({ forever: true }),
    documents: () => gather(collection.documents()),
    changes: (after = undefined) => gather(collection.changes(after)),
    urls: (filter = {}) => gather(collection.urls(filter)),
    report: async (options = {}) => parse((await gather(collection.report(options))).join(''), { columns: true }),
    status: () => collection.status(),
    explain: (url) => collection.explain(url),
    /** Ended ones, oldest first. */
    periods: async (kind) => (await collection.store.reports.periods(kind, 1e9, 1000)).reverse(),
  };
}
