import type { Settings } from './schema.js';

export interface EmbeddingSettings {
  url: string;
  model: string;
  token: string | undefined;
  queryPrefix: string;
  passagePrefix: string;
}

/** The `embeddings` setting with its defaults, or undefined if it is not set. */
export function embeddingSettings({ embeddings }: Pick<Settings, 'embeddings'>): EmbeddingSettings | undefined {
  const { url, model, token, queryPrefix = '', passagePrefix = '' } = embeddings;
  return url && model ? { url, model, token, queryPrefix, passagePrefix } : undefined;
}
