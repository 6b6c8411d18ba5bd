import { expect, test } from 'vitest';
import { MAX_MERGED_BYTES, nextMerge } from './merge-policy.js';

test.each([
  ['one page at a time', 20_000, () => 6000],
  ['large batches', 3000, () => 700_000],
  ['commits of every size', 5000, (n: number) => 2000 * 2 ** ((n * 7) % 11)],
])('with %s, segments stay few and each byte is written a few times', (_, commits, sizeOf) => {
  const segments = [];
  let [added, written, most] = [0, 0, 0];
  for (let n = 0; n < commits; n++) {
    segments.push({ bytes: sizeOf(n), documents: 1, deleted: 0 });
    added += sizeOf(n);
    for (let merged = nextMerge(segments); merged.length; merged = nextMerge(segments)) {
      const bytes = merged.reduce((sum, one) => sum + one.bytes, 0);
      segments.splice(segments.indexOf(merged[0]), merged.length, { bytes, documents: 1, deleted: 0 });
      written += bytes;
    }
    most = Math.max(most, segments.length - (2 * added) / MAX_MERGED_BYTES);
  }
  expect(Math.max(...segments.map(({ bytes }) => bytes))).toBeLessThanOrEqual(MAX_MERGED_BYTES);
  expect(most).toBeLessThan(32);
  expect(written / added).toBeLessThan(6);
});
