import { expect, test } from 'vitest';
import { RateLimiter } from './rate-limiter.js';

test("allows ten seconds' worth at once, and then the rate", () => {
  const limiter = new RateLimiter();
  const allowedAt = (now: number) =>
    Array.from({ length: 100 }, () => limiter.take('a', 300, now)).filter((wait) => !wait);
  expect([0, 1000, 3_600_000].map((now) => allowedAt(now).length)).toEqual([50, 5, 50]);
});

test('says how long to wait, for each name alone', () => {
  const limiter = new RateLimiter();
  const waits = [limiter.take('a', 1, 0), limiter.take('a', 1, 30_000), limiter.take('b', 1, 30_000)];
  expect([...waits, limiter.take('a', 1, 60_000)]).toEqual([0, 30, 0, 0]);
});
