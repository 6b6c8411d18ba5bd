import { DAY, type HostCondition } from '../model/index.js';
import type { Settings } from '../settings/index.js';

type Limits = Pick<Settings, 'deadAfterFailures' | 'deadFailureRate' | 'deadMinRequests' | 'hostWait' | 'attempts'>;

const FIRST_PROBE = 2000;
const MAX_BACKOFF = 3_600_000;
const MAX_SLOWDOWN_DELAY = 30_000;
/** Latency may double, and wander by this much, before it counts as slowing. */
const LATENCY_SLACK = 250;
/** A failure that took this long was a hang. A quicker one costs no slot. */
const HANG_MS = 1000;

/**
 * How one host is doing, from its replies. Each report of trouble returns how long the host must now be left alone.
 * Nothing here ever shortens a wait.
 */
export class HostHealth {
  readonly condition: HostCondition;
  readonly #limits: Limits;
  /** Whether each recent request failed, oldest first. */
  #recent: boolean[] = [];
  #failedUrls = 0;
  #bestLatency = Number.POSITIVE_INFINITY;
  #backoffUntil = 0;
  /** Smoothed, over pages. */
  latency = 0;
  answered = false;
  /** The last request hung, so the next may well hang too. */
  suspect: boolean;

  constructor(limits: Limits, condition: HostCondition) {
    this.#limits = limits;
    this.condition = condition;
    this.suspect = condition.health === 'dead';
  }

  /** Delay to add because the host has slowed down. */
  get slowdownDelay(): number {
    const usual = Math.max(this.#bestLatency * 2, this.#bestLatency + LATENCY_SLACK);
    return Math.min(MAX_SLOWDOWN_DELAY, Math.max(0, this.latency - usual));
  }

  /** Only pages are timed. Errors, redirects, 304s and robots.txt come quickly even from a host that is struggling. */
  recordLatency(latency: number): void {
    this.latency = this.latency ? this.latency * 0.7 + latency * 0.3 : latency;
    // The best creeps up, so that a host which stays slower is in time taken as it is.
    const best = Math.min(this.latency, this.#bestLatency);
    this.#bestLatency = best + (this.latency - best) / 100;
  }

  /** Any reply that is not the host's fault. Returns true if it ends trouble that was the host's and not one URL's. */
  succeeded(startedAt: number): boolean {
    this.suspect = false;
    this.answered = true;
    this.#failedUrls = 0;
    this.#recordResult(false);
    // A reply to a request made before the trouble says nothing about now.
    if (this.condition.health === 'ok' || startedAt < this.#backoffUntil) return false;
    const wasDown = this.condition.health === 'dead' || this.condition.setbacks > this.#limits.attempts;
    if (wasDown) this.#recent = [];
    Object.assign(this.condition, { health: 'ok', reason: null, setbacks: 0, waited: 0, abandoned: 0 });
    return wasDown;
  }

  /** A network error or 5xx. `last` says that the URL has no tries left. */
  failed(reason: string, last: boolean, startedAt: number, now: number): number {
    const { deadAfterFailures, deadFailureRate, deadMinRequests } = this.#limits;
    this.#recordResult(true);
    if (last) this.#failedUrls++;
    const took = now - startedAt;
    this.suspect = took >= HANG_MS;
    // A probe that hangs is waited for just as a rest is.
    if (this.condition.health === 'dead' && startedAt >= this.#backoffUntil) this.condition.waited += Math.round(took);
    const rate = this.#recent.filter(Boolean).length / this.#recent.length;
    const dead =
      this.condition.health === 'dead' ||
      this.#failedUrls >= deadAfterFailures ||
      (this.#recent.length >= deadMinRequests && rate > deadFailureRate);
    if (!dead) return 0;
    const wait = this.#backOff('dead', reason, this.#backoffTime(FIRST_PROBE), now);
    if (this.condition.waited + took > this.#limits.hostWait) this.condition.abandoned = 1;
    return wait;
  }

  /** A 429 or 503. */
  paused(reason: string, retryAfter: number | null, now: number): number {
    this.suspect = false;
    const wait = retryAfter === null ? this.#backoffTime(1000) : Math.min(DAY, Math.max(retryAfter, 1000));
    return this.#backOff(this.condition.health === 'dead' ? 'dead' : 'paused', reason, wait, now);
  }

  /** Its robots.txt could not be had in all the attempts. A one-off crawl gives up on a host that it never reached. */
  unreachable(reason: string, now: number): number {
    const wait = this.#backOff('dead', reason, this.#backoffTime(FIRST_PROBE * 5), now);
    this.condition.health = 'dead';
    if (!this.answered) this.condition.abandoned = 1;
    return wait;
  }

  #backoffTime(first: number): number {
    return Math.min(MAX_BACKOFF, first * 2 ** this.condition.setbacks);
  }

  #backOff(health: 'paused' | 'dead', reason: string, wait: number, now: number): number {
    const { condition } = this;
    // Requests that were in flight together are one setback.
    if (now >= this.#backoffUntil) condition.setbacks++;
    const until = Math.max(this.#backoffUntil, now + wait);
    condition.waited += Math.round(until - Math.max(now, this.#backoffUntil));
    this.#backoffUntil = until;
    Object.assign(condition, { health, reason });
    if (condition.waited > this.#limits.hostWait) condition.abandoned = 1;
    return wait;
  }

  #recordResult(failed: boolean): void {
    this.#recent.push(failed);
    if (this.#recent.length > Math.max(this.#limits.deadMinRequests, 40)) this.#recent.shift();
  }
}
