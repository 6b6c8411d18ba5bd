import { type Cell, csvLines } from '../../files/index.js';
import type { UrlView } from './view.js';

const COLUMNS = [
  ...([
    'url',
    'id',
    'host',
    'outcome',
    'reason',
    'indexed',
    'queued',
    'held',
    'status',
    'contentType',
    'language',
  ] as const),
  ...(['size', 'hops', 'discoveredAt', 'fetchedAt', 'changedAt'] as const),
] satisfies (keyof UrlView)[];

const cell = (value: Cell | boolean): Cell => (typeof value === 'boolean' ? String(value) : value);

async function* rows(batches: AsyncIterable<UrlView[]>): AsyncGenerator<Cell[][]> {
  for await (const batch of batches) yield batch.map((view) => COLUMNS.map((column) => cell(view[column])));
}

export const urlCsv = (batches: AsyncIterable<UrlView[]>): AsyncGenerator<string> => csvLines(COLUMNS, rows(batches));
