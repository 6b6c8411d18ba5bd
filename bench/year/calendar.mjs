import pg from 'pg';
import clock from './clock.cjs';

const DAY = 86_400_000;
/** The days lie in the past, because PostgreSQL compares its clock with the real times of its sessions. */
const FIRST_DAY = -1000;

/**
 * Returns a function that moves the clocks to a day. Seine reads the time from PostgreSQL if it has one, so that
 * database's clock is replaced for good. Give it a scratch database, as a superuser.
 */
export async function startCalendar(database) {
  async function execute(statement) {
    if (!database) return;
    const client = new pg.Client(database);
    await client.connect();
    await client.query(statement).finally(() => client.end());
  }
  async function goTo(day) {
    const offset = (FIRST_DAY + day) * DAY;
    await execute(`CREATE OR REPLACE FUNCTION pg_catalog.clock_timestamp() RETURNS timestamptz LANGUAGE sql
      AS $$ SELECT pg_catalog.real_timestamp() + interval '${offset / 1000} seconds' $$`);
    clock.setOffset(offset);
  }
  await execute('ALTER FUNCTION pg_catalog.clock_timestamp() RENAME TO real_timestamp');
  await goTo(0);
  return goTo;
}
