// Two commits that have both done all their reading and writing before either may end.

import pg from 'pg';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Lane } from '../../src/model/index.js';
import { readManifest } from '../../src/search/storage/tables.js';
import { page, redirect, StandIn, starter } from '../store-contract/stand-in.js';
import { prose, range } from '../support/prose.js';
import { hasService } from '../support/services.js';
import { postgresForSuite } from '../support/services-postgres.js';
import { postgresStore, searchIn } from '../support/stores.js';
import { expectAgreement } from './agreement.js';

const [A, B] = ['https://a.test', 'https://b.test'];

describe.skipIf(!hasService('postgres'))('commits side by side', () => {
  const server = postgresForSuite();
  let collections = 0;

  /** Two workers with a host each, whose home pages have been crawled and link to /0, /1 and so on. */
  async function twoWorkers(settings = {}, pages = 3) {
    const name = `race${++collections}`;
    const one = await starter(() => postgresStore(server.url, name))(settings, [`${A}/`, `${B}/`]);
    const two = await new StandIn(await postgresStore(server.url, name), 'two').join();
    const observer = new pg.Client(server.url);
    await observer.connect();
    onTestFinished(async () => {
      await Promise.all([observer.end(), two.store.close()]);
      await expectAgreement(server.url, name);
    });
    await one.sync();
    await two.sync();
    const ownerOf = (url: string) => [one, two].find(({ last }) => url.includes(last.hosts[0].name));

    /** Returns a function that commits these replies, by URL, as the owner of their host. */
    async function prepare(replies) {
      const worker = ownerOf(Object.keys(replies)[0]);
      const queued = (await worker.take()).filter(({ url }) => replies[url]);
      expect(queued).toHaveLength(Object.keys(replies).length);
      return () => worker.sync({ visits: queued.map((url) => worker.visit(url, replies[url.url])) });
    }
    const commit = async (replies) => (await prepare(replies))();

    /** Holds the state row until both commits wait for a lock, and then lets them end in this order. */
    async function race(...replies) {
      const commits = [await prepare(replies[0]), await prepare(replies[1])];
      await observer.query(`BEGIN; SELECT FROM seine_${name}.meta WHERE name = 'state' FOR UPDATE`);
      const waits = async () => (await observer.query('SELECT locktype FROM pg_locks WHERE NOT granted')).rows;
      const begun = [];
      for (const begin of commits) {
        begun.push(begin());
        await expect.poll(waits, { interval: 10, timeout: 20_000 }).toHaveLength(begun.length);
      }
      await observer.query('COMMIT');
      await Promise.all(begun);
    }

    for (const [seed, origin] of [A, B].entries()) {
      const links = range(pages).map((n) => `${origin}/${n}`);
      await commit({ [`${origin}/`]: page(prose(seed), links) });
    }
    const fetchAgain = (url: string) => one.store.control.act('fetch-first', { url }, 0);
    return { one, two, name, observer, prepare, commit, race, fetchAgain, ownerOf };
  }

  it('do their writing at the same time, and take their places in the feed as they end', async () => {
    const { one, name, observer, prepare } = await twoWorkers();
    const [slow, quick] = [await prepare({ [`${A}/0`]: page('slow') }), await prepare({ [`${B}/0`]: page('quick') })];
    await observer.query(`SELECT pg_advisory_lock(1);
      CREATE FUNCTION seine_${name}.pause() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
        AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
      CREATE TRIGGER pause AFTER INSERT ON seine_${name}.documents FOR EACH ROW
        WHEN (NEW.url = '${A}/0') EXECUTE FUNCTION seine_${name}.pause()`);
    const begunFirst = slow();
    await expect.poll(async () => (await observer.query('SELECT FROM pg_locks WHERE NOT granted')).rowCount).toBe(1);
    await quick();
    await observer.query('SELECT pg_advisory_unlock(1)');
    expect((await begunFirst).state.counts.documents).toBe(4);
    expect(await one.store.documents.changes(2, 9)).toMatchObject([
      { cursor: '3', url: `${B}/0` },
      { cursor: '4', url: `${A}/0` },
    ]);
  });

  it('forward links to the owner of their host, and do not end the crawl while one is on its way', async () => {
    const { one, commit, ownerOf } = await twoWorkers({}, 1);
    await commit({ [`${B}/0`]: page('second') });
    await commit({ [`${A}/0`]: { ...page('first', [`${B}/new`, `${B}/out`]), actionLinks: [`${B}/out`] } });
    expect(await one.record(`${B}/new`)).toBeUndefined();
    expect(await ownerOf(A).sync({ idle: true })).toMatchObject({
      finished: false,
      state: { round: { endedAt: null } },
    });
    const [plain, action] = [await one.record(`${B}/new`), await one.record(`${B}/out`)];
    expect(plain).toMatchObject({ outcome: 'pending', hops: 2, parentId: (await one.record(`${A}/0`)).id });
    expect(action.flags).not.toBe(plain.flags);
  });

  it('keep one document of two pages with the same content', async () => {
    const { one, race } = await twoWorkers();
    await race({ [`${A}/0`]: page(prose(7)) }, { [`${B}/0`]: page(prose(7)) });
    expect(await one.outcomes()).toMatchObject({ [`${A}/0`]: 'indexed', [`${B}/0`]: 'duplicate' });
  });

  it.each(['first', 'second'])('do not leave a duplicate of a page that changes %s', async (turn) => {
    const { one, commit, race, fetchAgain } = await twoWorkers();
    await commit({ [`${A}/0`]: page(prose(7)) });
    await fetchAgain(`${A}/0`);
    const replies = [{ [`${A}/0`]: page(`${prose(7)} ${prose(8, 30)}`) }, { [`${B}/0`]: page(prose(7)) }];
    await race(...(turn === 'first' ? replies : replies.reverse()));
    const { outcome, lane } = await one.record(`${B}/0`);
    expect([outcome, lane !== null]).toEqual(turn === 'first' ? ['indexed', false] : ['duplicate', true]);
  });

  it('make one record of a URL that both come upon, and count it once', async () => {
    const { one, race } = await twoWorkers();
    await race({ [`${A}/0`]: redirect(`${B}/new`) }, { [`${B}/0`]: page('second', [`${B}/new`]) });
    expect(await one.urls({ text: 'new' })).toEqual([`${B}/new`]);
  });

  it.each([
    ['maxPages', 5, ({ round }) => round.pages],
    ['maxDocuments', 5, ({ counts }) => counts.documents],
    ['maxInputUrls', 11, ({ outcomes }) => outcomes.indexed + outcomes.pending],
    ['sessionUrls', 5, ({ session }) => 6 - session.urls],
  ])('keep to %s, although neither reaches it alone', async (setting, limit, countOf) => {
    const { one, race } = await twoWorkers({ [setting]: limit, maxSessions: 9 });
    const twoPages = (origin: string, seed: number) =>
      Object.fromEntries(range(2).map((n) => [`${origin}/${n}`, page(prose(seed + n), [`${origin}/${n}/more`])]));
    await race(twoPages(A, 10), twoPages(B, 20));
    expect(countOf(await one.state())).toBe(limit);
  });

  it('queue the overdue URLs of a worker that makes no revisits', async () => {
    const { ownerOf, name, observer } = await twoWorkers({}, 0);
    await observer.query(`UPDATE seine_${name}.urls SET "dueAt" = 1 WHERE key = '${B}/'`);
    const { state } = await ownerOf(A).sync({ revisits: true });
    expect(state.lanes[Lane.revisit]).toBe(1);
  });

  it('end a full session after them, unless sessions limit the crawl', async () => {
    const { one, race } = await twoWorkers({ sessionUrls: 3 });
    await race({ [`${A}/0`]: page(prose(7)) }, { [`${B}/0`]: page(prose(8)) });
    expect(await one.store.reports.periods('session', 9, 9)).toMatchObject([{ number: 1, urls: 4 }]);
  });

  it.each(['first', 'second'])('keep a document deleted whose segment is merged by the %s', async (turn) => {
    const { one, commit, race, fetchAgain } = await twoWorkers({}, 9);
    await commit({ [`${B}/0`]: page(`${prose(7)} obsolete`), [`${B}/1`]: page(prose(8)) });
    for (const n of range(5)) await commit({ [`${A}/${n}`]: page(prose(20 + n)) });
    expect((await searchIn(one.store, 'obsolete')).total).toBe(1);
    await fetchAgain(`${B}/0`);
    const replies = [{ [`${A}/8`]: page(prose(30)) }, { [`${B}/0`]: page(`${prose(7)} replaced`) }];
    await race(...(turn === 'first' ? replies : replies.reverse()));
    expect((await readManifest(one.store.db)).segments).toHaveLength(3);
    expect((await searchIn(one.store, 'obsolete')).total).toBe(0);
    expect((await searchIn(one.store, 'replaced')).hits).toMatchObject([{ url: `${B}/0` }]);
  });
});
