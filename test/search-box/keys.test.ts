import { describe, expect, test } from 'vitest';
import { commandsOn } from '../support/command.js';
import { onBothDatabases } from '../support/databases.js';
import { startServer, TOKEN, until } from '../support/server.js';
import { html, links, startSite } from '../support/site.js';

const ORIGIN = 'https://www.example.com';
const LOOPBACK = ['--allow-private', '127.0.0.0/8'];

/** Asks as a visitor's browser would, without the token. */
async function visit(server, path: string, headers = {}, method = 'GET') {
  const response = await fetch(server.origin + path, { method, headers });
  const text = await response.text();
  return { status: response.status, headers: response.headers, body: text && JSON.parse(text) };
}

const searcher =
  (server, key: string, name = 'docs') =>
  (query = 'q=nets', headers = {}) =>
    visit(server, `/api/collections/${name}/search?key=${key}&${query}`, headers);

async function makeKey(collection, change = {}): Promise<string> {
  const { status, body } = await collection.call('PUT', '/search-key', { origins: [ORIGIN], ...change });
  expect(status, JSON.stringify(body)).toBe(200);
  return body.key;
}

async function served({ options = {}, flags = [] } = {}, settings = {}) {
  const site = await startSite({ '/': html('home', links('/nets')), '/nets': html('nets') });
  const place = options.data ? { data: options.data, args: LOOPBACK } : { args: [...LOOPBACK, ...flags] };
  const server = await startServer(place);
  const docs = server.collection('docs');
  await docs.crawl({ seeds: [site.url()], ...settings });
  const credentials = [{ host: site.host, username: 'crawler', password: 'correct horse' }];
  const seine = commandsOn([...(flags.length ? flags : ['--data', server.data]), '--collection', 'docs']);
  return { site, server, docs, credentials, seine, restart: () => startServer({ data: server.data, ...place }) };
}

onBothDatabases((newPlace) => {
  test('a key is made, rotated and revoked by the command, and a running server obeys at once', async () => {
    const { site, server, docs, seine } = await served(await newPlace());
    const keyAfter = async (...flags) => JSON.parse(await seine.text('search-key', '--json', ...flags)).key;
    expect(await seine.text('search-key')).toContain('nothing is public');
    expect((await searcher(server, `pub_${'0'.repeat(32)}`)()).status).toBe(401);

    const printed = await seine.text('search-key', '--origin', `${ORIGIN}/docs/`);
    const first = await keyAfter();
    expect(printed).toContain(`<seine-search collection="docs" search-key="${first}">`);
    expect(await docs.get('/search-key')).toMatchObject({ key: first, origins: [ORIGIN], suspended: false });
    expect((await searcher(server, first)()).body.hits[0].url).toBe(site.url('/nets'));
    expect(await keyAfter('--rate-limit', 600)).toBe(first);

    const second = await keyAfter('--rotate');
    expect((await searcher(server, first)()).status).toBe(401);
    expect((await searcher(server, second)()).status).toBe(200);
    expect(await docs.get('/search-key')).toMatchObject({ origins: [ORIGIN], rateLimit: 600 });

    expect(await keyAfter('--revoke')).toBeNull();
    expect((await searcher(server, second)()).status).toBe(401);
    expect((await seine.run('search-key', '--rotate')).stderr).toContain('no search key to rotate');
  });

  test('credentials keep a key from being made, even once they are removed, until the documents are gone', async () => {
    const { server, docs, credentials, seine } = await served(await newPlace());
    await docs.crawl({ credentials });
    for (const settings of [{}, { credentials: [] }]) {
      await docs.put(settings);
      const { status, body } = await docs.call('PUT', '/search-key', { origins: [ORIGIN] });
      expect([status, body.error.field]).toEqual([400, 'contentIsPublic']);
      expect(body.error.message).toContain('user crawler for 127.0.0.1');
      expect(body.error.message).not.toContain('horse');
    }
    expect(await seine.run('search-key', '--origin', ORIGIN)).toMatchObject({ code: 2, stdout: '' });
    await seine.text('search-key', '--origin', ORIGIN, '--content-is-public');
    expect((await searcher(server, (await docs.get('/search-key')).key)()).status).toBe(200);

    // The consent ends with the key.
    await docs.call('DELETE', '/search-key');
    expect((await docs.call('PUT', '/search-key', { origins: [ORIGIN] })).status).toBe(400);
    await docs.post('/start', { mode: 'new' });
    await until(async () => !(await docs.get('/search-key')).credentials.length);
    await makeKey(docs);
  });

  test('credentials that are added later suspend the key', async () => {
    const { site, server, docs, credentials, seine } = await served(await newPlace());
    const search = searcher(server, await makeKey(docs));
    await docs.put({ credentials });
    expect((await search()).status).toBe(403);
    expect(await seine.text('search-key')).toContain('search-key --content-is-public');
    await docs.put({ credentials: [] });
    await makeKey(docs, { rateLimit: 1000 });
    expect((await search()).status).toBe(403);

    await makeKey(docs, { contentIsPublic: true });
    await docs.put({ credentials: [{ ...credentials[0], password: 'battery staple' }] });
    expect((await search()).status).toBe(200);
    await docs.put({ credentials: [{ host: site.host, headers: { Cookie: 'staff=1' } }] });
    expect((await search()).status).toBe(403);
    const { key } = await docs.post('/search-key/rotate', {});
    expect((await searcher(server, key)()).status).toBe(403);
  });

  test('a read-only collection takes a key, and its log outlasts a restart', async () => {
    const { server, docs, restart } = await served(await newPlace());
    await docs.post('/read-only', { enabled: true });
    const key = await makeKey(docs);
    const search = searcher(server, key);
    for (const [address, typed] of [
      ['198.51.100.1', ['n', 'ne', 'net', 'nets']],
      ['198.51.100.2', ['Nets ']],
      ['198.51.100.3', ['zzzqqq', 'ann@example.com']],
    ])
      for (const q of typed) expect((await search(`q=${q}`, { 'x-forwarded-for': address })).status).toBe(200);
    await docs.get('/search?q=operator');
    const { stderr } = await server.stop();
    expect(stderr).not.toContain('198.51');

    const again = await restart();
    const lastSearched = expect.stringMatching(/^\d{4}-\d\d-\d\d$/);
    const unanswered = { query: 'zzzqqq', count: 1, results: 0, partial: false, lastSearched };
    expect(await again.collection('docs').get('/search-log')).toEqual({
      commonest: [{ query: 'nets', count: 2, results: 1, partial: false, lastSearched }, unanswered],
      unanswered: [unanswered],
    });
    expect((await searcher(again, key)()).status).toBe(200);
    await again.collection('docs').call('DELETE', '/search-log');
    expect(await again.collection('docs').get('/search-log')).toEqual({ commonest: [], unanswered: [] });
  });

  test("a follower has its own key, and knows of its source's credentials", async () => {
    const { server, docs, credentials } = await served(await newPlace());
    const key = await makeKey(docs);
    const copy = server.collection('copy');
    await copy.put();
    await copy.post('/rebase', { url: `${server.origin}/api/collections/docs`, token: TOKEN });
    await copy.statusWhen((status) => status['n-documents'] === 2);
    const search = searcher(server, key, 'copy');
    expect((await search()).status).toBe(401);
    await makeKey(copy, { key });
    expect((await search()).body.total).toBe(1);

    await docs.put({ credentials });
    await docs.post('/enqueue', {
      items: [
        {
          node: 'crawl-url',
          url: 'app://notes/1',
          status: 'complete',
          items: [{ node: 'crawl-data', 'content-type': 'text/plain', text: 'Salaries' }],
        },
      ],
    });
    await copy.statusWhen((status) => status['n-documents'] === 3);
    expect((await search()).status).toBe(403);
    await copy.call('DELETE', '/rebase');
    await copy.put({ delay: 1 });
    expect((await search()).status).toBe(403);
  });
});

describe('a key', () => {
  test('opens no other route and no other collection', async () => {
    const { server, docs } = await served();
    const key = await makeKey(docs);
    await server.collection('other').put();
    const { paths } = (await server.call('GET', '/openapi.json')).body;
    const opened = [];
    for (const [path, methods] of Object.entries(paths)) {
      for (const method of Object.keys(methods)) {
        const address = `${path.replace('{name}', 'docs')}?key=${key}&q=nets`;
        const { status } = await visit(server, address, { authorization: `Bearer ${key}` }, method.toUpperCase());
        if (status !== 401) opened.push(`${method} ${path}`);
      }
    }
    expect(opened.sort()).toEqual(['get /api/collections/{name}/search', 'get /healthz']);

    const refusals = await Promise.all([
      searcher(server, key, 'other')(),
      searcher(server, key, 'missing')(),
      searcher(server, TOKEN)(),
    ]);
    for (const { status, body } of refusals) expect([status, body]).toEqual([401, refusals[0].body]);
  });

  test('answers only the origins that are listed', async () => {
    const { server, docs } = await served();
    const key = await makeKey(docs, { origins: ['www.example.com', 'https://*.example.org'] });
    const from = async (origin) => {
      const { status, headers } = await searcher(server, key)('q=nets', { origin });
      return [status, headers.get('access-control-allow-origin')];
    };
    for (const origin of [ORIGIN, 'https://a.b.example.org']) expect(await from(origin)).toEqual([200, origin]);
    for (const origin of [
      'http://www.example.com',
      `${ORIGIN}:8443`,
      `${ORIGIN}.test`,
      'https://notexample.org',
      'null',
    ])
      expect(await from(origin)).toEqual([403, null]);

    const preflight = await visit(server, `/api/collections/docs/search?key=${key}`, { origin: ORIGIN }, 'OPTIONS');
    expect([preflight.status, preflight.headers.get('access-control-allow-origin')]).toEqual([204, ORIGIN]);
    const withToken = await docs.call('GET', '/search?q=nets', undefined, { origin: ORIGIN });
    expect(withToken.headers.get('access-control-allow-origin')).toBeNull();
  });

  test('limits each visitor, and all of them together, but never the token', async () => {
    const { server, docs } = await served();
    const search = searcher(server, await makeKey(docs, { rateLimit: 1 }));
    const as = (n) => search('q=nets', { origin: ORIGIN, 'x-forwarded-for': `198.51.100.${n}` });
    expect((await as(1)).status).toBe(200);
    const { status, headers } = await as(1);
    expect([status, headers.get('access-control-allow-origin')]).toEqual([429, ORIGIN]);
    expect(Number(headers.get('retry-after'))).toBeGreaterThan(0);
    expect((await as(2)).status).toBe(200);

    const crowd = await Promise.all(Array.from({ length: 100 }, (_, n) => as(n + 3)));
    expect(new Set(crowd.map((reply) => reply.status))).toEqual(new Set([200, 429]));
    expect((await docs.get('/search?q=nets')).total).toBe(1);
  });

  test('takes many first searches at once, and few wrong keys', async () => {
    const { server, docs } = await served();
    const search = searcher(server, await makeKey(docs));
    const statuses = async (ask) =>
      new Set((await Promise.all(Array.from({ length: 40 }, (_, n) => ask(n)))).map(({ status }) => status));
    expect(await statuses(() => search())).toEqual(new Set([200]));
    expect(await statuses((n) => searcher(server, `pub_${String(n).padStart(32, '0')}`)())).toEqual(
      new Set([401, 429]),
    );
    expect((await search()).status).toBe(200);
  });

  test('refuses a costly query and bad limits, and names the cause', async () => {
    const { server, docs } = await served();
    for (const [change, field] of [
      [{}, 'origins'],
      [{ origins: ['ftp://example.com'] }, 'origins'],
      [{ origins: ['https://a.*.example.com'] }, 'origins'],
      [{ origins: ['https://*'] }, 'origins'],
      [{ origins: [ORIGIN], rateLimit: 0 }, 'rateLimit'],
      [{ origins: [ORIGIN], key: TOKEN }, 'key'],
      [{ origins: [ORIGIN], contentIsPublic: 'yes' }, 'contentIsPublic'],
    ])
      expect((await docs.call('PUT', '/search-key', change)).body.error?.field, JSON.stringify(change)).toBe(field);

    const search = searcher(server, await makeKey(docs));
    for (const [query, field] of [
      [`q=${'a'.repeat(201)}`, 'q'],
      [`q=${'a.b '.repeat(13)}`, 'q'],
      ['q=nets&limit=51', 'limit'],
      ['q=nets&after=1001', 'after'],
      [`q=nets${'&filter=host=a'.repeat(13)}`, 'filter'],
      ['q=nets&colour=red', 'colour'],
    ]) {
      const { status, body } = await search(query);
      expect([status, body.error.field]).toEqual([400, field]);
    }
    expect((await docs.call('GET', '/search?q=nets&limit=51')).status).toBe(200);
  });
});
