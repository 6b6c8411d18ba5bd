import { stateSection } from '../catalog/index.js';
import { defineTable } from '../db/index.js';

declare module '../db/index.js' {
  interface Tables {
    consumers: Consumer;
    rejections: Rejected;
    hooks: { id: number; consumer: Hook; body: string };
  }
}

/** A sink or a hook, with its position in the stream that it is sent. */
export interface Consumer {
  name: string;
  position: number;
  owner: string | null;
  error: string | null;
  deliveredAt: number | null;
  /** While nobody serves it, this is a position beyond which it has been sent nothing. */
  reach: number | null;
}

export interface Rejected {
  consumer: string;
  id: string;
  url: string;
  reason: string;
  at: number;
}

/** The consumer that keeps the place of the library's loop over pages. */
export const LOOP = 'loop';

export const HOOKS = ['sessionWebhook', 'sessionCommand', 'roundWebhook'] as const;

export type Hook = (typeof HOOKS)[number];

export const CONSUMERS = defineTable(
  'consumers',
  { name: 'text', position: 'integer', owner: 'text?', error: 'text?', deliveredAt: 'integer?', reach: 'integer?' },
  { key: ['name'] },
);

export const REJECTIONS = defineTable(
  'rejections',
  { consumer: 'text', id: 'text', url: 'text', reason: 'text', at: 'integer' },
  { key: ['id', 'consumer'], clearedOnReset: true },
);

/** The events that hooks have not taken yet. */
export const HOOK_EVENTS = defineTable('hooks', { id: 'integer', consumer: 'text', body: 'text' }, { key: ['id'] });

export const deliveryState = stateSection(() => ({ last: { hook: 0 } }));
