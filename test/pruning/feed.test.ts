import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, it, onTestFinished } from 'vitest';
import { Collection } from '../../src/app/collection.js';
import { FEATURES } from '../../src/app/store/features.js';
import { databaseFile } from '../../src/app/store/open-sqlite.js';
import { transactor } from '../../src/catalog/index.js';
import { prune } from '../../src/crawl/index.js';
import { Connection } from '../../src/db/sqlite/connection.js';
import { sqliteDatabase } from '../../src/db/sqlite/database.js';
import { readFeedPage } from '../../src/replication/feed-pages.js';
import { replicationOf } from '../../src/replication/writer.js';
import { onBothDatabases } from '../support/databases.js';
import { driveCollection } from '../support/driven-collection.js';
import { startReceiver } from '../support/hook-receiver.js';
import { scratchFolder } from '../support/scratch-files.js';
import { startServer } from '../support/server.js';
import { respond, startSite } from '../support/site.js';
import { agingCollection, page, testCalendar } from './aging.js';

const LASTING = ['/a', '/b', '/c'];

/** The ids that a reader holds once it has applied these changes. */
function held(changes) {
  const ids = new Set();
  for (const { type, id } of changes) ids[type === 'upsert' ? 'add' : 'delete'](id);
  return [...ids].sort();
}

/** Reads a feed as a client of the API does, with a new call for each change. */
async function oneByOne(read, after = undefined) {
  const changes = [];
  for (;;) {
    const { value: batch } = await read(changes.at(-1)?.cursor ?? after, 1).next();
    if (!batch) return changes;
    changes.push(batch[0]);
  }
}

it('never expires a cursor that format 2 gave out', async () => {
  const data = scratchFolder();
  mkdirSync(join(data, 'default'));
  const kept = readFileSync(new URL('../fixtures/stored/2/collection.sqlite.gz', import.meta.url));
  const file = databaseFile(join(data, 'default'));
  writeFileSync(file, gunzipSync(kept));
  const goTo = await testCalendar();
  const collection = await Collection.open({ data });
  onTestFinished(() => collection.close());
  const read = collection.changes.bind(collection);
  const before = await oneByOne(read);
  await collection.store.control.reset();
  // The sink that it had would keep the deletions for itself.
  for (const { name, position } of await collection.store.reports.consumers())
    await collection.store.feed.catchUp(name, position, (await collection.state()).last.change);
  // A crawl would need the site that the collection was made from.
  const connection = new Connection(file);
  onTestFinished(() => connection.close());
  const transact = transactor(sqliteDatabase(connection), FEATURES);
  for (const day of [2000, 2100]) {
    await goTo(day);
    do await transact(prune);
    while ((await collection.state()).pruning.pass);
  }
  expect(held(before)).not.toEqual([]);
  expect(held([...before, ...(await oneByOne(read, before.at(-1).cursor))])).toEqual([]);
});

onBothDatabases((newPlace) => {
  /** A site with one story at a time. */
  async function turningSite(settings = {}) {
    const site = await startSite(Object.fromEntries(LASTING.map((path, n) => [path, page(n + 1)])));
    const aging = await agingCollection(newPlace, { seeds: [site.url()], hostWait: '10ms', ...settings });
    let story = 0;
    function publish(next = story + 1) {
      site.routes[`/story/${story}`] = respond(410);
      story = next;
      Object.assign(site.routes, {
        '/': page(0, ...LASTING, `/story/${story}`),
        [`/story/${story}`]: page(10 + story),
      });
    }
    publish();
    await aging.crawl();
    /** Replaces the story. A page is then edited, so that no deletion is the feed's last entry. */
    async function turn(next = undefined) {
      publish(next);
      await aging.refreshAfter(2);
      site.routes['/c'] = page(3).replace('</main>', `<p>Edition ${story}.</p></main>`);
      await aging.refreshAfter(0);
    }
    const tombstones = async () => site.paths(await aging.rows('tombstones'));
    return { site, turn, tombstones, ...aging };
  }

  it('refuses a cursor that has missed a deletion, and serves every other', async () => {
    const { collection, turn, outlast, tombstones, seine } = await turningSite();
    const feeds = [collection.changes.bind(collection), collection.passageChanges.bind(collection)];
    const early = await Promise.all(feeds.map((read) => oneByOne(read)));
    await turn();
    const current = await Promise.all(feeds.map((read) => oneByOne(read)));
    await outlast();
    expect(await tombstones()).toEqual([]);

    const fresh = await Promise.all(feeds.map((read) => oneByOne(read)));
    await turn();
    for (const [at, read] of feeds.entries()) {
      await expect(read(early[at].at(-1).cursor).next()).rejects.toMatchObject({ code: 'expired' });
      expect(fresh[at].map(({ type }) => type)).not.toContain('delete');
      const live = held(await oneByOne(read));
      for (const changes of [current[at], fresh[at], fresh[at].slice(0, 1)])
        expect(held([...changes, ...(await oneByOne(read, changes.at(-1).cursor))])).toEqual(live);
    }
    const stale = early[0].at(-1).cursor;
    await expect(seine.text('changes', '--after', stale)).rejects.toThrow(/with 1: .*The cursor has expired/);
    const served = (await startServer({ flags: seine.place })).collection('default');
    expect((await served.call('GET', `/changes?after=${stale}`)).status).toBe(410);
    expect((await served.get(`/changes?after=${fresh[0][0].cursor}`)).next).toBeNull();

    // A reader that stalls in its first reading has missed a deletion too.
    await outlast();
    await expect(feeds[0](fresh[0].at(-2).cursor).next()).rejects.toMatchObject({ code: 'expired' });
  });

  it.each([false, true])('a sink that is down, or removed, misses no deletion (passages: %s)', async (passages) => {
    const receiver = await startReceiver();
    const sinks = [{ kind: 'webhook', url: receiver.url, passages }];
    const { collection, turn, outlast, tombstones, set, refreshAfter } = await turningSite({ sinks });
    const read = (passages ? collection.passageChanges : collection.changes).bind(collection);
    async function expectInStep() {
      await refreshAfter(2, 2);
      expect(held(receiver.taken().flatMap(({ changes }) => changes))).toEqual(held(await oneByOne(read)));
      await outlast();
      expect(await tombstones()).toEqual([]);
    }

    receiver.answer = () => 503;
    await turn();
    await outlast();
    expect(await tombstones()).toEqual(['/story/1']);
    receiver.answer = () => 204;
    await expectInStep();

    await set({ sinks: [] });
    await refreshAfter(2);
    // The story that the sink holds goes, comes back and goes again.
    for (const story of [3, 2, 4]) await turn(story);
    await outlast();
    expect(await tombstones()).toEqual(['/story/2']);
    await set({ sinks });
    await expectInStep();
  });

  it('a follower that was away copies again, one that kept up does not, and both prune their own feeds', async () => {
    const source = await turningSite();
    async function follower() {
      const { collection, documents } = await driveCollection({ keepGone: '10d' });
      const writer = replicationOf(collection.store);
      await writer.follow({ id: 'copy', url: 'https://source.example/', token: 'key' });
      let { following } = await writer.hold({ id: 'holder', machine: 'here', pid: process.pid });
      /** Returns whether the source had it start again. Each page also takes the follower's own pruning a step further. */
      async function catchUp() {
        let restarted = false;
        for (let pages = 0; pages < 12; pages++) {
          const next = await readFeedPage(
            source.collection.store.db,
            following.received,
            following.stage === 'following',
          );
          restarted ||= next.restarted;
          following = await writer.receive('holder', following.received, next);
        }
        expect(source.site.paths(await documents())).toEqual(source.site.paths(await source.documents()));
        return restarted;
      }
      await catchUp();
      return { catchUp, tombstones: () => collection.store.db.selectFrom('tombstones').selectAll().execute() };
    }
    const [away, present] = [await follower(), await follower()];
    await source.turn();
    await present.catchUp();
    expect(await present.tombstones()).toHaveLength(1);
    await source.outlast();
    expect([await away.catchUp(), await present.catchUp()]).toEqual([true, false]);
    expect(await present.tombstones()).toEqual([]);
  });

  it('an exported folder loses the file of a page whose deletion has been pruned', async () => {
    const { turn, outlast, tombstones, seine } = await turningSite();
    const out = scratchFolder();
    async function stories() {
      await seine.text('export', '--format', 'markdown', '--out', out);
      return readdirSync(out, { recursive: true }).flatMap((path) => /story.(\d+)\.md$/.exec(path)?.[1] ?? []);
    }
    expect(await stories()).toEqual(['1']);
    await turn();
    await outlast();
    expect(await tombstones()).toEqual([]);
    expect(await stories()).toEqual(['2']);
  });
});
