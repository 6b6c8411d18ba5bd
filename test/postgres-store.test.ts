import { sql } from 'kysely';
import { copyToPostgres } from '../src/app/store/copy-to-postgres.js';
import { withSnapshot } from '../src/app/store/snapshot.js';
import { FORMAT } from '../src/db/migrations.js';
import { Connections } from '../src/db/postgres/connections.js';
import { postgresDatabase } from '../src/db/postgres/database.js';
import { postgresCollections } from '../src/db/postgres/schema.js';
import { enqueueReports } from '../src/enqueue/intake.js';

// What only a database with several clients can meet.

import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { at, expectConsistent, gone, page, push, StandIn, starter } from './store-contract/stand-in.js';
import { scratchFolder } from './support/scratch-files.js';
import { hasService } from './support/services.js';
import { postgresForSuite, query } from './support/services-postgres.js';
import { freePort } from './support/services-process.js';
import { postgresStore, rowsOf, searchIn, sqliteStore } from './support/stores.js';

describe.skipIf(!hasService('postgres'))('the PostgreSQL store', () => {
  const server = postgresForSuite();

  async function open(name: string, url = server.url) {
    const store = await postgresStore(url, name);
    onTestFinished(() => store.close());
    return store;
  }
  const start = (name: string, settings = {}, seeds = ['/']) => starter(() => open(name))(settings, seeds);
  const second = async (name: string, url = server.url) => new StandIn(await open(name, url), 'two').join();

  describe('opening', () => {
    it('makes one collection when several start at once, and keeps collections apart', async () => {
      const url = await server.createDatabase();
      expect(await postgresStore(url, 'docs', false)).toBeUndefined();
      const stores = await Promise.all(['docs', 'docs', 'docs', 'Docs', 'a.b-c'].map((name) => open(name, url)));
      const states = await Promise.all(stores.map(({ reports }) => reports.state()));
      expect(new Set(states.map(({ id }) => id)).size).toBe(3);
      expect(await postgresCollections(url)).toEqual(['Docs', 'a.b-c', 'docs']);
    });

    it('removes a collection, but not under a worker', async () => {
      const crawler = new StandIn(await open('Doomed.1'));
      await crawler.configure();
      await crawler.join();
      const other = await open('Doomed.1');
      await expect(other.destroy()).rejects.toMatchObject({ code: 'busy' });
      await crawler.leave();
      await other.destroy();
      expect(await postgresCollections(server.url)).not.toContain('Doomed.1');
      await expect(crawler.sync()).rejects.toMatchObject({ code: 'not-found' });
    });

    it('leaves a newer format untouched', async () => {
      await new StandIn(await open('old')).configure();
      await query(server.url, `UPDATE seine_old.meta SET value = '${FORMAT + 1}' WHERE name = 'format'`);
      const before = await query(server.url, 'SELECT xmin::text, * FROM seine_old.meta');
      await expect(open('old')).rejects.toMatchObject({ code: 'newer-format' });
      expect(await query(server.url, 'SELECT xmin::text, * FROM seine_old.meta')).toEqual(before);
    });

    it('names what is wrong with a URL, and never its password', async () => {
      await query(server.url, `CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0`);
      await query(server.url, 'CREATE ROLE guest LOGIN');
      await open('owned');
      const { host } = new URL(server.url);
      const cases = [
        [`seine:hunter2@${host}/postgres`, /does not start with postgres:\/\//],
        [`postgres://seine:hunter2/x@${host}/postgres`, /is not valid.*percent-encoded/],
        [`postgres://seine:p@127.0.0.1:${await freePort()}/hunter2@${host}/postgres`, /is not valid/],
        [`postgres://seine:12#hunter2@${host}/postgres`, /is not valid/],
        [`postgres://seine:hunter2@127.0.0.1:${await freePort()}/postgres`, /cannot be reached.*ECONNREFUSED/],
        [`postgres://seine:hunter2@${host}/absent`, /"absent" does not exist.*createdb/],
        [`postgres://nobody:hunter2@${host}/postgres`, /Check the user and password/],
        [`postgres://seine:hunter2@${host}/postgres?sslmode=verify-full`, /does not support SSL/],
        [`postgres://seine:hunter2@${host}/latin`, /is in LATIN1/],
        [`postgres://guest:hunter2@${host}/postgres`, /may not use the schema/],
      ];
      for (const [url, cause] of cases) {
        const { message } = await open('owned', url).catch((error) => error);
        expect(message).toMatch(cause);
        expect(message).not.toContain('hunter2');
      }
    });
  });

  describe('leases', () => {
    const hosts = Array.from({ length: 6 }, (_, i) => `https://h${i}.test/`);
    const release = (host, wait: number) => ({ ...host, wait, release: true, recovered: false });
    const notes = (list, wait: number) =>
      list.map(({ name, leaseToken, health, reason, setbacks, waited, abandoned, gap }) =>
        release({ name, leaseToken, health, reason, setbacks, waited, abandoned, gap }, wait),
      );

    it('halves the share when a worker joins, and hands hosts over with their delay', async () => {
      const one = await start('share', {}, hosts);
      const { hosts: all } = await one.sync();
      const two = await second('share');
      expect(await two.sync()).toMatchObject({ hosts: [], share: 3 });
      const { now, share } = await one.sync({ hosts: notes(all.slice(3), 900) });
      const owned = [...one.last.hosts, ...(await two.sync()).hosts];
      expect([share, two.last.hosts.length, new Set(owned.map(({ name }) => name)).size]).toEqual([3, 3, 6]);
      for (const host of two.last.hosts) expect(host.nextAt).toBe(now + 900);
      await two.leave();
      expect((await one.sync()).hosts).toHaveLength(6);
    });

    it('hands a robots.txt over with its host, unless the settings have changed since', async () => {
      const one = await start('robots');
      const two = await second('robots');
      const robots = [{ origin: 'https://site.test', body: 'Ym9keQ==', sitemaps: [] }];
      await one.sync({ robots, hosts: notes((await one.sync()).hosts, 0), wantsWork: false });
      expect((await two.sync()).robots).toMatchObject([{ origin: 'https://site.test', body: 'Ym9keQ==' }]);
      await two.sync({ hosts: notes(two.last.hosts, 0), wantsWork: false });
      await one.configure({ delay: 0 });
      expect(await one.sync()).toMatchObject({ hosts: [{ name: 'site.test' }], robots: [] });
    });

    it('takes the hosts of a silent worker, rests them, and refuses what it sends afterwards', async () => {
      const one = await start('silent', { leaseTime: 0.5, delay: 0.8 });
      const [seed] = await one.take();
      const two = await second('silent');
      await expect.poll(async () => (await two.sync()).hosts).toHaveLength(1);
      expect(two.last.hosts[0].nextAt).toBeGreaterThanOrEqual(one.last.now + 500 + 800);
      await two.configure({ leaseTime: 600 });
      one.settingsVersion = two.settingsVersion;
      const late = await one.sync({ visits: [one.visit(seed, page('late'))], hosts: notes(one.last.hosts, 0) });
      expect(late).toMatchObject({ outcomes: [null], hosts: [] });
      expect(await two.crawl({ '/': page('home') })).toEqual(['/']);
    });
  });

  it('never lets a reader of the feed skip a change, with many writers', async () => {
    const reader = await start('feed', {}, []);
    const writers = await Promise.all([0, 1, 2, 3].map(async () => new StandIn(await open('feed'))));
    let writing = true;
    const written = Promise.all(
      writers.map(async (writer, w) => {
        // Large commits among small ones, so that one which begins early would end late.
        for (let i = 0; i < 30; i++) await writer.enqueue(push(`/${w}/${i}`, `text ${i} `.repeat(w ? 1 : 20_000)));
      }),
    ).finally(() => {
      writing = false;
    });
    const seen: number[] = [];
    for (let last = false; !last; ) {
      last = !writing;
      for (const { cursor } of await reader.store.documents.changes(seen.at(-1) ?? 0, 1000)) seen.push(Number(cursor));
    }
    await written;
    expect(seen).toEqual(Array.from({ length: 120 }, (_, i) => i + 1));
  });

  /** A way to the server that stops for good, with its sockets open, as a stopped process would. */
  async function freezingProxy() {
    const proxy = { url: '', freezeAt: (_: Buffer) => -1, frozen: false };
    const sockets = [];
    const listener = createServer((client) => {
      const upstream = connect(Number(new URL(server.url).port), '127.0.0.1');
      for (const socket of [client, upstream]) sockets.push(socket.on('error', () => {}));
      upstream.pipe(client);
      client.on('data', (chunk) => {
        if (proxy.frozen) return;
        const end = proxy.freezeAt(chunk);
        proxy.frozen = end >= 0;
        if (proxy.frozen) upstream.unpipe().pause();
        upstream.write(proxy.frozen ? chunk.subarray(0, end) : chunk);
      });
    });
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    proxy.url = `postgres://seine@127.0.0.1:${listener.address().port}/postgres`;
    const cut = () => {
      listener.close();
      for (const socket of sockets) socket.destroy();
    };
    return Object.assign(proxy, { cut });
  }

  it.each([
    ['between statements', (chunk: Buffer) => (chunk.includes('repeat(') ? 0 : -1)],
    ['half-way through a statement', (chunk: Buffer) => chunk.indexOf('stalled text')],
    ['while it reads rows', (chunk: Buffer) => (chunk.includes('stalled text') ? chunk.length : -1)],
    ['beside others', (chunk: Buffer) => chunk.indexOf('stalled text'), { name: 'stalled', tables: ['checkpoints'] }],
  ])('goes on when a worker stops %s, holding the lock', async (name, freezeAt, beside = undefined) => {
    const collection = name.replaceAll(' ', '-');
    const one = await start(collection, { leaseTime: 2 }, []);
    const proxy = await freezingProxy();
    proxy.freezeAt = freezeAt;
    const connections = new Connections(proxy.url, `seine_${collection}`);
    onTestFinished(() => connections.close());
    const began = performance.now();
    const stalled = postgresDatabase(connections, async () => 2000)
      .write(async (db) => {
        await rowsOf(db, `INSERT INTO checkpoints VALUES ('unfinished', '')`);
        await sql`SELECT repeat(${'stalled text'}, 2000000)`.execute(db);
      }, beside)
      .catch((error) => error);
    await expect.poll(() => proxy.frozen).toBe(true);
    await one.store.control.patch({ error: 'went on' });
    // It waited half a lease. The session's own timeout is past this test's, so that was not what freed the lock.
    expect(performance.now() - began).toBeGreaterThan(1000);
    proxy.cut();
    expect(await stalled).toMatchObject({ code: 'unavailable' });
    expect((await one.state()).error).toBe('went on');
    expect(await enqueueReports(one.store.db).checkpoint('unfinished')).toBeUndefined();
  });

  it('says that a stopped server is unavailable, and works again once it is back', async () => {
    const crawler = await start('restart');
    const [seed] = await crawler.take();
    const visits = [crawler.visit(seed, page('home'))];
    await server.stop();
    await expect(crawler.sync({ visits })).rejects.toMatchObject({ code: 'unavailable' });
    await expect(crawler.state()).rejects.toMatchObject({ code: 'unavailable' });
    await server.start();
    expect((await crawler.sync({ visits })).outcomes).toEqual(['indexed']);
  });

  it('reports a full disk, and loses nothing', async () => {
    const crawler = await start('full', {}, []);
    await query(
      server.url,
      `CREATE FUNCTION seine_full.fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
      CREATE TRIGGER fail BEFORE INSERT ON seine_full.search_blocks EXECUTE FUNCTION seine_full.fail()`,
    );
    await expect(crawler.enqueue(push('/a', 'a'))).rejects.toMatchObject({ code: 'disk-full' });
    await query(server.url, 'DROP TRIGGER fail ON seine_full.search_blocks');
    expect(await crawler.enqueue(push('/b', 'b'))).toMatchObject([{ state: 'success', cursor: 1 }]);
  });

  describe('copying from SQLite', () => {
    const paths = Array.from({ length: 2500 }, (_, i) => `/${i}`);
    const site = { '/': page('home', paths), ...Object.fromEntries(paths.map((path) => [path, page(`page ${path}`)])) };
    const copy = (folder: string, name: string) =>
      withSnapshot(folder, (read) => copyToPostgres(server.url, name, read));

    async function source(settings = {}) {
      const folder = join(scratchFolder(), 'pages');
      return { folder, crawler: await starter(() => sqliteStore(folder))(settings) };
    }

    it('keeps every record, cursor and search result, and the crawl goes on from there', async () => {
      const { folder, crawler } = await source({ auditLog: true });
      await crawler.crawl(site);
      await crawler.refresh({ ...site, '/7': gone, '/8': page('edited') });
      await crawler.store.feed.claim('sink', 'one');
      await crawler.store.feed.advance('sink', 'one', { position: 99, error: null });
      await crawler.enqueue({ kind: 'state', name: 'mark', value: '5' });
      await crawler.leave();
      await crawler.enqueue({ kind: 'fetch', url: at('/later'), type: 'none', forceAllow: false });

      await copy(folder, 'copied');
      const target = await open('copied');
      const views = (store, { reports, documents, db } = store) =>
        Promise.all([
          ...[reports.state(), reports.configuration(), reports.urls({}, 0, 5000), reports.report(1, 0, 5000)],
          ...[
            reports.facts(at('/8')),
            reports.periods('round', 9, 9),
            enqueueReports(db).audit(null, 9),
            enqueueReports(db).checkpoint('mark'),
          ],
          reports.overview().then(({ consumers, workers }) => [consumers, workers]),
          documents.changes(0, 5000),
          searchIn(store, 'edited'),
        ]);
      expect(await views(target)).toEqual(await views(crawler.store));
      expect(await (await new StandIn(target).join()).crawl({ '/later': page('later') })).toEqual(['/later']);
      await expectConsistent(target);
    });

    it('refuses a source that is being crawled and a target that exists, and leaves nothing of a failed copy', async () => {
      const { folder, crawler } = await source();
      await crawler.crawl({ '/': page('home') });
      await expect(copy(folder, 'target')).rejects.toMatchObject({ code: 'busy' });
      await crawler.leave();
      const failing = (read) => (table: string) => (table === 'tombstones' ? [{ seq: 1 }] : read(table));
      const failed = withSnapshot(folder, (read) => copyToPostgres(server.url, 'target', failing(read)));
      await expect(failed).rejects.toMatchObject({ code: 'database' });
      expect(await query(server.url, `SELECT FROM pg_namespace WHERE nspname = 'seine_target'`)).toEqual([]);
      await copy(folder, 'target');
      await expect(copy(folder, 'target')).rejects.toThrow(/already/);
    });
  });
});
