// Real workers, a real database and a real search engine, each of which fails in its turn.

import { text as readText } from 'node:stream/consumers';
import pg from 'pg';
import { describe, expect, it, onTestFinished } from 'vitest';
import { expectConsistent } from './store-contract/stand-in.js';
import { commandsOn, runSeine } from './support/command.js';
import { scratchFolder } from './support/scratch-files.js';
import { hasService } from './support/services.js';
import { startOpenSearch } from './support/services-opensearch.js';
import { postgresForSuite } from './support/services-postgres.js';
import { html, links, redirect, respond, startSite, text, tree } from './support/site.js';
import { postgresStore } from './support/stores.js';

const SLOWLY = { timeout: 90_000, interval: 100 };

/** Sites that go on for as long as a test needs: until `end`, every page links to two more. */
async function endlessWeb(hosts: number) {
  let pages = Number.POSITIVE_INFINITY;
  const linked = new Set<string>();
  const sites = await Promise.all(
    Array.from({ length: hosts }, (_, host) => {
      const page = (request, response) => {
        const n = Number(request.url.slice(1));
        const next = [n + 1, n + 2].filter((child) => child < pages).map((child) => `/${child}`);
        for (const path of [request.url, ...next]) linked.add(sites[host].url(path));
        setTimeout(() => respond(200, {}, html(`page${n}of${host}`, links(...next)))(request, response), 10);
      };
      return startSite({ '*': page, '/robots.txt': text('User-agent: *\nDisallow: /private') }, `127.0.7.${host + 1}`);
    }),
  );
  return {
    sites,
    seeds: sites.map((site) => site.url()),
    /** Beyond every page that has been linked to, so that a page fetched twice links to no fewer. */
    end() {
      pages = Math.max(...[...linked].map((url) => Number(new URL(url).pathname.slice(1)))) + 1;
    },
    urls: () => [...linked].sort(),
  };
}

const shortestGap = ({ log }) => Math.min(...log.slice(1).map(({ at }, i) => at - log[i].at));

describe.skipIf(!hasService('postgres'))('workers on PostgreSQL', () => {
  const server = postgresForSuite();

  async function collection(name: string) {
    const store = await postgresStore(server.url, name);
    onTestFinished(() => store.close());
    const seine = commandsOn(['--database', server.url, '--collection', name]);
    const recordOf = async ({ child }) => (await store.reports.overview()).workers.find(({ pid }) => pid === child.pid);
    const fetchedBy = async (worker) => (await recordOf(worker))?.fetched ?? 0;
    return {
      store,
      seine,
      recordOf,
      /** Waits until each of them has committed further pages. */
      async progress(...workers) {
        for (const worker of workers) {
          const before = await fetchedBy(worker).catch(() => 0);
          await expect.poll(() => fetchedBy(worker), SLOWLY).toBeGreaterThan(before + 5);
        }
      },
      /** Nothing is lost, and no visit has committed twice. */
      async expectExactly(urls: string[]) {
        expect((await seine.documents()).map(({ url }) => url).sort()).toEqual(urls);
        const records = await store.reports.urls({}, 0, 100_000);
        expect(records.filter(({ visits }) => visits !== 1)).toEqual([]);
        expect((await store.reports.state()).last.change).toBe(urls.length);
        await expectConsistent(store);
      },
    };
  }

  it('share the hosts as they come and go, and never hurry one', async () => {
    const web = await endlessWeb(6);
    const { seine, progress, expectExactly } = await collection('shared');
    const crawl = seine.start('crawl', ...web.seeds, '--delay', 0.3);
    await progress(crawl);
    const [leaving, staying] = [seine.start('worker'), seine.start('worker')];
    await progress(leaving, staying, crawl);
    expect((await seine.status())['crawler-status'].map((node) => node['service-status'])).toEqual(
      Array(3).fill('running'),
    );
    leaving.child.kill('SIGTERM');
    expect(await leaving.done).toMatchObject({ code: 0 });
    await progress(staying);
    web.end();
    expect(await crawl.done).toMatchObject({ code: 0 });

    await expectExactly(web.urls());
    const { workers } = await seine.status();
    expect(workers).toHaveLength(3);
    // Each site is also asked for a sitemap.
    expect(workers.reduce((sum, { fetched }) => sum + fetched, 0)).toBe(web.urls().length + 6);
    for (const site of web.sites) {
      expect(shortestGap(site)).toBeGreaterThanOrEqual(300);
      expect(site.log.filter(({ path }) => path === '/robots.txt')).toHaveLength(1);
    }
  });

  it('waits out a restart that comes while it checks a redirect', async () => {
    const site = await startSite({ '/': html('home', links('/old')), '/old/': html('moved') });
    const asked = new Promise((resolve) => {
      site.routes['/old'] = (...exchange) => resolve(exchange);
    });
    const { seine } = await collection('redirect');
    const crawl = seine.start('crawl', site.url(), '--delay', 0);
    const exchange = await asked;
    await server.stop();
    site.routes['/old'] = redirect('/old/');
    site.routes['/old'](...exchange);
    await expect.poll(() => crawl.output.stderr).toMatch(/cannot be reached.*Waiting for it/);
    await server.start();
    expect(await crawl.done).toMatchObject({ code: 0 });
    expect(site.paths(await seine.documents())).toEqual(['/', '/old/']);
  });

  it('waits out a restart that comes while it waits to join', async () => {
    const { seine, recordOf } = await collection('joining');
    await seine.crawl((await startSite(tree(1))).url());
    const holder = new pg.Client(server.url).on('error', () => {});
    await holder.connect();
    await holder.query("SELECT pg_advisory_lock(hashtextextended('seine_joining', 0))");
    const worker = seine.start('worker');
    await expect.poll(async () => (await holder.query('SELECT FROM pg_locks WHERE NOT granted')).rowCount).toBe(1);
    await server.restart();
    await expect.poll(() => recordOf(worker), SLOWLY).toMatchObject({ endedAt: null });
    worker.child.kill('SIGTERM');
    expect(await worker.done).toMatchObject({ code: 0 });
  });

  it('mend a sink that a stalled worker has overwritten with an old version', async () => {
    const site = await startSite({ '/': html('old') });
    const applied: string[] = [];
    let applyLate: () => void;
    const hook = await startSite({
      '/': async (request, response) => {
        const [word] = /about (old|new)/.exec(await readText(request)).slice(1);
        const apply = () => response.end(String(applied.push(word)));
        if (applyLate) apply();
        else applyLate = apply;
      },
    });
    const { store, seine } = await collection('late');
    const stalled = seine.start(
      'crawl',
      site.url(),
      '--forever',
      '--set',
      'leaseTime=2s',
      '--sink',
      `webhook=${hook.url()}`,
    );
    await expect.poll(() => applyLate, SLOWLY).toBeDefined();
    stalled.child.kill('SIGSTOP');
    site.routes['/'] = html('new');
    await store.control.act('fetch-first', {}, 0);
    seine.start('worker');
    await expect.poll(async () => (await store.reports.overview()).consumers[0].position, SLOWLY).toBe(2);
    applyLate();
    stalled.child.kill('SIGCONT');
    await expect.poll(() => applied.slice(-2), SLOWLY).toEqual(['old', 'new']);
  });

  it.skipIf(!hasService('opensearch'))(
    'lose and double nothing when one is killed, one stalls, and both servers go away',
    { timeout: 400_000 },
    async () => {
      const search = await startOpenSearch();
      onTestFinished(() => search.close());
      const web = await endlessWeb(9);
      const { store, seine, recordOf, progress, expectExactly } = await collection('faults');
      const index = `${search.url}/pages`;
      const settings = [
        '--delay',
        0.2,
        '--set',
        'leaseTime=4s',
        '--set',
        'hostWait=10m',
        '--sink',
        `opensearch=${index}`,
      ];
      const sink = async () => (await store.reports.overview()).consumers[0];

      // The first worker owns the sink, so that its stall hands that over too.
      const stalled = seine.start('crawl', ...web.seeds, ...settings);
      await expect.poll(async () => (await sink())?.position, SLOWLY).toBeGreaterThan(0);
      const [killed, steady] = [seine.start('worker'), seine.start('worker')];
      await progress(killed, steady, stalled);

      killed.child.kill('SIGKILL');
      stalled.child.kill('SIGSTOP');
      await expect.poll(async () => (await recordOf(stalled)).endedAt, SLOWLY).not.toBeNull();
      const { id } = await recordOf(steady);
      const owners = async () => {
        const { hosts, consumers } = await store.reports.overview();
        return [...hosts, ...consumers].map(({ owner }) => owner);
      };
      await expect.poll(owners, SLOWLY).toEqual(Array(10).fill(id));
      await progress(steady);
      stalled.child.kill('SIGCONT');
      await progress(stalled);

      await server.restart();
      await progress(stalled, steady);

      await search.stop();
      await expect.poll(async () => (await sink()).error, SLOWLY).not.toBeNull();
      await progress(stalled, steady);
      web.end();
      await search.start();

      expect(await stalled.done).toMatchObject({ code: 0 });
      await expectExactly(web.urls());
      expect(await seine.status()).toMatchObject({ workers: [{}, {}, {}], sinks: [{ behind: 0, rejected: 0 }] });
      await fetch(`${index}/_refresh`, { method: 'POST' });
      const { hits } = await (await fetch(`${index}/_search?size=10000&sort=_id`)).json();
      const stored = (await seine.documents()).map(({ id, url, text }) => [id, url, text]);
      expect(hits.hits.map(({ _id, _source }) => [_id, _source.url, _source.text])).toEqual(stored);
      steady.child.kill('SIGTERM');
      expect(await steady.done).toMatchObject({ code: 0 });
    },
  );

  it('carry on a crawl that was copied from SQLite, fetching nothing again', async () => {
    const site = await startSite(tree(30));
    const data = scratchFolder();
    const local = commandsOn(['--data', data, '--collection', 'moved']);
    const moved = commandsOn(['--database', server.url, '--collection', 'moved']);
    await local.crawl(site.url(), '--max-pages', 10);
    const fetched = site.paths(await local.documents());

    expect(await local.run('copy')).toMatchObject({ code: 2, stderr: expect.stringContaining('--database') });
    expect(await runSeine(['copy', '--data', data, '--database', server.url])).toMatchObject({ code: 1 });
    expect(await moved.text('copy', '--data', data)).toMatch(/^Copied 30 URLs and 10 documents/);
    expect(await moved.run('copy', '--data', data)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('already'),
    });
    expect(await moved.changes()).toEqual(await local.changes());

    site.log.length = 0;
    await moved.crawl('--max-pages', 100);
    expect([...fetched, ...site.pages()].sort()).toEqual(Object.keys(site.routes).sort());
    expect((await moved.search('page3ofsite')).total).toBe(1);
  });
});
