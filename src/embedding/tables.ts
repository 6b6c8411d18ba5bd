import { sql } from 'kysely';
import { type Db, defineTable } from '../db/index.js';

declare module '../db/index.js' {
  interface Tables {
    /**
     * One text's vector, under the `keyOf` that text, so that passages share it wherever they are. `uses` counts them.
     * `usedAt` is when that count last changed.
     */
    vectors: { key: number; uses: number; usedAt: number; vector: Uint8Array };
    /** The codes of a document's passages, which are all that a search scans. */
    vector_codes: { id: string; number: number; version: number; codes: Uint8Array };
  }
}

export const UNUSED = sql<boolean>`uses = 0`;

export const VECTORS = defineTable(
  'vectors',
  { key: 'integer', uses: 'integer', usedAt: 'integer', vector: 'blob' },
  { key: ['key'], indexes: { vectors_unused: { on: ['usedAt'], where: UNUSED } } },
);

export const VECTOR_CODES = defineTable(
  'vector_codes',
  { id: 'text', number: 'integer', version: 'integer', codes: 'blob' },
  { key: ['id'], indexes: { vector_codes_version: { on: ['version'] } } },
);

/** What tells one model's vectors from another's. */
export interface ModelIdentity {
  model: string;
  passagePrefix: string;
  /** The vector of a fixed text. A name is not enough, since some servers answer to any name. */
  probe: number[];
}

/** Describes the stored vectors, which all come from one model. */
export interface VectorState extends ModelIdentity {
  /** It is new for each model, and is part of every key, so nobody can read or write the vectors of another. */
  generation: string;
  /** It rises with each commit of codes. */
  version: number;
  /** The mean vector, once there are enough to take it from. Codes are relative to it. */
  centre: number[] | null;
}

const STATE = 'vectors';

export const readVectorState = (db: Db) => db.readMeta<VectorState>(STATE);
export const writeVectorState = (db: Db, state: VectorState) => db.writeMeta(STATE, state);
