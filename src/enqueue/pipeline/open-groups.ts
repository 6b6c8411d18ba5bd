import { sql } from 'kysely';
import { bump, type CommitBatch } from '../../catalog/index.js';
import { blankRow } from '../../db/index.js';
import type { CrawlState } from '../../model/index.js';
import type { Settings } from '../../settings/index.js';
import { enqueueState, ITEMS } from '../tables.js';

/* The deadline of groups that are sent in parts. In an open group's rows, `finishedAt` is when their part arrived. */

/** It needs only the state row. Nothing expires in a collection that takes no changes. */
export const groupsMayBeOverdue = (state: CrawlState, { partialTimeout }: Settings, now: number): boolean =>
  Boolean(enqueueState(state).items.open) &&
  now - enqueueState(state).partsSince >= partialTimeout &&
  !state.readOnly &&
  !state.following;

/** The enqueue-ids of the groups that have had no part for `partialTimeout`. The caller must abort them. */
export async function takeOverdue({ db, state, rules, now }: CommitBatch): Promise<string[]> {
  if (!groupsMayBeOverdue(state, rules.settings, now)) return [];
  // Format 2 kept no time with a part, so its wait begins now.
  await db
    .updateTable('items')
    .set({ finishedAt: now })
    .where('stage', '=', 'open')
    .where('finishedAt', 'is', null)
    .execute();
  const groups = await db
    .selectFrom('items')
    .select(['groupId', sql<number>`MAX("finishedAt")`.as('lastPartAt')])
    .where('stage', '=', 'open')
    .groupBy('groupId')
    .orderBy(sql`MIN(id)`)
    .$narrowType<{ groupId: string }>()
    .execute();
  const overdue: string[] = [];
  enqueueState(state).partsSince = now;
  for (const { groupId, lastPartAt } of groups) {
    if (now - lastPartAt >= rules.settings.partialTimeout) overdue.push(groupId);
    else enqueueState(state).partsSince = Math.min(enqueueState(state).partsSince, lastPartAt);
  }
  return overdue;
}

/** Without this row, the parts that come late would be taken for a whole group, and half of one would be applied. */
export async function markExpired({ db, state }: CommitBatch, groupId: string): Promise<void> {
  const id = ++enqueueState(state).last.item;
  await db.put(ITEMS, [{ ...blankRow(ITEMS), id, operation: id, stage: 'expired', groupId, body: '{}' }]);
  bump(enqueueState(state).items, 'expired', 1);
  enqueueState(state).counts.expiredGroups++;
}

/** Whether a part belongs to a group that has expired. After the last part, the enqueue-id is free again. */
export async function isLatePart({ db, state }: CommitBatch, groupId: string, partial: boolean): Promise<boolean> {
  if (!enqueueState(state).items.expired) return false;
  const row = await db
    .selectFrom('items')
    .select('id')
    .where('groupId', '=', groupId)
    .where('stage', '=', 'expired')
    .executeTakeFirst();
  if (row && !partial) {
    await db.deleteFrom('items').where('id', '=', row.id).execute();
    bump(enqueueState(state).items, 'expired', -1);
  }
  return row !== undefined;
}
