import { element, XML_DECLARATION } from '../../files/index.js';
import type { ItemState, Siphoned } from '../items.js';

export type EnqueueFormat = 'xml' | 'json';
export type EnqueueDocument = { format: EnqueueFormat; text: string };

/** The reasons for which a whole call is refused, each with its HTTP status. */
export const ENQUEUE_ERRORS = {
  'invalid-node': 400,
  'invalid-attr': 400,
  'malformed-crawl-url': 400,
  'malformed-crawl-delete': 400,
  'malformed-index-atomic': 400,
  'malformed-crawl-state': 400,
  'audit-log-disabled': 400,
  'read-only': 409,
  terminating: 503,
  database: 503,
} as const;

export type EnqueueError = keyof typeof ENQUEUE_ERRORS;

/** The whole call is refused, and none of its items is stored. */
export class Refusal extends Error {
  readonly code: EnqueueError;

  constructor(code: EnqueueError, message: string) {
    super(message);
    this.code = code;
  }

  get response(): EnqueueResponse {
    return { node: 'crawler-service-enqueue-response', error: this.code, message: this.message, items: [] };
  }
}

/** A node of the request, with what became of it. */
export interface EnqueuedNode {
  node: 'crawl-url' | 'crawl-delete' | 'crawl-state' | 'index-atomic';
  url?: string;
  'vse-key'?: string;
  vertex?: string;
  name?: string;
  originator?: string;
  'enqueue-id'?: string;
  state: ItemState;
  siphoned?: Siphoned;
  /** Why it failed or left early. */
  message?: string;
  items?: EnqueuedNode[];
}

/** The first `n-failed` of its items are the failures. */
export interface EnqueueResult {
  'n-success': number;
  'n-failed': number;
  'n-offline'?: number;
  'offline-queue-size'?: number;
  'pipeline-size'?: number;
  'throttle-id'?: number;
  items: EnqueuedNode[];
}

export interface EnqueueResponse extends Partial<EnqueueResult> {
  node: 'crawler-service-enqueue-response';
  /** The whole call was refused. `message` gives the cause and the remedy. */
  error?: EnqueueError;
  message?: string;
  items: EnqueuedNode[];
}

const toXml = ({ node, items, ...attributes }: EnqueueResponse | EnqueuedNode): string =>
  element(node, attributes, items?.map(toXml));

export const writeEnqueueResponse = (response: EnqueueResponse, format: EnqueueFormat): string =>
  format === 'xml' ? `${XML_DECLARATION}${toXml(response)}\n` : `${JSON.stringify(response)}\n`;
