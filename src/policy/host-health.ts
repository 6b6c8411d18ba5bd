import { DAY, type HostCondition } from '../model/index.js';
import type { Settings } from '../settings/index.js';

type Limits = Pick<Settings, 'deadAfterFailures' | 'deadFailureRate' | 'deadMinRequests' | 'hostWait' | 'attempts'>;

const FIRST_PROBE = 2000;
const MAX_BACKOFF = 3_600_000;
const MAX_SLOWDOWN_DELAY = 30_000;
/** Latency may double, or grow by this much, before the host counts as slowing down. */
const LATENCY_SLACK = 250;
/** A failure that took this long counts as a hang, because it kept a request slot from other hosts. */
const HANG_MS = 1000;

/**
 * Tracks one host's health from its replies. Each method that reports a failure returns how long the host must now be
 * left alone. No method ever shortens a wait.
 */
export class HostHealth {
  readonly condition: HostCondition;
  readonly #limits: Limits;
  /** Records whether each recent request failed, oldest first. */
  #recent: boolean[] = [];
  #failedUrls = 0;
  #bestLatency = Number.POSITIVE_INFINITY;
  #backoffUntil = 0;
  /** The latency is a moving average over pages. */
  latency = 0;
  answered = false;
  /** The last request hung, so the next may well hang too. */
  hangs: boolean;

  constructor(limits: Limits, condition: HostCondition) {
    this.#limits = limits;
    this.condition = condition;
    this.hangs = condition.health === 'dead';
  }

  /** This delay is added between requests while the host answers more slowly than usual. */
  get slowdownDelay(): number {
    const usual = Math.max(this.#bestLatency * 2, this.#bestLatency + LATENCY_SLACK);
    return Math.min(MAX_SLOWDOWN_DELAY, Math.max(0, this.latency - usual));
  }

  /** Only pages are timed. Errors, redirects, 304s and robots.txt come quickly even from a host that is struggling. */
  recordLatency(latency: number): void {
    this.latency = this.latency ? this.latency * 0.7 + latency * 0.3 : latency;
    // The best latency drifts upwards, so that a host that stays slower is eventually taken to be normal.
    const best = Math.min(this.latency, this.#bestLatency);
    this.#bestLatency = best + (this.latency - best) / 100;
  }

  /** Records a reply that shows no fault of the host. Returns true if the host, and not just one URL, had been down. */
  succeeded(startedAt: number): boolean {
    this.hangs = false;
    this.answered = true;
    this.#failedUrls = 0;
    this.#recordResult(false);
    // A request that started before the backoff ended says nothing about the host's health now.
    if (this.condition.health === 'ok' || startedAt < this.#backoffUntil) return false;
    const wasDown = this.condition.health === 'dead' || this.condition.setbacks > this.#limits.attempts;
    if (wasDown) this.#recent = [];
    Object.assign(this.condition, { health: 'ok', reason: null, setbacks: 0, waited: 0, abandoned: 0 });
    return wasDown;
  }

  /** Records a network error or a 5xx. `last` means that the URL has no attempts left. */
  failed(reason: string, last: boolean, startedAt: number, now: number): number {
    const { deadAfterFailures, deadFailureRate, deadMinRequests } = this.#limits;
    this.#recordResult(true);
    if (last) this.#failedUrls++;
    const took = now - startedAt;
    this.hangs = took >= HANG_MS;
    // The time that a probe hangs counts towards `hostWait`, as a backoff does.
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

  /** Records a 429 or a 503. */
  paused(reason: string, retryAfter: number | null, now: number): number {
    this.hangs = false;
    const wait = retryAfter === null ? this.#backoffTime(1000) : Math.min(DAY, Math.max(retryAfter, 1000));
    return this.#backOff(this.condition.health === 'dead' ? 'dead' : 'paused', reason, wait, now);
  }

  /** Records that every attempt at robots.txt failed. A one-off crawl gives up on a host that it never reached. */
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
    // Requests that were in flight together count as one setback.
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
