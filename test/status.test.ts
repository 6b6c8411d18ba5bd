import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Collection } from '../src/app/collection.js';
import { CollectionRegistry } from '../src/app/registry/collection-registry.js';
import { statusXml } from '../src/app/status/xml.js';
import { Connection } from '../src/db/sqlite/connection.js';
import { commandsOn } from './support/command.js';
import { get, held, openCollection, pushed, remove } from './support/enqueue.js';
import { scratchFolder } from './support/scratch-files.js';
import { html, links, redirect, respond, startSite, text, tree } from './support/site.js';
import { xmlTree } from './support/xml-tree.js';

const stopped = (settings, more = {}) => openCollection(settings, { running: false, ...more });
const run = async (collection, options = {}) => (await collection.start(options)).done;
const counters = (status) =>
  Object.fromEntries(Object.entries(status).filter(([name]) => /^(n-|conver|crawl-hops)/.test(name)));
const now = () => Math.floor(Date.now() / 1000);

it('counts what the URL report lists, and keeps its counters over a restart', async () => {
  const pages = {
    '/': html('home', links('/a', '/copy', '/moved', '/missing', '/drafts', '/secret', '/bad.pdf', '/tagged')),
    '/a': html('walrus'),
    '/copy': html('walrus'),
    '/new': html('otter'),
  };
  const tagged = html('narwhal');
  const site = await startSite({
    ...pages,
    '/robots.txt': text('User-agent: *\nDisallow: /drafts'),
    '/moved': redirect('/new'),
    '/bad.pdf': respond(200, { 'content-type': 'application/pdf' }, '%PDF-1.4 and no more'),
    '/tagged': (request, response) =>
      respond(request.headers['if-none-match'] ? 304 : 200, { etag: '"1"' }, tagged)(request, response),
  });
  const first = await stopped({ seeds: [site.url()], exclude: ['*/secret'] });
  await first.send('enqueued', pushed('app://1', 'one'), pushed('app://2', 'two'), remove('app://2'));
  await run(first.collection);
  const before = await first.collection.status();
  const downloaded = [...Object.values(pages), tagged, '%PDF-1.4 and no more'].join('').length;
  expect(before).toMatchObject({
    'n-input': 11,
    'n-output': 5,
    'n-errors': 2,
    'n-error-rows': 2,
    'n-http-errors': 1,
    'n-http-location': 1,
    'n-filtered': 1,
    'n-robots': 1,
    'n-redirect': 1,
    'n-duplicates': 1,
    'n-deleted': 1,
    'n-pending': 0,
    'n-sub': 8,
    'n-dl-bytes': downloaded,
    'n-bytes': downloaded + 6,
    'n-cache-complete': 0,
    'crawl-hops-output': [
      { hop: 0, n: 3 },
      { hop: 1, n: 7 },
    ],
  });
  expect(before['converter-timings']).toContainEqual(
    expect.objectContaining({ 'timing-name': 'pdf', n: 1, 'n-errors': 1 }),
  );

  let csv = '';
  for await (const piece of first.collection.report()) csv += piece;
  const rows = parse(csv, { columns: true });
  expect(rows).toHaveLength(before['n-input'] + before['n-filtered']);
  const having = (column, pattern = /./) => rows.filter((row) => pattern.test(row[column])).length;
  expect(before).toMatchObject({
    'n-output': having('Diffbot URI'),
    'n-duplicates': having('Duplicate Of'),
    'n-redirect': having('Redirected To'),
    'n-robots': having('Crawl Status', /robots/),
    'n-http-errors': having('Crawl Status', /HTTP 4/),
    'n-errors': having('Crawl Status', /HTTP 4/) + having('Process Response', /Corrupt/),
  });
  await first.close();

  const { collection } = await stopped({}, { data: first.data });
  expect(counters(await collection.status())).toEqual(counters(before));
  await run(collection, { begin: 'refresh' });
  const after = await collection.status();
  expect(after).toMatchObject({
    'n-input': 11,
    'n-output': 5,
    'n-errors': 2,
    'n-error-rows': 4,
    'n-cache-complete': 1,
  });
  expect(after['n-bytes'] - after['n-dl-bytes']).toBe(6 + tagged.length);
  expect(after['config-md5']).toBe(before['config-md5']);
  await collection.configure({ maxHops: 3 }, 'operator');
  expect((await collection.status())['config-md5']).not.toBe(before['config-md5']);
});

describe('complete', () => {
  it.each([
    ['complete', {}],
    ['urls-limit', { maxPages: 2 }],
    ['docs-limit', { maxDocuments: 2 }],
    ['input-urls-limit', { maxInputUrls: 2 }],
    ['time-limit', { timeLimit: '300ms', delay: '1h' }],
  ])('is %s after a run with %j', async (complete, settings) => {
    const site = await startSite(tree(8));
    const { collection } = await stopped({ seeds: [site.url()], ...settings });
    expect(await collection.status()).not.toHaveProperty('final');
    await run(collection);
    expect(await collection.status()).toMatchObject({ complete, final: 'final', 'service-status': 'stopped' });
  });

  it('is unexpected once work is enqueued after the seeds are done', async () => {
    const site = await startSite({ '/': html('home'), '/late': html('late') });
    const { collection, send } = await openCollection({ seeds: [site.url()] });
    await expect.poll(() => collection.status()).toMatchObject({ complete: 'complete', idle: 'idle' });
    expect(await collection.status()).not.toHaveProperty('expected-stop-time');
    await send('indexed', get(site.url('/late')));
    expect((await collection.status()).complete).toBe('unexpected');
  });

  it('is aborted after a stop, until the crawl resumes', async () => {
    const slow = held(html('home'));
    const site = await startSite({ '/': slow.route });
    const { collection } = await openCollection({ seeds: [site.url()] });
    await expect.poll(() => site.pages()).toEqual(['/']);
    const working = await collection.status();
    expect(working).toMatchObject({
      'crawl-thread': [{ url: site.url(), state: 'fetching' }],
      'crawl-hops-input': [{ hop: 0, n: 1 }],
      queues: [{ host: site.host, pending: 1, health: 'ok' }],
    });
    for (const flag of ['idle', 'final', 'resume', 'complete', 'stopping-time'])
      expect(working).not.toHaveProperty(flag);
    const asked = now();
    await collection.stop();
    const ended = await collection.status();
    expect(ended).toMatchObject({ complete: 'aborted', final: 'final', 'n-pending': 1, 'crawl-thread': [] });
    expect(ended['stopping-time']).toBeGreaterThanOrEqual(asked);

    let resuming: object;
    const prepare = async () => {
      resuming = await collection.status();
    };
    await collection.start({ prepare, served: true });
    expect(resuming).toMatchObject({ resume: 'resume', 'service-status': 'running' });
    await expect.poll(() => site.pages()).toEqual(['/', '/']);
    const resumed = await collection.status();
    for (const flag of ['final', 'resume', 'complete', 'stopping-time']) expect(resumed).not.toHaveProperty(flag);
  });
});

it('gives expected-stop-time while it lingers, and adds runs up in elapsed', async () => {
  const began = now();
  const { collection } = await openCollection({ idleTime: '1h' });
  await expect.poll(async () => (await collection.status())['expected-stop-time']).toBeGreaterThanOrEqual(began + 3600);
  await expect.poll(async () => (await collection.status())['this-elapsed']).toBeGreaterThanOrEqual(1);
  await collection.stop();
  await collection.start();
  const status = await collection.status();
  expect(status.elapsed).toBeGreaterThan(status['this-elapsed']);
});

it('names the error that stopped the crawler, until the next run', async () => {
  const { collection } = await stopped({ webhookSecret: `\${SEINE_TEST_UNSET}` });
  await expect(run(collection)).rejects.toThrow('SEINE_TEST_UNSET');
  expect(await collection.status()).toMatchObject({
    error: expect.stringContaining('SEINE_TEST_UNSET'),
    final: 'final',
  });
  await collection.configure({ webhookSecret: null }, 'operator');
  await run(collection);
  expect(await collection.status()).not.toHaveProperty('error');
});

/** Keeps every other writer waiting, as a long piece of work would. */
function holdWriteLock(file) {
  const connection = new Connection(file);
  onTestFinished(() => connection.close());
  connection.exec('BEGIN IMMEDIATE');
  return () => connection.rollBack();
}

it('is served from-cache while performing-vacuum', async () => {
  const { collection, data } = await stopped({});
  await collection.status();
  const release = holdWriteLock(join(data, 'default', 'collection.sqlite'));
  const vacuum = collection.vacuum();
  const during = await collection.status();
  release();
  await vacuum;
  expect(during).toMatchObject({ 'from-cache': 'from-cache', 'performing-vacuum': 'performing-vacuum' });
  for (const flag of ['from-cache', 'performing-vacuum']) expect(await collection.status()).not.toHaveProperty(flag);
});

/** A collection of format 2, whose upgrade cannot go on until `release` is called. */
function heldBeforeUpgrade() {
  const data = scratchFolder();
  const file = join(data, 'default', 'collection.sqlite');
  mkdirSync(join(data, 'default'));
  writeFileSync(file, gunzipSync(readFileSync(new URL('./fixtures/stored/2/collection.sqlite.gz', import.meta.url))));
  return { data, release: holdWriteLock(file) };
}

it('answers with upgrade-schema while an older file is brought up to date', async () => {
  const { data, release } = heldBeforeUpgrade();
  const collection = await Collection.open({ data });
  onTestFinished(() => collection.close());
  const during = await collection.status();
  release();
  expect(xmlTree(statusXml(during)).attributes['upgrade-schema']).toBe('upgrade-schema');
  await collection.store.ready;
  expect(await collection.status()).not.toHaveProperty('upgrade-schema');
});

it('answers with upgrade-schema while a server that is starting upgrades the collection', async () => {
  const { data, release } = heldBeforeUpgrade();
  const registry = new CollectionRegistry({ data });
  const upgrading = once(registry.events, 'upgrading');
  const resumed = registry.resume();
  expect(await upgrading).toEqual(['default']);
  const collection = await registry.get('default');
  const during = await collection.status();
  // Closed first, the registry starts nothing that the stored collection had been doing.
  const closed = registry.close();
  release();
  await Promise.all([resumed, closed]);
  expect(during).toMatchObject({ 'upgrade-schema': 'upgrade-schema' });
});

describe('as XML', () => {
  it('has the values of the JSON, and its children in order', async () => {
    const site = await startSite({ '/': html('home', links('/slow?a=1&amp;b=2')), '*': held('').route });
    const { collection, data } = await openCollection({ seeds: [site.url()] });
    const stored = async () => (await collection.store.reports.overview()).workers[0].activity.requests[0]?.url;
    await expect.poll(stored).toBe(site.url('/slow?a=1&b=2'));
    const { name, attributes, children } = xmlTree(await commandsOn(['--data', data]).text('status', '--xml'));
    const status = await collection.status();
    expect(name).toBe('crawler-status');
    expect(Object.keys(attributes)).toHaveLength(32);
    for (const key of Object.keys(attributes).filter((one) => !/^time|elapsed/.test(one)))
      expect(attributes[key], key).toBe(String(status[key]));
    expect(children).toMatchObject([
      {
        name: 'converter-timings',
        children: [{ name: 'converter-timing', attributes: { 'timing-name': 'html', n: '1' } }],
      },
      { name: 'crawl-thread', attributes: { url: site.url('/slow?a=1&b=2'), state: 'fetching' } },
      { name: 'crawler-status', attributes: { 'service-status': 'running' }, children: [{ name: 'crawl-thread' }] },
      { name: 'crawl-hops-output', children: [{ name: 'crawl-hop', attributes: { hop: '0', n: '1' } }] },
      { name: 'crawl-hops-input', children: [{ name: 'crawl-hop', attributes: { hop: '1', n: '1' } }] },
      { name: 'queues', children: [{ name: 'queue', attributes: { host: site.host, pending: '1' } }] },
      { name: 'crawl-remote-all-status', attributes: { 'n-servers': '0', 'n-clients': '0' } },
    ]);
  });

  it('keeps text as text, less what XML cannot hold', () => {
    const reason = `"'/><a b="&amp;]]>\t\r\n😀`;
    const { attributes, children } = xmlTree(statusXml({ error: `a\0\x1b\ud800\uffffb`, queues: [{ reason }] }));
    expect([attributes.error, children[0].children[0].attributes.reason]).toEqual(['ab', reason]);
  });
});
