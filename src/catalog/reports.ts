import { type Expression, expressionBuilder, type SqlBool, sql } from 'kysely';
import type { Db, Tables } from '../db/index.js';
import {
  Flag,
  type HostRecord,
  hostOf,
  type Incident,
  sitemapKey,
  type UrlRecord,
  type VisitRecord,
} from '../model/index.js';
import { hasFlag, lacksFlag, UNCOMMON_OUTCOME } from './conditions.js';
import { readConfiguration, rulesCache } from './configuration.js';
import { type Referrers, referrersOf } from './links/referrers.js';
import { readState } from './state.js';
import { HISTORY, type RoundResult } from './tables.js';
import type { UrlFilter } from './url-filter.js';
import { filterUrls, pageAfter, selectUrls } from './url-query.js';

const MAX_PATH_LENGTH = 200;

/** A URL as one round left it, with its redirects followed to their end. */
export type ReportRow = RoundResult & Pick<UrlRecord, 'key' | 'url' | 'discoveredAt'> & { redirectedTo?: string };

/** What leads to a URL now. Finding that may read the whole link table, so it is no part of its facts. */
export interface WayToUrl {
  referrers: Referrers;
  /** From a seed to the URL's referrer. */
  ancestors: UrlRecord[];
}

/** What is known of a URL itself. */
export interface UrlFacts {
  record: UrlRecord | undefined;
  inScope: boolean;
  /** The narrowest scope beyond a folder that holds it, or the end of its redirects. */
  widerScope: 'host' | 'domain' | 'any';
  host: HostRecord | undefined;
  /** Base64 of its origin's robots.txt, as last fetched. */
  robots: string | undefined;
  /** From its target onward. */
  targets: UrlRecord[];
  visits: VisitRecord[];
  rejections: Tables['rejections'][];
  /** The incidents on its host. */
  incidents: Incident[];
  /** The closed family that a URL which has no record would belong to. */
  closedFamily: string | undefined;
}

/** The rows of one round: the current records of URLs that no later round has evaluated, and history for the rest. */
function roundRows(db: Db, round: number, isOldest: boolean, which: Expression<SqlBool>): Promise<ReportRow[]> {
  const columns = (table: string) => [
    sql`urls.key, urls.url, urls."discoveredAt"`,
    ...HISTORY.columns.map(({ name }) => sql`${sql.id(table, name)} AS ${sql.id(name)}`),
  ];
  // With CROSS JOIN, SQLite keeps the order of the tables.
  return sql<ReportRow>`
    SELECT ${sql.join(columns('urls'))} FROM urls WHERE ${which} AND ${lacksFlag(Flag.sitemap)} AND round ${isOldest ? sql`<=` : sql`=`} ${round}
    UNION ALL SELECT ${sql.join(columns('history'))} FROM urls CROSS JOIN history
    WHERE ${which} AND history.round = ${round} AND history.id = urls.id ORDER BY id`
    .execute(db)
    .then(({ rows }) => rows);
}

async function followRedirects(db: Db, rows: ReportRow[], round: number): Promise<void> {
  let open = rows.filter((row) => row.outcome === 'redirect').map((row) => ({ row, key: row.target, seen: [row.key] }));
  while (open.length) {
    const keys = open.flatMap(({ key }) => key ?? []);
    const current = await selectUrls(db).where('key', 'in', keys).execute();
    const found = [
      ...current,
      ...(await roundRows(db, round, false, expressionBuilder<Tables, 'urls'>()('urls.key', 'in', keys))),
    ];
    const targets = new Map(found.map((target) => [target.key, { ...target }]));
    open = open.flatMap(({ row, key, seen }) => {
      const target = targets.get(key ?? '');
      if (!target) return [];
      row.redirectedTo = target.url;
      if (target.outcome !== 'redirect' || seen.includes(target.key) || seen.length > MAX_PATH_LENGTH) return [];
      row.redirects += target.redirects;
      return [{ row, key: target.target, seen: [...seen, target.key] }];
    });
  }
}

/** Follows a column from record to record, until it leads nowhere or back to a record on the path. */
async function walk(
  start: UrlRecord | undefined,
  step: (from: UrlRecord) => Promise<UrlRecord | undefined>,
): Promise<UrlRecord[]> {
  const path: UrlRecord[] = [];
  for (let at = start; at && path.length < MAX_PATH_LENGTH; ) {
    const next: UrlRecord | undefined = await step(at);
    at = next && next.id !== start?.id && !path.some(({ id }) => id === next.id) ? next : undefined;
    if (at) path.push(at);
  }
  return path;
}

/** What the catalog itself knows of a URL. */
export async function recordedFacts(db: Db, key: string) {
  const urls = selectUrls(db);
  const records = await urls.where('key', 'in', [key, sitemapKey(key)]).execute();
  const record = records.find((found) => found.key === key) ?? records[0];
  const targetOf = (from: UrlRecord) => (from === record || from.outcome === 'redirect' ? from.target : null);
  const visits = db.selectFrom('visits').select(['at', 'round', 'outcome', 'status', 'tries', 'detail', 'changed']);
  return {
    record,
    host: await db.selectFrom('hosts').selectAll().where('name', '=', hostOf(key)).executeTakeFirst(),
    targets: await walk(record, (from) => urls.where('key', '=', targetOf(from) ?? '').executeTakeFirst()),
    visits: await visits
      .where('urlId', '=', record?.id ?? 0)
      .orderBy('at', 'desc')
      .execute(),
  };
}

async function wayTo(db: Db, record: UrlRecord | undefined): Promise<WayToUrl> {
  if (!record) return { referrers: {}, ancestors: [] };
  const parentOf = ({ parentId }: UrlRecord) =>
    selectUrls(db)
      .where('id', '=', parentId ?? 0)
      .executeTakeFirst();
  /** Where a parent has been pruned, the path goes on by whatever leads to the URL now. */
  const stepBack = async (from: UrlRecord): Promise<UrlRecord | undefined> => {
    const parent = await parentOf(from);
    const { page, sitemap } = parent ? { page: parent } : await referrersOf(db, from, undefined);
    return [page, sitemap].find((step) => step && step.id !== record.id);
  };
  const referrers = await referrersOf(db, record, await parentOf(record));
  // A sitemap is the shorter way to a URL that it was the first to name.
  const last = referrers.sitemap?.id === record.parentId ? referrers.sitemap : (referrers.page ?? referrers.sitemap);
  return { referrers, ancestors: last ? [last, ...(await walk(last, stepBack))].reverse() : [] };
}

export type CatalogReports = ReturnType<typeof catalogReports>;

export function catalogReports(db: Db) {
  const urls = selectUrls(db);
  const storedRules = rulesCache();

  return {
    state: () => readState(db),
    configuration: () => readConfiguration(db),
    wayTo: (record: UrlRecord | undefined) => wayTo(db, record),
    urls: (filter: UrlFilter, afterId: number, limit: number) =>
      pageAfter(filterUrls(urls, filter), afterId, limit).execute(),
    seeds: (limit: number) => urls.where(hasFlag(Flag.seed)).orderBy('id').limit(limit).execute(),

    /** What has been refused as a trap, by reason, the largest first. It reads every such record. */
    traps: (limit: number) =>
      db
        .selectFrom('urls')
        .select(({ fn }) => ['detail', fn.countAll<number>().as('count'), fn.min('url').as('url')])
        .where(sql<boolean>`outcome = 'trap' AND ${UNCOMMON_OUTCOME}`)
        .groupBy(['host', 'detail'])
        .orderBy('count', 'desc')
        .limit(limit)
        .$narrowType<{ detail: string }>()
        .execute(),

    /** The rows of one round for the ids above `afterId` and up to `throughId`. */
    async report(round: number, afterId: number, throughId: number): Promise<ReportRow[]> {
      const state = await readState(db);
      // A URL that no kept round has evaluated, such as a pushed one, is listed with the oldest round.
      const isOldest = round <= state.round.number - (await storedRules(db, state)).settings.keepRounds + 1;
      const rows = await roundRows(db, round, isOldest, sql`urls.id > ${afterId} AND urls.id <= ${throughId}`);
      await followRedirects(db, rows, round);
      return rows;
    },

    /** The rows of the URLs that were visited last, the latest first. */
    async latestReport(limit: number): Promise<ReportRow[]> {
      const visited = urls.where('visitedAt', 'is not', null).where(lacksFlag(Flag.sitemap));
      const rows = await visited.orderBy('visitedAt', 'desc').orderBy('id', 'desc').limit(limit).execute();
      await followRedirects(db, rows, (await readState(db)).round.number);
      return rows;
    },
  };
}
