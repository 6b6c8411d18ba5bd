import type { HostQueue } from './host-queue.js';

/** A request has stalled once it has gone unanswered this long, and this many times longer than is usual. */
const LEAST_SILENCE = 1000;
const TIMES_USUAL = 8;

/** A controller takes longer to make than a small request does to send, so those that were never used go round again. */
const spareControllers: AbortController[] = [];

/** A request in flight. Its maker calls `answered` at the reply's headers, and ends it when `signal` aborts. */
export class Watch {
  readonly host: HostQueue;
  readonly startedAt: number;
  /** A suspect host's request already counts against the suspects' share of the slots, and gets its full time. */
  mayStall: boolean;
  readonly #abort = spareControllers.pop() ?? new AbortController();

  constructor(host: HostQueue, startedAt: number) {
    this.host = host;
    this.startedAt = startedAt;
    this.mayStall = !host.health.suspect;
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  answered(): void {
    this.mayStall = false;
  }

  cut(): void {
    this.mayStall = false;
    this.#abort.abort();
  }

  /** Its request has ended, and nothing may use it or its signal again. */
  release(): void {
    if (!this.signal.aborted) spareControllers.push(this.#abort);
  }
}

/**
 * Keeps hosts that hang from taking every slot. When others are waiting and more than a quarter of the slots have
 * stalled, those requests are closed. They spend no attempt, and are made again among the suspects.
 */
export class Stalls {
  readonly watches = new Set<Watch>();
  readonly #tolerated: number;
  #usual = 0;

  constructor(concurrency: number) {
    this.#tolerated = Math.ceil(concurrency / 4);
  }

  noteLatency(latency: number): void {
    this.#usual += (latency - this.#usual) / 16;
  }

  /** Call only while every slot is taken and `waiter` is ready. */
  makeRoom(waiter: HostQueue, now: number): void {
    const stallsAt = ({ host, startedAt }: Watch): number =>
      startedAt + Math.max(LEAST_SILENCE, TIMES_USUAL * Math.max(this.#usual, host.health.latency));
    const silent = [...this.watches].filter(({ mayStall, host }) => mayStall && host !== waiter);
    const stalled = silent.filter((watch) => stallsAt(watch) <= now);
    if (stalled.length <= this.#tolerated) return;
    for (const watch of stalled) {
      watch.host.health.suspect = true;
      watch.cut();
    }
  }
}
