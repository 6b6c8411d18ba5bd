import type { Collection } from '../app/collection.js';
import { documentUri, latestReport } from '../catalog/urls/report.js';
import type { Document } from '../model/index.js';
import { dataCsv, dataJson } from './data-formats.js';

const BATCH = 100;

async function* latest({ store }: Collection, count: number): AsyncGenerator<Document[]> {
  for (let [left, from] = [count, Number.MAX_SAFE_INTEGER]; left > 0; ) {
    const { documents, before } = await store.documents.latest(from, Math.min(left, BATCH));
    if (!documents.length) return;
    yield documents;
    [left, from] = [left - documents.length, before];
  }
}

/** A job's documents or its URL report. With `num`, only that many, the latest first. */
export async function* jobData(
  collection: Collection,
  what: 'json' | 'csv' | 'urls',
  num: number | undefined,
): AsyncGenerator<string> {
  const { name, store } = collection;
  await store.ready;
  if (what === 'urls') return yield* num === undefined ? collection.report() : latestReport(store.reports, name, num);
  const batches = num === undefined ? collection.documents() : latest(collection, num);
  yield* (what === 'csv' ? dataCsv : dataJson)(batches, (id) => documentUri(name, id));
}
