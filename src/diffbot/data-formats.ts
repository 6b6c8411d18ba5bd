import { type Cell, csvLines } from '../files/index.js';
import type { Document } from '../model/index.js';

type Batches = AsyncIterable<Document[]>;
type UriOf = (id: string) => string;

const httpDate = (iso: string | null): string | null =>
  iso === null || Number.isNaN(Date.parse(iso)) ? null : new Date(iso).toUTCString();

/** A document's top-level fields by Diffbot's names, and then those that only Seine has. */
const FIELDS: Record<string, (document: Document, uriOf: UriOf) => Cell> = {
  type: ({ type }) => type,
  title: ({ title }) => title,
  pageUrl: ({ url }) => url,
  text: ({ text }) => text,
  author: ({ author }) => author,
  date: ({ publishedAt }) => httpDate(publishedAt),
  siteName: ({ data }) => data.openGraph?.site_name ?? data.openGraph?.['og:site_name'] ?? null,
  humanLanguage: ({ language }) => language?.split('-')[0] ?? null,
  diffbotUri: ({ id }, uriOf) => uriOf(id),
  docId: ({ id }) => id,
  parentUrlDocId: ({ id }) => id.replace(/-.*/, ''),
  lastCrawlTimeUTC: ({ fetchedAt }) => Math.floor(Date.parse(fetchedAt) / 1000),
  timestamp: ({ fetchedAt }) => httpDate(fetchedAt),
  description: ({ description }) => description,
  contentType: ({ contentType }) => contentType,
  markdown: ({ markdown }) => markdown,
};

/** One JSON array, in pieces. As in Diffbot's, a field with no value is left out. */
export async function* dataJson(batches: Batches, uriOf: UriOf): AsyncGenerator<string> {
  let before = '[\n';
  for await (const batch of batches) {
    const objects = batch.map((document) => {
      const fields = Object.entries(FIELDS).map(([name, of]) => [name, of(document, uriOf) ?? undefined]);
      return JSON.stringify({ ...Object.fromEntries(fields), data: document.data });
    });
    yield before + objects.join(',\n');
    before = ',\n';
  }
  yield before === ',\n' ? '\n]\n' : '[]\n';
}

export function dataCsv(batches: Batches, uriOf: UriOf): AsyncGenerator<string> {
  async function* rows(): AsyncGenerator<Cell[][]> {
    for await (const batch of batches)
      yield batch.map((document) => Object.values(FIELDS).map((of) => of(document, uriOf)));
  }
  return csvLines(Object.keys(FIELDS), rows());
}
