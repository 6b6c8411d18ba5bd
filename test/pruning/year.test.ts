import { expect, it, onTestFinished } from 'vitest';
import { crawlDays } from '../../bench/year/days.mjs';
import { startNewsSite } from '../../bench/year/site.mjs';
import { FEATURES } from '../../src/app/store/features.js';
import { tablesOf } from '../../src/db/index.js';
import { startEndpoint } from '../embedding/stand-in.js';
import { expectConsistent } from '../store-contract/stand-in.js';
import { onBothDatabases } from '../support/databases.js';
import { range } from '../support/prose.js';
import { scratchFolder } from '../support/scratch-files.js';
import { until } from '../support/server.js';
import { agingCollection } from './aging.js';

/** These have bounds of their own: the last 1,000 periods, and the search index's merges. */
const BOUNDED_OTHERWISE = ['periods', 'search_blocks', 'search_deletions'];
/** A visit every 15 days, and a new story for each. */
const DAYS = range(25).map((step) => step * 15);

onBothDatabases((newPlace) => {
  it.each([
    ['refreshes', false],
    ['a crawler that stays up', true],
  ])('every table levels off in a year of %s', { timeout: 180_000 }, async (_, forever) => {
    const site = await startNewsSite({ perDay: 1 / 15, life: 60 });
    onTestFinished(site.close);
    const { collection, goTo, rows, documents } = await agingCollection(newPlace, {
      ...site.settings,
      keepGone: '30d',
      keepRounds: 2,
      allowPrivate: ['127.0.0.1/32'],
      warc: scratchFolder(),
      embeddings: { url: (await startEndpoint()).url, model: 'words' },
    });
    const tables = tablesOf(FEATURES).filter(({ name }) => !BOUNDED_OTHERWISE.includes(name));
    const sizes = [];
    const ids = new Map();
    for await (const _day of crawlDays(collection, site, goTo, DAYS, forever)) {
      // Embedding follows the change feed, so a deleted document keeps its codes until it has caught up.
      await until(async () => !(await collection.status()).embeddings.behind);
      sizes.push(await Promise.all(tables.map(async ({ name }) => (await rows(name)).length)));
      // A URL that was forgotten and found again would have a second id.
      for (const { key, id } of await rows('urls')) expect(id, key).toBe(ids.get(key) ?? ids.set(key, id).get(key));
    }
    await collection.stop();

    const most = (from, to, table) => Math.max(...sizes.slice(from, to).map((counts) => counts[table]));
    for (const [at, { name }] of tables.entries())
      expect(most(19, 25, at), name).toBeLessThanOrEqual(most(8, 15, at) * 1.1);
    expect(new Set(ids.values()).size).toBe(ids.size);
    expect((await rows('urls')).length).toBeLessThan(ids.size / 2);
    expect(await documents()).toHaveLength(site.liveUrls().length);
    expect(await rows('vector_codes')).toHaveLength(site.liveUrls().length);
    await expectConsistent(collection.store);
  });
});
