import type { CommitBatch } from '../../catalog/index.js';
import { defineTable, type Tables } from '../../db/index.js';
import { Lane } from '../../model/index.js';
import { scopeProbes } from '../../policy/index.js';
import { knownRoots } from '../frontier/admission.js';
import type { RobotsNote } from '../frontier/sync.js';
import { addSitemaps } from './listings.js';

declare module '../../db/index.js' {
  interface Tables {
    robots: { origin: string; body: string; fetchedAt: number; settingsVersion: number };
  }
}

/** The last robots.txt of each origin, in base64. */
export const ROBOTS = defineTable(
  'robots',
  { origin: 'text', body: 'text', fetchedAt: 'integer', settingsVersion: 'integer' },
  { key: ['origin'], clearedOnReset: true },
);

const ROBOTS_PAGE = 100;

/** Keeps robots.txt files for `explain` and `skips.ts`, and queues the sitemaps of the sites that are being crawled. */
export async function recordRobots(commit: CommitBatch, notes: RobotsNote[]): Promise<void> {
  if (!notes.length) return;
  const { db, rules, now } = commit;
  const latest = [...new Map(notes.map((note) => [note.origin, note])).values()];
  await db.put(
    ROBOTS,
    latest.map(({ origin, body }) => ({ origin, body, fetchedAt: now, settingsVersion: commit.state.settingsVersion })),
  );
  if (rules.readsSitemaps) await queueSitemaps(commit, latest);
}

/**
 * Queues sitemaps from the stored robots.txt files. A finished crawl would not fetch those again when sitemaps are
 * turned on.
 */
export async function queueKnownSitemaps(commit: CommitBatch): Promise<void> {
  // The parser is slow to load, and the writer thread seldom needs it.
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
  for (const record of await addSitemaps(commit, urls))
    if (record.lane === Lane.pass && record.queueOrder >= 0) record.queueOrder = 1;
}
