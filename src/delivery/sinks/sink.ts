import type { Change, Send } from '../../model/index.js';
import type { SinkSettings } from '../../settings/index.js';

/** A change that the sink refuses for good: sending it again would get the same answer. */
export interface Rejection {
  id: string;
  reason: string;
}

/** An outside index or receiver. Both methods may be repeated safely, and throw the signal's reason once it aborts. */
export interface Sink {
  /** Whether the server says that there is no such index. A receiver without an index does not have this. */
  isMissing?(signal: AbortSignal): Promise<boolean>;
  /** The JSON size that a batch should keep to, unless it is one atomic group or one huge document. */
  readonly maxBatchBytes: number;
  /** Takes at most one change per id. On return the sink has confirmed every change that it did not reject. */
  deliver(changes: Change[], signal: AbortSignal): Promise<Rejection[]>;
}

/** The whole batch should be sent again later. The message is for the operator, and holds no credentials. */
export class SinkUnavailable extends Error {
  override readonly name = 'SinkUnavailable';
  /** Milliseconds that the sink asked us to wait. */
  readonly retryAfter: number | null;

  constructor(message: string, retryAfter: number | null = null) {
    super(message);
    this.retryAfter = retryAfter;
  }
}

/** One kind of sink. To add a kind, name it in `SINK_KINDS` in the settings and list it in `open-sink.ts`. */
export interface SinkType {
  /** Checks what only this kind requires of its URL. The result must not quote the URL, which may hold a secret. */
  urlProblem?(settings: SinkSettings): string | undefined;
  /** All requests must go through `send`, which applies the address guard. */
  open(settings: SinkSettings, send: Send, collection: string): Sink;
}
