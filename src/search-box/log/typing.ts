import type { Search } from './table.js';

/** A query is finished once its visitor has not changed it for this long. */
const PAUSE = 4000;
/** A finished query is remembered for this long, so that deleting it letter by letter counts for nothing. */
const MEMORY = 30_000;
const MAX_VISITORS = 5000;
/** Several people may be typing behind one address. */
const MAX_DRAFTS = 5;

interface Draft {
  search: Search;
  /** What is left of the query, if its end has been deleted since. */
  shortened?: Search | undefined;
  at: number;
  finished: boolean;
}

/** Whether at least half of the old text is still there, at the start or the end of the new one. */
function isEditOf(before: string, after: string): boolean {
  const shorter = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shorter && before[start] === after[start]) start++;
  while (start + end < shorter && before.at(-1 - end) === after.at(-1 - end)) end++;
  return start + end >= before.length / 2;
}

/** A visitor who deletes a little is mending the query, and one who deletes most of it is done with it. */
const meant = ({ search, shortened }: Draft): Search =>
  shortened && shortened.query.length > search.query.length / 2 ? shortened : search;

/**
 * Reduces the requests of a search box, one for each keystroke, to the searches that people meant. It is the only place
 * where a query is held together with its visitor, in memory and briefly. Times are in milliseconds.
 */
export class Typing {
  readonly #drafts = new Map<string, Draft[]>();
  readonly #onFinished: (search: Search) => void;

  constructor(onFinished: (search: Search) => void) {
    this.#onFinished = onFinished;
  }

  get isEmpty(): boolean {
    return this.#drafts.size === 0;
  }

  note(visitor: string, search: Search, now: number): void {
    const drafts = this.#settle(this.#drafts.get(visitor) ?? [], now);
    const shortened = drafts.find((draft) => draft.search.query.startsWith(search.query));
    const edited = drafts.find((draft) => !draft.finished && isEditOf(draft.search.query, search.query));
    if (shortened) Object.assign(shortened, { shortened: search, at: now });
    else if (edited) Object.assign(edited, { search, shortened: undefined, at: now });
    else drafts.unshift({ search, at: now, finished: false });
    this.#finish(drafts.splice(MAX_DRAFTS));
    this.#drafts.set(visitor, drafts);
    for (const [oldest, dropped] of this.#drafts) {
      if (this.#drafts.size <= MAX_VISITORS) break;
      this.#finish(dropped);
      this.#drafts.delete(oldest);
    }
  }

  /** Reports the queries that are finished by `now`, and forgets the visitors who have left. */
  advance(now: number): void {
    for (const [visitor, drafts] of this.#drafts) {
      const kept = this.#settle(drafts, now);
      if (kept.length) this.#drafts.set(visitor, kept);
      else this.#drafts.delete(visitor);
    }
  }

  #settle(drafts: Draft[], now: number): Draft[] {
    this.#finish(drafts.filter(({ at }) => now - at >= PAUSE));
    return drafts.filter(({ at }) => now - at < MEMORY);
  }

  #finish(drafts: Draft[]): void {
    for (const draft of drafts) {
      if (!draft.finished) this.#onFinished(meant(draft));
      draft.finished = true;
    }
  }
}
