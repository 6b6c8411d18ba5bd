import type { CommitBatch } from '../../catalog/index.js';
import { Flag, Lane, type UrlRecord } from '../../model/index.js';
import {
  mayGoUnfetched,
  openLanes,
  revisitInterval,
  robotsAgents,
  trustsLastmod,
  updateChangeHistory,
} from '../../policy/index.js';
import { fetchAgain, settle } from '../record/settle.js';
import { countVisit } from '../sessions/periods.js';

/*
 * A page is skipped in the very commit that reads its entry. So nothing is skipped on the word of a sitemap that has
 * failed, that has not been read in this round, or that no longer lists the page.
 */

/** A revisit is skipped if it would come before the sitemap's next reading, which may be somewhat late. */
const READING_SLACK = 1.5;
const NO_REQUEST = { outcome: 'unchanged', status: null, wireBytes: 0 } as const;

/** Whether the page awaits only its regular visit. The operator and a health check put theirs ahead of those. */
function awaitsRoutineVisit({ state }: CommitBatch, record: UrlRecord, dueBefore: number): boolean {
  const { lane, queueOrder, round, dueAt } = record;
  if (lane === null) return dueAt !== null && dueAt < dueBefore;
  return queueOrder >= 0 && (lane === Lane.revisit || (lane === Lane.pass && round < state.round.number));
}

/** Returns the test of whether the robots.txt of a sitemap's own origin allows a URL. */
async function robotsOf({ db, rules: { settings } }: CommitBatch, sitemap: UrlRecord) {
  const { origin } = new URL(sitemap.url);
  const file = await db.selectFrom('robots').select('body').where('origin', '=', origin).executeTakeFirst();
  // The parser is slow to load, and the writer thread seldom needs it.
  const { parseRobots } = await import('../../policy/index.js');
  const robots = file && parseRobots(Buffer.from(file.body, 'base64'), robotsAgents(settings));
  return (url: string): boolean => url.startsWith(`${origin}/`) && Boolean(robots?.check(url).allowed);
}

async function skip(commit: CommitBatch, record: UrlRecord): Promise<void> {
  const { now } = commit;
  Object.assign(record, updateChangeHistory(record, now - (record.visitedAt ?? now), false));
  record.visitedAt = now;
  record.tries = 0;
  record.flags = (record.flags | Flag.skipped) & ~Flag.processed;
  await settle(commit, record, 'indexed', record.detail);
  commit.logVisit(record, false, {
    status: null,
    detail: "not requested, because its sitemap's lastmod has not changed",
  });
  await countVisit(commit, record, { ...NO_REQUEST, at: now }, true, 'indexed');
}

/**
 * Takes the pages that a sitemap has just dated. If its host is trusted, those with their old date need no request. If
 * it is not, those that were skipped earlier get one after all. `revisits` says that the crawler stays up.
 */
export async function skipUnchanged(
  commit: CommitBatch,
  sitemap: UrlRecord,
  dated: UrlRecord[],
  revisits: boolean,
): Promise<void> {
  const { state, rules, now } = commit;
  const { settings } = rules;
  const pages = dated.filter(({ sitemapId }) => sitemapId === sitemap.id);
  if (!trustsLastmod(await commit.host(sitemap.host))) {
    for (const page of pages)
      if (page.flags & Flag.skipped && page.lane === null && page.outcome === 'indexed') fetchAgain(commit, page);
    return;
  }
  // An archive is a record of what the site has answered.
  if (settings.warc !== null) return;
  const allows = await robotsOf(commit, sitemap);
  const dueBefore = revisits ? now + READING_SLACK * revisitInterval(sitemap, settings, now) : 0;
  for (const page of pages) {
    const isOpen = openLanes(state, settings, false).includes(page.lane ?? Lane.revisit);
    const isSpared = isOpen && awaitsRoutineVisit(commit, page, dueBefore) && mayGoUnfetched(page, settings, now);
    if (isSpared && allows(page.url)) await skip(commit, page);
  }
}
