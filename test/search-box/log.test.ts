import { expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../src/app/store/open-store.js';
import { KEPT_SEARCHES, logWriter, readSearches } from '../../src/search-box/log/table.js';
import { onBothDatabases } from '../support/databases.js';

const search = (query: string, count = 1) => ({ query, count, results: 1, partial: false });

onBothDatabases((newPlace) => {
  test('the log is bounded, and keeps the commonest and the latest searches', async () => {
    const store = await openStore((await newPlace()).options, 'default', true);
    onTestFinished(() => store.close());
    await store.ready;
    const log = store.use(logWriter);
    await log.add([search('common', 5)]);
    for (const batch of [1, 2, 3, 4])
      await log.add(Array.from({ length: KEPT_SEARCHES }, (_, n) => search(`rare ${batch} ${n}`)));
    await log.add([search('common', 2), { ...search('latest'), partial: true }]);

    const { commonest, unanswered } = await readSearches(store.db, 100_000);
    expect(commonest.length).toBeLessThanOrEqual(2 * KEPT_SEARCHES);
    expect(commonest[0]).toMatchObject({ query: 'common', count: 7 });
    expect(unanswered).toMatchObject([{ query: 'latest', partial: true }]);
  });
});
