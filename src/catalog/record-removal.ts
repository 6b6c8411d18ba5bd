import type { UrlRecord } from '../model/index.js';
import type { CommitBatch } from './commit-batch.js';
import { tally } from './tally.js';

/** The rounds whose rows the report and the lists of changes may still have. */
function keptRounds({ state, rules }: CommitBatch): number[] {
  const latest = state.round.number;
  return Array.from({ length: Math.min(latest, rules.settings.keepRounds) }, (_, back) => latest - back);
}

/** The ids of those of the records that a kept round lists as deleted. */
export async function listedAsDeleted(commit: CommitBatch, records: UrlRecord[]): Promise<Set<number>> {
  const ids = records.map(({ id }) => id);
  const deleted = commit.db.selectFrom('round_changes').select('urlId').where('kind', '=', 'deleted');
  const rows = await deleted.where('round', 'in', keptRounds(commit)).where('urlId', 'in', ids).execute();
  return new Set(rows.map(({ urlId }) => urlId));
}

/**
 * Removes records that have no documents, with the rows that belong to them, and takes them out of the counters. Their
 * ids are never given out again. It ends the use of every record that the batch has read, as `write` does.
 */
export async function removeRecords(commit: CommitBatch, records: UrlRecord[]): Promise<void> {
  if (!records.length) return;
  const { db, state } = commit;
  for (const record of records) {
    commit.unqueue(record);
    commit.links.remove(record);
  }
  await commit.write();
  for (const record of records) tally(state, undefined, record, -1);
  const ids = records.map(({ id }) => id);
  await db.deleteFrom('urls').where('id', 'in', ids).execute();
  for (const table of ['visits', 'link_checks'] as const)
    await db.deleteFrom(table).where('urlId', 'in', ids).execute();
  await db.deleteFrom('history').where('round', 'in', keptRounds(commit)).where('id', 'in', ids).execute();
}
