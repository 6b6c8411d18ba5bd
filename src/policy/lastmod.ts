import { DAY, Flag, type HostRecord, type UrlRecord } from '../model/index.js';
import type { Settings } from '../settings/index.js';

/*
 * Decides when a sitemap's `lastmod` may stand in for a request. A host earns that trust only by announcing real
 * changes, so a site on which nothing has ever changed has none.
 */

/**
 * A date has moved and its page has changed (`announced`) or has not (`false-alarm`), or a page has changed and its
 * date has stood still (`missed`).
 */
export type LastmodEvidence = 'announced' | 'false-alarm' | 'missed';

const SCORES = { trusted: 5, highest: 20, lowestByFalseAlarms: -10, afterMiss: -25 };
/** Each page is fetched at one visit in so many, and at least once in this time unless `refetchMax` is set. */
const SPOT_CHECK_PERIOD = 8;
const MAX_UNFETCHED = 30 * DAY;

export const trustsLastmod = ({ lastmodScore }: HostRecord): boolean => lastmodScore >= SCORES.trusted;

export function scoreAfter(score: number, evidence: LastmodEvidence): number {
  if (evidence === 'missed') return SCORES.afterMiss;
  if (evidence === 'announced') return Math.min(score + 1, SCORES.highest);
  return score > SCORES.lowestByFalseAlarms ? score - 1 : score;
}

/**
 * How long after a date a page may still change without the date moving. A round time is taken for a day without a
 * time, which in some time zone ends 36 hours after it begins in UTC.
 */
function precisionOf(lastmod: number): number {
  if (lastmod % 900_000 === 0) return 1.5 * DAY;
  return lastmod % 60_000 === 0 ? 60_000 : 1000;
}

/** Whether the page was fetched so long after its date that any change since must move the date. */
export const isPastLastmod = ({ lastmod, fetchedAt }: UrlRecord): boolean =>
  lastmod !== null && fetchedAt !== null && fetchedAt >= lastmod + precisionOf(lastmod);

/** Whether the page has a document that only a change on the site would alter. */
export const isSteady = (record: UrlRecord): boolean =>
  record.outcome === 'indexed' &&
  record.hold === null &&
  (record.replyHash ?? record.etag ?? record.lastModified) !== null;

const ALWAYS_FETCHED =
  Flag.seed | Flag.staged | Flag.pushed | Flag.linksUnknown | Flag.lastmodMoved | Flag.lastmodOverdue;

/** Whether a trusted sitemap that has just given the page's old date spares it a request. */
export function mayGoUnfetched(record: UrlRecord, { refetchMax }: Pick<Settings, 'refetchMax'>, now: number): boolean {
  // Each visit counts, with or without a request, so the checks rotate through a host's pages.
  const isSpotCheck = (record.id + record.visits) % SPOT_CHECK_PERIOD === 0;
  const isRecent = now - (record.fetchedAt ?? 0) < (refetchMax ?? MAX_UNFETCHED);
  return !isSpotCheck && isRecent && !(record.flags & ALWAYS_FETCHED) && isSteady(record) && isPastLastmod(record);
}
