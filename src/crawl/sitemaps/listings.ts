import type { CommitBatch } from '../../catalog/commit-batch.js';
import { defineTable, type Tables } from '../../db/index.js';
import { Flag, Lane, sitemapKey, type UrlRecord } from '../../model/index.js';
import { scopeProbes } from '../../policy/index.js';
import { discover, judge, knownRoots, recordFor } from '../frontier/admission.js';
import type { Listing, RobotsNote } from '../frontier/sync.js';
import { refusedByRule } from '../record/settle.js';

declare module '../../db/index.js' {
  interface Tables {
    robots: { origin: string; body: string; fetchedAt: number; epoch: number };
  }
}

/** The last robots.txt of each origin, in base64. */
export const ROBOTS = defineTable(
  'robots',
  { origin: 'text', body: 'text', fetchedAt: 'integer', epoch: 'integer' },
  { key: ['origin'], clearedOnReset: true },
);

/** The protocol has no indexes of indexes, but real sites do. A sitemap's `hops` is its depth among them. */
const DEEPEST_INDEX = 4;
const ROBOTS_PAGE = 100;

async function addSitemaps(commit: CommitBatch, urls: string[], parent?: UrlRecord): Promise<UrlRecord[]> {
  await commit.load(urls.map(sitemapKey));
  const records = urls.map((url) =>
    recordFor(commit, sitemapKey(url), url, parent ? parent.hops + 1 : 0, parent?.id ?? null),
  );
  for (const record of records) record.flags |= Flag.sitemap;
  await judge(commit, [...new Set(records)]);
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
  const children = sitemap.hops < DEEPEST_INDEX ? entries.filter((entry) => entry.sitemap) : [];
  const links = pages.map(({ url }) => ({ url, hops: 1, parentId: sitemap.id }));
  const maps = children.map(({ url }) => url);
  const records = [...(await discover(commit, links, 'sitemap')), ...(await addSitemaps(commit, maps, sitemap))];
  [...pages, ...children].forEach(({ lastmod }, i) => {
    noteLastmod(commit, records[i] as UrlRecord, lastmod);
  });
}

/** Keeps robots.txt files for `explain`, and queues the sitemaps of the sites that are being crawled. */
export async function recordRobots(commit: CommitBatch, notes: RobotsNote[]): Promise<void> {
  if (!notes.length) return;
  const { db, rules, now } = commit;
  const latest = [...new Map(notes.map((note) => [note.origin, note])).values()];
  await db.put(
    ROBOTS,
    latest.map(({ origin, body }) => ({ origin, body, fetchedAt: now, epoch: commit.state.epoch })),
  );
  if (rules.readsSitemaps) await queueSitemaps(commit, latest);
}

/**
 * Queues sitemaps from the stored robots.txt files. A finished crawl would not fetch those again when sitemaps are
 * turned on.
 */
export async function queueKnownSitemaps(commit: CommitBatch): Promise<void> {
  // The parser is slow to load, and the writer thread has no other use for it.
  const { parseRobots, sitemapUrls } = await import('../../policy/index.js');
  for (let after: string | undefined = ''; after !== undefined; ) {
    const files: Tables['robots'][] = await commit.db
      .selectFrom('robots')
      .selectAll()
      .where('origin', '>', after)
      .orderBy('origin')
      .limit(ROBOTS_PAGE)
      .execute();
    const sites = files.map(({ origin, body }) => ({
      origin,
      sitemaps: sitemapUrls(parseRobots(Buffer.from(body, 'base64'), []), origin),
    }));
    await queueSitemaps(commit, sites);
    await commit.flush();
    after = files[ROBOTS_PAGE - 1]?.origin;
  }
}

async function queueSitemaps(commit: CommitBatch, sites: Omit<RobotsNote, 'body'>[]): Promise<void> {
  const { db, rules } = commit;
  const { scope } = rules.settings;
  const probe = ({ origin }: { origin: string }): string =>
    scopeProbes(`${origin}/`, scope === 'domain' ? scope : 'host')[0] ?? '';
  const roots = await knownRoots(db, sites.map(probe));
  const wanted = sites.filter((note) => scope === 'any' || roots.has(probe(note)));
  const urls = wanted.flatMap(({ origin, sitemaps }) => (sitemaps.length ? sitemaps : [`${origin}/sitemap.xml`]));
  // Sitemaps are queued behind the seeds, so that the first page comes as soon as it can.
  for (const record of await addSitemaps(commit, urls)) if (record.lane === Lane.pass) record.turn = 1;
}
