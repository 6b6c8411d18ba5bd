/*
 * A commit that runs beside others changes its own copy of the state row, like any other. Its tail then adds the
 * differences to the stored row. That is right for counters only, so any other change makes the commit run alone.
 */

import { type RawBuilder, sql } from 'kysely';
import { MustRunAlone, type SideTransaction } from '../../db/index.js';
import type { CrawlState } from '../../model/index.js';

/* Values are named by their paths in the state, such as `round.pages`. */
const COUNTER =
  /^(outcomes|lanes|counts|hopsIn|hopsOut|converters)\.|^last\.(url|document|change|leaseToken)$|^(round|session)\.(?!number|startedAt|endedAt|incidents)/;
/** The higher of two values wins. */
const HIGHEST = /^(run\.seenAt|session\.startedAt|templates\.due)$/;
/** These have no entry while they are zero. */
const SPARSE = /^(outcomes|hopsIn|hopsOut)\./;

/** A limit on a sum of counters. What happens when it is reached is left to a commit that runs alone. */
export interface Ceiling {
  counters: string[];
  limit: number;
}

type Node = Record<string, unknown>;
const isNode = (value: unknown): value is Node => typeof value === 'object' && value !== null;

/** The sum of these counters in the stored row, for a statement in the tail. */
export function storedSum(counters: string[]): RawBuilder<number> {
  return sql`(SELECT COALESCE(sum((state #>> string_to_array(counter, '.'))::bigint), 0)::bigint
    FROM (SELECT value::jsonb AS state FROM meta WHERE name = 'state' OFFSET 0) AS stored, unnest(${counters}::text[]) AS counter)`;
}

/** The counter becomes `add` more than it is, and at least `least`. */
interface Change {
  path: string[];
  add?: number;
  least?: number;
  isSparse?: boolean;
}

function* changesIn(before: Node, after: Node, parent: string[] = []): Generator<Change> {
  for (const key of Object.keys({ ...before, ...after })) {
    const [old, current] = [before[key], after[key]];
    if (old === current) continue;
    const path = [...parent, key];
    if (isNode(old) && isNode(current)) {
      yield* changesIn(old, current, path);
      continue;
    }
    const [name, from, to] = [path.join('.'), old ?? 0, current ?? 0];
    if (typeof from !== 'number' || typeof to !== 'number') throw new MustRunAlone();
    if (COUNTER.test(name)) yield { path, add: to - from, isSparse: SPARSE.test(name) };
    else if (!HIGHEST.test(name)) throw new MustRunAlone();
    else if (to > from) yield { path, least: to };
  }
}

/** Has the tail apply a commit's changes to the stored row, one after another. */
export function addCounters(side: SideTransaction, before: CrawlState, after: CrawlState): void {
  const changes = [...changesIn({ ...before }, { ...after })];
  if (!changes.length) return;
  side.atCommit(sql`WITH RECURSIVE steps (done, state) AS (
      SELECT 0, value::jsonb FROM meta WHERE name = 'state'
      UNION ALL
      SELECT done + 1, CASE WHEN "isSparse" AND total = 0 THEN state #- path ELSE jsonb_set(state, path, to_jsonb(total)) END
      FROM steps,
        jsonb_to_record(${JSON.stringify(changes)}::jsonb -> done) AS (path text[], add numeric, "least" numeric, "isSparse" boolean),
        GREATEST(COALESCE((state #>> path)::numeric, 0) + COALESCE(add, 0), "least") AS total
      WHERE done < ${changes.length})
    UPDATE meta SET value = state::text FROM steps WHERE name = 'state' AND done = ${changes.length}`);
}

/** Makes sure that this commit is not the one that reaches a ceiling. Call it after `addCounters`. */
export function stayBelow(side: SideTransaction, before: CrawlState, after: CrawlState, ceiling: Ceiling): void {
  const paths = ceiling.counters.map((name) => name.split('.'));
  const sumIn = (state: CrawlState): number =>
    paths.reduce((sum, path) => sum + Number(path.reduce<unknown>((at, key) => (at as Node)[key], state) ?? 0), 0);
  const [from, to] = [sumIn(before), sumIn(after)];
  if (from >= ceiling.limit || to <= from) return;
  if (to >= ceiling.limit) throw new MustRunAlone();
  side.requireAtCommit(sql`${storedSum(ceiling.counters)} < ${ceiling.limit}`);
}
