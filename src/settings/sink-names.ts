import type { Settings } from './schema.js';
import { redactSecrets } from './secrets.js';

/** The names of the sinks that get vectors end with this. */
export const VECTOR_SINK = ' (vectors)';

/** The names under which the sinks' positions are kept and shown. */
export const sinkNames = ({ sinks }: Pick<Settings, 'sinks'>): string[] =>
  (redactSecrets({ sinks }).sinks ?? []).map(
    ({ kind, url, passages, vectors }) => `${kind}=${url}${vectors ? VECTOR_SINK : passages ? ' (passages)' : ''}`,
  );

/** A program's own sinks are not in the settings, so their names are known only by this prefix. */
export const CUSTOM_SINK = 'custom=';

/** Embedding follows the change feed as a sink does, under this name. */
export const EMBEDDING_CONSUMER = 'embeddings';
