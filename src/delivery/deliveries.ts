import { setTimeout as sleep } from 'node:timers/promises';
import type { Delivery, Feed } from '../app/store/store.js';
import { type CrawlEvent, type CrawlState, clock, messageOf, WakeTimer } from '../model/index.js';
import { SinkUnavailable } from './sinks/sink.js';

/** Sends the change feed to one sink, or the events to one hook. */
export interface Sender {
  readonly name: string;
  /** The sending of whatever follows `position`, or nothing if it is up to date. */
  next(position: number): Promise<((signal: AbortSignal) => Promise<Delivery>) | undefined>;
}

interface Route {
  sender: Sender;
  wakeTimer: WakeTimer;
  /** The version of the store at which it last had nothing to send. */
  quietAt: number | undefined;
  failingSince: number | undefined;
  error: string | null;
}

const FIRST_BACKOFF = 500;
const LONGEST_BACKOFF = 15_000;
const LONGEST_RETRY_AFTER = 3_600_000;
const LOOK_AGAIN = 1000;

/**
 * A loop for each outlet, so that a dead one delays only itself. Its position moves only after the outside has
 * confirmed, so a crash repeats a delivery and never skips one. Of several workers, one at a time owns an outlet.
 */
export class Deliveries {
  readonly #feed: Feed;
  readonly #workerId: string;
  readonly #patience: number;
  readonly #emit: (event: CrawlEvent) => void;
  readonly #onSettled: () => void;
  readonly #abort = new AbortController();
  readonly #routes: Route[];
  readonly #loops: Promise<void>[];
  #version = -1;

  constructor(
    senders: Sender[],
    feed: Feed,
    workerId: string,
    patience: number,
    emit: (event: CrawlEvent) => void,
    onSettled: () => void,
  ) {
    this.#feed = feed;
    this.#workerId = workerId;
    this.#patience = patience;
    this.#emit = emit;
    this.#onSettled = onSettled;
    this.#routes = senders.map((sender) => ({
      sender,
      wakeTimer: new WakeTimer(),
      quietAt: undefined,
      failingSince: undefined,
      error: null,
    }));
    this.#loops = this.#routes.map((route) => this.#serve(route));
  }

  notice({ last }: CrawlState): void {
    const version = last.change + last.hook;
    if (version <= this.#version) return;
    this.#version = version;
    for (const { wakeTimer } of this.#routes) wakeTimer.set(0);
  }

  /** Every outlet is up to date, or has failed for longer than a one-off crawl waits. */
  get settled(): boolean {
    return this.#routes.every(
      ({ quietAt, failingSince }) => quietAt === this.#version || clock() - (failingSince ?? clock()) > this.#patience,
    );
  }

  /** Waits until it has settled, unless the run is stopped first. */
  async drain(signal: AbortSignal): Promise<void> {
    while (!this.settled && !signal.aborted) await sleep(20);
  }

  get failing(): { name: string; error: string }[] {
    return this.#routes.flatMap(({ sender: { name }, error }) => (error === null ? [] : [{ name, error }]));
  }

  async close(): Promise<void> {
    this.#abort.abort();
    for (const { wakeTimer } of this.#routes) wakeTimer.set(0);
    // A sink of the user's own may not heed the signal.
    await Promise.race([Promise.all(this.#loops), sleep(500, undefined, { ref: false })]);
  }

  async #serve(route: Route): Promise<void> {
    const { signal } = this.#abort;
    const { sender, wakeTimer } = route;
    let owned: number | undefined;
    for (let failures = 0; !signal.aborted; ) {
      try {
        const version = this.#version;
        const outlet = owned === undefined ? await this.#feed.claim(sender.name, this.#workerId) : undefined;
        if (outlet?.owner === this.#workerId) owned = outlet.position;
        const send = await sender.next(owned ?? outlet?.position ?? 0);
        if (send && owned !== undefined) {
          const delivery = await send(signal);
          owned = (await this.#feed.advance(sender.name, this.#workerId, { ...delivery, after: owned }))
            ? delivery.position
            : undefined;
          if (delivery.error) this.#emit({ type: 'notice', message: `${sender.name}: ${delivery.error}` });
          failures = 0;
          this.#mark(route, null);
          continue;
        }
        this.#mark(route, send ? (outlet?.error ?? null) : null);
        if (!send && route.quietAt !== version) {
          route.quietAt = version;
          this.#onSettled();
        }
        if (owned === undefined) await sleep(LOOK_AGAIN / 4, undefined, { signal });
        else await wakeTimer.wait(clock() + LOOK_AGAIN);
        // With nothing new to send, only a fresh look shows that the outlet has been wound back.
        if (version === this.#version) owned = undefined;
      } catch (error) {
        if (signal.aborted) return;
        const message = messageOf(error);
        if (message !== route.error)
          this.#emit({ type: 'notice', message: `${sender.name}: ${message} Trying again.` });
        this.#mark(route, message);
        await this.#feed.advance(sender.name, this.#workerId, { error: message, after: owned }).catch(() => {});
        owned = undefined;
        const asked = Math.min(LONGEST_RETRY_AFTER, (error instanceof SinkUnavailable && error.retryAfter) || 0);
        const backoff = Math.min(LONGEST_BACKOFF, FIRST_BACKOFF * 2 ** failures++);
        await sleep(Math.max(asked, backoff), undefined, { signal }).catch(() => {});
      }
    }
  }

  #mark(route: Route, error: string | null): void {
    route.error = error;
    route.failingSince = error === null ? undefined : (route.failingSince ?? clock());
  }
}
