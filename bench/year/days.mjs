import { setTimeout as sleep } from 'node:timers/promises';

/** Whether a crawler that stays up has done all that is due. */
async function isQuiet(collection) {
  const { db } = collection.store;
  const isDue = await db.exists(db.selectFrom('urls').select('id').where('dueAt', '<=', Date.now()));
  const { lanes, pruning, round } = await collection.state();
  return !isDue && round.endedAt !== null && lanes.every((queued) => !queued) && !pruning?.pass;
}

/** Crawls on each of the days, and yields it. With `forever` one crawler stays up, and otherwise each day has a refresh. */
export async function* crawlDays(collection, site, goTo, days, forever) {
  for (const day of days) {
    site.day = day;
    await goTo(day);
    if (!forever) await (await collection.start({ begin: 'refresh' })).done;
    else if (!collection.running) await collection.start({ forever });
    for (let quiet = 0; forever && quiet < 2; quiet = (await isQuiet(collection)) ? quiet + 1 : 0) {
      collection.wake();
      await sleep(10);
    }
    yield day;
  }
}
