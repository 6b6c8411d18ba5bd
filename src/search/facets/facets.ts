import type { Facets } from '../../model/index.js';
import type { Snapshot } from '../reader/snapshot.js';
import type { Filter } from './filters.js';
import { BUILT_IN_FIELDS } from './values.js';

const MAX_VALUES_SHOWN = 20;

const parentOf = (folder: string): string => folder.slice(0, folder.lastIndexOf('/', folder.length - 2) + 1);

/** The commonest values of each field. Folders are those below the collection's own and below a chosen one. */
function facetsOf(snapshot: Snapshot, counts: Int32Array, filters: Filter[]): Facets {
  const { values, fields, fieldOf } = snapshot.valueTable;
  const chosen = filters.find(({ field }) => field === 'folder')?.values ?? [];
  const folders = fields.indexOf('folder');
  const shown = fields.map((): Facets[string] => []);
  for (let id = 0; id < counts.length; id++) {
    const count = counts[id]!;
    if (!count) continue;
    const value = values[id]!;
    const list = shown[fieldOf[id]!]!;
    const precedes = (other: Facets[string][number]): boolean =>
      count > other.count || (count === other.count && value < other.value);
    if (list.length === MAX_VALUES_SHOWN && !precedes(list.at(-1)!)) continue;
    if (fieldOf[id] === folders) {
      const parent = parentOf(value);
      if (value === '/' || !(parent === snapshot.rootFolder || chosen.includes(parent) || chosen.includes(value)))
        continue;
    }
    const place = list.findIndex(precedes);
    list.splice(place < 0 ? list.length : place, 0, { value, count });
    list.length = Math.min(list.length, MAX_VALUES_SHOWN);
  }
  const names = new Set([...BUILT_IN_FIELDS, ...fields.filter((_, at) => shown[at]!.length).sort()]);
  return Object.fromEntries([...names].map((field) => [field, shown[fields.indexOf(field)] ?? []]));
}

/**
 * Keeps the documents that pass every filter, and counts their values. A field's counts ignore its own filter, so they
 * say what choosing another value would add. `documents` must be in order.
 */
export function applyFilters(
  snapshot: Snapshot,
  documents: Int32Array,
  filters: Filter[],
): { passed: Int32Array; facets: Facets } {
  const { valueTable, dates } = snapshot;
  const counts = new Int32Array(valueTable.values.length);
  const satisfies = new Int32Array(filters.length ? counts.length : 0);
  filters.forEach(({ field, values }, bit) => {
    for (const id of values.flatMap((value) => valueTable.find(field, value) ?? [])) satisfies[id] = 1 << bit;
  });
  const bitOfField = valueTable.fields.map((name) => 2 ** filters.findIndex(({ field }) => field === name));
  const dateBit = filters.findIndex(({ field }) => field === 'date');
  const periods = filters[dateBit]?.periods ?? [];
  const all = (1 << filters.length) - 1;

  const passed = new Int32Array(documents.length);
  let [at, kept] = [0, 0];
  for (const { base, size, reader } of snapshot.segments) {
    const { valueIds, valueStarts } = reader;
    for (; at < documents.length && documents[at]! < base + size; at++) {
      const document = documents[at]!;
      const from = valueStarts[document - base]!;
      const to = valueStarts[document - base + 1]!;
      let failed = all;
      for (let value = from; failed && value < to; value++) failed &= ~satisfies[valueIds[value]!]!;
      for (const period of periods)
        if (dates[document]! >= period[0] && dates[document]! < period[1]) failed &= ~(1 << dateBit);
      if (!failed) {
        passed[kept++] = document;
        for (let value = from; value < to; value++) counts[valueIds[value]!]!++;
      } else if (!(failed & (failed - 1))) {
        for (let value = from; value < to; value++) {
          if (bitOfField[valueTable.fieldOf[valueIds[value]!]!] === failed) counts[valueIds[value]!]!++;
        }
      }
    }
  }
  return { passed: passed.subarray(0, kept), facets: facetsOf(snapshot, counts, filters) };
}
