/*
 * Every write transaction holds its collection's advisory lock, either alone or shared. The server grants it in order
 * of arrival, so transactions that run side by side cannot keep one that must run alone waiting for long.
 */

import { sql } from 'kysely';
import pg from 'pg';
import type { Connections } from './connections.js';

const STALL_CHECK_INTERVAL = 500;

const keyOf = (name: string): string => `hashtextextended(${pg.escapeLiteral(name)}, 0)`;

export const lockAlone = (schema: string): string => `SELECT pg_advisory_xact_lock(${keyOf(schema)})`;

export const lockBeside = (schema: string, name: string): string =>
  `SELECT pg_advisory_xact_lock_shared(${keyOf(schema)}), pg_advisory_xact_lock(${keyOf(`${schema} ${name}`)})`;

/**
 * Ends the sessions that hold the lock, if the server has waited half a lease for their clients: the others must be
 * heard again before their own leases run out. No server timeout does this for a client that stopped in the middle of
 * sending a statement or of reading its rows.
 */
async function evictStalled({ db, schema }: Connections, leaseTime: number): Promise<void> {
  await sql`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Client'
    AND state_change < clock_timestamp() - ${Math.max(2 * STALL_CHECK_INTERVAL, leaseTime / 2)} * interval '1 millisecond'
    AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 1
      AND ((classid::bigint << 32) | objid::bigint) = ${sql.raw(keyOf(schema))})`.execute(db);
}

/** Waits for statements that take the lock, and meanwhile evicts its stalled holders. */
export function whileEvicting<T>(
  locking: Promise<T>,
  connections: Connections,
  readLeaseTime: () => Promise<number>,
): Promise<T> {
  let evicting: Promise<void> | undefined;
  const watch = setInterval(() => {
    // If the server cannot be asked, the wait for the lock fails as well, and reports it.
    evicting ??= readLeaseTime()
      .then((leaseTime) => evictStalled(connections, leaseTime))
      .catch(() => {})
      .then(() => (evicting = undefined));
  }, STALL_CHECK_INTERVAL);
  return locking.finally(() => clearInterval(watch));
}
