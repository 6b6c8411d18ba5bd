import { stateSection } from '../../catalog/index.js';
import { type CrawlState, DAY } from '../../model/index.js';
import type { Settings } from '../../settings/index.js';

export const STAGES = [
  'listing',
  'tracing',
  'following',
  'judging',
  'families',
  'hosts',
  // A page that comes back finds its passages' tombstones through its own, so those must go first.
  'passages',
  'tombstones',
] as const;
export type Stage = (typeof STAGES)[number];

/** How far a pass has come. It is stored, so any worker can take it on, and it survives a kill. */
export interface Pass {
  stage: Stage;
  startedAt: number;
  /** The last id or position, and the last name, that the stage has dealt with. */
  after: number;
  afterName: string;
  /** The changes up to this position are older than `keepGone`. */
  oldThrough: number;
}

const pruningSection = stateSection(() => ({
  pruning: {
    pass: null as Pass | null,
    /** Where the feed ended when each of the latest passes began, the oldest first. That dates the tombstones. */
    marks: [] as { at: number; change: number }[],
  },
}));
export const pruningState = (state: CrawlState) => pruningSection(state).pruning;

/** A pass reads every record, so passes are rare. Whatever is gone then lasts up to a fifth longer than `keepGone`. */
const PASSES_IN_KEPT_TIME = 10;

/** Whether a pass is under way, or one should begin. A new pass waits for the round's end, unless the round drags on. */
export function isPruningDue(state: CrawlState, { keepGone }: Settings, now: number): boolean {
  if (keepGone === null || state.readOnly || state.afresh) return false;
  const { pass, marks } = pruningState(state);
  if (pass) return true;
  const { startedAt, endedAt } = state.round;
  const isQuiet = endedAt !== null || now - startedAt > DAY;
  return isQuiet && now - (marks.at(-1)?.at ?? state.createdAt) >= keepGone / PASSES_IN_KEPT_TIME;
}
