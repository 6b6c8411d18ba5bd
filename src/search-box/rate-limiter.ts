import { LRUCache } from 'lru-cache';

const MAX_BUCKETS = 50_000;
const BURST_SECONDS = 10;
const MIN_BURST = 10;

/**
 * A token bucket for each name, which holds ten seconds' worth so that fast typing is not refused. Only the most
 * recently used buckets are kept, and one that was dropped starts full.
 */
export class RateLimiter {
  readonly #buckets = new LRUCache<string, { tokens: number; at: number }>({ max: MAX_BUCKETS });

  /**
   * Takes a token and returns 0, or else returns the whole seconds until there is one. With a `cost` of 0 it only asks.
   * `now` is in milliseconds.
   */
  take(name: string, perMinute: number, now: number, cost: 0 | 1 = 1): number {
    const perSecond = perMinute / 60;
    const capacity = Math.max(perSecond * BURST_SECONDS, Math.min(MIN_BURST, perMinute));
    const last = this.#buckets.get(name) ?? { tokens: capacity, at: now };
    const tokens = Math.min(capacity, last.tokens + ((now - last.at) / 1000) * perSecond);
    if (tokens < 1) return Math.ceil((1 - tokens) / perSecond);
    this.#buckets.set(name, { tokens: tokens - cost, at: now });
    return 0;
  }
}
