import type { CommitBatch, StoreFeature } from '../catalog/index.js';
import { intakeWriter } from './intake.js';
import { forgetParents } from './pipeline/descendants.js';
import { pipelineOf } from './pipeline/pipeline.js';
import { AUDIT, CHECKPOINTS, enqueueState, ITEMS, PARENTAGE, pipelineSize } from './tables.js';

function watchWaterMarks({ state, rules: { settings } }: CommitBatch): void {
  const { throttle } = enqueueState(state);
  const size = pipelineSize(state);
  if (size <= settings.lowWater) throttle.on = false;
  else if (size >= settings.highWater && !throttle.on) Object.assign(throttle, { id: throttle.id + 1, on: true });
}

/** Items that were acknowledged and not applied yet go back to the offline queue, to start again from there. */
async function restartItems({ db, state }: CommitBatch): Promise<void> {
  const restart = db.updateTable('items').set({ stage: 'offline', visit: null, result: null });
  await restart.where('stage', 'in', ['gate', 'fetching', 'fetched']).execute();
  const { gate = 0, fetching = 0, fetched = 0, offline = 0, ...others } = enqueueState(state).items;
  const waiting = gate + fetching + fetched + offline;
  enqueueState(state).items = { ...others, ...(waiting && { offline: waiting }) };
}

export const enqueueFeature: StoreFeature = {
  tables: [ITEMS, AUDIT, CHECKPOINTS, PARENTAGE],
  writers: [intakeWriter],
  async beforeWrite(commit) {
    await pipelineOf(commit).advance();
    await pipelineOf(commit).flush();
  },
  afterWrite: watchWaterMarks,
  recordsReplaced: restartItems,
  recordsForgotten: forgetParents,
  takeVisit: (commit, record, visit) => pipelineOf(commit).stage(record, visit),
  discardVisits: (commit) => pipelineOf(commit).refetch(),
  backlog: {
    exists: (state) => Boolean(enqueueState(state).items.offline),
    drain: (commit) => pipelineOf(commit).drainOffline(),
  },
};
