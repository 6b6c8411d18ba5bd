import { type CommitBatch, defineWriter, type StoreFeature } from '../catalog/index.js';
import { addColumns, type Beside, type Db, renameColumns } from '../db/index.js';
import type { Period } from '../model/index.js';
import {
  CONSUMERS,
  type Consumer,
  deliveryState,
  HOOK_EVENTS,
  HOOKS,
  type Hook,
  REJECTIONS,
  type Rejected,
} from './tables.js';

export interface Delivery {
  /** The position before this delivery. */
  after?: number | undefined;
  position?: number;
  error: string | null;
  /** It has moved the cursors of other consumers back. */
  rewoundOthers?: boolean;
  /** The documents that were sent, and those of them that were refused for good. */
  sent?: string[];
  rejected?: Pick<Rejected, 'id' | 'url' | 'reason'>[];
}

export const readConsumer = async (db: Db, name: string): Promise<Consumer> =>
  (await db.selectFrom('consumers').selectAll().where('name', '=', name).executeTakeFirst()) ?? {
    name,
    position: 0,
    owner: null,
    error: null,
    deliveredAt: null,
    reach: null,
  };

type Outcomes = Pick<Delivery, 'sent' | 'rejected'>;

async function recordRejections(db: Db, name: string, { sent = [], rejected = [] }: Outcomes, now: number) {
  if (sent.length) await db.deleteFrom('rejections').where('id', 'in', sent).where('consumer', '=', name).execute();
  await db.put(
    REJECTIONS,
    rejected.map((rejection) => ({ ...rejection, consumer: name, at: now })),
  );
}

/** A consumer's frequent writes touch only its own rows, so they need not stop the workers. */
const besideCrawl = (name: string): Beside => ({
  name: `consumer ${name}`,
  tables: ['consumers', 'rejections', 'hooks'],
});

/** Each consumer has its own position, so a dead one delays only itself and a new one starts from the beginning. */
export const feedWriter = defineWriter('feed', ({ transact, database }) => ({
  /** Takes a consumer unless another worker has it, and returns it either way. */
  claim: (name: string, workerId: string) =>
    database.write(async (db) => {
      const consumer = await readConsumer(db, name);
      if (consumer.owner !== null && consumer.reach === null) return consumer;
      consumer.owner ??= workerId;
      consumer.reach = null;
      await db.put(CONSUMERS, [consumer]);
      return consumer;
    }, besideCrawl(name)),

  /** Returns false if the worker no longer owns the consumer, or the consumer is no longer where the delivery began. */
  advance: (name: string, workerId: string, delivery: Delivery) =>
    database.write(async (db, _, now) => {
      const { after, position, error } = delivery;
      const consumer = await readConsumer(db, name);
      if (consumer.owner !== workerId) {
        // A worker that stalled may have overwritten what its successor sent since, so all of that is sent again.
        if (after !== undefined && after < consumer.position)
          await db.put(CONSUMERS, [{ ...consumer, position: after }]);
        return false;
      }
      if (after !== undefined && after !== consumer.position) return false;
      await db.put(CONSUMERS, [{ ...consumer, error, ...(position !== undefined && { position, deliveredAt: now }) }]);
      await recordRejections(db, name, delivery, now);
      const hook = HOOKS.find((one) => one === name);
      if (hook && position !== undefined)
        await db.deleteFrom('hooks').where('consumer', '=', hook).where('id', '<=', position).execute();
      return true;
    }, besideCrawl(name)),

  /** Notes what became of changes that were sent out of turn, by someone who does not hold the consumer. */
  record: (name: string, outcomes: Outcomes) =>
    transact(async ({ db, now }) => {
      await db.put(CONSUMERS, [{ ...(await readConsumer(db, name)), reach: null }]);
      await recordRejections(db, name, outcomes, now);
    }),

  /** A worker that holds the consumer finds this out at its next `advance`. */
  rewind: (name: string) =>
    transact(async ({ db }) => db.put(CONSUMERS, [{ ...(await readConsumer(db, name)), position: 0 }])),

  /**
   * Moves a consumer on to where its sink has been found to be, if it is still at `from`. One that a worker holds stays,
   * because that worker may yet write an older version, and must then follow it with the newer.
   */
  catchUp: (name: string, from: number, position: number) =>
    transact(async ({ db, now }) => {
      const consumer = await readConsumer(db, name);
      if (consumer.owner !== null || consumer.position !== from || position < from) return;
      await db.put(CONSUMERS, [{ ...consumer, position, error: null, deliveredAt: now }]);
    }),
}));

export type Feed = ReturnType<typeof feedWriter.create>;

/** Frees the consumers of one owner, or all of them. */
export async function releaseConsumers(db: Db, owner?: string): Promise<void> {
  const release = db.updateTable('consumers').set({ owner: null });
  await (owner === undefined ? release : release.where('owner', '=', owner)).execute();
}

/** A sink keeps its position and its rejections. If the new name has its own already, those are kept instead. */
export async function renameConsumer(db: Db, from: string, to: string): Promise<void> {
  if (await db.exists(db.selectFrom('consumers').select('name').where('name', '=', to))) {
    await db.deleteFrom('consumers').where('name', '=', from).execute();
    await db.deleteFrom('rejections').where('consumer', '=', from).execute();
  } else {
    await db.updateTable('consumers').set({ name: to }).where('name', '=', from).execute();
    await db.updateTable('rejections').set({ consumer: to }).where('consumer', '=', from).execute();
  }
}

/** Stores the end of a session or round for those of the hooks that are set, in the same commit as the end itself. */
export function queueHookEvents({ db, state, rules }: CommitBatch, hooks: Hook[], period: Period): Promise<void> {
  const wanted = hooks.filter((hook) => rules.settings[hook] !== null);
  const events = wanted.map((consumer) => ({
    id: ++deliveryState(state).last.hook,
    consumer,
    body: JSON.stringify(period),
  }));
  return db.put(HOOK_EVENTS, events);
}

export const deliveryFeature: StoreFeature = {
  tables: [CONSUMERS, REJECTIONS, HOOK_EVENTS],
  writers: [feedWriter],
  migrations: {
    async 3(db) {
      await db.schema.alterTable('outlets').renameTo('consumers').execute();
      await addColumns(db, CONSUMERS, 'reach');
      for (const table of [REJECTIONS, HOOK_EVENTS]) await renameColumns(db, table, { outlet: 'consumer' });
    },
  },
};
