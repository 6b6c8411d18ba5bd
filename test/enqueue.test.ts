import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { Connection } from '../src/db/sqlite/connection.js';
import { purgeAuditLog, readAuditLog, readCheckpoint } from '../src/enqueue/audit-log.js';
import { CallQueue } from '../src/enqueue/call-queue.js';
import { writeEnqueueResponse } from '../src/enqueue/protocol/response.js';
import { enqueueNode } from '../src/enqueue/service.js';
import { fates, get, group, held, openCollection, pushed, remove } from './support/enqueue.js';
import { html, respond, startSite, text } from './support/site.js';
import { xmlTree } from './support/xml-tree.js';

const PDF = readFileSync(new URL('../src/extract/fixtures/chromium.pdf', import.meta.url)).toString('base64');
const pushedPdf = (url, content = PDF) =>
  pushed(url, content, {}, { encoding: 'base64', 'content-type': 'application/pdf' });

describe('the error of a call', () => {
  it('names what is wrong with the request, and takes none of it', async () => {
    const { xml, collection } = await openCollection({}, { running: false });
    const causes = {
      'invalid-node': '<document/>',
      'invalid-attr': '<crawl-delete url="app://1" colour="red"/>',
      'malformed-crawl-url': '<crawl-url/>',
      'malformed-crawl-delete': '<crawl-delete url="app://1" vertex="1"/>',
      'malformed-index-atomic': '<index-atomic partial="partial"><crawl-delete url="app://1"/></index-atomic>',
      'malformed-crawl-state': '<crawl-state>12</crawl-state>',
      'audit-log-disabled': '<crawl-delete url="app://1" originator="me"/>',
    };
    for (const [error, node] of Object.entries(causes)) {
      const response = await xml(`<crawl-urls><crawl-delete url="app://0"/>${node}</crawl-urls>`);
      expect(xmlTree(writeEnqueueResponse(response, 'xml'))).toEqual({
        name: 'crawler-service-enqueue-response',
        attributes: { error, message: response.message },
        children: [],
      });
    }
    expect((await collection.status())['n-offline-queue']).toBe(0);
  });

  it.each(['none', 'enqueued'])('is terminating or read-only when the crawler is so, at %s', async (level) => {
    const { send, collection } = await openCollection({ offlineQueue: false });
    expect(await send(level, remove('app://1'))).toMatchObject({ 'n-success': 1 });
    await collection.stop();
    expect((await send(level, remove('app://1'))).error).toBe('terminating');
    const turning = collection.setReadOnly(true);
    expect((await send(level, remove('app://1'))).error).toBe('read-only');
    await turning;
    expect((await send(level, get('https://example.com/'))).error).toBe('read-only');
  });

  it('is database when the file is damaged, and later calls go on', async () => {
    const { send, data } = await openCollection({}, { running: false });
    const other = new Connection(join(data, 'default', 'collection.sqlite'));
    other.exec('ALTER TABLE items RENAME TO lost');
    expect(await send('enqueued', remove('app://1'))).toMatchObject({
      error: 'database',
      message: expect.stringMatching(/items/),
    });
    other.exec('ALTER TABLE lost RENAME TO items');
    other.close();
    expect(await send('enqueued', remove('app://1'))).toMatchObject({ 'n-offline': 1, 'offline-queue-size': 1 });
  });
});

describe('synchronization', () => {
  it('returns at each level, and no sooner', async () => {
    const slow = held(html('walrus'));
    const site = await startSite({ '/slow': slow.route, '/other': html('otter') });
    const { send, collection } = await openCollection({ perHost: 2 });
    expect(await send('to-be-crawled', get(site.url('/slow')))).toMatchObject({
      'n-success': 1,
      'pipeline-size': 1,
      items: [{ node: 'crawl-url', url: site.url('/slow'), state: 'pending' }],
    });
    const behind = send('to-be-indexed', pushed(site.url('/slow'), 'narwhal'));
    await expect.poll(async () => (await collection.status())['n-awaiting-gate']).toBe(1);
    expect(fates(await send('none', get(site.url('/other'), { synchronization: 'indexed-no-sync' })))).toEqual([
      'success',
    ]);
    expect((await collection.search('otter')).total).toBe(1);
    slow.release();
    expect(await behind).toMatchObject({ 'n-success': 1, 'n-failed': 0, 'pipeline-size': 0 });
    expect([(await collection.search('narwhal')).total, (await collection.search('walrus')).total]).toEqual([1, 0]);
  });

  it('counts what misses the wait limit as failed, and carries it on', async () => {
    const slow = held(html('walrus'));
    const site = await startSite({ '/slow': slow.route });
    const { send, collection } = await openCollection({ enqueueWait: '200ms' });
    const began = performance.now();
    const response = await send('indexed', remove('app://1'), get(site.url('/slow')));
    expect(performance.now() - began).toBeGreaterThan(190);
    expect(response).toMatchObject({ 'n-success': 1, 'n-failed': 1 });
    expect(fates(response)).toEqual(['pending', 'nonexistent']);
    slow.release();
    await expect.poll(async () => (await collection.search('walrus')).total).toBe(1);
  });

  it('stops waiting on a signal, and when the collection closes', async () => {
    const site = await startSite({ '*': held('').route });
    const { send, collection, close } = await openCollection({ enqueueWait: '1h' });
    const node = get(site.url('/1'), { synchronization: 'indexed' });
    const signal = AbortSignal.timeout(50);
    expect(await enqueueNode(collection, node, { caller: 'operator', signal })).toMatchObject({ 'n-failed': 1 });
    const waiting = send('indexed', get(site.url('/2')));
    await close();
    expect(await waiting).toMatchObject({ 'n-failed': 1 });
    expect((await send('none', remove('app://1'))).error).toBe('terminating');
  });

  it('waits at indexed for every sink, and fails what a sink refuses', async () => {
    const taken = [];
    let down = true;
    const receiver = await startSite({
      '/quick': respond(200),
      '/picky': async (request, response) => {
        const urls = (await json(request)).changes.map(({ url }) => url);
        const status = down ? 503 : urls.includes('app://big') ? 413 : 200;
        if (status === 200) taken.push(...urls);
        response.writeHead(status).end();
      },
    });
    const sinks = ['/quick', '/picky'].map((path) => ({ kind: 'webhook', url: receiver.url(path) }));
    const { send, collection } = await openCollection({ sinks });
    let answered = false;
    const call = send('indexed', pushed('app://small', 'a'), pushed('app://big', 'b')).finally(() => (answered = true));
    await expect
      .poll(async () => (await collection.status()).sinks.map(({ behind, error }) => (error ? 'down' : behind)))
      .toEqual([0, 'down']);
    expect(fates(await send('indexed-no-sync', pushed('app://third', 'c')))).toEqual(['success']);
    expect(answered).toBe(false);
    down = false;
    expect(await call).toMatchObject({
      'n-failed': 1,
      items: [
        { url: 'app://big', state: 'error', message: expect.stringMatching(/picky refused it/) },
        { url: 'app://small', state: 'success' },
      ],
    });
    expect(taken).toContain('app://small');
  });

  it('stores what none has only received, in order of arrival, even if the collection closes at once', async () => {
    const first = await openCollection({ offlineQueue: false });
    const calls = [
      first.send('none', pushedPdf('app://1'), pushedPdf('app://2')),
      first.send('none', remove('app://1')),
    ];
    expect((await Promise.all(calls)).map(fates)).toEqual([['pending', 'pending'], ['pending']]);
    expect(first.collection.service(CallQueue).load.items).toBe(3);
    expect((await first.collection.status())['n-awaiting-input']).toBe(3);
    await first.collection.stop();
    await first.close();
    const { texts } = await openCollection({}, { data: first.data });
    await expect.poll(async () => Object.keys(await texts())).toEqual(['app://2']);
  });

  it('commits concurrent calls together, and gives each its own results', async () => {
    const { send, collection } = await openCollection();
    const calls = Array.from({ length: 200 }, (_, n) =>
      send('enqueued', n % 2 ? remove(`app://none/${n}`) : pushed(`app://${n}`, `note ${n}`)),
    );
    expect((await Promise.all(calls)).flatMap(fates)).toEqual(calls.map((_, n) => (n % 2 ? 'nonexistent' : 'success')));
    const commits = new Set((await collection.store.documents.page('', 200)).map(({ changedAt }) => changedAt));
    expect(commits.size).toBeLessThan(100);
  });
});

describe('the children of a response', () => {
  it('say what became of each item, failures first', async () => {
    const site = await startSite({
      '/robots.txt': text('User-agent: *\nDisallow: /drafts'),
      '/a': html('a'),
      '/b': html('b'),
      '/secret2': html('s'),
    });
    const { send } = await openCollection({ exclude: ['*/secret*'], maxPageSize: 5000 });
    await send('indexed', get(site.url('/a')), get(site.url('/b')));
    const response = await send(
      'indexed',
      ...[get(site.url('/a')), get(site.url('/b'), { 'enqueue-type': 'forced' }), remove('app://never')],
      get(site.url('/secret2'), { 'force-allow': 'force-allow' }),
      ...['/secret1', '/drafts', '/missing'].map((path) => get(site.url(path))),
      pushedPdf('app://corrupt', btoa('%PDF-1.4 and no more')),
      pushed('app://long', 'x'.repeat(5001)),
    );
    expect(response).toMatchObject({ 'n-success': 4, 'n-failed': 5 });
    expect(fates(response).join(' ')).toBe(
      'filtered filtered error error error duplicate unchanged nonexistent success',
    );
    expect(
      response.items
        .slice(0, 5)
        .map(({ message }) => message)
        .join(),
    ).toMatch(/exclude.*robots.*Not found.*Corrupt.*maxPageSize/);
  });

  it('list the failed members of a group apart, and abort the rest if asked', async () => {
    const site = await startSite({ '/a': html('a') });
    const { send, texts } = await openCollection();
    const response = await send(
      'indexed',
      group([pushed('app://1', 'one'), get(site.url('/missing1'))]),
      group([remove('app://1'), get(site.url('/a')), get(site.url('/missing2'))], { 'abort-batch-on-error': true }),
    );
    expect(response).toMatchObject({ 'n-success': 1, 'n-failed': 4 });
    expect(fates(response)).toEqual([['error'], ['aborted', 'aborted', 'error'], ['success']]);
    expect(await texts()).toEqual({ 'app://1': 'one' });
  });

  it('wait for the whole group when an empty part closes it', async () => {
    const site = await startSite({ '/a': html('walrus') });
    const { send, documents } = await openCollection();
    const part = { 'enqueue-id': 'g', partial: 'partial' };
    expect(
      fates(await send('indexed', group([pushed('app://1', 'one')], part), group([get(site.url('/a'))], part))),
    ).toEqual([['pending'], ['pending']]);
    expect(await documents()).toEqual([]);
    expect((await send('indexed', group([], { 'enqueue-id': 'g' }))).items).toEqual([
      { node: 'index-atomic', 'enqueue-id': 'g', state: 'success' },
    ]);
    expect(await documents()).toHaveLength(2);
  });

  it('keep hostile text as text', async () => {
    const { send } = await openCollection();
    const response = await send('enqueued', { node: 'crawl-delete', 'vse-key': '"/><a>&\n\u0001]]>' });
    const [child] = xmlTree(writeEnqueueResponse(response, 'xml')).children;
    expect(child.attributes['vse-key']).toBe('"/><a>&\n]]>');
  });
});

it('filters a private address for an API caller, until the operator has named its host', async () => {
  const site = await startSite({ '/a': html('walrus'), '/c': html('otter') });
  const { send, xml } = await openCollection();
  const byName = site.url('/b').replace('127.0.0.1', 'localhost');
  const call = (url, level) => xml(`<crawl-url url="${url}" force-allow="true" synchronization="${level}"/>`);
  expect((await call(site.url('/a'), 'enqueued')).items).toMatchObject([
    { siphoned: 'filtered', message: expect.stringMatching(/loopback/) },
  ]);
  expect(fates(await call(byName, 'indexed'))).toEqual(['filtered']);
  expect(site.log).toEqual([]);
  await send('indexed', get(site.url('/c')));
  expect(fates(await call(site.url('/a'), 'indexed'))).toEqual(['success']);
});

it('gives a new throttle-id at each crossing of the high water mark', async () => {
  const site = await startSite();
  const { send, collection } = await openCollection({ highWater: 3, lowWater: 1 });
  const ids = [];
  for (const crossing of [1, 2]) {
    const slow = held(html('walrus'));
    site.routes['*'] = slow.route;
    for (const n of [1, 2, 3, 4]) ids.push((await send('enqueued', get(site.url(`/${crossing}/${n}`))))['throttle-id']);
    slow.release();
    await expect.poll(async () => (await collection.status())['n-pending']).toBe(0);
  }
  expect(ids).toEqual([undefined, undefined, 1, 1, undefined, undefined, 2, 2]);
});

it('logs final outcomes and checkpoints, and purges only what was read', async () => {
  const site = await startSite();
  const { send, collection } = await openCollection({ auditLog: true });
  const mine = { originator: 'notes.ü', 'enqueue-id': '1' };
  await send('enqueued', get(site.url('/missing'), mine), { node: 'crawl-state', name: 'place', text: '12' });
  await expect.poll(async () => (await readAuditLog(collection)).entries).toHaveLength(2);
  expect(await readCheckpoint(collection, 'place')).toBe('12');
  expect((await readAuditLog(collection, { limit: 1 })).more).toBe(true);
  const { token, entries } = await readAuditLog(collection, { originator: mine.originator });
  expect(entries).toMatchObject([{ ...mine, subject: site.url('/missing'), state: 'error', siphoned: 'error' }]);
  await send('enqueued', remove('app://later', mine));
  await expect(purgeAuditLog(collection, `9${token}`)).rejects.toThrow("not from this collection's audit log");
  expect([await purgeAuditLog(collection, token), await purgeAuditLog(collection, token)]).toEqual([1, 0]);
  expect((await readAuditLog(collection)).entries.map(({ subject }) => subject)).toEqual(['place', 'app://later']);
});
