import { sql } from 'kysely';
import { parsePeriod } from '../catalog/index.js';
import type { Db } from '../db/index.js';
import type { Consumer, Hook } from './tables.js';

/** A sink's backlog is counted up to here, so that status costs the same however far behind the sink is. */
const MAX_BEHIND = 20_000;

export type ConsumerProgress = Consumer & { rejected: number; behind: number };

export async function consumerProgress(db: Db, lastChange: number): Promise<ConsumerProgress[]> {
  const rejected = sql<number>`(SELECT COUNT(*) FROM rejections WHERE consumer = consumers.name)`.as('rejected');
  const consumers = await db.selectFrom('consumers').selectAll().select(rejected).orderBy('name').execute();
  const behind = async (position: number): Promise<number> => {
    if (lastChange - position > MAX_BEHIND) return lastChange - position;
    const after = (table: 'documents' | 'tombstones') => db.selectFrom(table).select('seq').where('seq', '>', position);
    return db.count(after('documents').unionAll(after('tombstones')));
  };
  return Promise.all(consumers.map(async (consumer) => ({ ...consumer, behind: await behind(consumer.position) })));
}

export type DeliveryReports = ReturnType<typeof deliveryReports>;

export const deliveryReports = (db: Db) => ({
  consumers: () => db.selectFrom('consumers').selectAll().execute(),
  /** What sinks have refused of these documents. */
  rejections: (ids: string[]) => db.selectFrom('rejections').selectAll().where('id', 'in', ids).execute(),
  /** The oldest event that a hook has not taken yet. */
  async nextHook(hook: Hook) {
    const row = await db
      .selectFrom('hooks')
      .selectAll()
      .where('consumer', '=', hook)
      .orderBy('id')
      .limit(1)
      .executeTakeFirst();
    return row && { id: row.id, period: parsePeriod(row.body) };
  },
});
