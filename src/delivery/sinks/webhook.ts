import { createHmac, hash } from 'node:crypto';
import type { Send } from '../../model/index.js';
import type { SinkSettings } from '../../settings/index.js';
import { bisect, TOO_LARGE } from './bisect.js';
import { Endpoint, type HttpResponse, succeeded } from './endpoint.js';
import type { Sink, SinkType } from './sink.js';
import { toJson } from './wire-format.js';

export interface WebhookEvent {
  /** The id is the same for every attempt at one event. It travels in a header, so it must be ASCII. */
  id: string;
  type: string;
  [key: string]: unknown;
}

type Secret = string | null | undefined;

/** The headers follow the Standard Webhooks specification. Each attempt has a new timestamp, which limits replays. */
function post(
  receiver: Endpoint,
  secret: Secret,
  event: WebhookEvent,
  signal?: AbortSignal,
  more = {},
): Promise<HttpResponse> {
  const body = toJson(event);
  const timestamp = String(Math.floor(Date.now() / 1000));
  const headers: Record<string, string> = { ...more, 'webhook-id': event.id, 'webhook-timestamp': timestamp };
  if (secret) {
    const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice('whsec_'.length), 'base64') : secret;
    const digest = createHmac('sha256', key).update(`${event.id}.${timestamp}.`).update(body).digest('base64');
    headers['webhook-signature'] = `v1,${digest}`;
  }
  return receiver.call({ method: 'POST', headers, body, signal });
}

/** The response's body is left out, because error pages often repeat the URL, whose path may be a secret. */
const refusal = (receiver: Endpoint, response: HttpResponse) => receiver.unavailable(response, '');

export async function postSigned(
  send: Send,
  url: string,
  secret: Secret,
  event: WebhookEvent,
  signal?: AbortSignal,
  headers: Record<string, string> = {},
): Promise<void> {
  const receiver = new Endpoint(send, url);
  const response = await post(receiver, secret, event, signal, headers);
  if (!succeeded(response)) throw refusal(receiver, response);
}

function open(settings: SinkSettings, send: Send, collection: string): Sink {
  const receiver = new Endpoint(send, settings.url, settings);
  return {
    // This size leaves room for the envelope within the 1 MiB that nginx and many frameworks accept by default.
    maxBatchBytes: 900_000,
    deliver: (batch, signal) =>
      bisect(batch, async (changes) => {
        const content = { type: 'changes', collection, changes };
        const id = `msg_${hash('sha256', JSON.stringify(content)).slice(0, 32)}`;
        const response = await post(receiver, settings.secret, { id, ...content }, signal);
        if (succeeded(response)) return [];
        // Any other refusal may be the receiver's own fault, so rejecting the changes for it would lose them.
        if (response.status === 413) return TOO_LARGE;
        throw refusal(receiver, response);
      }),
  };
}

export const webhookSink: SinkType = { open };
