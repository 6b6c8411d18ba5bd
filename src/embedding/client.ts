import { Endpoint, type HttpResponse, jsonOf, SinkUnavailable, succeeded } from '../delivery/index.js';
import { clock, type Send } from '../model/index.js';
import type { EmbeddingSettings } from '../settings/index.js';
import type { ModelIdentity } from './tables.js';

/** Its vector identifies the model. Changing it would have every collection embedded again. */
const PROBE = 'A river flows through the city.';
/** The smallest default limit among the common servers. */
const MAX_INPUTS = 32;
/** No common model reads more than 8,192 tokens. */
const MAX_CHARACTERS = 8000;
/** A text that is refused at this length is not refused for its length. */
const MIN_CHARACTERS = 100;
/** llama.cpp and Ollama answer 500 to an input that is too long, or that the model cannot compute. */
const BLAMES_INPUT = /too (large|long|many)|exceeds?\b|context (length|size|window)|\bNaN\b/i;

/** A text's vector, of length 1, or the reason why the endpoint will never give one. */
export type Embedded = Float32Array | { refused: string };

const shortened = (text: string, length: number): string => text.slice(0, length).toWellFormed();

/** Servers document their address with and without the last parts of the path. */
function embeddingsUrl(address: string): string {
  const url = new URL(address);
  const path = url.pathname.replace(/\/+$/, '') || '/v1';
  url.pathname = path.endsWith('/embeddings') ? path : `${path}/embeddings`;
  return url.href;
}

/** JSON has no NaN, so servers write null for it. */
function normalised(values: number[]): Embedded {
  const length = Math.sqrt(values.reduce((sum, value) => sum + (value ?? Number.NaN) ** 2, 0));
  if (!(length > 0 && length < Number.POSITIVE_INFINITY))
    return { refused: 'The model gave a vector that has no direction.' };
  return new Float32Array(values.map((value) => value / length));
}

/** The vectors of a reply in the order of the inputs, or undefined unless it has one of the same size for each. */
function vectorsIn(response: HttpResponse, inputs: number): Embedded[] | undefined {
  const data = jsonOf<{ data: ({ index?: number; embedding?: unknown } | null)[] }>(response)?.data;
  if (!Array.isArray(data) || data.length !== inputs) return undefined;
  const byIndex = new Map(data.map((item, at) => [item?.index ?? at, item?.embedding]));
  const lists = data.map((_, at) => byIndex.get(at));
  const isVector = (list: unknown): list is number[] =>
    Array.isArray(list) &&
    list.length === (lists[0] as unknown[]).length &&
    list.every((value) => typeof value === 'number' || value === null);
  return lists.every(isVector) ? lists.map(normalised) : undefined;
}

/** Calls an OpenAI-compatible embeddings endpoint, and finds out its limits on input from what it refuses. */
export class EmbeddingClient {
  readonly settings: EmbeddingSettings;
  readonly #endpoint: Endpoint;
  readonly #timeout: number;
  #maxInputs = MAX_INPUTS;

  constructor(settings: EmbeddingSettings, send: Send, timeout = 120_000) {
    this.settings = settings;
    this.#endpoint = new Endpoint(send, embeddingsUrl(settings.url), settings);
    this.#timeout = timeout;
  }

  /** How many texts are worth giving `embed` at a time. */
  get batchSize(): number {
    return Math.max(1, this.#maxInputs - 1);
  }

  /** Asks which model is behind the endpoint now. */
  async identify(signal: AbortSignal): Promise<ModelIdentity> {
    const [probe] = await this.#alone(PROBE, signal);
    return this.#identity(probe);
  }

  /**
   * Yields what becomes of each text, in order, as soon as it is known, so that a later failure does not waste it. The
   * probe goes with the texts, and so each part says which model made it. Throws `SinkUnavailable` to be tried again.
   */
  async *embed(
    texts: string[],
    signal: AbortSignal,
  ): AsyncGenerator<{ identity: ModelIdentity; results: Embedded[] }, undefined> {
    if (!texts.length) return;
    let identity: ModelIdentity | undefined;
    for await (const results of this.#inParts(
      [PROBE, ...texts.map((text) => shortened(text, MAX_CHARACTERS))],
      signal,
    )) {
      identity ??= this.#identity(results.shift());
      if (results.length) yield { identity, results };
    }
  }

  /** An endpoint that refuses even the probe is at fault itself, so no text is blamed. */
  #identity(probe: Embedded | undefined): ModelIdentity {
    if (!(probe instanceof Float32Array)) throw new SinkUnavailable(probe?.refused ?? '');
    return { model: this.settings.model, passagePrefix: this.settings.passagePrefix, probe: [...probe] };
  }

  /** Halves a refused request until it is taken. Returns whether each text was taken as it is. */
  async *#inParts(texts: string[], signal: AbortSignal): AsyncGenerator<Embedded[], boolean> {
    if (texts.length === 1) {
      const [result, isWhole] = await this.#alone(texts[0]!, signal);
      yield [result];
      return isWhole;
    }
    const reply = texts.length <= this.#maxInputs ? await this.#post(texts, signal) : undefined;
    if (Array.isArray(reply)) {
      yield reply;
      return true;
    }
    const half = Math.ceil(texts.length / 2);
    const first = yield* this.#inParts(texts.slice(0, half), signal);
    const second = yield* this.#inParts(texts.slice(half), signal);
    // No text was at fault, so the request was too large.
    if (first && second) this.#maxInputs = Math.min(this.#maxInputs, half);
    return first && second;
  }

  /** A text that is refused is shortened until it is taken, since its start says most about it. */
  async #alone(text: string, signal: AbortSignal): Promise<[result: Embedded, isWhole: boolean]> {
    for (let length = text.length; ; length = Math.floor(length * 0.7)) {
      const reply = await this.#post([shortened(text, length)], signal);
      if (Array.isArray(reply)) return [reply[0]!, length === text.length];
      if (length <= MIN_CHARACTERS) return [reply, false];
    }
  }

  async #post(input: string[], signal: AbortSignal): Promise<Embedded[] | { refused: string }> {
    const body = JSON.stringify({ model: this.settings.model, input });
    const began = clock();
    const response = await this.#endpoint
      .call({ method: 'POST', body, timeout: this.#timeout, signal })
      .catch((error) => {
        // A slow machine may never finish so many in time.
        if (clock() - began >= 0.9 * this.#timeout)
          this.#maxInputs = Math.min(this.#maxInputs, Math.ceil(input.length / 2));
        throw error;
      });
    if (succeeded(response)) {
      const vectors = vectorsIn(response, input.length);
      if (vectors) return vectors;
      throw this.#endpoint.unavailable(
        response,
        'the reply does not have an embedding for each input, as OpenAI writes them',
      );
    }
    const { status } = response;
    const failure = this.#endpoint.unavailable(response);
    if ([400, 413, 422].includes(status) || (status === 500 && BLAMES_INPUT.test(response.body)))
      return { refused: failure.message };
    throw failure;
  }
}
