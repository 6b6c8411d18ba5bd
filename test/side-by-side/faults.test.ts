// Five real workers crawl and refresh a web of linked hosts, while they are killed, frozen and cut off from the database.

import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { delayingProxy } from '../../bench/delaying-proxy.mjs';
import { randomNumbers } from '../../bench/test-web.mjs';
import { linkRows } from '../../src/catalog/links/scan.js';
import { commandsOn } from '../support/command.js';
import { anchor, prose, range } from '../support/prose.js';
import { hasService } from '../support/services.js';
import { startPostgres } from '../support/services-postgres.js';
import { redirect, respond, startSite } from '../support/site.js';
import { postgresStore, searchIn } from '../support/stores.js';
import { expectAgreement } from './agreement.js';

const SEED = Number(process.env.SEINE_TEST_SEED ?? 1);
const [WORKERS, HOSTS, PAGES] = [5, 10, 50];
const LEASE_SECONDS = 3;
const SLOWLY = { timeout: 200_000, interval: 100 };

/**
 * Most pages are linked only from another host, and all share a menu. Some redirect to another host, and some are the
 * same on two. In the second version, some have changed and some have gone.
 */
async function linkedWeb() {
  const web = { version: 1, sites: [] };
  const urlOf = (host: number, n: number) => web.sites[host % HOSTS].url(n ? `/p${n}` : '/');
  const isRedirect = (n: number) => n % 10 === 9 && n > PAGES / 2;
  const isGone = (n: number) => web.version === 2 && n === PAGES - 2;
  /** The one word that tells a page's text from all others. */
  const wordOf = (host: number, n: number) =>
    `h${n % 10 === 5 && n > PAGES / 2 ? host >> 1 : host}p${n}v${n % 3 ? 1 : web.version}x`;
  const answer = (host: number, n: number) => {
    if (isGone(n) || Number.isNaN(n)) return respond(404);
    if (isRedirect(n)) return redirect(urlOf(host + 3, n - 2));
    const word = wordOf(host, n);
    const menu = range(HOSTS).map((other) => anchor(urlOf(other, 0), `Site ${other}`));
    const next = [2 * n + 1, 2 * n + 2].filter((to) => to < PAGES).map((to) => anchor(urlOf(host + to, to), 'On'));
    const text = `${prose(Number(word.replace(/v.*|\D/g, '')) * 100 + n)} Its word is ${word} today.`;
    return respond(
      200,
      {},
      `<title>Page ${n}</title><nav>${[...menu, ...next].join('')}</nav><main><p>${text}</p></main>`,
    );
  };
  for (const host of range(HOSTS)) {
    const page = (request, response) => answer(host, Number(request.url.slice(2)))(request, response);
    web.sites.push(await startSite({ '*': page }, `127.0.9.${host + 1}`));
  }
  const pages = () => range(PAGES).filter((n) => !isRedirect(n) && !isGone(n));
  return Object.assign(web, {
    pageCount: () => HOSTS * pages().length,
    words: () => [...new Set(range(HOSTS).flatMap((host) => pages().map((n) => wordOf(host, n))))].sort(),
  });
}

const wordIn = ({ text }) => /h\d+p\d+v\dx/.exec(text)[0];

/** Follows the feed as a sink does, and keeps the last change of each document. */
function tail(store) {
  const seen = new Map();
  let [position, isFollowing] = [0, true];
  async function read() {
    const changes = await store.documents.changes(position, 1000);
    for (const change of changes) seen.set(change.id, change.cursor);
    position = Number(changes.at(-1)?.cursor ?? position);
    return changes.length;
  }
  const outage = (error) => expect(error.code).toBe('unavailable');
  const following = (async () => {
    for (; isFollowing; await sleep(15)) await read().catch(outage);
  })();
  onTestFinished(() => {
    isFollowing = false;
    return following;
  });
  return seen;
}

it.skipIf(!hasService('postgres'))(
  'keeps the feed, the counters and the index true',
  { timeout: 600_000 },
  async () => {
    const server = await startPostgres();
    onTestFinished(() => server.close());
    let sideBySide = 0;
    // The latency keeps each worker inside a transaction for most of its time, so that is where the faults find it.
    const network = await delayingProxy(server.url, 3, (sent) => (sideBySide += sent.includes('_lock_shared')));
    onTestFinished(() => network.close());
    const web = await linkedWeb();
    const store = await postgresStore(server.url, 'faults');
    onTestFinished(() => store.close());
    const seine = commandsOn(['--database', network.url, '--collection', 'faults']);
    const seen = tail(store);
    const random = randomNumbers(SEED);
    const state = () => store.reports.state();

    const settings = [
      `leaseTime=${LEASE_SECONDS}s`,
      'indexBuffer=3',
      'outputQueue=6',
      'sessionUrls=200',
      'sitemaps=false',
    ];
    const seeds = web.sites.map((site) => site.url());
    const workers = [
      seine.start('crawl', ...seeds, '--forever', '--delay', 0.1, ...settings.flatMap((one) => ['--set', one])),
    ];
    await expect.poll(async () => (await state()).run, SLOWLY).not.toBeNull();
    while (workers.length < WORKERS) workers.push(seine.start('worker'));

    const thaws = [];
    const freeze = ({ child }, seconds: number) => {
      child.kill('SIGSTOP');
      thaws.push(sleep(seconds * 1000).then(() => child.kill('SIGCONT')));
    };
    const faults = [
      (at: number) => {
        workers[at].child.kill('SIGKILL');
        workers[at] = seine.start('worker');
      },
      (at: number) => freeze(workers[at], random()),
      (at: number) => freeze(workers[at], LEASE_SECONDS * (1 + random())),
      () => server.restart(),
    ];

    /** Each fault comes once in a round, in an order and at points that the seed decides. */
    async function surviveRound(number: number) {
      const order = faults.map((fault) => ({ fault, place: random() })).sort((a, b) => a.place - b.place);
      for (const [turn, { fault }] of order.entries()) {
        const visits = HOSTS * PAGES * (0.2 + 0.15 * (turn + random()));
        await expect.poll(async () => (await state()).round.urls, SLOWLY).toBeGreaterThan(visits);
        await expectAgreement(server.url, 'faults');
        // The reader of the index follows the commits too, and must not miss a deletion.
        await searchIn(store, 'word');
        await fault(Math.floor(random() * WORKERS));
      }
      await Promise.all(thaws);
      await expect
        .poll(async () => (await state()).round, SLOWLY)
        .toMatchObject({ number, endedAt: expect.any(Number) });

      const documents = () => store.documents.page('', 10_000);
      await expect.poll(async () => (await documents()).map(wordIn).sort(), SLOWLY).toEqual(web.words());
      const { urls, forwarded_links } = await expectAgreement(server.url, 'faults');
      expect([urls.length, forwarded_links]).toEqual([HOSTS * PAGES, []]);
      const feed = await store.documents.changes(0, 10_000);
      await expect.poll(() => seen, SLOWLY).toEqual(new Map(feed.map(({ id, cursor }) => [id, cursor])));
      expect((await searchIn(store, 'word')).total).toBe(web.words().length);
      for (const document of (await documents()).filter(() => random() < 0.1))
        expect((await searchIn(store, `"${wordIn(document)}"`)).hits.map(({ url }) => url)).toEqual([document.url]);
      let pagesWithLinks = 0;
      for await (const rows of linkRows(store.db)) pagesWithLinks += rows.length;
      expect(pagesWithLinks).toBe(web.pageCount());
      return urls;
    }

    const firstRound = await surviveRound(1);
    expect(firstRound.filter(({ visits }) => visits !== 1)).toEqual([]);
    web.version = 2;
    await store.control.startRound();
    await surviveRound(2);
    expect(sideBySide).toBeGreaterThan(HOSTS * PAGES * 0.2);
    // A command that finds the database down as it starts rightly fails. No worker that has joined may.
    const joined = (await store.db.selectFrom('workers').select('pid').execute()).map(({ pid }) => pid);
    const members = workers.filter(({ child }) => joined.includes(child.pid));
    expect(members.length).toBeGreaterThanOrEqual(WORKERS - 2);
    expect(members.flatMap(({ child, output }) => (child.exitCode === null ? [] : output.stderr))).toEqual([]);
  },
);
