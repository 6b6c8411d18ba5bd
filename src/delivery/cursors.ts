import type { CommitBatch } from '../catalog/commit-batch.js';
import { defineWriter, type StoreFeature } from '../catalog/feature.js';
import type { Db } from '../db/index.js';
import type { Period } from '../model/index.js';
import {
  deliveryState,
  HOOK_EVENTS,
  HOOKS,
  type Hook,
  OUTLETS,
  type Outlet,
  REJECTIONS,
  type Rejected,
} from './tables.js';

export interface Delivery {
  /** The position before this delivery. */
  after?: number | undefined;
  position?: number;
  error: string | null;
  /** The documents that were sent, and those of them that were refused for good. */
  sent?: string[];
  rejected?: Pick<Rejected, 'id' | 'url' | 'reason'>[];
}

const read = async (db: Db, name: string): Promise<Outlet> =>
  (await db.selectFrom('outlets').selectAll().where('name', '=', name).executeTakeFirst()) ?? {
    name,
    position: 0,
    owner: null,
    error: null,
    deliveredAt: null,
  };

/** Each outlet has its own position, so a dead one delays only itself and a new one starts from the beginning. */
export const feedWriter = defineWriter('feed', ({ transact }) => ({
  /** Takes an outlet unless another worker has it, and returns it either way. */
  claim: (name: string, workerId: string) =>
    transact(async ({ db }) => {
      const outlet = await read(db, name);
      if (outlet.owner !== null) return outlet;
      outlet.owner = workerId;
      await db.put(OUTLETS, [outlet]);
      return outlet;
    }),

  /** Returns false if the worker no longer owns the outlet, or the outlet is no longer where the delivery began. */
  advance: (name: string, workerId: string, { after, position, error, sent = [], rejected = [] }: Delivery) =>
    transact(async ({ db, now }) => {
      const outlet = await read(db, name);
      if (outlet.owner !== workerId) {
        // A worker that stalled may have overwritten what its successor sent since, so all of that is sent again.
        if (after !== undefined && after < outlet.position) await db.put(OUTLETS, [{ ...outlet, position: after }]);
        return false;
      }
      if (after !== undefined && after !== outlet.position) return false;
      await db.put(OUTLETS, [{ ...outlet, error, ...(position !== undefined && { position, deliveredAt: now }) }]);
      if (sent.length) await db.deleteFrom('rejections').where('id', 'in', sent).where('outlet', '=', name).execute();
      await db.put(
        REJECTIONS,
        rejected.map((rejection) => ({ ...rejection, outlet: name, at: now })),
      );
      const hook = HOOKS.find((one) => one === name);
      if (hook && position !== undefined)
        await db.deleteFrom('hooks').where('outlet', '=', hook).where('id', '<=', position).execute();
      return true;
    }),
}));

export type Feed = ReturnType<typeof feedWriter.create>;

/** Frees the outlets of one owner, or all of them. */
export async function releaseOutlets(db: Db, owner?: string): Promise<void> {
  const release = db.updateTable('outlets').set({ owner: null });
  await (owner === undefined ? release : release.where('owner', '=', owner)).execute();
}

/** A sink keeps its position and its rejections. If the new name has its own already, those are kept instead. */
export async function renameOutlet(db: Db, from: string, to: string): Promise<void> {
  if (await db.exists(db.selectFrom('outlets').select('name').where('name', '=', to))) {
    await db.deleteFrom('outlets').where('name', '=', from).execute();
    await db.deleteFrom('rejections').where('outlet', '=', from).execute();
  } else {
    await db.updateTable('outlets').set({ name: to }).where('name', '=', from).execute();
    await db.updateTable('rejections').set({ outlet: to }).where('outlet', '=', from).execute();
  }
}

/** Stores the end of a session or round for those of the hooks that are set, in the same commit as the end itself. */
export function queueHookEvents({ db, state, rules }: CommitBatch, hooks: Hook[], period: Period): Promise<void> {
  const wanted = hooks.filter((hook) => rules.settings[hook] !== null);
  const events = wanted.map((outlet) => ({
    id: ++deliveryState(state).last.hook,
    outlet,
    body: JSON.stringify(period),
  }));
  return db.put(HOOK_EVENTS, events);
}

export const deliveryFeature: StoreFeature = { tables: [OUTLETS, REJECTIONS, HOOK_EVENTS], writers: [feedWriter] };
