import { type ExpressionBuilder, type SelectQueryBuilder, sql } from 'kysely';
import type { Db, Tables } from '../db/index.js';
import {
  Flag,
  OUTCOMES,
  type Outcome,
  type OutcomeGroup,
  outcomesOf,
  percentEncode,
  type UrlRecord,
  urlKey,
} from '../model/index.js';
import { hasFlag, lacksFlag, UNCOMMON_OUTCOME } from './conditions.js';
import type { UrlFilter } from './url-filter.js';

export type UrlQuery = SelectQueryBuilder<Tables, 'urls', UrlRecord>;

export const selectUrls = (db: Db): UrlQuery => db.selectFrom('urls').selectAll();

/** The next page of a query, in order of id. With several workers that is only roughly the order of discovery. */
export const pageAfter = (urls: UrlQuery, afterId: number, limit: number): UrlQuery =>
  urls.where('id', '>', afterId).orderBy('id').limit(limit);

/** A pattern for LIKE in which the user's text matches only itself. */
const pattern = (before: string, text: string, after: string) =>
  sql<string>`${before + text.toLowerCase().replace(/[\\%_]/g, '\\$&') + after} ESCAPE '\\'`;

/** The time of the last visit that made a request. */
const REQUESTED_AT = sql<number>`CASE WHEN ${hasFlag(Flag.skipped)} THEN "fetchedAt" ELSE "visitedAt" END`;

const BOUNDS = [
  ['status', 'status', '='],
  ['minSize', 'bytes', '>='],
  ['maxSize', 'bytes', '<='],
  ['minHops', 'hops', '>='],
  ['maxHops', 'hops', '<='],
  ['fetchedAfter', REQUESTED_AT, '>='],
  ['fetchedBefore', REQUESTED_AT, '<'],
  ['changedAfter', 'changedAt', '>='],
  ['changedBefore', 'changedAt', '<'],
] as const;

function* conditionsOf(filter: UrlFilter, eb: ExpressionBuilder<Tables, 'urls'>) {
  const { text, url, host, contentType, language, indexed, queued, held, rejected, refused, outcome } = filter;
  yield lacksFlag(Flag.sitemap);
  if (text !== undefined) {
    // ILIKE cannot see the case of a letter that is percent-encoded.
    const spellings = new Set(
      [text, text.toLowerCase(), text.toUpperCase()].map((one) => percentEncode(one).toLowerCase()),
    );
    yield eb.or([...spellings].map((spelling) => eb('url', 'ilike', pattern('%', spelling, '%'))));
  }
  if (url !== undefined) yield eb('key', '=', URL.canParse(url) ? urlKey(new URL(url).href) : url);
  if (host !== undefined) {
    const name = URL.parse(host.includes('://') ? host : `http://${host}`)?.host ?? host;
    yield eb('host', '=', name).or('host', 'like', pattern('', name, ':%'));
  }
  for (const [field, column, operator] of BOUNDS)
    if (filter[field] !== undefined) yield eb(column, operator, filter[field]);
  if (contentType !== undefined) yield eb('contentType', 'ilike', pattern('%', contentType, '%'));
  if (language !== undefined) yield eb(sql`(language || '-')`, 'ilike', pattern('', language, '-%'));
  if (indexed !== undefined) yield eb('documents', indexed ? '>' : '=', 0);
  if (queued !== undefined) yield eb('lane', queued ? 'is not' : 'is', null);
  if (held !== undefined) yield eb('heldAt', held ? 'is not' : 'is', null);
  if (rejected !== undefined) yield eb('url', rejected ? 'in' : 'not in', eb.selectFrom('rejections').select('url'));
  if (refused !== undefined) yield eb('outcome', refused ? 'in' : 'not in', outcomesOf('refused'));
  if (outcome !== undefined) {
    yield eb('outcome', 'in', outcome in OUTCOMES ? [outcome as Outcome] : outcomesOf(outcome as OutcomeGroup));
    if (outcome !== 'pending' && outcome !== 'indexed') yield UNCOMMON_OUTCOME;
  }
}

/** Narrows a query by a filter of the URL browser. */
export const filterUrls = (urls: UrlQuery, filter: UrlFilter): UrlQuery =>
  urls.where((eb) => eb.and([...conditionsOf(filter, eb)]));
