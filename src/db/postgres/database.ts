import { sql } from 'kysely';
import { Semaphore } from '../../model/index.js';
import type { Database } from '../database.js';
import { refuseNewer } from '../migrations.js';
import { MustRunAlone, WriteConflict } from '../side-transaction.js';
import type { Connections } from './connections.js';
import { lockAlone, lockBeside, whileEvicting } from './locks.js';
import { BEGIN_ATTEMPT, SideAttempt } from './side-attempt.js';

const CLOCK = 'SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint AS now';
const READ_STATE = `SELECT value FROM meta WHERE name = 'state'; ${CLOCK}; SELECT value FROM meta WHERE name = 'format'`;
/** After this many conflicts a transaction runs alone, where it can meet none. */
const SIDE_ATTEMPTS = 3;

export function postgresDatabase(connections: Connections, readLeaseTime: () => Promise<number>): Database {
  const { db, schema } = connections;
  const attempt: Database['write'] = (work, beside) =>
    connections.transaction(async (transaction) => {
      const lock = beside ? `${lockBeside(schema, beside.name)}; ${BEGIN_ATTEMPT}` : lockAlone(schema);
      const results = await whileEvicting(transaction.script(`${lock}; ${READ_STATE}`), connections, readLeaseTime);
      const [begun = {}, state, clock, format] = results.slice(-4).map(([row]) => row);
      refuseNewer(Number(format?.value), 'The collection');
      const side = beside && new SideAttempt(transaction, beside, begun);
      const result = await work((side ?? transaction).db, state?.value as string, clock?.now as number, side);
      await side?.sendTail();
      return result;
    });

  const write: Database['write'] = async (work, beside) => {
    for (let attempts = 0; beside && attempts < SIDE_ATTEMPTS; attempts++) {
      try {
        return await attempt(work, beside);
      } catch (error) {
        if (error instanceof MustRunAlone) break;
        if (!(error instanceof WriteConflict)) throw error;
      }
    }
    return attempt(work);
  };

  // A process waits for the lock on one connection, which leaves the others free.
  const mutex = new Semaphore(1);
  return {
    db,

    write: (work, beside) => mutex.run(() => write(work, beside)),
    now: async () => (await sql.raw<{ now: number }>(CLOCK).execute(db)).rows[0]?.now as number,

    /** No dump holds old rows. In the files, and in the server's log of writes, they last until their space is reused. */
    erasing: (_, work) => work(),

    /** Not VACUUM FULL, which would shut out every worker and reader while it ran. */
    async vacuum() {
      const { rows: tables } = await sql<{ name: string }>`SELECT format('%I.%I', schemaname, tablename) AS name
        FROM pg_tables WHERE schemaname = ${schema}`.execute(db);
      // One statement for each, since a role's statement_timeout cannot be lifted outside a transaction.
      for (const { name } of tables) await connections.outsideTransaction(`VACUUM (ANALYZE) ${name}`);
    },
  };
}
