import { LRUCache } from 'lru-cache';
import { SinkUnavailable } from '../delivery/index.js';
import { clock, messageOf, type Send } from '../model/index.js';
import type { EmbeddingSettings } from '../settings/index.js';
import { EmbeddingClient } from './client.js';
import type { QueryVector } from './vector-index.js';

/** A local server may first have to load its model. */
const TIMEOUT = 5000;
/** After a failure the endpoint is left alone for this long, so that searches do not each wait for it. */
const PAUSE = 10_000;
const MAX_PAUSE = 300_000;
const MAX_QUERY_CHARACTERS = 1000;

/** Gets the vectors of queries. It never tries again, because someone is waiting and words will do. */
export class QueryEmbedder {
  readonly #client: EmbeddingClient;
  /** Paging and choosing a filter repeat a query. */
  readonly #recent = new LRUCache<string, QueryVector>({ max: 200, ttl: 60_000 });
  #failure = { until: 0, reason: '' };

  constructor(settings: EmbeddingSettings, send: Send) {
    this.#client = new EmbeddingClient(settings, send, TIMEOUT);
  }

  /** Returns the query's vector, or the reason why there is none. */
  async embed(query: string): Promise<QueryVector | string> {
    const text = this.#client.settings.queryPrefix + query.trim().slice(0, MAX_QUERY_CHARACTERS);
    const known = this.#recent.get(text);
    if (known) return known;
    if (clock() < this.#failure.until) return this.#failure.reason;
    const signal = AbortSignal.timeout(TIMEOUT);
    try {
      const { identity, results } = (await this.#client.embed([text], signal).next()).value!;
      const vector = results[0]!;
      if (!(vector instanceof Float32Array)) return `the embeddings endpoint refused the query: ${vector.refused}`;
      this.#recent.set(text, { identity, vector });
      return { identity, vector };
    } catch (error) {
      const asked = (error instanceof SinkUnavailable && error.retryAfter) || PAUSE;
      const cause = signal.aborted ? `it did not answer within ${TIMEOUT / 1000} s` : messageOf(error);
      this.#failure = {
        until: clock() + Math.min(asked, MAX_PAUSE),
        reason: `the embeddings endpoint failed: ${cause}`,
      };
      return this.#failure.reason;
    }
  }
}
