import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { commandsOn, runSeine, startSeine } from './support/command.js';
import { startServer, TOKEN, until } from './support/server.js';
import { hasService } from './support/services.js';
import { startPostgres } from './support/services-postgres.js';
import { html, links, respond, startSite, tree } from './support/site.js';

/** A site whose page /slow is not answered until `release` is called. */
async function heldSite() {
  const site = await startSite({ '/': html('home', links('/slow')), '/slow': () => {} });
  return {
    ...site,
    reached: () => until(() => site.pages().includes('/slow')),
    release: () => Object.assign(site.routes, { '/slow': html('slow') }),
  };
}

const states = async (server) =>
  Object.fromEntries(
    (await server.call('GET', '/api/collections')).body.collections.map(({ name, state }) => [name, state]),
  );

test('each start mode does its own thing, on a stopped crawler and a running one', async () => {
  const site = await startSite(tree(4));
  const docs = (await startServer()).collection('docs');
  const run = async (mode) => {
    site.log.length = 0;
    await docs.post('/start', { mode });
    return docs.statusWhen((status) => status.idle && (mode === 'resume-and-idle' || status.complete === 'complete'));
  };
  await docs.put({ seeds: [site.url()], delay: 0 });
  expect(await run('resume-and-idle')).toMatchObject({ 'n-pending': 1, 'n-output': 0 });
  expect(site.pages()).toEqual([]);
  expect(await run('resume')).toMatchObject({ 'n-output': 4, round: 1 });
  await run('resume');
  await docs.post('/stop');
  await run('resume');
  expect(site.pages()).toEqual([]);

  site.routes['/p/1'] = respond(410);
  expect(await run('refresh-inplace')).toMatchObject({ 'n-output': 3, round: 2, 'n-deleted': 1 });
  // Two known pages vouch for the site, and then the page that is gone is asked for once more.
  expect(site.pages()).toHaveLength(4 + 2 + 1);
  await docs.post('/stop');
  expect(await run('refresh-inplace')).toMatchObject({ round: 3 });

  site.routes['/'] = html('alone');
  expect(await run('new')).toMatchObject({ 'n-input': 1, 'n-output': 1, round: 1 });
  expect((await docs.get('/search?q=sentence')).total).toBe(1);
});

test("a server's private ranges apply to what is known, and their loss deletes nothing", async () => {
  const site = await startSite({ '/': html('home', links('/a')), '/a': html('a') });
  const other = await startSite({ '/': html('other') }, '127.0.0.2');
  let server = await startServer({ args: [] });
  const docs = () => server.collection('docs');
  const restart = async (...args) => {
    await server.stop();
    server = await startServer({ data: server.data, args });
  };
  const settles = (outcomes, documents) =>
    expect.poll(() => docs().status()).toMatchObject({ outcomes, 'n-documents': documents, idle: 'idle' });
  await docs().crawl({ seeds: [site.url(), other.url()] });
  await settles({ 'private-address': 2 }, 0);

  await restart('--allow-private', '127.0.0.1');
  await settles({ indexed: 2, 'private-address': 1 }, 2);
  expect((await docs().get(`/explain?url=${other.url()}`)).visits).toHaveLength(1);

  await restart();
  site.log.length = 0;
  await docs().post('/start', { mode: 'refresh-inplace' });
  await settles({ 'private-address': 3 }, 2);
  expect(site.log).toEqual([]);

  await restart('--allow-private', '127.0.0.0/8');
  await settles({ indexed: 3 }, 3);
});

test('stop leaves a request in flight queued, and a start takes it up', async () => {
  const site = await heldSite();
  const docs = (await startServer()).collection('docs');
  await docs.put({ seeds: [site.url()], delay: 0 });
  await docs.post('/start');
  await site.reached();
  await docs.post('/stop');
  expect(await docs.status()).toMatchObject({
    'service-status': 'stopped',
    complete: 'aborted',
    final: 'final',
    'n-pending': 1,
    'stopping-time': expect.any(Number),
  });
  site.release();
  expect(await docs.crawl()).toMatchObject({ complete: 'complete', 'n-output': 2 });
  expect(site.pages()).toEqual(['/', '/slow', '/slow']);
});

test('idle time and the limits end a run, each with its reason', async () => {
  const [site, held] = await Promise.all([startSite(tree(20)), heldSite()]);
  const server = await startServer();
  const ended = async (name, settings, meanwhile = undefined) => {
    const collection = server.collection(name);
    await collection.put({ seeds: [site.url()], delay: 0, idleTime: 0, ...settings });
    await collection.post('/start');
    const seen = await meanwhile?.(collection);
    return { ...(await collection.statusWhen((status) => status.final)), seen };
  };
  expect(await ended('once', {})).toMatchObject({ complete: 'complete', 'n-output': 20 });
  expect(await ended('pages', { maxPages: 5 })).toMatchObject({ complete: 'urls-limit', 'n-output': 5 });
  expect(await ended('documents', { maxDocuments: 4 })).toMatchObject({ complete: 'docs-limit', 'n-output': 4 });
  expect(await ended('input', { maxInputUrls: 3 })).toMatchObject({ complete: 'input-urls-limit', 'n-output': 3 });
  expect(await ended('time', { seeds: [held.url()], timeLimit: 0.5 })).toMatchObject({ complete: 'time-limit' });

  const { seen } = await ended('lingering', { idleTime: '1h' }, async (collection) => {
    const status = await collection.statusWhen((now) => now['expected-stop-time']);
    await collection.put({ idleTime: 0.3 });
    return status;
  });
  expect(seen.idle).toBe('idle');
  expect(seen['expected-stop-time'] - seen.time).toBeGreaterThan(3500);
});

test.each(['SIGTERM', 'SIGKILL'])(
  'after %s, what was running resumes in its mode, and nothing else',
  async (signal) => {
    const [site, quiet] = await Promise.all([heldSite(), startSite(tree(2))]);
    const first = await startServer();
    for (const [name, settings, mode] of [
      ['running', { seeds: [site.url()] }, 'resume'],
      ['waiting', { seeds: [quiet.url()] }, 'resume-and-idle'],
      ['stopped', {}, 'resume'],
      ['finished', { idleTime: 0 }, 'resume'],
    ]) {
      await first.collection(name).put({ delay: 0, ...settings });
      await first.collection(name).post('/start', { mode });
    }
    await first.collection('stopped').post('/stop');
    await until(() => /"finished","end"/.test(first.output.stderr));
    await site.reached();
    expect((await first.stop(signal)).code).toBe(signal === 'SIGTERM' ? 0 : null);

    site.release();
    const second = await startServer({ data: first.data });
    await second.collection('running').statusWhen((status) => status['n-output'] === 2);
    await expect
      .poll(() => states(second))
      .toEqual({ running: 'idle', waiting: 'idle', stopped: 'stopped', finished: 'stopped' });
    expect(second.output.stderr.match(/crawler started/g)).toHaveLength(2);
    expect(site.pages()).toEqual(['/', '/slow', '/slow']);
    expect(quiet.pages()).toEqual([]);
  },
);

test('collections that crawl one host share its delay and its one connection', async () => {
  const page = (request, response) => {
    const next = Number(/\d/.exec(request.url)) + 1;
    setTimeout(respond(200, {}, html(request.url, next < 5 ? links(`${next}.html`) : '')), 15, request, response);
  };
  const site = await startSite({ '*': page });
  const server = await startServer();
  const done = await Promise.all(
    ['a', 'b', 'c'].map((name) => server.collection(name).crawl({ seeds: [site.url(`/${name}/0.html`)], delay: 0.06 })),
  );
  expect(done.map((status) => status['n-output'])).toEqual([5, 5, 5]);
  // A request's arrival is noted before its reply is sent, so a busy machine can only widen these gaps.
  const gaps = site.log.slice(1).map(({ at }, i) => at - site.log[i].at);
  expect(Math.min(...gaps)).toBeGreaterThanOrEqual(58);
});

test('read-only stops the crawler and refuses every change, across a restart', async () => {
  const site = await startSite(tree(3));
  const first = await startServer();
  await first.collection('docs').crawl({ seeds: [site.url()] });
  await first.collection('docs').post('/read-only');
  await first.stop();
  const docs = (await startServer({ data: first.data })).collection('docs');
  expect(await docs.status()).toMatchObject({ 'read-only': 'read-only', 'service-status': 'stopped' });
  for (const request of [
    ['PUT', '', { delay: 3 }],
    ['POST', '/start'],
    ['POST', '/start', { mode: 'new' }],
    ['POST', '/vacuum'],
    ['POST', '/urls/actions', { action: 'delete', filter: { minHops: 0 } }],
    ['DELETE'],
  ]) {
    const { status, body } = await docs.call(...request);
    expect([status, body.error?.code], String(request)).toEqual([409, 'read-only']);
  }
  const enqueued = await docs.call('POST', '/enqueue', { node: 'crawl-delete', url: site.url() });
  expect([enqueued.status, enqueued.body.error]).toEqual([409, 'read-only']);
  expect((await docs.get('/search?q=sentence')).total).toBe(3);
  await docs.post('/read-only', { enabled: false });
  expect(await docs.crawl()).toMatchObject({ 'service-status': 'running', 'n-output': 3 });
});

test('vacuum gives space back while the crawler runs', async () => {
  const words = (n) => Array.from({ length: 8000 }, (_, i) => `w${n}x${i}`).join(' ');
  const pages = Array.from({ length: 20 }, (_, n) => [`/${n}`, html(`page${n}`, `<p>${words(n)}</p>`)]);
  const site = await startSite({
    '/': html('home', links(...pages.map(([path]) => path))),
    ...Object.fromEntries(pages),
  });
  const server = await startServer();
  const docs = server.collection('docs');
  const sizeOf = (collection) => {
    const folder = join(server.data, collection);
    return readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
  };
  // Even an empty table takes a page of the file, so the measure is a collection that has only ever had the home page.
  await server.collection('bare').crawl({ seeds: [site.url()], maxHops: 0 });
  await server.collection('bare').post('/vacuum');
  const excess = () => sizeOf('docs') - sizeOf('bare');
  await docs.crawl({ seeds: [site.url()] });
  await docs.post('/vacuum');
  const full = excess();
  expect(full).toBeGreaterThan(500_000);
  await docs.post('/urls/actions', { action: 'delete', filter: { minHops: 1 } });
  expect(await docs.post('/vacuum')).toMatchObject({ state: 'idle', documents: 1 });
  expect(excess()).toBeLessThan(full / 5);
  expect((await docs.get('/search?q=home')).total).toBe(1);
});

test("the command's collections are served: while it crawls, and after it has made one anew", async () => {
  const site = await heldSite();
  const server = await startServer();
  const seine = commandsOn(['--data', server.data]);
  const collection = server.collection('default');
  const crawl = seine.start('crawl', site.url(), '--delay', 0);
  await site.reached();
  expect(await states(server)).toEqual({ default: 'crawling' });
  for (const request of [['POST', '/start'], ['DELETE']])
    expect((await collection.call(...request)).body.error.code).toBe('busy');
  const other = await startSite(tree(1));
  const answer = await collection.post('/enqueue', { node: 'crawl-url', url: other.url(), synchronization: 'indexed' });
  expect(answer).toMatchObject({ 'n-success': 1, items: [{ state: 'success' }] });
  await collection.post('/stop');
  await crawl.done;
  expect(await collection.get()).toMatchObject({ state: 'stopped', documents: 2 });

  rmSync(join(server.data, 'default'), { recursive: true });
  await seine.crawl((await startSite(tree(3))).url());
  expect((await collection.get()).documents).toBe(3);
  expect(await seine.documents()).toHaveLength(3);
});

test('a broken collection fails alone', async () => {
  const site = await startSite(tree(2));
  const first = await startServer();
  const config = JSON.stringify([{ host: 'docs.example.com', token: ['$', '{SEINE_TEST_SECRET}'].join('') }]);
  await first.collection('secretless').crawl({});
  await first.collection('sound').crawl({ seeds: [site.url()] });
  await first.stop();
  const flags = ['--data', first.data, '--collection', 'secretless', '--set', `credentials=${config}`];
  await runSeine(['crawl', site.url(), ...flags], { env: { SEINE_TEST_SECRET: 'only-the-command-has-it' } });
  mkdirSync(join(first.data, 'corrupt'));
  writeFileSync(join(first.data, 'corrupt', 'collection.sqlite'), 'not a database '.repeat(100));
  mkdirSync(join(first.data, 'old copy'));
  writeFileSync(join(first.data, 'old copy', 'collection.sqlite'), '');

  const server = await startServer({ data: first.data });
  await expect
    .poll(() => states(server))
    .toEqual({ corrupt: 'failed', 'old copy': 'failed', secretless: 'failed', sound: 'idle' });
  expect((await server.collection('secretless').get()).error).toContain('SEINE_TEST_SECRET');
  expect((await server.collection('corrupt').call('GET', '/status')).body.error.code).toBe('database');
  expect((await server.call('GET', '/metrics')).text).toContain('{collection="corrupt",state="failed"} 1');
});

test.skipIf(!existsSync('/proc/self/task'))('stopped collections give their threads back', async () => {
  const server = await startServer();
  const threads = () => readdirSync(`/proc/${server.child.pid}/task`).length;
  await server.collection('first').put();
  const withOne = threads();
  const made = await Promise.all(['a', 'a', 'a', 'b', 'c'].map((name) => server.collection(name).call('PUT', '', {})));
  expect(made.map(({ status }) => status).sort()).toEqual([200, 200, 201, 201, 201]);
  await until(() => threads() <= withOne);
  expect((await server.collection('first').put({ delay: 1 })).settings).toEqual({ delay: 1 });
});

describe.skipIf(!hasService('postgres'))('on PostgreSQL', () => {
  test('collections are made, crawled, resumed and removed', async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.close());
    const site = await startSite(tree(6));
    const args = ['--allow-private', '127.0.0.1', '--database', await postgres.createDatabase()];
    const first = await startServer({ args });
    expect((await first.collection('refused').call('PUT', '', { delay: 'soon' })).status).toBe(400);
    expect(await first.collection('docs').crawl({ seeds: [site.url()] })).toMatchObject({ 'n-output': 6 });
    await first.stop('SIGKILL');

    const second = await startServer({ args });
    const docs = second.collection('docs');
    await expect.poll(() => states(second)).toEqual({ docs: 'idle' });
    expect((await docs.get('/search?q=page3ofsite')).total).toBe(1);
    await docs.post('/vacuum');

    const worker = startSeine(['worker', '--collection', 'docs', ...args.slice(2)]);
    const workersUp = (status) => status['crawler-status'].filter(({ final }) => !final).length;
    await docs.statusWhen((status) => workersUp(status) === 2);
    await second.collection('source').put();
    const source = { url: `${second.origin}/api/collections/source`, token: TOKEN };
    for (const request of [['DELETE'], ['POST', '/rebase', source]]) {
      expect((await docs.call(...request)).body.error.code).toBe('busy');
      expect(workersUp(await docs.status()), 'a refused call stops no crawler').toBe(2);
    }
    worker.child.kill('SIGTERM');
    await worker.done;

    expect((await docs.call('DELETE')).status).toBe(200);
    expect(await states(second)).toEqual({ source: 'stopped' });
  });
});
