import { defineWriter } from '../../catalog/index.js';
import { type Db, defineTable } from '../../db/index.js';
import { DAY } from '../../model/index.js';

/** A row says nothing of who searched. It has no time of day either, which could be matched with a proxy's log. */
export interface SearchRow {
  query: string;
  count: number;
  /** What the latest such search found. `partial` is 1 if no page had every word. */
  results: number;
  partial: number;
  /** The day of the latest such search, counted from the epoch. */
  day: number;
  /** The number of the write that last changed the row. */
  batch: number;
}

declare module '../../db/index.js' {
  interface Tables {
    searches: SearchRow;
  }
}

export const SEARCHES = defineTable(
  'searches',
  { query: 'text', count: 'integer', results: 'integer', partial: 'integer', day: 'integer', batch: 'integer' },
  { key: ['query'], clustered: true },
);

/** The table keeps this many of the commonest searches and as many of the latest, so that a new one can become common. */
export const KEPT_SEARCHES = 2500;
const KEPT_DAYS = 90;

export interface Search {
  query: string;
  results: number;
  partial: boolean;
}

export type CountedSearch = Search & { count: number };

const dayOf = (time: number): number => Math.floor(time / DAY);

async function prune(db: Db, today: number): Promise<void> {
  await db
    .deleteFrom('searches')
    .where('day', '<', today - KEPT_DAYS)
    .execute();
  const queries = db.selectFrom('searches').select('query');
  if ((await db.count(queries)) <= 2 * KEPT_SEARCHES) return;
  const first = (column: 'count' | 'batch') => queries.orderBy(column, 'desc').limit(KEPT_SEARCHES);
  await db
    .deleteFrom('searches')
    .where('query', 'not in', first('count'))
    .where('query', 'not in', first('batch'))
    .execute();
}

const BESIDE_CRAWL = { name: 'searches', tables: ['searches'] } as const;

/** The log is no part of a collection's content, so a read-only collection and a follower keep one too. */
export const logWriter = defineWriter('searchLog', ({ database }) => ({
  /** No two searches may have the same query. */
  add: (searches: CountedSearch[]) =>
    database.write(async (db, _, now) => {
      const queries = searches.map(({ query }) => query);
      const old = await db.selectFrom('searches').select(['query', 'count']).where('query', 'in', queries).execute();
      const counts = new Map(old.map(({ query, count }) => [query, count]));
      const last = await db.selectFrom('searches').select('batch').orderBy('batch', 'desc').limit(1).executeTakeFirst();
      const rows = searches.map(({ query, count, results, partial }) => ({
        query,
        count: count + (counts.get(query) ?? 0),
        results,
        partial: partial ? 1 : 0,
        day: dayOf(now),
        batch: (last?.batch ?? 0) + 1,
      }));
      await db.put(SEARCHES, rows);
      await prune(db, dayOf(now));
    }, BESIDE_CRAWL),

  clear: () =>
    database.write(async (db) => {
      const count = await db.count(db.selectFrom('searches').select('query'));
      await db.deleteFrom('searches').execute();
      return count;
    }),
}));

/** Both lists have the commonest first. A search is unanswered if no page had every word. */
export async function readSearches(db: Db, limit: number) {
  const all = db
    .selectFrom('searches')
    .selectAll()
    .where('day', '>=', dayOf(Date.now()) - KEPT_DAYS)
    .orderBy('count', 'desc')
    .orderBy('batch', 'desc')
    .orderBy('query')
    .limit(limit);
  const unanswered = all.where((is) => is.or([is('results', '=', 0), is('partial', '=', 1)]));
  const view = ({ query, count, results, partial, day }: SearchRow) => ({
    query,
    count,
    results,
    partial: Boolean(partial),
    lastSearched: new Date(day * DAY).toISOString().slice(0, 10),
  });
  return { commonest: (await all.execute()).map(view), unanswered: (await unanswered.execute()).map(view) };
}
