import { type Completion, type CrawlState, Lane } from '../model/index.js';
import type { Settings } from '../settings/index.js';

const UNLIMITED = Number.POSITIVE_INFINITY;

/** The limit that has ended this round, if one has. */
export function roundLimit({ round }: CrawlState, { maxPages, maxDocuments }: Settings): Completion | null {
  if (round.pages >= (maxPages ?? UNLIMITED)) return 'urls-limit';
  return round.processed >= (maxDocuments ?? UNLIMITED) ? 'docs-limit' : null;
}

/** URLs that the sessions left to this run may still visit. */
export function sessionBudget({ session, run }: CrawlState, { maxSessions, sessionUrls }: Settings): number {
  const left = (maxSessions ?? UNLIMITED) - (session.number - (run?.firstSession ?? session.number));
  return Math.max(0, left * sessionUrls - session.urls);
}

export const pageBudget = (state: CrawlState, { maxPages }: Settings): number =>
  Math.max(0, (maxPages ?? UNLIMITED) - state.round.pages);

/** A round's limits hold back new pages, but neither forced URLs nor revisits. */
export const isLimited = (lane: Lane): boolean => lane === Lane.enqueued || lane === Lane.pass;

/** The lanes that may be fetched now. */
export function openLanes(state: CrawlState, settings: Settings, enqueuedOnly: boolean): Lane[] {
  if (state.sweep || state.readOnly) return [];
  if (!sessionBudget(state, settings)) return [Lane.forced];
  const lanes: Lane[] = roundLimit(state, settings) ? [Lane.forced, Lane.revisit] : Object.values(Lane);
  return enqueuedOnly ? lanes.filter((lane) => lane <= Lane.enqueued) : lanes;
}

export function nextRoundAt({ round }: CrawlState, { repeat, maxRounds }: Settings): number | null {
  return repeat !== null && round.endedAt !== null && round.number < (maxRounds ?? UNLIMITED)
    ? round.endedAt + repeat
    : null;
}
