import fc from 'fast-check';
import { expect, it } from 'vitest';
import { settingsSchema } from '../settings/schema.js';
import { revisitInterval, updateChangeHistory } from './revisit.js';

const HOUR = 3_600_000;
const fresh = { changeScore: 0, watched: 0, flags: 0, failures: 0, lastmod: null };

/** The interval in hours after visits that each did or did not find a change. */
function hoursAfter(changes, given = {}) {
  const settings = settingsSchema.parse(given);
  const record = { ...fresh };
  for (const changed of changes)
    Object.assign(record, updateChangeHistory(record, revisitInterval(record, settings, 0), changed));
  return revisitInterval(record, settings, 0) / HOUR;
}

it('starts at the re-fetch interval, and settles by how often a page changes', () => {
  const [busy, steady] = [Array(100).fill(true), Array(100).fill(false)];
  expect(hoursAfter([])).toBe(24);
  expect(hoursAfter(busy)).toBeCloseTo(8, 0);
  expect(hoursAfter(steady)).toBe(8 * 24);
  expect(hoursAfter([...steady, ...busy.slice(0, 10)])).toBeLessThan(48);
});

it('stays within its bounds, whatever it sees', () => {
  const within = fc.property(fc.array(fc.boolean(), { maxLength: 60 }), (changes) => {
    const hours = hoursAfter(changes, { refetchMin: '12h', refetchMax: '2d' });
    expect(hours >= 12 && hours <= 48).toBe(true);
  });
  fc.assert(within, { seed: 1 });
});

it('returns soon after a failure, and less soon each time', () => {
  const minutes = (failures) => revisitInterval({ ...fresh, failures }, settingsSchema.parse({}), 0) / 60_000;
  expect([1, 2, 3, 5000].map(minutes)).toEqual([1, 2, 4, 24 * 60]);
});
