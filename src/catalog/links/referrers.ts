import type { Db } from '../../db/index.js';
import { Flag, keyHash, type UrlRecord } from '../../model/index.js';
import { selectUrls } from '../url-query.js';
import { LinkReader, type LinksOfPage } from './scan.js';
import { unreadPages } from './targets.js';

/** What leads to a URL now. The record's parent is only what once led to it by the fewest hops. */
export interface Referrers {
  /** A page that links to it, or a URL that redirects to it or names it as canonical. */
  page?: UrlRecord | undefined;
  sitemap?: UrlRecord | undefined;
}

export async function referrersOf(db: Db, record: UrlRecord, parent: UrlRecord | undefined): Promise<Referrers> {
  if (record.parentId === null) return {};
  if (record.flags & Flag.sitemap) return { sitemap: parent };
  // A URL in a redirect loop has no target on record, but leads to those that were found in its loop.
  if (parent?.outcome === 'redirect-loop' && record.outcome === 'redirect-loop') return { page: parent };
  const found: Referrers = {};
  const add = (from: UrlRecord): void => {
    found[from.flags & Flag.sitemap ? 'sitemap' : 'page'] ??= from;
  };
  const reader = new LinkReader(db, new Set([keyHash(record.key)]));
  const linking = (pages: LinksOfPage[]): number[] =>
    pages.flatMap(({ urlId, links }) =>
      urlId !== record.id && links.some(({ key }) => key === record.key) ? urlId : [],
    );

  // The parent may have been pruned.
  if (parent) {
    const isUnread = (await unreadPages(db, [parent.id])).has(parent.id);
    if (parent.target === record.key || isUnread || linking(await reader.of([parent.id])).length) add(parent);
  }
  if (found.page) return found;
  for await (const pages of reader.scan()) {
    for (const from of await selectUrls(db).where('id', 'in', linking(pages)).orderBy('hops').execute()) add(from);
    if (found.page) return found;
  }
  const redirects = selectUrls(db).where('target', '=', record.key).where('outcome', '=', 'redirect');
  return { ...found, page: await redirects.limit(1).executeTakeFirst() };
}
