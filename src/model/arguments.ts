import { UsageError } from './errors.js';
import { parseTypedUrl } from './typed-url.js';
import { isWebUrl } from './url-key.js';

/* The commands, the API and the library share these checks, so that each refuses an argument in the same words. */

export function parseCursor(cursor: string | number | undefined): number {
  if (cursor === undefined || cursor === '') return 0;
  if (/^\d{1,15}$/.test(String(cursor))) return Number(cursor);
  throw new UsageError(
    `after: ${JSON.stringify(cursor)} is no cursor. Give the cursor of the last item that you have.`,
    'after',
  );
}

export function checkCount(value: number, field: string, min: number, max: number): number {
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw new UsageError(`${field}: expected a whole number from ${min} to ${max.toLocaleString('en-US')}.`, field);
}

export function seedUrl(typed: string, field = 'seeds'): string {
  const parsed = parseTypedUrl(typed);
  if ('url' in parsed) return parsed.url;
  const shown = typed.includes('@') ? 'A URL' : JSON.stringify(typed.slice(0, 200));
  throw new UsageError(`${shown} cannot be used: ${parsed.problem}`, field);
}

/** A URL as a person types it, or one of another scheme, such as pushed content has. */
export function anyUrl(typed: string): string {
  const url = /^[a-z][a-z\d+.-]*:(?!\d+(\/|$))/i.test(typed.trim()) ? URL.parse(typed.trim()) : null;
  return url && !isWebUrl(url.href) ? url.href : seedUrl(typed, 'url');
}

export function checkString(value: unknown, field: string): string {
  if (typeof value === 'string' || value instanceof URL) return String(value);
  throw new UsageError(`${field}: expected a string, not ${value === null ? value : typeof value}.`, field);
}

export function checkSearchMode({
  passages,
  budget,
  sort,
}: {
  passages?: boolean | undefined;
  budget?: number | undefined;
  sort?: string | undefined;
}): void {
  if (!passages && budget !== undefined)
    throw new UsageError('budget applies only to a search for passages.', 'budget');
  if (passages && sort === 'date') throw new UsageError('sort: passages come in order of relevance only.', 'sort');
}
