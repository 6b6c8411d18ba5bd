import pg from 'pg';

/* Every setting is made with SET LOCAL, so it ends with its transaction and holds whatever the session had before. */

/** A row if the server was built with LZ4. The view is too slow to read in each transaction. */
export const HAS_LZ4 = `SELECT FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)`;

/**
 * Unless pg_temp is named, it is searched first, and another program's temporary table could hide one of the schema's.
 *
 * Tables grow by orders of magnitude before their statistics catch up, so the planner is kept to the indexes that each
 * query was written for. That inflates the cost of the few scans that remain, which would set off the JIT.
 */
export const beginRead = (schema: string): string => `
  BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL search_path = ${pg.escapeIdentifier(schema)}, pg_temp;
  SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL random_page_cost = 1.1;
  SET LOCAL standard_conforming_strings = on; SET LOCAL extra_float_digits = 3;
  SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0`;

/** A stricter synchronous_commit, such as remote_apply, is left as it is. */
export const beginWrite = (schema: string, hasLz4: boolean): string => `${beginRead(schema)};
  SET LOCAL idle_in_transaction_session_timeout = '2min'; ${hasLz4 ? 'SET LOCAL default_toast_compression = lz4;' : ''}
  SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`;
