import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { runSeine } from './support/command.js';
import { scratchFolder } from './support/scratch-files.js';
import { startServer, TOKEN, until } from './support/server.js';
import { hasService } from './support/services.js';
import { postgresForSuite } from './support/services-postgres.js';
import { html, links, respond, startSite, tree } from './support/site.js';

const FLAGS = ['request-rebase', 'receive-rebase', 'sanitize-rebase', 'copy-rebase'];
const flagsOf = (status) => FLAGS.filter((flag) => status[flag] === flag);
const LOOPBACK = ['--allow-private', '127.0.0.0/8'];

/** Stands between a follower and its source, holds requests of one stage back, and keeps its address over restarts. */
async function startRelay(source) {
  const relay = { source, holds: undefined, url: '', authorization: '', edit: (page) => page };
  const server = createServer(async (request, response) => {
    const body = await readText(request);
    const { stage } = JSON.parse(body).follower;
    const pass = async () => {
      await until(() => relay.holds !== stage || response.closed);
      const { authorization } = request.headers;
      relay.authorization = authorization;
      const answer = await relay.source.call('POST', request.url, body, { authorization });
      response.writeHead(answer.status).end(JSON.stringify(answer.status === 200 ? relay.edit(answer.body) : {}));
    };
    await pass().catch(() => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  relay.url = `http://127.0.0.1:${server.address().port}`;
  return relay;
}

const documentsOf = async (collection) =>
  (await collection.get('/documents?limit=1000')).documents.map(({ fetchedAt, ...document }) => document);

async function expectSame(copy, source) {
  const wanted = await documentsOf(source);
  await expect.poll(() => documentsOf(copy), { timeout: 30_000 }).toEqual(wanted);
  await copy.statusWhen((status) => status['crawl-remote-status'][0].state === 'following');
  const status = await copy.status();
  const { urls } = await copy.get('/urls?limit=1000');
  expect([status['n-documents'], status['n-input'], urls.length]).toEqual(Array(3).fill(wanted.length));
  expect(status).toMatchObject({ 'n-pending': 0, outcomes: wanted.length ? { indexed: wanted.length } : {} });
}

async function refresh(collection) {
  const { round } = await collection.status();
  await collection.post('/start', { mode: 'refresh-inplace' });
  await collection.statusWhen((status) => status.round > round && status.complete && status.idle);
}

/** Together these pass the size of one page of the feed. */
const longPages = () =>
  Object.fromEntries([1, 2, 3].map((n) => [`/long/${n}`, html(`long${n}`, `<p>${'many words '.repeat(100_000)}</p>`)]));

const note = (n, ...texts) => ({
  node: 'crawl-url',
  url: `app://notes/${n}`,
  status: 'complete',
  items: texts.map((text) => ({ node: 'crawl-data', 'content-type': 'text/plain', encoding: 'text', text })),
});

function rebaseCases(placeOf) {
  const serve = async (place = undefined) => {
    const options = place ?? { data: scratchFolder(), args: [...LOOPBACK, ...(await placeOf())] };
    const server = await startServer(options);
    const flags = ['--data', options.data, ...options.args.slice(LOOPBACK.length)];
    return { ...server, flags, docs: server.collection('docs'), again: () => serve(options) };
  };

  test('shows each stage on both sides, and keeps the old copy through a kill of either', async () => {
    const site = await startSite({ ...tree(4, { name: 'new' }), ...longPages() });
    const oldSite = await startSite(tree(3, { name: 'old' }));
    let [source, follower] = await Promise.all([serve(), serve()]);
    await source.docs.crawl({ seeds: [site.url(), ...Object.keys(longPages()).map(site.url)] });
    await follower.docs.crawl({ seeds: [oldSite.url()] });
    const old = await documentsOf(follower.docs);
    const relay = await startRelay(source);

    relay.holds = 'requesting';
    await follower.docs.post('/rebase', { url: relay.url, token: TOKEN });
    expect(flagsOf(await follower.docs.statusWhen((now) => flagsOf(now).length))).toEqual(['request-rebase']);

    relay.holds = 'receiving';
    expect(flagsOf(await follower.docs.statusWhen((now) => now['receive-rebase']))).toEqual(['receive-rebase']);
    expect(flagsOf(await source.docs.status())).toEqual(['copy-rebase']);
    const logs = [await follower.stop('SIGKILL')];
    follower = await follower.again();
    expect(await documentsOf(follower.docs)).toEqual(old);

    await source.stop('SIGKILL');
    relay.holds = 'checking';
    const cut = await follower.docs.statusWhen((now) => now['crawl-remote-status'][0].error);
    expect(cut['crawl-remote-status'][0]).toMatchObject({ state: 'receiving' });
    expect(cut['crawl-remote-status'][0].connected).toBeUndefined();
    expect(cut['crawl-remote-status'][0].position).toBeGreaterThan(0);
    relay.source = source = await source.again();
    expect(flagsOf(await follower.docs.statusWhen((now) => now['sanitize-rebase']))).toEqual(['sanitize-rebase']);
    expect(await documentsOf(follower.docs)).toEqual(old);
    expect((await follower.docs.get('/search?q=page1ofold')).total).toBe(1);

    relay.holds = undefined;
    await expectSame(follower.docs, source.docs);
    expect((await follower.docs.get('/search?q=page1ofold')).total).toBe(0);
    expect((await follower.docs.get('/search?q=page1ofnew')).total).toBe(1);
    const [here, there] = [
      await follower.docs.status(),
      await source.docs.statusWhen((now) => now['crawl-client-status'][0].state === 'following'),
    ];
    expect([flagsOf(here), flagsOf(there)]).toEqual([[], []]);
    const at = { state: 'following', connected: 'connected', position: 7, head: 7 };
    expect(here['crawl-remote-status']).toMatchObject([
      { ...at, applied: 7, url: `${relay.url}/api/collections/docs` },
    ]);
    expect(there['crawl-client-status']).toMatchObject([at]);
    expect(here['crawl-remote-all-status']).toMatchObject({ 'n-servers': 1, 'n-clients': 0 });
    expect(there['crawl-remote-all-status']).toMatchObject({ 'n-servers': 0, 'crawl-client-status': [at] });
    const xmlOf = async ({ docs }) =>
      (await docs.call('GET', '/status', undefined, { accept: 'application/xml' })).text;
    expect(await xmlOf(follower)).toMatch(/<crawl-remote-all-status n-servers="1"[^>]*>\s*<crawl-remote-status url=/);
    expect(await xmlOf(source)).toMatch(/<crawl-client-status [^>]*connected="connected" position="7"/);
    expect(JSON.stringify([here, await follower.docs.get(), logs, follower.output])).not.toContain(TOKEN);
  });

  test('follows changes into its own feed and sinks, and crawls again once it stops following', async () => {
    const site = await startSite({ '/': html('home', links('/a', '/b')), '/a': html('apple'), '/b': html('birch') });
    const other = await startSite({ '/': html('other') });
    const sunk = new Map();
    const sink = await startSite({
      '/': async (request, response) => {
        for (const { url, document } of JSON.parse(await readText(request)).changes) {
          if (document) sunk.set(url, document.title);
          else sunk.delete(url);
        }
        response.end();
      },
    });
    const titles = () => [...sunk.values()].sort();
    const [source, follower] = await Promise.all([serve(), serve()]);
    await source.docs.crawl({ seeds: [site.url()] });
    await follower.docs.crawl({ seeds: [other.url()], sinks: [{ kind: 'webhook', url: sink.url() }] });
    const rebase = () => follower.docs.post('/rebase', { url: `${source.origin}/api/collections/docs`, token: TOKEN });
    await rebase();
    await expectSame(follower.docs, source.docs);
    await expect.poll(titles, { timeout: 30_000 }).toEqual(['apple', 'birch', 'home']);
    expect((await follower.docs.get()).state).toBe('following');
    const { stdout } = await runSeine(['status', '--collection', 'docs', ...follower.flags]);
    expect(stdout).toContain(`A copy of ${source.origin}/api/collections/docs: following.`);

    Object.assign(site.routes, { '/a': html('apricot'), '/b': respond(410) });
    await refresh(source.docs);
    await expectSame(follower.docs, source.docs);
    await expect.poll(titles, { timeout: 30_000 }).toEqual(['apricot', 'home']);

    // Neither a second rebase nor the follower's own rules change what is the same already.
    const feed = await follower.docs.get('/changes');
    expect(feed.changes.filter(({ type }) => type === 'delete').map(({ url }) => url)).toEqual([
      other.url(),
      site.url('/b'),
    ]);
    await follower.docs.put({ seeds: [site.url()], exclude: ['*/a'] });
    await rebase();
    await expectSame(follower.docs, source.docs);
    expect((await follower.docs.get(`/changes?after=${feed.changes.at(-1).cursor}`)).changes).toEqual([]);

    for (const [path, body] of [
      ['/start'],
      ['/start', { mode: 'new' }],
      ['/urls/actions', { action: 'delete', filter: { text: 'a' } }],
    ]) {
      expect((await follower.docs.call('POST', path, body)).body.error).toMatchObject({ code: 'read-only' });
    }
    const enqueued = await follower.docs.call('POST', '/enqueue', { node: 'crawl-url', url: site.url('/c') });
    expect(enqueued.body.error).toBe('read-only');
    expect((await follower.docs.call('DELETE', '/rebase')).body['crawl-remote-status']).toEqual([]);
    site.routes['/b'] = html('beech');
    await refresh(follower.docs);
    await expect.poll(titles, { timeout: 30_000 }).toEqual(['beech', 'home']);
  });

  test('swaps more records than one page holds', async () => {
    const server = await serve();
    const [source, follower] = [server.collection('source'), server.docs];
    for (const [collection, first, word] of [
      [source, 600, 'fresh'],
      [follower, 0, 'stale'],
    ]) {
      await collection.put();
      await collection.post('/start');
      const items = Array.from({ length: 1200 }, (_, i) => note(first + i, word));
      await collection.post('/enqueue', { synchronization: 'indexed', items });
    }
    await follower.post('/rebase', { url: `${server.origin}/api/collections/source`, token: TOKEN });
    const status = await follower.statusWhen((now) => now['crawl-remote-status'][0].state === 'following');
    expect(status).toMatchObject({ 'n-documents': 1200, 'n-input': 1200, 'n-deleted': 600 });
    expect([(await follower.get('/search?q=fresh')).total, (await follower.get('/search?q=stale')).total]).toEqual([
      1200, 0,
    ]);
  });

  test('notices a source that was emptied or made again, and refuses a copy that fails its check', async () => {
    const [first, second] = [await startSite(tree(4)), await startSite(tree(6, { name: 'second' }))];
    const [source, follower] = await Promise.all([serve(), serve()]);
    await source.docs.crawl({ seeds: [first.url()] });
    await follower.docs.put();
    const relay = await startRelay(source);
    relay.edit = (page) => ({ ...page, entries: page.entries.slice(1) });
    await follower.docs.post('/rebase', { url: relay.url, token: TOKEN });
    const failed = await follower.docs.statusWhen((now) => now['crawl-remote-status'][0].error);
    expect(failed['crawl-remote-status'][0].error).toMatch(/it has 3 documents and the source has 4/);
    expect(failed['n-documents']).toBe(0);
    relay.edit = (page) => page;
    await expectSame(follower.docs, source.docs);

    await source.docs.call('DELETE');
    await follower.docs.statusWhen((now) => /no collection at/.test(now['crawl-remote-status'][0].error));
    expect(await documentsOf(follower.docs)).toHaveLength(4);
    await source.docs.crawl({ seeds: [second.url()] });
    await expectSame(follower.docs, source.docs);

    second.routes['/'] = respond(404);
    await source.docs.post('/start', { mode: 'new' });
    expect(await documentsOf(source.docs)).toEqual([]);
    await expectSame(follower.docs, source.docs);
    expect((await follower.docs.call('DELETE')).status).toBe(200);
  });
}

describe('rebase on SQLite', { timeout: 120_000 }, () => {
  rebaseCases(async () => []);

  test('never shows part of an atomic group, even one whose member has moved on in the feed', async () => {
    const [source, follower] = (await Promise.all([startServer(), startServer()])).map((server) => ({
      ...server,
      docs: server.collection('docs'),
    }));
    const push = (...items) => source.docs.post('/enqueue', { synchronization: 'indexed', items });
    await Promise.all([source.docs.put(), follower.docs.put()]);
    await source.docs.post('/start');
    await push(note(1, 'old', 'second part'), note(2, 'old'));
    const relay = await startRelay(source);
    await follower.docs.post('/rebase', { url: relay.url, token: TOKEN });
    const old = await documentsOf(source.docs);
    await expect.poll(() => documentsOf(follower.docs), { timeout: 30_000 }).toEqual(old);
    expect(old).toHaveLength(3);

    await follower.docs.post('/read-only');
    await push({ node: 'index-atomic', items: [note(1, 'new'), note(2, 'new')] });
    await push(note(2, 'many words '.repeat(200_000)));
    const held = await follower.docs.statusWhen((now) => now['crawl-remote-status'][0].error);
    // Lets the first page through, which ends before the long note.
    relay.edit = (page) => (page.documents === null ? page : {});
    await follower.docs.post('/read-only', { enabled: false });
    await follower.docs.statusWhen(
      (now) => now['crawl-remote-status'][0].position > held['crawl-remote-status'][0].position,
    );
    expect(await documentsOf(follower.docs)).toEqual(old);
    relay.edit = (page) => page;
    await expectSame(follower.docs, source.docs);
  });

  test('notices a source that was restored from a backup and has moved on since', async () => {
    const site = await startSite({ '/': html('first') });
    let source = await startServer();
    const follower = (await startServer()).collection('docs');
    const backup = scratchFolder();
    const relay = await startRelay(source);
    async function restart(meanwhile, word) {
      relay.holds = 'following';
      await source.stop();
      meanwhile();
      relay.source = source = await startServer({ data: source.data });
      site.routes['/'] = html(word);
      await refresh(source.collection('docs'));
      relay.holds = undefined;
      await expectSame(follower, source.collection('docs'));
    }
    await source.collection('docs').crawl({ seeds: [site.url()] });
    await follower.put();
    await follower.post('/rebase', { url: relay.url, token: TOKEN });
    await restart(() => cpSync(source.data, backup, { recursive: true }), 'second');
    // The same position, id and number of documents, but another history.
    await restart(() => {
      rmSync(source.data, { recursive: true });
      cpSync(backup, source.data, { recursive: true });
    }, 'third');
  });

  test("neither sends nor stores the source's token, but a key that opens one feed", async () => {
    const [source, follower] = await Promise.all([startServer(), startServer()]);
    await Promise.all([source.collection('docs').put(), source.collection('other').put()]);
    const relay = await startRelay(source);
    const copy = follower.collection('docs');
    await copy.put();
    await copy.post('/rebase', { url: relay.url, token: TOKEN });
    await copy.statusWhen((status) => status['crawl-remote-status'][0].state === 'following');
    const shown = await runSeine(['status', '--data', source.data, '--collection', 'docs']);
    expect(shown.stdout).toMatch(/Followers:\n +\S+\/docs +\w+ +connected/);
    await follower.stop('SIGKILL');
    for (const file of readdirSync(join(follower.data, 'docs')))
      expect(readFileSync(join(follower.data, 'docs', file)).includes(TOKEN), file).toBe(false);

    const { authorization } = relay;
    expect(authorization).not.toContain(TOKEN);
    const ask = { follower: { id: 'id', name: 'name', stage: 'requesting' }, from: null, wait: 0 };
    for (const [method, path, status] of [
      ['POST', 'docs/feed', 200],
      ['POST', 'other/feed', 401],
      ['POST', 'docs/stop', 401],
      ['DELETE', 'docs', 401],
    ])
      expect((await source.call(method, `/api/collections/${path}`, ask, { authorization })).status, path).toBe(status);
  });

  test('names what is wrong with a source, and changes nothing', async () => {
    const site = await startSite({ '*': html('site') });
    const [server, guarded] = await Promise.all([startServer(), startServer({ args: [] })]);
    const docs = server.collection('docs');
    await docs.crawl({ seeds: [site.url()] });
    for (const [body, field, message] of [
      [{ url: server.origin, token: 'not-the-token' }, 'token', /refused the token/],
      [{ url: server.origin }, 'token', /missing/],
      [{ url: server.origin, token: TOKEN }, 'url', /this very collection/],
      [{ url: `${server.origin}/api/collections/none`, token: TOKEN }, 'url', /no collection at/],
      [{ url: `${server.origin}/?token=${TOKEN}`, token: TOKEN }, 'url', /cannot carry/],
      [{ url: 'file:///docs', token: TOKEN }, 'url', /not a URL/],
      [{ url: site.origin, token: TOKEN }, 'url', /not a Seine collection/],
    ]) {
      const answer = await docs.call('POST', '/rebase', body);
      expect(answer.body.error).toMatchObject({ code: 'invalid', field, message: expect.stringMatching(message) });
      expect(answer.text).not.toContain(body.token ?? TOKEN);
    }
    const untouched = { 'service-status': 'running', 'crawl-remote-status': [], 'crawl-client-status': [] };
    expect(await docs.status()).toMatchObject(untouched);

    const asked = site.log.length;
    await guarded.collection('docs').put();
    const refused = await guarded.collection('docs').call('POST', '/rebase', { url: site.origin, token: TOKEN });
    expect(refused.body.error.message).toMatch(/--allow-private 127\.0\.0\.1/);
    expect(site.log).toHaveLength(asked);
  });
});

describe.skipIf(!hasService('postgres'))('rebase on PostgreSQL', { timeout: 120_000 }, () => {
  const postgres = postgresForSuite();
  rebaseCases(async () => ['--database', await postgres.createDatabase()]);
});
