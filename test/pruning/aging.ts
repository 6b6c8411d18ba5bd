import { onTestFinished } from 'vitest';
import { startCalendar } from '../../bench/year/calendar.mjs';
import clock from '../../bench/year/clock.cjs';
import { driveCollection } from '../support/driven-collection.js';
import { framed, prose } from '../support/prose.js';
import { links } from '../support/site.js';

export const page = (seed, ...hrefs) => framed(`Page ${seed}`, `<p>${prose(seed)}</p>${links(...hrefs)}`);

/** Moves the clock until the test ends. Other test files run in the same process afterwards. */
export function testCalendar(database = undefined) {
  onTestFinished(clock.restore);
  return startCalendar(database);
}

/** A collection under a moved clock, which keeps what is gone for ten days and only its latest round's changes. */
export async function agingCollection(newPlace, settings = {}) {
  const { database } = (await newPlace()).options;
  const goTo = await testCalendar(database);
  const driven = await driveCollection({ keepGone: '10d', keepRounds: 1, ...settings }, database);
  let day = 0;
  /** Refreshes after each of these numbers of days. */
  async function refreshAfter(...waits) {
    for (const wait of waits) {
      day += wait;
      await goTo(day);
      await driven.refresh();
    }
  }
  const { db } = driven.collection.store;
  const rows = (table) => db.selectFrom(table).selectAll().execute();
  /** What the site has just lost is noticed, and then pruned. */
  const outlast = () => refreshAfter(2, 11);
  return { ...driven, goTo, refreshAfter, outlast, rows };
}
