import { hash } from 'node:crypto';
import { Collection, type Start } from '../app/collection.js';
import type { RunResult } from '../app/crawler.js';
import { checkCrawled, checkDelivered } from '../app/run-checks.js';
import type { SettingsInput } from '../settings/index.js';
import { checkedTransform } from './transform.js';
import type { CollectionOptions, CrawlOptions } from './types.js';

const SINK_BATCH_BYTES = 4 * 2 ** 20;

export async function openOrCreate({ data, database, collection: name }: CollectionOptions): Promise<Collection> {
  const collection = await Collection.open({ data, database, collection: name }, true);
  try {
    if (!(await collection.store.reports.configuration())) await collection.configure({}, 'operator');
    return collection;
  } catch (error) {
    await collection.close();
    throw error;
  }
}

/** A program's run, with the command's rules: settings change only under the lock, and seeds add to the stored ones. */
export function startRun(
  collection: Collection,
  settings: SettingsInput,
  { refresh, forever, signal, transform, sinks = {} }: CrawlOptions,
  paused?: Start['paused'],
): ReturnType<Collection['start']> {
  const custom: NonNullable<Start['sinks']> = {};
  for (const [name, sink] of Object.entries(sinks)) {
    custom[name] = {
      maxBatchBytes: SINK_BATCH_BYTES,
      async deliver(changes, stopping) {
        await sink(changes, stopping);
        return [];
      },
    };
  }
  return collection.start({
    forever,
    signal,
    paused,
    sinks: custom,
    begin: refresh ? 'refresh' : undefined,
    transform: transform && { apply: checkedTransform(transform), digest: hash('sha256', String(transform)) },
    prepare: async () => void (await collection.configure(settings, 'operator', true)),
  });
}

export async function checkRun(collection: Collection, result: RunResult): Promise<void> {
  if (result.end === 'finished') await checkCrawled(collection);
  checkDelivered(result);
}
