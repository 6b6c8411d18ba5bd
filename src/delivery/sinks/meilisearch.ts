import { setTimeout as sleep } from 'node:timers/promises';
import type { Change, Send } from '../../model/index.js';
import type { SinkSettings } from '../../settings/index.js';
import { bisect, type Refusal, TOO_LARGE } from './bisect.js';
import { type Answer, Endpoint, excerpt, jsonOf, succeeded } from './endpoint.js';
import { indexAddress } from './index-address.js';
import { type Rejection, type Sink, SinkUnavailable } from './sink.js';
import { toJson, withOpaqueData } from './wire-format.js';

interface Fault {
  code?: string;
  message?: string;
}

/** Searchable attributes rank in this order. */
const INDEX_SETTINGS = {
  searchableAttributes: ['title', 'description', 'text', 'data.fields', 'author', 'url'],
  filterableAttributes: ['url', 'language', 'contentType', 'type', 'author', 'data.fields'],
  sortableAttributes: ['publishedAt', 'changedAt'],
};

/** Faults that come from a document's content. One of them fails the whole task. */
const DOCUMENT_FAULT = /^(invalid_document_|missing_document_id$|max_fields_limit_exceeded$|document_fields_limit)/;

const describe = ({ code, message }: Fault) => excerpt(`${code}: ${message}`);
const taskFailure = (fault: Fault) => new SinkUnavailable(`A Meilisearch task failed: ${describe(fault)}`);

/** Meilisearch only queues a write when it answers. Nothing counts as delivered until its task has succeeded. */
export class MeilisearchSink implements Sink {
  readonly maxBatchBytes = 10 * 2 ** 20;
  readonly #server: Endpoint;
  readonly #index: string;

  constructor(settings: SinkSettings, send: Send) {
    const { server, index } = indexAddress(settings);
    this.#server = new Endpoint(send, server, settings);
    this.#index = `indexes/${index}`;
  }

  async prepare(signal: AbortSignal): Promise<void> {
    const found = await this.#server.call({ method: 'GET', path: this.#index, signal });
    if (succeeded(found)) return;
    if (jsonOf<Fault>(found)?.code !== 'index_not_found') throw this.#unavailable(found);
    // Settings create their index in the same task, so a crash cannot leave an index without them.
    const body = JSON.stringify(INDEX_SETTINGS);
    const queued = await this.#server.call({ method: 'PATCH', path: `${this.#index}/settings`, body, signal });
    const fault = await this.#outcome(queued, signal);
    if (fault) throw taskFailure(fault);
  }

  async isMissing(signal: AbortSignal): Promise<boolean> {
    const answer = await this.#server.call({ method: 'GET', path: this.#index, signal });
    return jsonOf<Fault>(answer)?.code === 'index_not_found';
  }

  async deliver(changes: Change[], signal: AbortSignal): Promise<Rejection[]> {
    // Were the index removed meanwhile, a write would bring it back without its settings.
    await this.prepare(signal);
    const upserts = changes.filter((change) => change.type === 'upsert');
    const deletes = changes.filter((change) => change.type === 'delete');
    // No route takes both kinds. Additions go first, so a page that moved is never absent from the index.
    const rejected = await bisect(upserts, (part) => {
      const documents = part.map(({ document }) => withOpaqueData(document));
      return this.#write('documents?primaryKey=id', documents, signal);
    });
    const kept = await bisect(deletes, (part) => {
      const ids = part.map(({ id }) => id);
      return this.#write('documents/delete-batch', ids, signal);
    });
    return rejected.concat(kept);
  }

  async #write(route: string, payload: unknown[], signal: AbortSignal): Promise<[] | Refusal> {
    const path = `${this.#index}/${route}`;
    const queued = await this.#server.call({ method: 'POST', path, body: toJson(payload), timeout: 90_000, signal });
    if (queued.status === 413) return TOO_LARGE;
    const fault = await this.#outcome(queued, signal);
    if (!fault) return [];
    if (DOCUMENT_FAULT.test(fault.code ?? '')) return { refused: describe(fault) };
    throw taskFailure(fault);
  }

  /** Waits for a task's end, with no deadline: giving up would only put the same work behind it in the same queue. */
  async #outcome(queued: Answer, signal: AbortSignal): Promise<Fault | undefined> {
    const uid = jsonOf<{ taskUid: number }>(queued)?.taskUid;
    if (!succeeded(queued) || typeof uid !== 'number') throw this.#unavailable(queued);
    for (let pause = 10; ; pause = Math.min(pause * 1.5, 1000)) {
      // An abort ends the pause early, and the call that follows throws its reason.
      await sleep(pause, undefined, { signal }).catch(() => {});
      const answer = await this.#server.call({ method: 'GET', path: `tasks/${uid}`, signal });
      const { status, error } = jsonOf<{ status: string; error: Fault | null }>(answer) ?? {};
      if (!succeeded(answer) || !status) throw this.#unavailable(answer);
      if (status === 'succeeded') return undefined;
      if (status !== 'enqueued' && status !== 'processing') return error ?? { code: status, message: `task ${uid}` };
    }
  }

  #unavailable(answer: Answer): SinkUnavailable {
    const fault = jsonOf<Fault>(answer);
    return this.#server.unavailable(answer, fault?.code && describe(fault));
  }
}
