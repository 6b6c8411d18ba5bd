export interface Pacer {
  readonly delay: number;
  readonly connections: number;
  /** Called when the host has a connection free again. */
  freed(now: number): void;
}

/** A collection that was served last waits this much longer, so that another which shares the host gets a turn. */
const COURTESY = 5;

/** One host's politeness. Collections that crawl the same host share one, under the strictest of their settings. */
export class Pace {
  readonly users = new Set<Pacer>();
  #inFlight = 0;
  #nextAt = 0;
  #lastUser: Pacer | undefined;

  /** When `user` may next make a request; infinite while every connection is taken. */
  opensAt(user: Pacer): number {
    for (const { connections } of this.users) if (this.#inFlight >= connections) return Number.POSITIVE_INFINITY;
    return this.#nextAt + (this.users.size > 1 && this.#lastUser === user ? COURTESY : 0);
  }

  get nextAt(): number {
    return this.#nextAt;
  }

  begin(user: Pacer, now: number): void {
    this.#inFlight++;
    this.#lastUser = user;
    this.#space(now);
  }

  end(now: number): void {
    this.#inFlight--;
    this.#space(now);
    for (const user of this.users) user.freed(now);
  }

  /** A wait is only ever made longer. */
  holdUntil(time: number): void {
    this.#nextAt = Math.max(this.#nextAt, time);
  }

  #space(now: number): void {
    for (const { delay } of this.users) this.holdUntil(now + delay);
  }
}

/** The paces of the hosts that are in use, and of those whose delay is still running. */
export class Paces {
  readonly #paces = new Map<string, Pace>();
  #sweepAt = 1000;

  join(host: string, user: Pacer, now: number): Pace {
    if (this.#paces.size >= this.#sweepAt) {
      for (const [name, pace] of this.#paces) if (!pace.users.size && pace.nextAt <= now) this.#paces.delete(name);
      this.#sweepAt = this.#paces.size * 2 + 1000;
    }
    const pace = this.#paces.get(host) ?? new Pace();
    this.#paces.set(host, pace);
    pace.users.add(user);
    return pace;
  }
}
