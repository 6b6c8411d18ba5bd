import { setTimeout as sleep } from 'node:timers/promises';
import type { Send } from '../../model/index.js';
import type { SinkSettings } from '../../settings/index.js';
import { bisect, type Refusal, TOO_LARGE } from './bisect.js';
import { Endpoint, excerpt, type HttpResponse, jsonOf, succeeded } from './endpoint.js';
import { indexAddress, indexUrlProblem } from './index-address.js';
import {
  otherVectors,
  type Rejection,
  type Sink,
  type SinkChange,
  type SinkType,
  SinkUnavailable,
  type VectorSpace,
} from './sink.js';
import { errorText, SolrIndex } from './solr-index.js';
import {
  additions,
  DOCUMENT_FIELDS,
  entryOf,
  hasField,
  holdsOtherVectors,
  PASSAGE_FIELDS,
  type Schema,
} from './solr-schema.js';
import { toJson } from './wire-format.js';

const EXAMPLE_URL = 'http://127.0.0.1:8983/solr/pages';
/** Solr allows itself three minutes to create a collection or to spread a new schema. */
const TIMEOUT = 200_000;
/** A worker waits half a minute for a collection that another is creating. After that, its delivery is retried later. */
const CREATION_POLLS = 120;
const CREATION_PAUSE = 250;
/** A core that has no automatic commits would otherwise never show a change. */
const COMMIT_WITHIN = 1000;
/** Solr names the document in an error that comes from its content. */
const DOCUMENT_ERROR = /\[doc=|Exception writing document id/;

/** Serves a collection of SolrCloud or a core of a standalone Solr, through the version 1 API that both have. */
class SolrSink implements Sink {
  readonly maxBatchBytes = 5 * 2 ** 20;
  readonly index: SolrIndex;
  readonly #server: Endpoint;
  readonly #core: string;
  readonly #takesPassages: boolean;
  #isSchemaFixed = false;

  constructor(settings: SinkSettings, send: Send) {
    const { server, index } = indexAddress(settings);
    this.#server = new Endpoint(send, server, settings);
    this.#core = index;
    this.#takesPassages = Boolean(settings.passages);
    this.index = new SolrIndex(this.#server, index);
  }

  async deliver(changes: SinkChange[], signal: AbortSignal, space?: VectorSpace): Promise<Rejection[]> {
    // The schema is read for each batch, because a core that has been made anew would guess the types of the fields.
    const found = (await this.index.schema(signal)) ?? (await this.#create(signal));
    if (found.uniqueKey !== 'id') throw new SinkUnavailable("The uniqueKey of the core's schema must be id");
    const schema = await this.#complete(found, space, signal);
    if (space && holdsOtherVectors(schema, space)) throw otherVectors(space);
    return bisect(changes, (part) => this.#update(part, schema, signal));
  }

  /** A standalone Solr makes a core only from files on its own disk. */
  async #create(signal: AbortSignal): Promise<Schema> {
    const response = await this.#post(`admin/collections?action=CREATE&name=${this.#core}&numShards=1`, '{}', signal);
    if (errorText(response)?.includes('not running in SolrCloud mode'))
      throw new SinkUnavailable(`Solr has no core ${this.#core}. Make it with: bin/solr create -c ${this.#core}`);
    // Another worker may have been first. Solr then says that the collection exists before it can serve it.
    const polls = errorText(response)?.includes('already exists') ? CREATION_POLLS : 1;
    for (let poll = 1; ; poll++) {
      const schema = await this.index.schema(signal);
      if (schema) return schema;
      if (poll === polls) throw this.#unavailable(response);
      // An abort ends the pause early, and the call that follows throws its reason.
      await sleep(CREATION_PAUSE, undefined, { signal }).catch(() => {});
    }
  }

  /** Adds the fields that a schema lacks. One that may not be edited is used as it is, if it can hold the content. */
  async #complete(schema: Schema, space: VectorSpace | undefined, signal: AbortSignal): Promise<Schema> {
    const wanted = this.#takesPassages ? PASSAGE_FIELDS : DOCUMENT_FIELDS;
    const needed = [this.#takesPassages ? 'markdown' : 'text', ...(space ? ['vector'] : [])];
    const lacking = needed.filter((name) => !hasField(schema, name));
    const commands = additions(schema, wanted, space);
    if (!commands || (this.#isSchemaFixed && !lacking.length)) return schema;

    const response = await this.#post(`${this.#core}/schema`, JSON.stringify(commands), signal);
    this.#isSchemaFixed = response.status === 403 || /not editable/.test(errorText(response) ?? '');
    if (this.#isSchemaFixed) {
      if (!lacking.length) return schema;
      throw new SinkUnavailable(
        `Seine may not edit the core's schema. Add the field ${lacking.join(' and the field ')}`,
      );
    }
    const edited = await this.index.schema(signal);
    if (!edited || additions(edited, wanted, space)) throw this.#unavailable(response);
    return edited;
  }

  /** Solr's JSON repeats a key for each command, so no object can stand for the request. */
  async #update(changes: SinkChange[], schema: Schema, signal: AbortSignal): Promise<[] | Refusal> {
    const commands = changes.map((change) =>
      change.type === 'delete'
        ? `"delete":${toJson({ id: change.id })}`
        : `"add":${toJson({ doc: entryOf(change, schema) })}`,
    );
    const response = await this.#post(`${this.#core}/update?commitWithin=${COMMIT_WITHIN}`, `{${commands}}`, signal);
    if (response.status === 413) return TOO_LARGE;
    if (succeeded(response) && jsonOf(response)) return [];
    const reason = errorText(response) ?? '';
    if (response.status === 400 && DOCUMENT_ERROR.test(reason)) return { refused: excerpt(reason) };
    throw this.#unavailable(response);
  }

  #post(path: string, body: string, signal: AbortSignal): Promise<HttpResponse> {
    return this.#server.call({ method: 'POST', path, body, timeout: TIMEOUT, signal });
  }

  #unavailable(response: HttpResponse): SinkUnavailable {
    return this.#server.unavailable(response, errorText(response));
  }
}

function coreNameProblem(settings: SinkSettings): string | undefined {
  const { server, index } = indexAddress(settings);
  if (index === 'solr' && !server.endsWith('/solr/'))
    return `its URL names no core or collection. End it with one, as in ${EXAMPLE_URL}`;
  if (/^[\w.][\w.-]*$/.test(index)) return undefined;
  return 'the name in its URL is not allowed. Use A-Z, a-z, 0-9, ., _ and -, and do not start it with -';
}

export const solrSink: SinkType = {
  urlProblem: (settings) => indexUrlProblem(settings, EXAMPLE_URL) ?? coreNameProblem(settings),
  open: (settings, send) => new SolrSink(settings, send),
};
