import type { CommitBatch } from '../../catalog/index.js';
import { Flag, sitemapKey, type UrlRecord } from '../../model/index.js';
import { applyRules, discover, recordFor } from '../frontier/admission.js';
import type { Listing } from '../frontier/sync.js';
import { refusedByRule } from '../record/settle.js';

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

/** A `lastmod` that has moved on, or that is later than the last fetch, makes a URL due at once. */
function noteLastmod(commit: CommitBatch, record: UrlRecord, lastmod: number | null): void {
  if (lastmod === null || lastmod === record.lastmod) return;
  const { fetchedAt } = record;
  const newer = fetchedAt !== null && (lastmod > fetchedAt || (record.lastmod !== null && lastmod > record.lastmod));
  if (newer && record.dueAt !== null && !refusedByRule(record)) record.dueAt = Math.min(record.dueAt, commit.now);
  record.lastmod = lastmod;
}

export async function recordListing(commit: CommitBatch, { sitemapKey: key, entries }: Listing): Promise<void> {
  const sitemap = await commit.find(key);
  if (!sitemap) return;
  const pages = entries.filter((entry) => !entry.sitemap);
  const children = sitemap.hops < MAX_INDEX_DEPTH ? entries.filter((entry) => entry.sitemap) : [];
  const links = pages.map(({ url }) => ({ url, hops: 1, parentId: sitemap.id, unlinkedAt: sitemap.unlinkedAt }));
  const maps = children.map(({ url }) => url);
  const records = [...(await discover(commit, links, 'sitemap')), ...(await addSitemaps(commit, maps, sitemap))];
  [...pages, ...children].forEach(({ lastmod }, i) => {
    noteLastmod(commit, records[i] as UrlRecord, lastmod);
  });
}
