import { parseTypedUrl, UsageError } from '../../model/index.js';

const MAX_ORIGINS = 100;
const WILDCARD = /^(\s*(?:https?:\/\/)?)\*\./i;

function parseOrigin(typed: string): string {
  if (typed.trim() === '*') return '*';
  const parsed = parseTypedUrl(typed.replace(WILDCARD, '$1'));
  if ('url' in parsed) return new URL(parsed.url).origin.replace('://', WILDCARD.test(typed) ? '://*.' : '://');
  const shown = typed.includes('@') ? 'an entry' : JSON.stringify(typed.slice(0, 200));
  throw new UsageError(
    `origins: ${shown} is no origin. Write one such as https://example.com or https://*.example.com, or * for any site.`,
    'origins',
  );
}

/** Reads origins as a person types them. The address of a page stands for its origin. */
export function parseOrigins(typed: string[]): string[] {
  if (!typed.length || typed.length > MAX_ORIGINS)
    throw new UsageError(
      `origins: list from 1 to ${MAX_ORIGINS} sites that may show the search box, such as https://example.com.`,
      'origins',
    );
  return [...new Set(typed.map(parseOrigin))];
}

export const allowsOrigin = (origins: string[], origin: string): boolean =>
  origins.some((allowed) => {
    const [start = '', end] = allowed.split('*');
    return end === undefined ? origin === allowed : origin.startsWith(start) && origin.endsWith(end);
  });
