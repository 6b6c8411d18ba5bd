import { sql } from 'kysely';
import { stateSection } from '../catalog/index.js';
import { defineTable } from '../db/index.js';
import { type CrawlState, Lane } from '../model/index.js';
import type { AuditEntry, ItemStage } from './items.js';

declare module '../db/index.js' {
  interface Tables {
    items: ItemRow;
    audit: AuditEntry;
    checkpoints: { name: string; value: string };
    parentage: { id: string; key: string; parent: string };
  }
}

/** An `Entry` as it is stored. `result`, `visit` and `body` are JSON. */
export interface ItemRow {
  id: number;
  /** Entries of one operation share this number. On each gate, operations go in its order. */
  operation: number;
  stage: ItemStage;
  /** What it acts on, such as a URL's key, and the vse-key that it gives. */
  gate: string | null;
  sharedGate: string | null;
  /** The enqueue-id of a group that is still open. */
  groupId: string | null;
  finishedAt: number | null;
  result: string | null;
  visit: string | null;
  body: string;
}

/** An enqueue call may put text of any length in these columns. */
const byText = (column: keyof ItemRow) => ({
  on: [column],
  where: sql`${sql.ref(column)} IS NOT NULL`,
  longValues: true,
});

export const ITEMS = defineTable(
  'items',
  {
    id: 'integer',
    operation: 'integer',
    stage: 'text',
    gate: 'text?',
    sharedGate: 'text?',
    groupId: 'text?',
    finishedAt: 'integer?',
    result: 'text?',
    visit: 'text?',
    body: 'text',
  },
  {
    key: ['id'],
    indexes: {
      items_operation: { on: ['operation'] },
      items_stage: { on: ['stage', 'operation'] },
      items_gate: byText('gate'),
      items_shared_gate: byText('sharedGate'),
      items_group: byText('groupId'),
      items_finished: { on: ['finishedAt'], where: sql`"finishedAt" IS NOT NULL` },
    },
  },
);

export const AUDIT = defineTable(
  'audit',
  {
    id: 'integer',
    at: 'integer',
    originator: 'text?',
    enqueueId: 'text?',
    node: 'text',
    subject: 'text',
    state: 'text',
    siphoned: 'text?',
    detail: 'text?',
  },
  { key: ['id'] },
);

/** A name may be too long for a primary key, so a checkpoint is deleted before it is written again. */
export const CHECKPOINTS = defineTable(
  'checkpoints',
  { name: 'text', value: 'text' },
  { indexes: { checkpoints_name: { on: ['name'], longValues: true } } },
);

/** The `parent-url` of each URL that has one. `id` and `parent` are Doc IDs, because a parent need not have a record. */
export const PARENTAGE = defineTable(
  'parentage',
  { id: 'text', key: 'text', parent: 'text' },
  { key: ['id'], indexes: { parentage_parent: { on: ['parent'] } } },
);

export const enqueueState = stateSection(() => ({
  last: { item: 0, audit: 0 },
  counts: { expiredGroups: 0 },
  /** The stored items, by stage. */
  items: {} as Partial<Record<ItemStage, number>>,
  /** Every open group has had a part since this time, so none need be looked at until `partialTimeout` later. */
  partsSince: 0,
  /** How often the high water mark has been crossed, and whether the last crossing still holds. */
  throttle: { id: 0, on: false },
}));

/** The number of enqueued items that are not finished. */
export function pipelineSize(state: CrawlState): number {
  const { open = 0, gate = 0, fetched = 0 } = enqueueState(state).items;
  return state.lanes[Lane.forced] + state.lanes[Lane.enqueued] + open + gate + fetched;
}
