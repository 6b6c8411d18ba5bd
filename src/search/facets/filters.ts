import { unescape as percentDecode } from 'node:querystring';
import { formatOf } from '../../extract/index.js';
import { UsageError } from '../../model/index.js';
import { BUILT_IN_FIELDS, fieldValue, primaryLanguage } from './values.js';

/** A document passes if it has one of the values, or, for `date`, lies in one of the periods. */
export interface Filter {
  field: string;
  values: string[];
  periods: [from: number, until: number][];
}

/** Each filtered field takes a bit of a number. */
const MAX_FIELDS = 30;

const wrong = (problem: string): UsageError => new UsageError(`filter: ${problem}`, 'filter');

/** The start of a year, month or day in UTC, and the start of the next. */
function boundsOf(date: string): [number, number] {
  const start = /^\d{4}(-\d\d){0,2}$/.test(date) ? new Date(date) : undefined;
  if (!start?.toJSON()?.startsWith(date))
    throw wrong(
      `${JSON.stringify(date.slice(0, 40))} is not a date. Write 2024, 2024-05, 2024-05-17, or a range such as 2023..2024-06.`,
    );
  const end = new Date(start);
  if (date.length === 4) end.setUTCFullYear(end.getUTCFullYear() + 1);
  else if (date.length === 7) end.setUTCMonth(end.getUTCMonth() + 1);
  else end.setUTCDate(end.getUTCDate() + 1);
  return [start.getTime(), end.getTime()];
}

function periodOf(value: string): [number, number] {
  const [from = '', to = from] = value.split(/\.\.(.*)/, 2).map((date) => date.trim());
  return [from ? boundsOf(from)[0] : Number.NEGATIVE_INFINITY, to ? boundsOf(to)[1] : Number.POSITIVE_INFINITY];
}

/** The forms in which the index may hold a value as people write it. */
function storedForms(field: string, value: string): string[] {
  if (field === 'folder') return [value, percentDecode(value)].map((path) => `/${path}/`.replace(/^\/+|\/+$/g, '/'));
  if (field === 'language') return [primaryLanguage(value)];
  if (field === 'type') return [formatOf(value.toLowerCase()) ?? value.toLowerCase()];
  return [field === 'host' ? value.toLowerCase() : fieldValue(value)];
}

/** Reads filters that are written as FIELD=VALUE. `ownFields` are the user's. */
export function parseFilters(written: readonly string[], ownFields: Iterable<string>): Filter[] {
  const fields = new Set([...BUILT_IN_FIELDS, ...ownFields]);
  const filters = new Map<string, Filter>();
  for (const text of written) {
    const [field = '', value] = text.split(/=(.*)/s, 2).map((part) => part.trim());
    if (!value)
      throw wrong(`expected FIELD=VALUE, such as folder=/guide/, but got ${JSON.stringify(text.slice(0, 60))}.`);
    if (!fields.has(field))
      throw wrong(`there is no field ${JSON.stringify(field.slice(0, 60))}. There are ${[...fields].join(', ')}.`);
    const filter = filters.get(field) ?? { field, values: [], periods: [] };
    filters.set(field, filter);
    if (field === 'date') filter.periods.push(periodOf(value));
    else filter.values.push(...storedForms(field, value));
  }
  if (filters.size > MAX_FIELDS) throw wrong(`a search may filter on ${MAX_FIELDS} fields at most.`);
  return [...filters.values()];
}
