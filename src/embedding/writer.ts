import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import { defineWriter, type StoreFeature } from '../catalog/index.js';
import type { Db, Tables } from '../db/index.js';
import { EMBEDDING_CONSUMER, VECTOR_SINK } from '../settings/index.js';
import { encode, keysIn } from './codes.js';
import {
  type ModelIdentity,
  readVectorState,
  UNUSED,
  VECTOR_CODES,
  VECTORS,
  type VectorState,
  writeVectorState,
} from './tables.js';
import { bytesOf, isSameModel, readVectors, storedKeys, vectorOf } from './vectors.js';

/** A vector that no passage uses is kept this long, so that a page that moves or comes back is not embedded again. */
const KEEP_UNUSED = 7 * 86_400_000;
/** The centre is taken once there are this many vectors. A search compares fewer than that all exactly. */
const CENTRE_SAMPLE = 200;

/** A document with the keys of its passages. A deleted one has none. */
export interface KeyedDocument {
  id: string;
  keys: number[];
}

async function findCentre(db: Db): Promise<number[] | null> {
  const sample = db
    .selectFrom('vectors')
    .select('vector')
    .limit(5 * CENTRE_SAMPLE);
  if ((await db.count(sample)) < CENTRE_SAMPLE) return null;
  const vectors = (await sample.execute()).map(({ vector }) => vectorOf(vector));
  return Array.from(vectors[0]!, (_, at) =>
    Math.fround(vectors.reduce((sum, vector) => sum + vector[at]!, 0) / vectors.length),
  );
}

async function changeUses(db: Db, changes: Map<number, number>, now: number): Promise<void> {
  for (const change of new Set(changes.values())) {
    const keys = [...changes].flatMap(([key, own]) => (own === change ? key : []));
    if (change)
      await db
        .updateTable('vectors')
        .set({ uses: sql`uses + ${change}`, usedAt: now })
        .where('key', 'in', keys)
        .execute();
  }
}

/** Replaces the documents' codes. A key that has no vector, because its text was refused, is left out. */
async function writeCodes(db: Db, state: VectorState, documents: KeyedDocument[], now: number): Promise<void> {
  const ids = documents.map(({ id }) => id);
  const changes = new Map<number, number>();
  const count = (key: number, change: number) => changes.set(key, (changes.get(key) ?? 0) + change);
  for (const { codes } of await db.deleteFrom('vector_codes').where('id', 'in', ids).returning('codes').execute())
    for (const key of keysIn(codes, state.probe.length)) count(key, -1);

  const live = await db.selectFrom('documents').select(['id', 'number']).where('id', 'in', ids).execute();
  const numbers = new Map(live.map(({ id, number }) => [id, number]));
  const vectors = await readVectors(
    db,
    documents.flatMap(({ keys }) => keys),
  );
  const rows: Tables['vector_codes'][] = [];
  for (const { id, keys } of documents) {
    const number = numbers.get(id);
    const own = [...new Set(keys)].filter((key) => vectors.has(key));
    if (number === undefined) continue;
    for (const key of own) count(key, 1);
    const codes = encode(
      own.map((key) => [key, vectors.get(key)!]),
      state.centre,
    );
    rows.push({ id, number, version: state.version, codes });
  }
  await db.put(VECTOR_CODES, rows);
  await changeUses(db, changes, now);
}

/** The crawl touches none of these rows, so writing them need not stop the workers. */
const BESIDE_CRAWL = { name: 'vectors', tables: ['vectors', 'vector_codes', 'meta'] } as const;

export const vectorWriter = defineWriter('vectors', ({ database }) => ({
  /**
   * Makes this the collection's model, and removes another's vectors. Embedding and the sinks that hold vectors go back
   * to the start of the feed in the same commit.
   */
  begin: (identity: ModelIdentity) =>
    database.write(async (db) => {
      const old = await readVectorState(db);
      if (old && isSameModel(old, identity)) return;
      for (const { name } of [VECTORS, VECTOR_CODES]) await db.deleteFrom(name).execute();
      await writeVectorState(db, { ...identity, generation: randomUUID(), version: 0, centre: null });
      const rewind = db.updateTable('consumers').set({ position: 0 });
      await rewind.where('name', '=', EMBEDDING_CONSUMER).execute();
      await rewind.where('name', 'like', `%${VECTOR_SINK}`).execute();
    }),

  /** Keeps vectors as soon as they have come, before any document uses them. */
  add: (generation: string, vectors: [key: number, vector: Float32Array][]) =>
    database.write(async (db, _, now) => {
      if ((await readVectorState(db))?.generation !== generation) return;
      // A worker that stalled may bring what its successor has stored and counted since.
      const stored = await storedKeys(
        db,
        vectors.map(([key]) => key),
      );
      const added = vectors.filter(([key]) => !stored.has(key));
      await db.put(
        VECTORS,
        added.map(([key, vector]) => ({ key, uses: 0, usedAt: now, vector: bytesOf(vector) })),
      );
    }, BESIDE_CRAWL),

  /** Makes documents searchable by the vectors that have been added. */
  index: (generation: string, documents: KeyedDocument[]) =>
    database.write(async (db, _, now) => {
      const state = await readVectorState(db);
      if (state?.generation !== generation) return;
      state.version++;
      if (!state.centre) {
        state.centre = await findCentre(db);
        const earlier = state.centre ? await db.selectFrom('vector_codes').select(['id', 'codes']).execute() : [];
        const keyed = earlier.map(({ id, codes }) => ({ id, keys: keysIn(codes, state.probe.length) }));
        if (keyed.length) await writeCodes(db, state, keyed, now);
      }
      await writeCodes(db, state, documents, now);
      await db
        .deleteFrom('vectors')
        .where(UNUSED)
        .where('usedAt', '<', now - KEEP_UNUSED)
        .execute();
      await writeVectorState(db, state);
    }, BESIDE_CRAWL),
}));

export type VectorWriter = ReturnType<typeof vectorWriter.create>;

export const embeddingFeature: StoreFeature = { tables: [VECTORS, VECTOR_CODES], writers: [vectorWriter] };
