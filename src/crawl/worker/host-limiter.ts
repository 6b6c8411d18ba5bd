export interface LimiterUser {
  readonly delay: number;
  readonly connections: number;
  /** Called when one of the host's connections becomes free. */
  wake(now: number): void;
}

/** The collection that made the last request waits this much longer, so that collections sharing a host alternate. */
const LAST_USER_PENALTY = 5;

/** Limits the requests to one host. Collections that crawl the same host share one, under their strictest settings. */
export class HostLimiter {
  readonly users = new Set<LimiterUser>();
  #inFlight = 0;
  #nextAt = 0;
  #backoffUntil = 0;
  #lastUser: LimiterUser | undefined;

  /** When `user` may next make a request; infinite while every connection is taken. */
  opensAt(user: LimiterUser): number {
    for (const { connections } of this.users) if (this.#inFlight >= connections) return Number.POSITIVE_INFINITY;
    return this.nextAt + (this.users.size > 1 && this.#lastUser === user ? LAST_USER_PENALTY : 0);
  }

  get nextAt(): number {
    return Math.max(this.#nextAt, this.#backoffUntil);
  }

  /** The longest delay that any of its users wants. */
  get delay(): number {
    return Math.max(0, ...[...this.users].map(({ delay }) => delay));
  }

  begin(user: LimiterUser, now: number): void {
    this.#inFlight++;
    this.#lastUser = user;
    this.#startDelay(now);
  }

  end(now: number): void {
    this.#inFlight--;
    this.#startDelay(now);
    for (const user of this.users) user.wake(now);
  }

  /** It never shortens a wait, so that no error can speed a crawl up. */
  pauseUntil(time: number): void {
    this.#nextAt = Math.max(this.#nextAt, time);
  }

  /** A backoff is Seine's own choice, unlike a delay or a Retry-After, so the operator may end it. */
  backOffUntil(time: number): void {
    this.#backoffUntil = Math.max(this.#backoffUntil, time);
  }

  endBackoff(): void {
    this.#backoffUntil = 0;
  }

  #startDelay(now: number): void {
    for (const { delay } of this.users) this.pauseUntil(now + delay);
  }
}

/** The limiters of the hosts that are in use, and of those whose delay is still running. */
export class HostLimiters {
  readonly #limiters = new Map<string, HostLimiter>();
  #sweepAt = 1000;

  join(host: string, user: LimiterUser, now: number): HostLimiter {
    if (this.#limiters.size >= this.#sweepAt) this.sweep(now);
    const limiter = this.#limiters.get(host) ?? new HostLimiter();
    this.#limiters.set(host, limiter);
    limiter.users.add(user);
    return limiter;
  }

  /** Forgets the hosts that nobody uses and whose wait is over by `now`. */
  sweep(now: number): void {
    for (const [name, limiter] of this.#limiters)
      if (!limiter.users.size && limiter.nextAt <= now) this.#limiters.delete(name);
    this.#sweepAt = this.#limiters.size * 2 + 1000;
  }
}
