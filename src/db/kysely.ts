/* The build bundles Kysely into this one file, because loading its 250 files would cost each thread a fifth of a second. */

export { Kysely, sql } from 'kysely';
