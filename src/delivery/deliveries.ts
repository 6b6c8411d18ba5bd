import { setTimeout as sleep } from 'node:timers/promises';
import { type CrawlEvent, type CrawlState, clock, messageOf, WakeTimer } from '../model/index.js';
import type { Delivery, Feed } from './cursors.js';
import { SinkUnavailable } from './sinks/sink.js';
import { deliveryState } from './tables.js';

/** A sender delivers the change feed to one sink, or the events to one hook. */
export interface Sender {
  readonly name: string;
  /** Returns a function that sends the next batch after `position`, or undefined if there is nothing to send. */
  next(position: number): Promise<((signal: AbortSignal) => Promise<Delivery>) | undefined>;
}

interface SenderState {
  sender: Sender;
  wakeTimer: WakeTimer;
  /** The sender last had nothing to send at this version of the store. */
  idleAtVersion?: number;
  /** Its cursor may have been moved back since the loop read it. */
  isRewound?: boolean;
  failingSince?: number;
  error: string | null;
}

const FIRST_BACKOFF = 500;
const MAX_BACKOFF = 15_000;
const POLL_MS = 1000;

/**
 * Runs a loop for each sender, so that a dead sink delays only itself. A cursor moves only after the receiver has
 * confirmed, so a crash repeats a delivery and never skips one. Only one worker at a time holds a cursor.
 */
export class Deliveries {
  readonly #feed: Feed;
  readonly #workerId: string;
  readonly #maxFailingMs: number;
  readonly #emit: (event: CrawlEvent) => void;
  readonly #onSettled: () => void;
  readonly #abort = new AbortController();
  readonly #states: SenderState[];
  readonly #loops: Promise<void>[];
  #version = -1;

  constructor(
    senders: Sender[],
    feed: Feed,
    workerId: string,
    maxFailingMs: number,
    emit: (event: CrawlEvent) => void,
    onSettled: () => void,
  ) {
    this.#feed = feed;
    this.#workerId = workerId;
    this.#maxFailingMs = maxFailingMs;
    this.#emit = emit;
    this.#onSettled = onSettled;
    this.#states = senders.map((sender) => ({ sender, wakeTimer: new WakeTimer(), error: null }));
    this.#loops = this.#states.map((state) => this.#deliverLoop(state));
  }

  notice(state: CrawlState): void {
    const version = state.last.change + deliveryState(state).last.hook;
    if (version <= this.#version) return;
    this.#version = version;
    for (const { wakeTimer } of this.#states) wakeTimer.set(0);
  }

  /** Tells whether every sender is up to date or has been failing for longer than a one-off crawl waits. */
  get settled(): boolean {
    return this.#states.every(
      ({ idleAtVersion, failingSince }) =>
        idleAtVersion === this.#version || clock() - (failingSince ?? clock()) > this.#maxFailingMs,
    );
  }

  async drain(signal: AbortSignal): Promise<void> {
    while (!this.settled && !signal.aborted) await sleep(20);
  }

  get failing(): { name: string; error: string }[] {
    return this.#states.flatMap(({ sender: { name }, error }) => (error === null ? [] : [{ name, error }]));
  }

  async close(): Promise<void> {
    this.#abort.abort();
    for (const { wakeTimer } of this.#states) wakeTimer.set(0);
    // A sink that the user wrote may ignore the signal.
    await Promise.race([Promise.all(this.#loops), sleep(500, undefined, { ref: false })]);
  }

  async #deliverLoop(state: SenderState): Promise<void> {
    const { signal } = this.#abort;
    const { sender, wakeTimer } = state;
    // The position is known only while this worker holds the cursor.
    let position: number | undefined;
    for (let failures = 0; !signal.aborted; ) {
      try {
        const version = this.#version;
        if (state.isRewound) [position, state.isRewound] = [undefined, false];
        const consumer = position === undefined ? await this.#feed.claim(sender.name, this.#workerId) : undefined;
        if (consumer?.owner === this.#workerId) position = consumer.position;
        const send = await sender.next(position ?? consumer?.position ?? 0);
        if (send && position !== undefined) {
          const delivery = await send(signal);
          if (delivery.rewoundOthers) this.#rewound();
          const advanced = await this.#feed.advance(sender.name, this.#workerId, { ...delivery, after: position });
          position = advanced ? delivery.position : undefined;
          if (delivery.error) this.#emit({ type: 'notice', message: `${sender.name}: ${delivery.error}` });
          failures = 0;
          this.#setError(state, null);
          continue;
        }
        if (state.isRewound) continue;
        this.#setError(state, send ? (consumer?.error ?? null) : null);
        if (!send && state.idleAtVersion !== version) {
          state.idleAtVersion = version;
          this.#onSettled();
        }
        if (position === undefined) await sleep(POLL_MS / 4, undefined, { signal });
        else await wakeTimer.wait(clock() + POLL_MS);
        // The cursor is read again when nothing is new, because it may have been rewound meanwhile.
        if (version === this.#version) position = undefined;
      } catch (error) {
        if (signal.aborted) return;
        const message = messageOf(error);
        if (message !== state.error)
          this.#emit({ type: 'notice', message: `${sender.name}: ${message.replace(/[.!?]?$/, '.')} Trying again.` });
        this.#setError(state, message);
        await this.#feed.advance(sender.name, this.#workerId, { error: message, after: position }).catch(() => {});
        position = undefined;
        const retryAfter = (error instanceof SinkUnavailable && error.retryAfter) || 0;
        const backoff = Math.min(MAX_BACKOFF, FIRST_BACKOFF * 2 ** failures++);
        await sleep(Math.max(retryAfter, backoff), undefined, { signal }).catch(() => {});
      }
    }
  }

  /** No sender counts as up to date until it has read its cursor again, or a one-off crawl could end too soon. */
  #rewound(): void {
    for (const state of this.#states) {
      Object.assign(state, { isRewound: true, idleAtVersion: undefined });
      state.wakeTimer.set(0);
    }
  }

  #setError(state: SenderState, error: string | null): void {
    state.error = error;
    state.failingSince = error === null ? undefined : (state.failingSince ?? clock());
  }
}
