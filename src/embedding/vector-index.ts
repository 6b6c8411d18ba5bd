import TinyQueue from 'tinyqueue';
import type { Db } from '../db/index.js';
import type { Passage } from '../model/index.js';
import type { Meaning } from '../search/index.js';
import { codeSize, estimate, keyAt, lookupTable, viewOf } from './codes.js';
import { type ModelIdentity, readVectorState, type VectorState } from './tables.js';
import { dot, isSameModel, keyOf, readVectors, textOf } from './vectors.js';

/** This many passages, the best by their codes, are compared with the query exactly. */
const SHORTLIST = 300;
/** A notice that stands on every page must not fill the shortlist. */
const MAX_COPIES = 5;
/** One passage, or many alike, have no spread. */
const MIN_DEVIATION = 0.001;
const VERSIONS_AT_A_TIME = 2000;

export interface QueryVector {
  identity: ModelIdentity;
  vector: Float32Array;
}

/** The passages of these documents whose codes are nearest, and how the estimates of all are spread. */
function shortlist(
  codesOf: (document: number) => DataView | undefined,
  documents: Int32Array,
  table: Float32Array,
  size: number,
) {
  const best = new TinyQueue<{ document: number; key: number; similarity: number }>(
    [],
    (a, b) => a.similarity - b.similarity,
  );
  const copies = new Map<number, number>();
  let least = Number.NEGATIVE_INFINITY;
  let scanned = 0;
  let sum = 0;
  let squares = 0;
  for (let next = 0; next < documents.length; next++) {
    const document = documents[next]!;
    const codes = codesOf(document);
    for (let at = 0; codes && at + size <= codes.byteLength; at += size) {
      const similarity = estimate(table, codes, at);
      scanned++;
      sum += similarity;
      squares += similarity * similarity;
      if (similarity <= least) continue;
      const key = keyAt(codes, at);
      const count = copies.get(key) ?? 0;
      if (count === MAX_COPIES) continue;
      copies.set(key, count + 1);
      best.push({ document, key, similarity });
      if (best.length > SHORTLIST) least = best.pop()!.similarity;
    }
  }
  const mean = sum / scanned;
  return {
    listed: best.data,
    mean,
    deviation: Math.max(MIN_DEVIATION, Math.sqrt(Math.abs(squares / scanned - mean * mean))),
  };
}

/**
 * Keeps a collection's codes in memory, and follows their commits. It serves one search at a time. A search scans the
 * codes of exactly the documents that it may return, so a filter loses no hit and a deleted page is never met.
 */
export class VectorIndex {
  readonly #db: Db;
  /** By the number of their document. */
  #codes = new Map<number, DataView>();
  #keys = new WeakMap<Passage, number>();
  #loaded: Pick<VectorState, 'generation' | 'version'> | undefined;

  constructor(db: Db) {
    this.#db = db;
  }

  /** Returns what a search needs to go by this query's meaning, or the reason why it cannot. */
  async meaningOf({ identity, vector }: QueryVector): Promise<Meaning | string> {
    const state = await readVectorState(this.#db);
    if (!state?.version) return 'no passage has been embedded yet. A crawl does that';
    if (!isSameModel(identity, state))
      return 'the passages were embedded by another model than the endpoint has now. A crawl embeds them again';
    await this.#load(state);
    return {
      nearest: async ({ numbers, live, liveCount }, documents) => {
        if (this.#codes.size > 1.25 * liveCount) this.#keepOnly(new Set(numbers.filter((_, at) => live[at])));
        const codesOf = (document: number) => this.#codes.get(numbers[document]!);
        const { listed, mean, deviation } = shortlist(
          codesOf,
          documents,
          lookupTable(vector, state.centre),
          codeSize(vector.length),
        );
        const vectors = await readVectors(
          this.#db,
          listed.map(({ key }) => key),
        );
        const usual = mean + (state.centre ? dot(vector, state.centre) : 0);
        return listed
          .filter(({ key }) => vectors.has(key))
          .map(({ document, key }) => ({
            document,
            key,
            nearness: (dot(vector, vectors.get(key)!) - usual) / deviation,
          }))
          .sort((a, b) => b.nearness - a.nearness || numbers[a.document]! - numbers[b.document]!);
      },
      keyOf: (passage) =>
        this.#keys.get(passage) ?? this.#keys.set(passage, keyOf(state.generation, textOf(passage))).get(passage)!,
    };
  }

  /** A row that is replaced meanwhile gets a later version, and so is read by the next search. */
  async #load({ generation, version }: VectorState): Promise<void> {
    if (this.#loaded?.generation !== generation || this.#loaded.version > version) {
      this.#codes = new Map();
      this.#keys = new WeakMap();
      this.#loaded = { generation, version: 0 };
    }
    for (const loaded = this.#loaded; loaded.version < version; ) {
      const through = Math.min(version, loaded.version + VERSIONS_AT_A_TIME);
      const rows = await this.#db
        .selectFrom('vector_codes')
        .select(['number', 'codes'])
        .where('version', '>', loaded.version)
        .where('version', '<=', through)
        .execute();
      // The bytes are copied, because a driver's may keep a much larger buffer alive.
      for (const { number, codes } of rows) this.#codes.set(number, viewOf(new Uint8Array(codes)));
      loaded.version = through;
    }
  }

  #keepOnly(numbers: Set<number>): void {
    for (const number of this.#codes.keys()) if (!numbers.has(number)) this.#codes.delete(number);
  }
}
