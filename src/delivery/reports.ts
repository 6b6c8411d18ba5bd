import { sql } from 'kysely';
import { parsePeriod } from '../catalog/state.js';
import type { Db } from '../db/index.js';
import type { Hook, Outlet } from './tables.js';

/** A sink's backlog is counted up to here, so that status costs the same however far behind the sink is. */
const MAX_BEHIND = 20_000;

export type OutletProgress = Outlet & { rejected: number; behind: number };

export async function outletProgress(db: Db, lastChange: number): Promise<OutletProgress[]> {
  const rejected = sql<number>`(SELECT COUNT(*) FROM rejections WHERE outlet = outlets.name)`.as('rejected');
  const outlets = await db.selectFrom('outlets').selectAll().select(rejected).orderBy('name').execute();
  const behind = async (position: number): Promise<number> => {
    if (lastChange - position > MAX_BEHIND) return lastChange - position;
    const after = (table: 'documents' | 'tombstones') => db.selectFrom(table).select('seq').where('seq', '>', position);
    return db.count(after('documents').unionAll(after('tombstones')));
  };
  return Promise.all(outlets.map(async (outlet) => ({ ...outlet, behind: await behind(outlet.position) })));
}

export type DeliveryReports = ReturnType<typeof deliveryReports>;

export const deliveryReports = (db: Db) => ({
  outlets: () => db.selectFrom('outlets').selectAll().execute(),
  /** What sinks have refused of these documents. */
  rejections: (ids: string[]) => db.selectFrom('rejections').selectAll().where('id', 'in', ids).execute(),
  /** The oldest event that a hook has not taken yet. */
  async nextHook(hook: Hook) {
    const row = await db
      .selectFrom('hooks')
      .selectAll()
      .where('outlet', '=', hook)
      .orderBy('id')
      .limit(1)
      .executeTakeFirst();
    return row && { id: row.id, period: parsePeriod(row.body) };
  },
});
