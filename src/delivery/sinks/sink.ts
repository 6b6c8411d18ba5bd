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

/** What an index has under a change's id. An entry is never the same as a deletion. */
export type Holding = 'absent' | 'same' | 'different';

/** Reads back a sink's index, for refilling and verifying it. `compare` and `ids` take a missing one for empty. */
export interface SinkIndex {
  isMissing(signal: AbortSignal): Promise<boolean>;
  /** This and `compare` see every confirmed change, even if no search does yet. */
  holdsAny(ids: string[], signal: AbortSignal): Promise<boolean>;
  compare(changes: SinkChange[], signal: AbortSignal): Promise<Holding[]>;
  /** Lists every entry, a page at a time. Deleting entries that have been listed skips none of the rest. */
  ids(signal: AbortSignal): AsyncIterable<string[]>;
}

/** A sink is an outside index or receiver. Every method is safe to repeat, and throws the signal's reason on abort. */
export interface Sink {
  /** A sink that only receives omits this. */
  readonly index?: SinkIndex;
  /** A batch's JSON stays within this size, unless the batch is one atomic group or one huge document. */
  readonly maxBatchBytes: number;
  /** Creates a missing index and sends the changes, at most one for each id. All that are not rejected are confirmed. */
  deliver(changes: SinkChange[], signal: AbortSignal, space?: VectorSpace): Promise<Rejection[]>;
}

const MAX_RETRY_AFTER = 3_600_000;

/** Thrown to have the whole batch sent again later. The operator sees the message, so it must hold no credentials. */
export class SinkUnavailable extends Error {
  override readonly name = 'SinkUnavailable';
  /** The pause that the sink asked for, in milliseconds and at most an hour. */
  readonly retryAfter: number | null;

  constructor(message: string, retryAfter: number | null = null) {
    super(message);
    this.retryAfter = retryAfter && Math.min(retryAfter, MAX_RETRY_AFTER);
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
