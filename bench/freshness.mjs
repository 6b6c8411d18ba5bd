// Compares the adaptive re-fetch schedule with a fixed interval that makes as many fetches, under a fake clock. Build first.
//   node bench/freshness.mjs
// Pages change at random times, each at its own rate, and both schedules meet the same changes. No sitemap helps.
// "fresh" is the share of time for which the index matches a page; "age" is how long it has been wrong, on average.

import { revisitInterval, updateChangeHistory } from '../dist/policy/revisit.js';
import { settingsSchema } from '../dist/settings/schema.js';

const DAY = 86_400_000;
const SPAN = 365 * DAY;
const PAGES = 2000;

let state = 1;
function random() {
  state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
  return (state + 0.5) / 2 ** 32;
}

/** Each gives a page's mean days between changes. */
const MIXES = {
  '10% daily, 20% weekly, 30% monthly, 40% yearly': () =>
    [1, 7, 7, 30, 30, 30, 365, 365, 365, 365][Math.floor(random() * 10)],
  'from hourly to yearly, even on a log scale': () => (24 * 365) ** random() / 24,
  'all weekly': () => 7,
};

function changeTimes(meanDays) {
  const times = [];
  for (let at = 0; at < SPAN; times.push(at)) at -= Math.log(random()) * meanDays * DAY;
  return times;
}

function simulate(pages, settings) {
  const totals = { fetches: 0, stale: 0, age: 0 };
  for (const changes of pages) {
    const record = { changeScore: 0, watched: 0, flags: 0, failures: 0, lastmod: null };
    for (let now = 0, unseen = 0; now < SPAN; totals.fetches++) {
      const next = Math.min(SPAN, now + revisitInterval(record, settings, now));
      const wrongFor = Math.max(0, next - changes[unseen]);
      totals.stale += wrongFor;
      totals.age += wrongFor ** 2 / 2;
      while (changes[unseen] < next) unseen++;
      Object.assign(record, updateChangeHistory(record, next - now, wrongFor > 0));
      now = next;
    }
  }
  const time = SPAN * pages.length;
  return { fetches: totals.fetches, fresh: 1 - totals.stale / time, age: totals.age / time };
}

const line = (name, { fetches, fresh, age }) =>
  `  ${name.padEnd(9)} ${fetches} fetches, fresh ${(fresh * 100).toFixed(1)}%, age ${(age / 3_600_000).toFixed(2)} hours`;

const defaults = settingsSchema.parse({});
for (const [name, meanDays] of Object.entries(MIXES)) {
  const pages = Array.from({ length: PAGES }, () => changeTimes(meanDays()));
  const adaptive = simulate(pages, defaults);
  // Rounded in the fixed schedule's favour.
  const refetchInterval = Math.ceil(SPAN / Math.ceil(adaptive.fetches / PAGES));
  const fixed = simulate(pages, { ...defaults, adaptiveRefetch: false, refetchInterval });
  console.log(`${name}\n${line('adaptive', adaptive)}\n${line('fixed', fixed)}`);
}
