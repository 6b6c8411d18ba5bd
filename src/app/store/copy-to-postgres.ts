import { Connections, migratePostgres, schemaOf, type Tables, tablesOf } from '../../db/index.js';
import { JobError } from '../../model/index.js';
import { FEATURES } from './features.js';

const MAX_ROWS = 2000;
const MAX_CHARACTERS = 4_000_000;

function* batches(rows: Iterable<object>): Generator<object[]> {
  let [batch, characters]: [object[], number] = [[], 0];
  for (const row of rows) {
    batch.push(row);
    for (const value of Object.values(row))
      if (typeof value === 'string' || value instanceof Uint8Array) characters += value.length;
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
  const connections = new Connections(url, schemaOf(collection));
  const tables = tablesOf(FEATURES);
  await migratePostgres(connections, FEATURES, async ({ db, script }, from) => {
    if (from > 0) {
      throw new JobError(
        'failed',
        `There is a collection "${collection}" in ${connections.server} already. Nothing was copied. Remove it, or use another database.`,
      );
    }
    for (const table of tables) {
      let previous: Promise<unknown> | undefined;
      for (const batch of batches(rowsOf(table.name))) {
        await db.put(table, batch as Tables[keyof Tables][]);
        // One batch is read while the server writes another, and no more than that is ever in memory.
        await previous;
        previous = script('SELECT');
        previous.catch(() => {});
      }
    }
    await script(`ANALYZE ${tables.map(({ name }) => name)}`);
  }).finally(() => connections.close());
}
