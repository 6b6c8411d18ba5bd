import { sql } from 'kysely';
import { defineTable } from '../../db/index.js';

declare module '../../db/index.js' {
  interface Tables {
    /** `hash` is the one by which links name the URL. `reached` is 1 once something that stays is known to lead to it. */
    prune_candidates: { urlId: number; hash: number; reached: number };
  }
}

export const IS_REACHED = sql<boolean>`reached = 1`;

/** The URLs that the present pass may forget. The table is empty between passes. */
export const CANDIDATES = defineTable(
  'prune_candidates',
  { urlId: 'integer', hash: 'integer', reached: 'integer' },
  {
    key: ['urlId'],
    clearedOnReset: true,
    indexes: {
      prune_candidates_hash: { on: ['hash'] },
      prune_candidates_reached: { on: ['urlId'], where: IS_REACHED },
    },
  },
);
