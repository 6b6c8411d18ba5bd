/*
 * A deletion stays in the feed for as long as a consumer may hold what it deletes. One that has been taken out of the
 * settings can hold only what it was sent before. So it keeps a bounded number of tombstones however long it is away,
 * and misses none if it comes back.
 */

import { sql } from 'kysely';
import type { CommitBatch, Condition } from '../catalog/index.js';
import { CUSTOM_SINK, EMBEDDING_CONSUMER, sinkNames } from '../settings/index.js';
import { HOOKS, LOOP } from './tables.js';

const WITHOUT_DELETIONS = [...HOOKS, LOOP];

/** Notes how much the consumers that nobody is serving can have been sent. Serving one again takes the note away. */
export async function noteIdleConsumers({ db, state, rules: { settings } }: CommitBatch): Promise<void> {
  const set = [...sinkNames(settings), ...(settings.embeddings.url ? [EMBEDDING_CONSUMER] : [])];
  const unnoted = await db.selectFrom('consumers').select(['name', 'owner']).where('reach', 'is', null).execute();
  // A worker that stays up goes on owning a consumer that has been taken out of the settings.
  const idle = unnoted.flatMap(({ name, owner }) =>
    owner !== null && (set.includes(name) || name.startsWith(CUSTOM_SINK)) ? [] : name,
  );
  await db.updateTable('consumers').set({ reach: state.last.change }).where('name', 'in', idle).execute();
}

/** The condition that some consumer has yet to be sent a deletion in this table, and may hold what it deletes. */
export const awaitedByConsumer = (table: 'tombstones' | 'passage_changes'): Condition => sql`EXISTS (
  SELECT 1 FROM consumers WHERE name NOT IN (${sql.join(WITHOUT_DELETIONS)}) AND position < ${sql.id(table, 'seq')}
  AND (reach IS NULL OR reach >= ${sql.id(table, 'firstSeq')}))`;
