import { z } from 'zod';
import { countFields } from '../catalog/index.js';
import type { Db } from '../db/index.js';
import type { ConsumerProgress } from '../delivery/index.js';
import type { CrawlState } from '../model/index.js';
import { EMBEDDING_CONSUMER, type Settings } from '../settings/index.js';
import { readVectorState } from './tables.js';

/** The backlog of embedding, in documents. Without the setting, status says nothing of it. */
export async function embeddingStatus(db: Db, consumers: ConsumerProgress[], state: CrawlState, settings: Settings) {
  const { model } = settings.embeddings;
  if (model === undefined) return {};
  const consumer = consumers.find(({ name }) => name === EMBEDDING_CONSUMER);
  const { behind = 0, rejected = 0, error = null } = consumer ?? {};
  // Until a crawler has taken up a new model, the cursor is that of the old one.
  const isBegun = consumer && (await readVectorState(db))?.model === model;
  return { embeddings: { model, behind: isBegun ? behind : state.counts.documents, rejected, error } };
}

export const embeddingStatusFields = () => ({
  embeddings: z
    .object({ model: z.string(), ...countFields('behind', 'rejected'), error: z.string().nullable() })
    .optional(),
});
