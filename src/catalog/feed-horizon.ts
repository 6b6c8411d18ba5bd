/*
 * Old tombstones are pruned, and the collection does not know its outside readers. So it remembers which cursors may
 * have missed one, and refuses those.
 */

import type { Db } from '../db/index.js';
import { type CrawlState, JobError, parseCursor, UsageError } from '../model/index.js';
import { readState, stateSection } from './state.js';

export type FeedKind = 'documents' | 'passages';

/** Every pruned deletion lay at or before `through`, and was of something that entered the feed at `from` or later. */
export interface Horizon {
  from: number;
  through: number;
}

const horizonSection = stateSection(() => ({
  horizons: { documents: null, passages: null } as Record<FeedKind, Horizon | null>,
}));
export const horizonsOf = (state: CrawlState) => horizonSection(state).horizons;

/** Whether a reader at this position may hold something whose deletion has been pruned. */
export function hasExpired(state: CrawlState, kind: FeedKind, position: number, began = 0): boolean {
  const horizon = horizonsOf(state)[kind];
  // A cursor of the passages' feed may lie within the next position.
  const seen = kind === 'passages' ? position + 1 : position;
  return horizon !== null && horizon.from <= seen && Math.max(position, began) < horizon.through;
}

/**
 * One reading of a feed by an outside reader. A reader that starts from the beginning passes positions behind the
 * horizon, but needs no deletion from before it began. Its cursors say when that was, as in `41-900`, until it is there.
 */
export class FeedReading {
  /** The given cursor, without the position at which its reader began. */
  readonly cursor: string;
  readonly #db: Db;
  readonly #kind: FeedKind;
  #began: number;
  #showsBeginning: boolean;

  constructor(db: Db, kind: FeedKind, given = '') {
    const [, cursor = given, began] = /^(\d.*)-(\d{1,15})$/.exec(given) ?? [];
    this.cursor = cursor;
    this.#db = db;
    this.#kind = kind;
    this.#began = Number(began ?? 0);
    this.#showsBeginning = began !== undefined;
  }

  /** Checks the cursor's position, and returns it as a number. */
  async start(position: string): Promise<number> {
    const [start, state] = [parseCursor(position), await readState(this.#db)];
    if (Math.max(start, this.#began) > state.last.change)
      throw new UsageError(
        `after: ${position} is beyond the end of the feed, so it is another collection's. Read from the start.`,
        'after',
      );
    if (!Number(this.cursor) && position === this.cursor && !this.#began) {
      this.#began = state.last.change;
      this.#showsBeginning = horizonsOf(state)[this.#kind] !== null;
    }
    return start;
  }

  /** Takes the changes that were read after a position. The check follows the read, so no pruning can come between. */
  async checked<Change extends { cursor: string }>(after: number, changes: Change[]): Promise<Change[]> {
    if (hasExpired(await readState(this.#db), this.#kind, after, this.#began))
      throw new JobError(
        'expired',
        'The cursor has expired, because deletions that followed it were older than the setting keepGone. ' +
          'Read the feed from the start, and remove whatever it does not name.',
      );
    const isBehind = ({ cursor }: Change): boolean => this.#showsBeginning && Number.parseInt(cursor, 10) < this.#began;
    return changes.map((change) =>
      isBehind(change) ? { ...change, cursor: `${change.cursor}-${this.#began}` } : change,
    );
  }
}
