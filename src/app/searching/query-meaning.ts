import type { Configuration } from '../../catalog/index.js';
import type { QueryEmbedder, QueryVector } from '../../embedding/index.js';
import { UsageError } from '../../model/index.js';
import { type EmbeddingSettings, embeddingSettings, expandSecrets, type Settings } from '../../settings/index.js';
import { endpointSend } from '../endpoint-send.js';

/** A configuration is read anew when the settings change, and so gets a new embedder. */
const embedders = new WeakMap<Configuration, Promise<QueryEmbedder | string>>();

async function openEmbedder(configuration: Configuration, allowPrivate: string[]): Promise<QueryEmbedder | string> {
  const { embeddings } = configuration.settings;
  try {
    // A search needs no other secret, so it must not fail for the lack of one.
    const settings = embeddingSettings(expandSecrets({ embeddings } as Settings, process.env)) as EmbeddingSettings;
    const { send } = await endpointSend(configuration, embeddings.url ?? '', allowPrivate);
    return new (await import('../../embedding/index.js')).QueryEmbedder(settings, send);
  } catch (error) {
    if (error instanceof UsageError) return error.message;
    throw error;
  }
}

/** The query's vector or the reason why there is none, or undefined if the search is not to go by meaning at all. */
export async function embedQuery(
  configuration: Configuration,
  allowPrivate: string[],
  query: string,
): Promise<QueryVector | string | undefined> {
  if (!embeddingSettings(configuration.settings) || !/[\p{L}\p{N}]/u.test(query)) return undefined;
  const opening = embedders.get(configuration) ?? openEmbedder(configuration, allowPrivate);
  embedders.set(configuration, opening);
  const embedder = await opening;
  return typeof embedder === 'string' ? embedder : embedder.embed(query);
}
