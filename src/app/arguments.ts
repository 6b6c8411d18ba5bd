import { type UrlFilter, urlFilterSchema } from '../catalog/url-filter.js';
import { isWebUrl, UsageError } from '../model/index.js';
import { seedUrl } from './configuration.js';

/* What callers hand to a collection, checked in the same way whichever adapter it came through. */

export function parseCursor(cursor: string | number | undefined, field = 'after'): number {
  if (cursor === undefined || cursor === '') return 0;
  if (/^\d{1,15}$/.test(String(cursor))) return Number(cursor);
  throw new UsageError(
    `${field}: ${JSON.stringify(cursor)} is no cursor. Give the cursor of the last item that you have.`,
    field,
  );
}

export function checkCount(value: number, field: string, least: number, most: number): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new UsageError(`${field}: expected a whole number from ${least} to ${most.toLocaleString('en-US')}.`, field);
}

export function parseFilter(input: unknown): UrlFilter {
  const result = urlFilterSchema.safeParse(input);
  if (result.success) return { ...result.data, ...(result.data.url && { url: anyUrl(result.data.url) }) };
  const [issue] = result.error.issues;
  const field = issue?.code === 'unrecognized_keys' ? issue.keys[0] : String(issue?.path[0] ?? 'filter');
  const mend =
    issue?.code === 'unrecognized_keys'
      ? `there is no such filter. Use ${Object.keys(urlFilterSchema.shape).join(', ')}`
      : issue?.message;
  throw new UsageError(`${field}: ${mend}.`, field);
}

/** An unset shell variable or a blank field must not turn a filter into one that matches everything. */
export const isBlankFilter = (filter: object): boolean => Object.values(filter).every((value) => value === '');

/** A URL as a person types it, or one of another scheme, such as pushed content has. */
export function anyUrl(typed: string): string {
  const url = /^[a-z][a-z\d+.-]*:(?!\d+(\/|$))/i.test(typed.trim()) ? URL.parse(typed.trim()) : null;
  return url && !isWebUrl(url.href) ? url.href : seedUrl(typed, 'url');
}
