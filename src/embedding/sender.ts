import { selectFeed } from '../catalog/index.js';
import type { Db } from '../db/index.js';
import { type Delivery, type Sender, SinkUnavailable } from '../delivery/index.js';
import { clock, withBody } from '../model/index.js';
import { passagesOf } from '../passages/index.js';
import { EMBEDDING_CONSUMER } from '../settings/index.js';
import type { EmbeddingClient } from './client.js';
import { type ModelIdentity, readVectorState, type VectorState } from './tables.js';
import { isSameModel, keyOf, storedKeys, textOf } from './vectors.js';
import type { KeyedDocument, VectorWriter } from './writer.js';

const MAX_DOCUMENTS = 100;
const MAX_CHARACTERS = 400_000;
const IDLE_CHECK_INTERVAL = 600_000;
const IDLE_CHECK_TIMEOUT = 5000;
/** An address that takes turns between two models must not have everything embedded again and again. */
const MIN_MODEL_LIFE = 3_600_000;

/** A stretch of the change feed that is being embedded. */
interface Batch {
  generation: string;
  after: number;
  through: number;
  documents: (KeyedDocument & { url: string })[];
  /** The texts that have no vector yet, and the reasons for those that will get none, by key. */
  missing: Map<number, string>;
  refused: Map<number, string>;
}

async function readBatch(db: Db, generation: string, after: number): Promise<Batch> {
  let characters = 0;
  const entries = (await selectFeed(db, after, MAX_DOCUMENTS).execute()).filter(
    ({ size }, at) => (characters += size ?? 0) <= MAX_CHARACTERS || at === 0,
  );
  const positions = entries.map(({ seq }) => seq);
  const rows = (await db.selectFrom('documents').selectAll().where('seq', 'in', positions).execute()).map(withBody);
  const missing = new Map<number, string>();
  const documents = entries.flatMap(({ seq, id, url, size }) => {
    if (size === null) return { id, url, keys: [] };
    // A document that has changed again since is left to its later entry.
    const row = rows.find((one) => one.seq === seq);
    if (!row) return [];
    const texts = passagesOf(row).flatMap(({ passage }) => textOf(passage) || []);
    const keys = texts.map((text) => keyOf(generation, text));
    for (const [at, key] of keys.entries()) missing.set(key, texts[at]!);
    return { id, url, keys };
  });
  for (const key of await storedKeys(db, [...missing.keys()])) missing.delete(key);
  return { generation, after, through: positions.at(-1) ?? after, documents, missing, refused: new Map() };
}

/**
 * Follows the change feed like a sink, and gives each passage a vector. Each reply's vectors are stored as they come,
 * so a kill or a failure does not waste them. The cursor moves when a batch is whole.
 */
export class EmbeddingSender implements Sender {
  readonly name = EMBEDDING_CONSUMER;
  readonly #db: Db;
  readonly #writer: VectorWriter;
  readonly #client: EmbeddingClient;
  #batch: Batch | undefined;
  #failure: unknown;
  #checkAt = 0;
  #beganAt = Number.NEGATIVE_INFINITY;

  constructor(db: Db, writer: VectorWriter, client: EmbeddingClient) {
    this.#db = db;
    this.#writer = writer;
    this.#client = client;
  }

  async next(position: number) {
    const state = await readVectorState(this.#db);
    const { model, passagePrefix } = this.#client.settings;
    if (state?.model !== model || state.passagePrefix !== passagePrefix)
      return async (signal: AbortSignal) => this.#begin(await this.#client.identify(signal));
    if ((await selectFeed(this.#db, position, 1).execute()).length)
      return (signal: AbortSignal) => this.#deliver(state, position, signal);

    // The model behind the name may have been replaced. An endpoint that is down while there is nothing to embed fails no run.
    if (clock() < this.#checkAt) return undefined;
    const identity = await this.#client.identify(AbortSignal.timeout(IDLE_CHECK_TIMEOUT)).catch(() => state);
    if (!isSameModel(identity, state)) return () => this.#replace(identity);
    this.#checkAt = clock() + IDLE_CHECK_INTERVAL;
    return undefined;
  }

  async #begin(identity: ModelIdentity): Promise<Delivery> {
    await this.#writer.begin(identity);
    this.#checkAt = clock() + IDLE_CHECK_INTERVAL;
    return { position: 0, error: null, rewoundOthers: true };
  }

  async #replace(identity: ModelIdentity): Promise<Delivery> {
    if (clock() < this.#beganAt + MIN_MODEL_LIFE)
      throw new SinkUnavailable(`The endpoint keeps changing the model that it calls ${identity.model}`);
    this.#beganAt = clock();
    return this.#begin(identity);
  }

  async #deliver(state: VectorState, position: number, signal: AbortSignal): Promise<Delivery> {
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw failure;
    const { generation } = state;
    if (this.#batch?.generation !== generation || this.#batch.after !== position)
      this.#batch = await readBatch(this.#db, generation, position);
    const { through, documents, missing, refused } = this.#batch;

    const wanted = missing.size;
    try {
      const other = await this.#embedMissing(state, this.#batch, signal);
      if (other) return await this.#replace(other);
    } catch (error) {
      if (missing.size === wanted) throw error;
      // An endpoint that limits its rate is slow and not down, so the progress is reported before the failure.
      this.#failure = error;
      return { position, error: null };
    }

    await this.#writer.index(generation, documents);
    this.#batch = undefined;
    const rejected = documents.flatMap(({ id, url, keys }) => {
      const reason = keys.map((key) => refused.get(key)).find(Boolean);
      return reason ? { id, url, reason } : [];
    });
    return { position: through, error: null, sent: documents.map(({ id }) => id), rejected };
  }

  /** Stops and returns the endpoint's model if that is no longer the collection's. */
  async #embedMissing(
    state: VectorState,
    { missing, refused }: Batch,
    signal: AbortSignal,
  ): Promise<ModelIdentity | undefined> {
    // A write may wait for a crawl's large commit, so the next request does not wait for the write.
    const writes: Promise<void>[] = [];
    try {
      for (const waiting = [...missing.keys()]; waiting.length; ) {
        const keys = waiting.splice(0, this.#client.batchSize);
        const texts = keys.map((key) => state.passagePrefix + missing.get(key));
        for await (const { identity, results } of this.#client.embed(texts, signal)) {
          if (!isSameModel(identity, state)) return identity;
          this.#checkAt = clock() + IDLE_CHECK_INTERVAL;
          const own = keys.splice(0, results.length);
          const vectors: [number, Float32Array][] = [];
          for (const [at, result] of results.entries())
            if (result instanceof Float32Array) vectors.push([own[at]!, result]);
            else refused.set(own[at]!, result.refused);
          const write = this.#writer.add(state.generation, vectors).then(() => {
            for (const key of own) missing.delete(key);
          });
          write.catch(() => {});
          writes.push(write);
        }
      }
    } finally {
      await Promise.all(writes);
    }
  }
}
