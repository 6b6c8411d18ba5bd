import type { Db } from '../db/index.js';
import { type CrawlState, newCrawlState, newPeriod, type Period } from '../model/index.js';

/* The state row is stored as JSON. A counter that its writer did not have yet is read as zero. */

function filledIn<T extends object>(stored: T, blank: T): T {
  for (const name in blank) {
    const [value, empty] = [stored[name], blank[name]];
    if (value === undefined) stored[name] = empty;
    else if (value && empty && typeof empty === 'object') filledIn(value as object, empty);
  }
  return stored;
}

export const parseState = (json: string): CrawlState => filledIn(JSON.parse(json), newCrawlState('', 0));
/**
 * Declares the counters that a feature keeps in the state row, and returns the function that gives access to them.
 * They commit with everything else. The row is one object, so a feature must not reuse another's names.
 */
export const stateSection =
  <Section extends object>(blank: () => Section) =>
  (state: CrawlState): Section =>
    filledIn(state as Section, blank());

export const parsePeriod = (json: string): Period => filledIn(JSON.parse(json), newPeriod(0, 0));

export async function readState(db: Db): Promise<CrawlState> {
  return filledIn((await db.readMeta<CrawlState>('state')) as CrawlState, newCrawlState('', 0));
}
