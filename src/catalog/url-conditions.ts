import type { Param } from '../db/database.js';
import { Flag, OUTCOMES, type Outcome, type OutcomeGroup, outcomesOf, percentEncode, urlKey } from '../model/index.js';
import type { UrlFilter } from './url-filter.js';

const literally = (text: string): string => text.toLowerCase().replace(/[\\%_]/g, '\\$&');

/** SQL for the keys of a host, in either scheme, whose path and query begin with `prefix`. It reads a range of the index. */
export function keysUnder(host: string, prefix: string): [string, ...Param[]] {
  const bounds = ['http', 'https'].flatMap((scheme) => [
    `${scheme}://${host}${prefix}`,
    `${scheme}://${host}${prefix}\x7f`,
  ]);
  return ['((key >= ? AND key < ?) OR (key >= ? AND key < ?))', ...bounds];
}

/** A filter as SQL over the table of URLs. The user's values go in only as parameters. */
export function urlConditions(filter: UrlFilter): [string, ...Param[]] {
  const conditions = [`(flags & ${Flag.sitemap}) = 0`];
  const params: Param[] = [];
  const when = <T>(value: T | undefined, condition: string, ...toParams: ((value: T) => Param)[]): void => {
    if (value === undefined) return;
    conditions.push(condition);
    params.push(...(toParams.length ? toParams.map((toParam) => toParam(value)) : [value as Param]));
  };
  if (filter.text !== undefined) {
    // ILIKE cannot see the case of a letter that is percent-encoded.
    const cases = [filter.text, filter.text.toLowerCase(), filter.text.toUpperCase()];
    const patterns = [...new Set(cases.map((text) => `%${literally(percentEncode(text))}%`))];
    conditions.push(`(${patterns.map(() => `url ILIKE ? ESCAPE '\\'`).join(' OR ')})`);
    params.push(...patterns);
  }
  when(filter.url, 'key = ?', (url) => (URL.canParse(url) ? urlKey(new URL(url).href) : url));
  when(
    filter.host &&
      (URL.parse(filter.host.includes('://') ? filter.host : `http://${filter.host}`)?.host ?? filter.host),
    `(host = ? OR host LIKE ? ESCAPE '\\')`,
    (host) => host,
    (host) => `${literally(host)}:%`,
  );
  when(filter.status, 'status = ?');
  when(filter.contentType, `contentType ILIKE ? ESCAPE '\\'`, (type) => `%${literally(type)}%`);
  when(filter.language, `(language || '-') ILIKE ? ESCAPE '\\'`, (language) => `${literally(language)}-%`);
  when(filter.minSize, 'bytes >= ?');
  when(filter.maxSize, 'bytes <= ?');
  when(filter.minHops, 'hops >= ?');
  when(filter.maxHops, 'hops <= ?');
  when(filter.fetchedAfter, 'visitedAt >= ?');
  when(filter.fetchedBefore, 'visitedAt < ?');
  when(filter.changedAfter, 'changedAt >= ?');
  when(filter.changedBefore, 'changedAt < ?');
  if (filter.queued !== undefined) conditions.push(`lane IS ${filter.queued ? 'NOT ' : ''}NULL`);
  if (filter.held !== undefined) conditions.push(`heldAt IS ${filter.held ? 'NOT ' : ''}NULL`);
  if (filter.rejected !== undefined)
    conditions.push(`url ${filter.rejected ? '' : 'NOT '}IN (SELECT url FROM rejections)`);
  if (filter.refused !== undefined) when(outcomesOf('refused'), `${filter.refused ? '' : 'NOT '}(outcome IN ?)`);
  if (filter.outcome !== undefined) {
    const names = filter.outcome in OUTCOMES ? [filter.outcome as Outcome] : outcomesOf(filter.outcome as OutcomeGroup);
    when(names, 'outcome IN ?');
    // Spelt as in the index that leaves out the two common outcomes, so that it is used.
    if (filter.outcome !== 'pending' && filter.outcome !== 'indexed')
      conditions.push(`outcome NOT IN ('pending', 'indexed')`);
  }
  return [conditions.join(' AND '), ...params];
}
