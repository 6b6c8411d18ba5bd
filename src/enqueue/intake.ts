import type { Intake } from '../app/store/store.js';
import { refuseIfReadOnly, type Transact } from '../catalog/transaction.js';
import { liveWorkers } from '../crawl/frontier/workers.js';
import type { ItemResult, Operation } from './items.js';

export const createIntake = (transact: Transact): Intake => ({
  enqueue: (calls) =>
    transact(async ({ commit, pipeline }) => {
      const { state, rules } = commit;
      const closed = state.readOnly || Boolean(state.following);
      const running =
        !closed &&
        state.stoppingAt === null &&
        (await liveWorkers(commit)).some(({ activity }) => activity.phase !== 'stopping');
      const refusal = closed ? 'read-only' : running || rules.settings.offlineQueue ? null : 'terminating';
      const refusalOf = (call: Operation[]) => (call[0]?.promised ? null : refusal);
      const pending = await pipeline.admit(calls.filter((call) => !refusalOf(call)).flat(), !running);
      await pipeline.advance();
      const results: ItemResult[][] = pending.map((read) => read());
      return { state, calls: calls.map((call) => refusalOf(call) ?? results.splice(0, call.length)) };
    }),

  expireGroups: () => transact(({ pipeline }) => pipeline.expireGroups()),

  purgeAudit: (throughId, originator) =>
    transact(async ({ commit: { sql, state } }) => {
      refuseIfReadOnly(state, true);
      const [only, ...params] = originator === null ? [''] : ['AND originator = ?', originator];
      return (await sql.all(`DELETE FROM audit WHERE id <= ? ${only} RETURNING id`, throughId, ...params)).length;
    }),
});
