// SEINE_MODEL_SEEDS=100-199 runs other seeds than the usual few.
import { describe, expect, it } from 'vitest';
import { driveCollection } from '../support/driven-collection.js';
import { hasService } from '../support/services.js';
import { postgresForSuite } from '../support/services-postgres.js';
import { startChangingSite } from './changing-site.js';

const [FIRST, LAST] = (process.env.SEINE_MODEL_SEEDS ?? '1-2').split('-').map(Number);
const SEEDS = Array.from({ length: LAST - FIRST + 1 }, (_, i) => FIRST + i);
const ROUNDS = 10;

const pathOf = ({ url }) => new URL(url).pathname;
const titles = (documents) => new Map(documents.map((document) => [pathOf(document), document.title]));

/** Which of several equal pages is indexed is the crawler's choice, so the index is held to rules and not to a list. */
function faultsIn(index, candidates) {
  const faults = [...index.keys()].filter((path) => !candidates.has(path)).map((path) => `${path} should have gone`);
  for (const [path, { word, canonical }] of candidates) {
    const standIn = [...index.keys()].find(
      (other) => other !== path && (other === canonical || candidates.get(other)?.word === word),
    );
    if (!index.has(path) && !standIn) faults.push(`${path} is missing`);
    if (index.has(path) && standIn) faults.push(`${path} should have yielded to ${standIn}`);
    if (index.has(path) && index.get(path) !== word) faults.push(`${path} is stale`);
  }
  return faults;
}

async function expectCountersToMatchRecords(driven) {
  const [status, urls] = [await driven.status(), await driven.urls()];
  const count = (test) => urls.filter(test).length;
  const outcomes = {};
  for (const { outcome } of urls) outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  expect(status.outcomes).toEqual(outcomes);
  expect(status).toMatchObject({
    'n-input': urls.length,
    'n-output': count(({ indexed }) => indexed),
    'n-documents': (await driven.documents()).length,
    'n-pending': count(({ queued }) => queued),
    'n-errors': count(({ group }) => group === 'failed'),
    'n-held-deletions': count(({ held }) => held),
  });
}

async function killInMidRound(driven, model) {
  const { child, done } = driven.seine.start('crawl', '--refresh', '--quiet');
  let left = 1 + model.roll(20);
  model.onRequest = () => --left === 0 && child.kill('SIGKILL');
  expect((await done).signal).toBe('SIGKILL');
  await expectCountersToMatchRecords(driven);
}

async function begin(seed, database) {
  const { site, model } = await startChangingSite(seed);
  const driven = await driveCollection(
    {
      seeds: [site.url()],
      perHost: 1 + model.roll(4),
      indexBuffer: [1, 3, 200][model.roll(3)],
      deadAfterFailures: 1000,
      deadFailureRate: 1,
    },
    database,
  );
  model.add(24);
  return { site, model, driven };
}

async function inRounds(seed, database = undefined) {
  const { model, driven } = await begin(seed, database);
  const replay = new Map();
  let cursor: string | undefined;
  await driven.crawl();

  for (let round = 0; round < ROUNDS; round++) {
    model.add(model.roll(2));
    model.edit(1 + model.roll(14));
    const trouble = model.roll(5);
    if (trouble === 0) {
      const before = titles(await driven.documents());
      model.breakDown();
      await driven.refresh();
      const after = titles(await driven.documents());
      const lost = [...model.failing].filter((path) => before.get(path) !== after.get(path));
      expect(lost, 'documents that a failure changed').toEqual([]);
      model.failing.clear();
    }
    if (trouble === 1) await killInMidRound(driven, model);
    // A plain run must finish what a kill or an outage left.
    await (trouble <= 1 && model.roll(2) ? driven.crawl() : driven.refresh());
    await driven.collection.act('release', {});
    model.linked.length = 0;

    const index = titles(await driven.documents());
    expect(faultsIn(index, model.candidates()), `round ${round}, trouble ${trouble}`).toEqual([]);
    for (const change of await driven.changes(cursor)) {
      if (change.type === 'upsert') replay.set(pathOf(change), change.document.title);
      else replay.delete(pathOf(change));
      cursor = change.cursor;
    }
    expect(replay).toEqual(index);
    const found = await Promise.all(model.words.map((word) => driven.collection.search(word, { limit: 100 })));
    expect(found.flatMap(({ hits }, i) => hits.map((hit) => [pathOf(hit), model.words[i]])).sort()).toEqual(
      [...index].sort(),
    );
    await expectCountersToMatchRecords(driven);
  }
}

it.each(SEEDS)('index, search and change feed end every round equal to a changing site (seed %i)', (seed) =>
  inRounds(seed),
);

it.each(SEEDS)('a crawler that stays up catches up with a changing site, and then rests (seed %i)', async (seed) => {
  const { site, model, driven } = await begin(seed, undefined);
  await driven.set({ refetchInterval: '200ms', refetchMax: '300ms' });
  await driven.stayUp();

  const faults = async () => {
    await driven.collection.act('release', {});
    return faultsIn(titles(await driven.documents()), model.candidates());
  };
  const afterVisits = (count, from = site.log.length) =>
    expect.poll(() => site.log.length).toBeGreaterThan(from + count);
  for (let step = 0; step < 4; step++) {
    model.breakDown();
    model.edit(1 + model.roll(14));
    await afterVisits(model.roll(30));
    model.failing.clear();
    await expect.poll(faults).toEqual([]);
  }
  const changesMeanwhile = async () => {
    const { cursor } = (await driven.changes()).at(-1);
    await afterVisits(60);
    return [...(await driven.changes(cursor)), ...(await faults())];
  };
  await expect.poll(changesMeanwhile).toEqual([]);
  await driven.collection.stop();
  await expectCountersToMatchRecords(driven);
});

describe.skipIf(!hasService('postgres'))('on PostgreSQL', () => {
  const postgres = postgresForSuite();
  it.each(SEEDS.slice(1))('every round ends equal to the site too (seed %i)', async (seed) =>
    inRounds(seed, await postgres.createDatabase()),
  );
});
