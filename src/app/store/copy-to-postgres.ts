import type { Indexable } from '../../db/database.js';
import { Connections } from '../../db/postgres/connections.js';
import { SHARED_TABLES } from '../../db/postgres/dialect.js';
import { migratePostgres, schemaOf } from '../../db/postgres/schema.js';
import { JobError } from '../../model/index.js';
import { postgresIndex } from '../../search/postgres-index.js';

const MAX_ROWS = 2000;
const MAX_CHARACTERS = 4_000_000;

function* batches(rows: Iterable<object>): Generator<object[]> {
  let [batch, characters]: [object[], number] = [[], 0];
  for (const row of rows) {
    batch.push(row);
    for (const value of Object.values(row)) if (typeof value === 'string') characters += value.length;
    if (batch.length < MAX_ROWS && characters < MAX_CHARACTERS) continue;
    yield batch;
    [batch, characters] = [[], 0];
  }
  if (batch.length) yield batch;
}

/**
 * Makes a collection from another's rows, which must be in the current format. It appears in one commit, or not at all.
 * Every row keeps its numbers, so cursors and sinks' positions stay true.
 */
export async function copyToPostgres(
  url: string,
  collection: string,
  rowsOf: (table: string) => Iterable<object>,
): Promise<void> {
  const schema = schemaOf(collection);
  const connections = new Connections(url, schema);
  await migratePostgres(connections, schema, async ({ sql, script }, from) => {
    if (from > 0) {
      throw new JobError(
        'failed',
        `There is a collection "${collection}" in ${connections.server} already. Nothing was copied. Remove it, or use another database.`,
      );
    }
    for (const [name, columns] of SHARED_TABLES) {
      let previous: Promise<unknown> | undefined;
      for (const batch of batches(rowsOf(name))) {
        await sql.put({ name, columns: [...columns.keys()] }, batch);
        if (name === 'documents') await postgresIndex.add(sql, batch as Indexable[]);
        // One batch is read while the server writes another, and no more than that is ever in memory.
        await previous;
        previous = script('SELECT');
        previous.catch(() => {});
      }
    }
    await script(`ANALYZE words, ${[...SHARED_TABLES.keys()].join()}`);
  }).finally(() => connections.close());
}
