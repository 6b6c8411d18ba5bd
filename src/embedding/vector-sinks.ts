import { setTimeout as sleep } from 'node:timers/promises';
import type { Db } from '../db/index.js';
import {
  type FeedReader,
  type Sender,
  type Sink,
  type SinkChange,
  SinkUnavailable,
  sinkSender,
} from '../delivery/index.js';
import { EMBEDDING_CONSUMER } from '../settings/index.js';
import { readVectorState, type VectorState } from './tables.js';
import { keyOf, readVectors, textOf } from './vectors.js';

const WAIT = 250;
/** What a vector's number takes in JSON, and what a short passage does. */
const [NUMBER_BYTES, PASSAGE_BYTES] = [12, 500];

const readCursor = (db: Db) =>
  db.selectFrom('consumers').selectAll().where('name', '=', EMBEDDING_CONSUMER).executeTakeFirst();

/** Returns the changes with their vectors, or undefined if some are still to come. */
async function withVectors(db: Db, state: VectorState, changes: SinkChange[]): Promise<SinkChange[] | undefined> {
  const embeddedThrough = (await readCursor(db))?.position ?? 0;
  const keys = new Map(
    changes.flatMap((change) =>
      'passage' in change ? [[change.id, keyOf(state.generation, textOf(change.passage))]] : [],
    ),
  );
  const vectors = await readVectors(db, keys.values());
  // A passage has been refused for good if embedding has passed its document. A passage's id starts with that one's.
  const lacking = [...keys].flatMap(([id, key]) => (vectors.has(key) ? [] : id.slice(0, id.indexOf('_'))));
  const ahead = db.selectFrom('documents').select('id').where('id', 'in', lacking).where('seq', '>', embeddedThrough);
  if (lacking.length && (await db.exists(ahead))) return undefined;
  return changes.map((change) => {
    if (!('passage' in change)) return change;
    const vector = vectors.get(keys.get(change.id)!);
    const numbers = vector ? Array.from(vector, (value) => Number(value.toPrecision(7))) : null;
    return { ...change, model: state.model, vector: numbers };
  });
}

/** Sends a sink the passages with their vectors, and so keeps behind embedding. A new model rewinds its cursor. */
export function vectorSender(name: string, sink: Sink, read: FeedReader, db: Db, model: string): Sender {
  /** Waiting counts as work, so that a crawl does not end before the sink has had everything. */
  const wait = (position: number) => async (signal: AbortSignal) => {
    if ((await readCursor(db))?.error) throw new SinkUnavailable('It is waiting for the embeddings endpoint');
    await sleep(WAIT, undefined, { signal });
    return { position, error: null };
  };
  return {
    name,
    async next(position) {
      const state = await readVectorState(db);
      if (state?.model !== model) return wait(position);
      const dimensions = state.probe.length;
      const maxBatchBytes = sink.maxBatchBytes / (1 + (dimensions * NUMBER_BYTES) / PASSAGE_BYTES);
      const deliver: Sink['deliver'] = (changes, signal) => sink.deliver(changes, signal, { model, dimensions });
      let isAhead = false;
      const send = await sinkSender(name, { deliver, maxBatchBytes }, async (...range) => {
        const batch = await read(...range);
        const changes = batch && (await withVectors(db, state, batch.changes));
        isAhead = Boolean(batch && !changes);
        return batch && changes && { ...batch, changes };
      }).next(position);
      if (!send) return isAhead ? wait(position) : undefined;
      return async (signal) => {
        const delivery = await send(signal);
        // A cursor that was at the start shows no sign of having been rewound.
        return (await readVectorState(db))?.generation === state.generation ? delivery : { position: 0, error: null };
      };
    },
  };
}
