import type { CommitBatch } from '../../catalog/index.js';
import { Flag, sitemapKey, type UrlRecord } from '../../model/index.js';
import { applyRules, discover, recordFor } from '../frontier/admission.js';
import type { Listing } from '../frontier/sync.js';
import { noteLastmod } from './lastmod-evidence.js';
import { skipUnchanged } from './skips.js';

/** The protocol has no indexes of indexes, but real sites do. A sitemap's `hops` is its depth among them. */
const MAX_INDEX_DEPTH = 4;

export async function addSitemaps(commit: CommitBatch, urls: string[], parent?: UrlRecord): Promise<UrlRecord[]> {
  await commit.load(urls.map(sitemapKey));
  const records = urls.map((url) =>
    recordFor(commit, sitemapKey(url), url, parent ? parent.hops + 1 : 0, parent?.id ?? null, parent?.unlinkedAt),
  );
  for (const record of records) record.flags |= Flag.sitemap;
  await applyRules(commit, [...new Set(records)]);
  return records;
}

export async function recordListing(
  commit: CommitBatch,
  { sitemapKey: key, entries }: Listing,
  revisits: boolean,
): Promise<void> {
  const sitemap = await commit.find(key);
  if (!sitemap) return;
  const pages = entries.filter((entry) => !entry.sitemap);
  const children = sitemap.hops < MAX_INDEX_DEPTH ? entries.filter((entry) => entry.sitemap) : [];
  const links = pages.map(({ url }) => ({ url, hops: 1, parentId: sitemap.id, unlinkedAt: sitemap.unlinkedAt }));
  const maps = children.map(({ url }) => url);
  const records = [...(await discover(commit, links, 'sitemap')), ...(await addSitemaps(commit, maps, sitemap))];
  const dated: UrlRecord[] = [];
  for (const [i, { lastmod }] of [...pages, ...children].entries()) {
    if (lastmod === null) continue;
    const record = records[i] as UrlRecord;
    // A page's first date cannot show that it has stood still, so it spares no request.
    if (record.lastmod !== null) dated.push(record);
    await noteLastmod(commit, record, lastmod, sitemap);
  }
  if (dated.length) await skipUnchanged(commit, sitemap, dated, revisits);
}
