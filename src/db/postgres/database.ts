import { sql } from 'kysely';
import { Semaphore } from '../../model/index.js';
import type { Database } from '../database.js';
import type { Db } from '../db.js';
import { refuseNewer } from '../migrations.js';
import type { Connections } from './connections.js';

const CLOCK = 'SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint AS now';
const STALL_CHECK_INTERVAL = 500;

/**
 * Ends the session that holds the state row, if the server has waited half a lease for its client: the others must be
 * heard again before their own leases run out. No server timeout does this for a client that stopped in the middle of
 * sending a statement or of reading its rows.
 */
async function evictStalled(db: Db, leaseTime: number): Promise<void> {
  await sql`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE backend_xid = (SELECT xmax FROM meta WHERE name = 'state') AND wait_event_type = 'Client'
    AND state_change < clock_timestamp() - ${Math.max(2 * STALL_CHECK_INTERVAL, leaseTime / 2)} * interval '1 millisecond'`.execute(
    db,
  );
}

/** The lock on the state row puts the commits of all processes in one order, which is the order of the change feed. */
export function postgresDatabase(connections: Connections, readLeaseTime: () => Promise<number>): Database {
  const { db } = connections;
  const write: Database['write'] = (work) =>
    connections.transaction(async (transaction) => {
      let evicting: Promise<void> | undefined;
      const watch = setInterval(() => {
        // If the server cannot be asked, the wait for the lock fails as well, and reports it.
        evicting ??= readLeaseTime()
          .then((leaseTime) => evictStalled(db, leaseTime))
          .catch(() => {})
          .then(() => (evicting = undefined));
      }, STALL_CHECK_INTERVAL);
      const [state, clock, format] = await transaction
        .script(
          `SELECT value FROM meta WHERE name = 'state' FOR UPDATE; ${CLOCK}; SELECT value FROM meta WHERE name = 'format'`,
        )
        .finally(() => clearInterval(watch));
      refuseNewer(Number(format?.[0]?.value), 'The collection');
      return work(transaction.db, state?.[0]?.value as string, clock?.[0]?.now as number);
    });

  // A process waits for the lock on one connection, which leaves the others free.
  const mutex = new Semaphore(1);
  return {
    db,

    write: (work) => mutex.run(() => write(work)),
    now: async () => (await sql.raw<{ now: number }>(CLOCK).execute(db)).rows[0]?.now as number,

    /** No dump holds old rows. In the files, and in the server's log of writes, they last until their space is reused. */
    erasing: (_, work) => work(),

    /** Not VACUUM FULL, which would shut out every worker and reader while it ran. */
    async vacuum() {
      const { rows: tables } = await sql<{ name: string }>`SELECT format('%I.%I', schemaname, tablename) AS name
        FROM pg_tables WHERE schemaname = ${connections.schema}`.execute(db);
      // One statement for each, since a role's statement_timeout cannot be lifted outside a transaction.
      for (const { name } of tables) await connections.outsideTransaction(`VACUUM (ANALYZE) ${name}`);
    },
  };
}
