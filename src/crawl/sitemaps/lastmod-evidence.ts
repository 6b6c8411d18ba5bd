import { sql } from 'kysely';
import type { CommitBatch } from '../../catalog/index.js';
import { Flag, OUTCOMES, sitemapKey, type UrlRecord } from '../../model/index.js';
import { isPastLastmod, isSteady, type LastmodEvidence, scoreAfter, trustsLastmod } from '../../policy/index.js';
import { fetchAgain, forgetValidators, refusedByRule } from '../record/settle.js';

/*
 * Compares what sitemaps say with what visits find. A page may change after its sitemap was read, so a visit alone
 * never shows that a date is wrong. It marks the date as overdue, and the next reading of the sitemap decides.
 */

/** A sitemap with this place in the queue is read before any page of its host. */
const SITEMAPS_FIRST = -2;

/** The place in the queue of a sitemap that may spare its pages a request. Any other URL has its usual place. */
export const placeOfSitemap = async (commit: CommitBatch, { flags, host }: UrlRecord): Promise<number | undefined> =>
  flags & Flag.sitemap && trustsLastmod(await commit.host(host)) ? SITEMAPS_FIRST : undefined;

function readAgain(commit: CommitBatch, sitemaps: UrlRecord[]): void {
  for (const sitemap of sitemaps) {
    if (refusedByRule(sitemap) || !commit.rules.readsSitemaps) continue;
    forgetValidators(sitemap);
    fetchAgain(commit, sitemap, SITEMAPS_FIRST);
  }
}

async function weigh(commit: CommitBatch, { host: name }: UrlRecord, evidence: LastmodEvidence): Promise<void> {
  const host = await commit.host(name);
  const wasTrusted = trustsLastmod(host);
  host.lastmodScore = scoreAfter(host.lastmodScore, evidence);
  if (!wasTrusted || trustsLastmod(host)) return;
  // Reading the sitemaps again queues the pages that were skipped on their word, a bounded number in each commit.
  for (const scheme of ['http', 'https']) {
    const origin = sitemapKey(`${scheme}://${name}/`);
    const onHost = sql<boolean>`key >= ${origin} AND key < ${`${origin}\x7f`}`;
    readAgain(commit, await commit.select((urls) => urls.where(onHost).where('outcome', '=', 'sitemap')));
  }
}

/** Takes a URL's date from a sitemap. One that has moved on, or is later than the last fetch, makes the URL due at once. */
export async function noteLastmod(
  commit: CommitBatch,
  record: UrlRecord,
  lastmod: number,
  sitemap: UrlRecord,
): Promise<void> {
  const { fetchedAt, lastmod: former, flags } = record;
  const moved = lastmod !== former;
  record.lastmod = lastmod;
  record.sitemapId = record.host === sitemap.host && !(flags & Flag.sitemap) ? sitemap.id : null;
  record.flags &= ~Flag.lastmodOverdue;
  if (flags & Flag.lastmodOverdue && record.sitemapId !== null)
    await weigh(commit, record, moved ? 'announced' : 'missed');
  if (!moved || fetchedAt === null) return;
  // If the date was overdue, the change that it now announces has been fetched already.
  const isNews = lastmod > fetchedAt || (former !== null && !(flags & Flag.lastmodOverdue));
  if (!isNews) return;
  if (record.sitemapId !== null) record.flags |= Flag.lastmodMoved;
  const isLater = lastmod > fetchedAt || lastmod > (former ?? lastmod);
  if (isLater && record.dueAt !== null && !refusedByRule(record)) record.dueAt = Math.min(record.dueAt, commit.now);
}

/** Weighs a visit of a page that a sitemap dates. `before` is a copy of its record from before the visit. */
export async function checkLastmod(commit: CommitBatch, record: UrlRecord, before: UrlRecord): Promise<void> {
  const { group } = OUTCOMES[record.outcome];
  // A failure says nothing about the page, and neither does a refusal to ask for it.
  if (record.failures || group === 'refused' || (group === 'failed' && record.heldAt === null)) return;
  record.flags &= ~Flag.lastmodMoved;
  if (!isSteady(before)) return;
  // The same bytes give another document only if they are read in another way.
  const isEdited = record.contentHash !== before.contentHash && record.sourceHash !== before.sourceHash;
  const changed = isEdited || record.heldAt !== null || record.outcome === 'redirect';
  if (before.flags & Flag.lastmodMoved) return weigh(commit, record, changed ? 'announced' : 'false-alarm');
  if (!changed || !isPastLastmod(before) || record.flags & Flag.lastmodOverdue) return;
  record.flags |= Flag.lastmodOverdue;
  // Other pages are being skipped meanwhile, so the verdict cannot wait for the sitemap's next turn.
  if (trustsLastmod(await commit.host(record.host)))
    readAgain(commit, await commit.select((urls) => urls.where('id', '=', record.sitemapId)));
}
