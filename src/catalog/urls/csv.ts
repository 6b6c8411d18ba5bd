import { type Cell, csvLines } from '../../files/index.js';
import { mapBatches } from '../../model/index.js';
import type { UrlView } from './view.js';

const COLUMNS = `url id host outcome reason indexed queued held status contentType language size hops discoveredAt
  fetchedAt changedAt`.split(/\s+/) as (keyof UrlView)[];

const cell = (value: Cell | boolean): Cell => (typeof value === 'boolean' ? String(value) : value);
const cells = (view: UrlView): Cell[] => COLUMNS.map((column) => cell(view[column]));

export const urlCsv = (batches: AsyncIterable<UrlView[]>) => csvLines(COLUMNS, mapBatches(batches, cells));
