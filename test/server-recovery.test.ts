import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { onBothDatabases } from './support/databases.js';
import { startServer, startServerAt } from './support/server.js';
import { query } from './support/services-postgres.js';
import { behindLogin, html, links, redirect, respond, startSite, tree } from './support/site.js';

const REFRESH = { mode: 'refresh-inplace' };
const IMPATIENT = { attempts: 1, hostWait: 0 };

onBothDatabases((newPlace) => {
  const begin = async () => (await startServerAt(await newPlace())).collection('docs');

  test('a refresh tries a host at once that was down, and its backlog is the pages in the queue', async () => {
    const site = await startSite(tree(6));
    const docs = await begin();
    await docs.crawl({ seeds: [site.url()], ...IMPATIENT });
    site.stop();
    // Each failure doubles the wait. A refresh that did not end it would not get its probe in.
    for (const round of [2, 3]) {
      await docs.post('/start', REFRESH);
      await docs.statusWhen((now) => now.round === round && now.complete && now.idle);
    }
    const down = await docs.status();
    expect(down['n-pending-internal']).toBe(down['n-pending'] + 1);
    expect(down.queues).toMatchObject([{ health: 'dead', pending: down['n-pending'] }]);

    await site.restart();
    await docs.post('/start', REFRESH);
    await docs.statusWhen((now) => now.round === 4 && now.complete && now.idle);
    const { sessions: rounds } = await docs.get('/sessions?kind=round');
    expect(rounds[0]).toMatchObject({ number: 4, pages: 6, errors: 0 });
    expect(rounds.filter(({ urls }) => !urls)).toEqual([]);
    expect(await docs.status()).toMatchObject({ queues: [], 'n-incidents': 0, outcomes: { indexed: 6 } });
  });

  test('a corrected seed leaves no alarm about its host', async () => {
    const [mistyped, site] = [await startSite(), await startSite(tree(2))];
    mistyped.stop();
    const docs = await begin();
    expect((await docs.crawl({ seeds: [mistyped.url()], ...IMPATIENT })).queues).toMatchObject([{ health: 'dead' }]);
    await docs.put({ seeds: [site.url('/missing/')] });
    const wrong = await docs.statusWhen((now) => now.outcomes['not-found'] && now.idle);
    expect([wrong.queues, wrong['awaited-seed'], wrong['n-errors']]).toEqual([[], undefined, 1]);
  });

  test('a preview counts just the documents that saving removes, and a stale revision saves nothing', async () => {
    const site = await startSite({
      '/a/': html('a', links('/a/1', '/a/2')),
      '/a/1': html('a1', links('/a/deep')),
      '/a/2': html('a2'),
      '/a/deep': html('deep'),
      '/old/': redirect('/b/'),
      '/b/': html('b', links('/b/1')),
      '/b/1': html('b1'),
      '/c/': html('c', links('/c/1')),
      '/c/1': html('c1'),
      '/d/': html('d'),
    });
    const seeds = (...paths) => ({ seeds: paths.map(site.url) });
    const docs = await begin();
    await docs.crawl(seeds('/a/', '/old/', '/c/'));
    const { revision } = await docs.get();
    for (const [settings, removed, added = 0] of [
      [{ delay: '1ms' }, 0],
      [{ maxHops: 1 }, 1],
      [{ exclude: ['*/a/2'] }, 1],
      [seeds('/a/', '/c/'), 2],
      [seeds('/a/', '/d/'), 2, 1],
      [{ processPatterns: ['!*/a/1'] }, 1],
      [{ seeds: null }, 2],
    ]) {
      const preview = await docs.post('/preview', { settings });
      expect(preview, JSON.stringify(settings)).toMatchObject({ removed, waits: added > 0, more: false });
      await docs.put(settings);
      await docs.statusWhen((now) => now['n-documents'] === preview.documents - removed + added && !now['n-pending']);
    }

    const refused = await docs.call('PUT', `?revision=${revision}`, { maxHops: 9 });
    expect([refused.status, refused.body.error.code]).toEqual([409, 'stale']);
    const current = await docs.get();
    expect(current.settings.maxHops).toBe(1);
    expect((await docs.call('PUT', `?revision=${current.revision}`, { maxHops: 9 })).status).toBe(200);
    await docs.call('DELETE');
    expect((await docs.call('PUT', `?revision=${current.revision}`, {})).status).toBe(404);
  });

  test('a damaged collection can be removed, and its name used again', async () => {
    const place = await newPlace();
    const { data, database } = place.options;
    const first = await startServerAt(place);
    await first.collection('docs').put();
    await first.stop();
    if (database) await query(database, 'DROP TABLE seine_docs.hosts');
    else writeFileSync(join(data, 'docs', 'collection.sqlite'), 'This is no database. '.repeat(100));
    const docs = (await startServerAt(place)).collection('docs');
    expect((await docs.call('GET', '/status')).status).toBeGreaterThanOrEqual(400);
    expect((await docs.call('DELETE')).status).toBe(200);
    expect((await docs.call('DELETE')).status).toBe(404);
    expect((await docs.call('PUT', '', {})).status).toBe(201);
  });
});

test('a refresh keeps to a Retry-After, with its round open, but not to the backoff after a bare 503', async () => {
  const [patient, silent] = [await startSite(tree(6)), await startSite(tree(6))];
  const server = await startServer();
  for (const [name, site, headers] of [
    ['patient', patient, { 'retry-after': '600' }],
    ['silent', silent, {}],
  ]) {
    const docs = server.collection(name);
    await docs.crawl({ seeds: [site.url()], ...IMPATIENT });
    for (const path of Object.keys(site.routes)) site.routes[path] = respond(503, headers);
    await docs.post('/start', REFRESH);
    await docs.statusWhen((now) => now.round === 2 && now.complete && now.idle);
    Object.assign(site.routes, tree(6));
    site.log.length = 0;
    await docs.post('/start', REFRESH);
  }
  await server.collection('silent').statusWhen((now) => now.round === 3 && now.complete && now.outcomes.indexed === 6);
  const waiting = await server.collection('patient').statusWhen((now) => now.round === 3 && now.idle);
  expect([waiting.complete, waiting.queues[0].health, patient.log]).toEqual([undefined, 'paused', []]);
});

test('new credentials try the sitemap and the pages behind the login again, and no others', async () => {
  const site = await startSite({
    '/': html('home', links('/members', '/gone')),
    '/members': behindLogin('ann', 'pw', html('members')),
    '/listed': html('listed'),
  });
  const sitemap = `<urlset><url><loc>${site.url('/listed')}</loc></url></urlset>`;
  site.routes['/sitemap.xml'] = behindLogin('ann', 'pw', respond(200, { 'content-type': 'application/xml' }, sitemap));
  const docs = (await startServer()).collection('docs');
  await docs.crawl({ seeds: [site.url()] });
  site.log.length = 0;
  await docs.put({ credentials: [{ host: site.host, username: 'ann', password: 'pw' }] });
  await docs.statusWhen((now) => now['n-documents'] === 3 && now.idle);
  expect([...new Set(site.pages())].sort()).toEqual(['/listed', '/members']);

  const typedInto = await docs.call('PUT', '', { credentials: [{ host: site.host, password: '********!' }] });
  expect([typedInto.status, typedInto.body.error.field]).toEqual([400, 'credentials[0].password']);
});

test("an idle crawler gives the write-ahead log's space back", async () => {
  const site = await startSite(tree(30));
  const server = await startServer();
  const logSize = () => statSync(join(server.data, 'docs', 'collection.sqlite-wal')).size;
  await server.collection('docs').crawl({ seeds: [site.url()] });
  await expect.poll(logSize, { interval: 250 }).toBeLessThan(2 ** 19);
});
