import type { CommitBatch } from '../../catalog/commit-batch.js';
import { bump } from '../../catalog/tally.js';
import type { CrawlState } from '../../model/index.js';
import type { Settings } from '../../settings/index.js';

/* The deadline of groups that are sent in parts. In an open group's rows, `finishedAt` is when their part arrived. */

/** It needs only the state row. Nothing expires in a collection that takes no changes. */
export const groupsMayBeOverdue = (state: CrawlState, { partialTimeout }: Settings, now: number): boolean =>
  Boolean(state.items.open) && now - state.partsSince >= partialTimeout && !state.readOnly && !state.following;

/** The enqueue-ids of the groups that have had no part for `partialTimeout`. The caller must abort them. */
export async function takeOverdue({ sql, state, rules, now }: CommitBatch): Promise<string[]> {
  if (!groupsMayBeOverdue(state, rules.settings, now)) return [];
  // Format 2 kept no time with a part, so its wait begins now.
  await sql.run(`UPDATE items SET finishedAt = ? WHERE stage = 'open' AND finishedAt IS NULL`, now);
  const groups = await sql.all<{ groupId: string; lastPartAt: number }>(
    `SELECT groupId, MAX(finishedAt) AS lastPartAt FROM items WHERE stage = 'open' GROUP BY groupId ORDER BY MIN(id)`,
  );
  const overdue: string[] = [];
  state.partsSince = now;
  for (const { groupId, lastPartAt } of groups) {
    if (now - lastPartAt >= rules.settings.partialTimeout) overdue.push(groupId);
    else state.partsSince = Math.min(state.partsSince, lastPartAt);
  }
  return overdue;
}

/** Without this row, the parts that come late would be taken for a whole group, and half of one would be applied. */
export async function markExpired({ sql, state }: CommitBatch, groupId: string): Promise<void> {
  const id = ++state.last.item;
  await sql.run(
    `INSERT INTO items (id, operation, stage, groupId, body) VALUES (?, ?, 'expired', ?, '{}')`,
    ...[id, id, groupId],
  );
  bump(state.items, 'expired', 1);
  state.counts.expiredGroups++;
}

/** Whether a part belongs to a group that has expired. After the last part, the enqueue-id is free again. */
export async function isLatePart({ sql, state }: CommitBatch, groupId: string, partial: boolean): Promise<boolean> {
  if (!state.items.expired) return false;
  const [row] = await sql.all<{ id: number }>(`SELECT id FROM items WHERE groupId = ? AND stage = 'expired'`, groupId);
  if (row && !partial) {
    await sql.run('DELETE FROM items WHERE id = ?', row.id);
    bump(state.items, 'expired', -1);
  }
  return row !== undefined;
}
