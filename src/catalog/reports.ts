import type { Outlet, Overview, Rejected, ReportRow, Reports, UrlFacts } from '../app/store/store.js';
import { inScope, knownRoots } from '../crawl/frontier/admission.js';
import { isAlive, processExists, readWorkers } from '../crawl/frontier/workers.js';
import { incidentsOn, largestIncidents } from '../crawl/incidents/incident-table.js';
import { closedFamilyOf } from '../crawl/traps/family-table.js';
import type { Database, Param, Sql } from '../db/database.js';
import type { AuditEntry } from '../enqueue/items.js';
import {
  documentIds,
  Flag,
  type HostRecord,
  hostOf,
  isWebUrl,
  sitemapKey,
  type UrlRecord,
  type VisitRecord,
} from '../model/index.js';
import { scopeProbes, trustRoot } from '../policy/index.js';
import { isAtWork, readFollowers } from '../replication/replica.js';
import { parsePeriod, readConfiguration, readState } from './meta.js';
import { HISTORY } from './tables.js';
import { rulesCache } from './transaction.js';
import { urlConditions } from './url-conditions.js';

const HOSTS_SHOWN = 20;
const LONGEST_PATH = 200;
/** A sink's backlog is counted up to here, so that status costs the same however far behind it is. */
const MAX_BEHIND = 20_000;

const urlsWhere = (sql: Sql, condition: string, ...params: Param[]): Promise<UrlRecord[]> =>
  sql.all<UrlRecord>(`SELECT * FROM urls WHERE ${condition}`, ...params);

async function outletsOf(sql: Sql, lastChange: number): Promise<Overview['outlets']> {
  const outlets = await sql.all<Outlet & { rejected: number }>(
    'SELECT *, (SELECT COUNT(*) FROM rejections WHERE outlet = outlets.name) AS rejected FROM outlets ORDER BY name',
  );
  const count = (table: string): string => `(SELECT COUNT(*) FROM ${table} WHERE seq > ?)`;
  return Promise.all(
    outlets.map(async (outlet) => {
      const { position } = outlet;
      if (lastChange - position > MAX_BEHIND) return { ...outlet, behind: lastChange - position };
      const [row] = await sql.all<{ n: number }>(
        `SELECT ${count('documents')} + ${count('tombstones')} AS n`,
        position,
        position,
      );
      return { ...outlet, behind: row?.n ?? 0 };
    }),
  );
}

/** The rows of one round: as they stand for URLs that no later round has evaluated, and from history for the rest. */
function roundRows(
  sql: Sql,
  round: number,
  oldest: boolean,
  condition: string,
  ...params: Param[]
): Promise<ReportRow[]> {
  const columns = (table: string): string =>
    `u.key, u.url, u.discoveredAt, ${HISTORY.columns.map((column) => `${table}.${column} AS ${column}`).join(', ')}`;
  return sql.all<ReportRow>(
    `SELECT ${columns('u')} FROM urls u WHERE ${condition} AND u.round ${oldest ? '<=' : '='} ? AND (u.flags & ${Flag.sitemap}) = 0
     UNION ALL SELECT ${columns('h')} FROM urls u CROSS JOIN history h WHERE ${condition} AND h.round = ? AND h.id = u.id
     ORDER BY id`,
    ...params,
    round,
    ...params,
    round,
  );
}

async function followRedirects(sql: Sql, rows: ReportRow[], round: number): Promise<void> {
  let open = rows.filter((row) => row.outcome === 'redirect').map((row) => ({ row, key: row.target, seen: [row.key] }));
  while (open.length) {
    const keys = open.flatMap(({ key }) => key ?? []);
    const found = [
      ...(await urlsWhere(sql, 'key IN ?', keys)),
      ...(await roundRows(sql, round, false, 'u.key IN ?', keys)),
    ];
    const targets = new Map(found.map((target) => [target.key, { ...target }]));
    open = open.flatMap(({ row, key, seen }) => {
      const target = targets.get(key ?? '');
      if (!target) return [];
      row.redirectedTo = target.url;
      if (target.outcome !== 'redirect' || seen.includes(target.key) || seen.length > LONGEST_PATH) return [];
      row.redirects += target.redirects;
      return [{ row, key: target.target, seen: [...seen, target.key] }];
    });
  }
}

async function walk(
  start: UrlRecord | undefined,
  step: (from: UrlRecord) => Promise<UrlRecord[]>,
): Promise<UrlRecord[]> {
  const path: UrlRecord[] = [];
  for (let at = start; at && path.length < LONGEST_PATH; ) {
    const [next]: UrlRecord[] = await step(at);
    at = next && next.id !== start?.id && !path.some(({ id }) => id === next.id) ? next : undefined;
    if (at) path.push(at);
  }
  return path;
}

async function widerScope(sql: Sql, keys: string[]): Promise<UrlFacts['widerScope']> {
  for (const scope of ['host', 'domain'] as const) {
    const probes = keys.filter(isWebUrl).flatMap((key) => scopeProbes(key, scope));
    if ((await knownRoots(sql, probes)).size) return scope;
  }
  return 'any';
}

export function createReports(database: Database): Reports {
  const { sql } = database;
  const storedRules = rulesCache();
  const rules = async () => storedRules(sql, await readState(sql));
  const hostsWhere = (condition: string, ...params: Param[]) =>
    sql.all<HostRecord>(`SELECT * FROM hosts WHERE ${condition}`, ...params);
  const isInScope = async (key: string): Promise<boolean> => (await inScope(sql, await rules(), [key])).has(key);

  return {
    state: () => readState(sql),
    configuration: () => readConfiguration(sql),
    inScope: isInScope,
    widerScope: (keys) => widerScope(sql, keys),
    trusts: async (hostname) => (await knownRoots(sql, [trustRoot(hostname)])).size > 0,

    async overview() {
      const [state, now] = [await readState(sql), await database.now()];
      const { leaseTime } = (await storedRules(sql, state)).settings;
      const workers = await readWorkers(sql, `endedAt IS NULL OR round = ${state.round.number}`);
      for (const worker of workers) if (!isAlive(worker, leaseTime, now)) worker.endedAt ??= worker.seenAt;
      if (state.vacuuming && !processExists(state.vacuuming)) state.vacuuming = null;
      if (state.following && !isAtWork(state.following, leaseTime, now)) state.following.holder = null;
      const hosts = [
        ...(await hostsWhere(`pending > 0 AND abandoned = 0 ORDER BY pending DESC LIMIT ${HOSTS_SHOWN}`)),
        ...(await hostsWhere(`pending > 0 AND abandoned = 1 ORDER BY pending DESC LIMIT ${HOSTS_SHOWN}`)),
        ...(await hostsWhere('pending > 0 AND gap IS NOT NULL ORDER BY pending * gap DESC LIMIT 5')),
        ...(await hostsWhere(`health <> 'ok' LIMIT ${HOSTS_SHOWN}`)),
      ];
      const distinct = [...new Map(hosts.map((host) => [host.name, host])).values()].sort(
        (a, b) => b.pending - a.pending,
      );
      const followers = await readFollowers(sql, now);
      const incidents = await largestIncidents(sql, state);
      return {
        state,
        now,
        workers,
        followers,
        incidents,
        hosts: distinct,
        outlets: await outletsOf(sql, state.last.change),
      };
    },

    urls(filter, afterId, limit) {
      const [condition, ...params] = urlConditions(filter);
      return urlsWhere(sql, `id > ? AND ${condition} ORDER BY id LIMIT ?`, afterId, ...params, limit);
    },

    traps: (limit) =>
      sql.all(
        `SELECT detail, COUNT(*) AS count, MIN(url) AS url FROM urls WHERE outcome = 'trap' AND outcome NOT IN ('pending', 'indexed')
         GROUP BY host, detail ORDER BY count DESC LIMIT ?`,
        limit,
      ),

    seeds: (limit) => urlsWhere(sql, `(flags & ${Flag.seed}) > 0 ORDER BY id LIMIT ?`, limit),

    async facts(key) {
      const records = await urlsWhere(sql, 'key IN ?', [key, sitemapKey(key)]);
      const record = records.find((found) => found.key === key) ?? records[0];
      const origin = isWebUrl(key) ? new URL(key).origin : '';
      const [robots] = await sql.all<{ body: string }>('SELECT body FROM robots WHERE origin = ?', origin);
      const id = record?.id ?? 0;
      const targets = await walk(record, (from) =>
        urlsWhere(sql, 'key = ?', from === record || from.outcome === 'redirect' ? (from.target ?? '') : ''),
      );
      return {
        record,
        inScope: await isInScope(key),
        widerScope: await widerScope(sql, [(record?.outcome === 'redirect' && targets.at(-1)?.key) || key]),
        host: (await hostsWhere('name = ?', hostOf(key)))[0],
        robots: robots?.body,
        ancestors: (await walk(record, ({ parentId }) => urlsWhere(sql, 'id = ?', parentId ?? 0))).reverse(),
        targets,
        incidents: await incidentsOn(sql, hostOf(key)),
        closedFamily: record ? undefined : await closedFamilyOf(sql, key),
        visits: await sql.all<VisitRecord>(
          'SELECT at, round, outcome, status, tries, detail, changed FROM visits WHERE urlId = ? ORDER BY at DESC',
          id,
        ),
        rejections: await sql.all<Rejected>(
          'SELECT * FROM rejections WHERE id IN ?',
          documentIds(key, Math.max(1, record?.documents ?? 0)),
        ),
      };
    },

    async report(round, afterId, throughId) {
      const state = await readState(sql);
      // A URL that no kept round has evaluated, such as a pushed one, is listed with the oldest.
      const oldest = round <= state.round.number - (await storedRules(sql, state)).settings.keepRounds + 1;
      const rows = await roundRows(sql, round, oldest, 'u.id > ? AND u.id <= ?', afterId, throughId);
      await followRedirects(sql, rows, round);
      return rows;
    },

    async latestReport(limit) {
      const visited = `visitedAt IS NOT NULL AND (flags & ${Flag.sitemap}) = 0`;
      const rows = await urlsWhere(sql, `${visited} ORDER BY visitedAt DESC, id DESC LIMIT ?`, limit);
      await followRedirects(sql, rows, (await readState(sql)).round.number);
      return rows;
    },

    async periods(kind, before, limit) {
      const rows = await sql.all<{ body: string }>(
        'SELECT body FROM periods WHERE kind = ? AND number < ? ORDER BY number DESC LIMIT ?',
        kind,
        before,
        limit,
      );
      return rows.map(({ body }) => parsePeriod(body));
    },

    async nextHook(outlet) {
      const [row] = await sql.all<{ id: number; body: string }>(
        'SELECT id, body FROM hooks WHERE outlet = ? ORDER BY id LIMIT 1',
        outlet,
      );
      return row && { id: row.id, period: parsePeriod(row.body) };
    },

    async results(tickets) {
      const rows = await sql.all<{ id: number; result: string }>(
        `SELECT id, result FROM items WHERE id IN ? AND stage = 'done'`,
        tickets,
      );
      return rows.map(({ id, result }) => [id, JSON.parse(result)]);
    },

    outlets: () => sql.all<Outlet>('SELECT * FROM outlets'),
    rejections: (ids) => sql.all<Rejected>('SELECT * FROM rejections WHERE id IN ?', ids),

    audit: (originator, limit) =>
      originator === null
        ? sql.all<AuditEntry>('SELECT * FROM audit ORDER BY id LIMIT ?', limit)
        : sql.all<AuditEntry>('SELECT * FROM audit WHERE originator = ? ORDER BY id LIMIT ?', originator, limit),

    checkpoint: async (name) =>
      (await sql.all<{ value: string }>('SELECT value FROM checkpoints WHERE name = ?', name))[0]?.value,
  };
}
