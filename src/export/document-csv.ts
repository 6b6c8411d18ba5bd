import { type Cell, csvLines } from '../files/index.js';
import type { Document } from '../model/index.js';

const COLUMNS = [
  'id',
  'url',
  'title',
  'text',
  'markdown',
  'description',
  'language',
  'contentType',
  'type',
  'author',
  'publishedAt',
  'data',
  'fetchedAt',
  'changedAt',
] satisfies (keyof Document)[];

async function* rowsOf(batches: AsyncIterable<Document[]>): AsyncGenerator<Cell[][]> {
  for await (const batch of batches) {
    yield batch.map((document) =>
      COLUMNS.map((name) => (name === 'data' ? JSON.stringify(document.data) : document[name])),
    );
  }
}

export const documentCsv = (batches: AsyncIterable<Document[]>): AsyncGenerator<string> =>
  csvLines(COLUMNS, rowsOf(batches));
