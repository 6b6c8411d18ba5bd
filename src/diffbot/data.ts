import { documentUri, latestReport } from '../catalog/index.js';
import type { OpenCollection, Store } from '../crawl/index.js';
import { type Cell, csvLines } from '../files/index.js';
import { type Document, mapBatches } from '../model/index.js';

type Batches = AsyncIterable<Document[]>;

const httpDate = (iso: string | null): string | null =>
  iso === null || Number.isNaN(Date.parse(iso)) ? null : new Date(iso).toUTCString();

/** A document's top-level fields by Diffbot's names, and then those that only Seine has. */
const FIELDS: Record<string, (document: Document, job: string) => Cell> = {
  type: ({ type }) => type,
  title: ({ title }) => title,
  pageUrl: ({ url }) => url,
  text: ({ text }) => text,
  author: ({ author }) => author,
  date: ({ publishedAt }) => httpDate(publishedAt),
  siteName: ({ data }) => data.openGraph?.site_name ?? data.openGraph?.['og:site_name'] ?? null,
  humanLanguage: ({ language }) => language?.split('-')[0] ?? null,
  diffbotUri: ({ id }, job) => documentUri(job, id),
  docId: ({ id }) => id,
  parentUrlDocId: ({ id }) => id.replace(/-.*/, ''),
  lastCrawlTimeUTC: ({ fetchedAt }) => Math.floor(Date.parse(fetchedAt) / 1000),
  timestamp: ({ fetchedAt }) => httpDate(fetchedAt),
  description: ({ description }) => description,
  contentType: ({ contentType }) => contentType,
  markdown: ({ markdown }) => markdown,
};

/** One JSON array, in pieces. As in Diffbot's, a field with no value is left out. */
async function* dataJson(batches: Batches, job: string): AsyncGenerator<string> {
  let before = '[\n';
  for await (const batch of batches) {
    const objects = batch.map((document) => {
      const fields = Object.entries(FIELDS).map(([name, of]) => [name, of(document, job) ?? undefined]);
      return JSON.stringify({ ...Object.fromEntries(fields), data: document.data });
    });
    yield before + objects.join(',\n');
    before = ',\n';
  }
  yield before === ',\n' ? '\n]\n' : '[]\n';
}

function dataCsv(batches: Batches, job: string): AsyncGenerator<string> {
  const cells = (document: Document): Cell[] => Object.values(FIELDS).map((of) => of(document, job));
  return csvLines(Object.keys(FIELDS), mapBatches(batches, cells));
}

const BATCH_SIZE = 100;

async function* latest(store: Store, count: number): AsyncGenerator<Document[]> {
  for (let [left, from] = [count, Number.MAX_SAFE_INTEGER]; left > 0; ) {
    const { documents, before } = await store.documents.latest(from, Math.min(left, BATCH_SIZE));
    if (!documents.length) return;
    yield documents;
    [left, from] = [left - documents.length, before];
  }
}

/** A job's documents or its URL report. With `num`, only that many, the latest first. */
export async function* jobData(collection: OpenCollection, what: 'json' | 'csv' | 'urls', num: number | undefined) {
  const { name, store } = collection;
  await store.ready;
  if (what === 'urls') return yield* num === undefined ? collection.report() : latestReport(store.reports, name, num);
  yield* (what === 'csv' ? dataCsv : dataJson)(num === undefined ? collection.documents() : latest(store, num), name);
}
