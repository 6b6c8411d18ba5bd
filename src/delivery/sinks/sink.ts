import type { Change, PassageChange, Send } from '../../model/index.js';
import type { SinkSettings } from '../../settings/index.js';

/** A sink gets changes of documents, or of passages if its settings ask for those. */
export type SinkChange = Change | (PassageChange & { model?: string; vector?: number[] | null });

/** A sink that has asked for vectors gets one with each passage, or null if the model refused it. They all lie in this. */
export interface VectorSpace {
  model: string;
  dimensions: number;
}

/** A rejection is permanent, because sending the change again would get the same answer. */
export interface Rejection {
  id: string;
  reason: string;
}

/** A sink is an outside index or receiver. Every method is safe to repeat, and throws the signal's reason on abort. */
export interface Sink {
  /** Tells whether the index has been removed, so that it can be refilled. A sink without an index omits this. */
  isMissing?(signal: AbortSignal): Promise<boolean>;
  /** A batch's JSON stays within this size, unless the batch is one atomic group or one huge document. */
  readonly maxBatchBytes: number;
  /** Creates a missing index and sends the changes, at most one for each id. All that are not rejected are confirmed. */
  deliver(changes: SinkChange[], signal: AbortSignal, space?: VectorSpace): Promise<Rejection[]>;
}

/** Thrown to have the whole batch sent again later. The operator sees the message, so it must hold no credentials. */
export class SinkUnavailable extends Error {
  override readonly name = 'SinkUnavailable';
  /** The sink asked for a pause of this many milliseconds. */
  readonly retryAfter: number | null;

  constructor(message: string, retryAfter: number | null = null) {
    super(message);
    this.retryAfter = retryAfter;
  }
}

/** Seine never removes an index itself, since it may hold more than Seine has sent. */
export const otherVectors = ({ model }: VectorSpace): SinkUnavailable =>
  new SinkUnavailable(
    `The index was not made for the vectors of ${model}. Delete it, and Seine makes and fills it again`,
  );

/** One kind of sink. To add a kind, name it in `SINK_KINDS` in the settings and list it in `open-sink.ts`. */
export interface SinkType {
  /** Checks what only this kind requires of its URL. The result must not quote the URL, which may hold a secret. */
  urlProblem?(settings: SinkSettings): string | undefined;
  /** All requests must go through `send`, which applies the address guard. */
  open(settings: SinkSettings, send: Send, collection: string): Sink;
}
