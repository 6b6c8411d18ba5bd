import { type RawBuilder, sql } from 'kysely';
import type { Outcome } from '../model/index.js';

/* Conditions on the tables `urls` and `hosts`. Their values are literal, because a partial index needs that to match. */

export type Condition = RawBuilder<boolean>;

/** The URL has at least one of these flags, or none of them. */
export const hasFlag = (flags: number): Condition => sql`(flags & ${sql.lit(flags)}) > 0`;
export const lacksFlag = (flags: number): Condition => sql`(flags & ${sql.lit(flags)}) = 0`;
export const HAS_DOCUMENT: Condition = sql`documents > 0`;
export const HAS_FAILED: Condition = sql`failures > 0`;
/** Add this to a condition on the outcome, so that the index on outcomes is used. That index leaves out these two. */
export const UNCOMMON_OUTCOME: Condition = sql`outcome NOT IN ('pending', 'indexed')`;
/** This is written so that it cannot use the index on outcomes, for a query that has a narrower index. */
export const hasOutcome = (outcome: Outcome): Condition => sql`outcome || '' = ${sql.lit(outcome)}`;

/** The keys of a host, in either scheme, whose path and query begin with `prefix`. It reads two ranges of an index. */
export function keysUnder(host: string, prefix: string): Condition {
  const range = (start: string) => sql`(key >= ${start} AND key < ${`${start}\x7f`})`;
  return sql`(${range(`http://${host}${prefix}`)} OR ${range(`https://${host}${prefix}`)})`;
}

export const HAS_PENDING: Condition = sql`pending > 0`;
export const IS_TROUBLED: Condition = sql`health <> 'ok'`;
