// A transform may be all that keeps a secret out of the index, so no way of crawling may go around it.

import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Connection } from '../src/db/sqlite/connection.js';
import { openCollection } from '../src/index.js';
import { commandsOn } from './support/command.js';
import { get, group, held, pushed } from './support/enqueue.js';
import { scratchFolder } from './support/scratch-files.js';
import { startServer, TOKEN } from './support/server.js';
import { hasService } from './support/services.js';
import { startPostgres } from './support/services-postgres.js';
import { html, links, respond, startSite } from './support/site.js';

const settings = { delay: 0, sitemaps: false };
const REFUSAL = /program's transform.*--drop-transform/s;

/** It marks the title, so a page that passed through twice would show it. */
function transform(content, url) {
  if (url.endsWith('/draft')) return null;
  const masked = JSON.parse(JSON.stringify(content).replaceAll('hunter', 'masked'));
  return { ...masked, title: `[${masked.title}]` };
}

async function open(place) {
  const collection = await openCollection(place);
  onTestFinished(() => collection.close());
  return collection;
}

const titlesOf = async (seine) => (await seine.documents()).map(({ title }) => title).sort();

async function transformed() {
  const site = await startSite({ '/': html('hunter1') });
  const data = scratchFolder();
  const collection = await open({ data });
  await collection.crawl(site.url(), { settings, transform });
  site.routes['/'] = html('hunter2');
  return { site, data, collection, seine: commandsOn(['--data', data]) };
}

test('no command, server or program crawls without the transform, until it is dropped', async () => {
  const { data, collection, seine } = await transformed();
  for (const args of [['crawl', '--refresh'], ['crawl']])
    expect(await seine.run(...args)).toMatchObject({ code: 1, stderr: expect.stringMatching(REFUSAL) });
  await expect(collection.crawl([], { refresh: true })).rejects.toMatchObject({ code: 'needs-transform' });
  const served = (await startServer({ data })).collection('default');
  for (const mode of ['refresh-inplace', 'new']) {
    const { status, body } = await served.call('POST', '/start', { mode });
    expect([status, body.error.message]).toEqual([409, expect.stringMatching(REFUSAL)]);
  }
  expect([await titlesOf(seine), (await seine.status()).round]).toEqual([['[masked1]'], 1]);

  await seine.crawl('--drop-transform');
  expect(await titlesOf(seine)).toEqual(['hunter2']);
  expect(await seine.run('crawl', '--refresh')).toMatchObject({ code: 0 });
});

test('another transform, or none, applies to the pages that are known', async () => {
  const { collection, seine } = await transformed();
  await collection.crawl([], { transform });
  expect(await titlesOf(seine)).toEqual(['[masked1]']);
  await collection.crawl([], { transform: (content) => ({ ...content, title: 'other' }) });
  expect(await titlesOf(seine)).toEqual(['other']);
  await collection.crawl([], { transform: null });
  expect(await titlesOf(seine)).toEqual(['hunter2']);
});

test('a collection from before the mark is known by its documents, which are not transformed twice', async () => {
  const { data, collection, seine } = await transformed();
  const connection = new Connection(join(data, 'default', 'collection.sqlite'));
  connection.exec(
    `UPDATE meta SET value = json_remove(value, '$.transform', '$.transformChecked') WHERE name = 'state'`,
  );
  connection.close();
  expect((await seine.run('crawl', '--refresh')).stderr).toMatch(REFUSAL);
  await collection.crawl([], { transform });
  expect(await titlesOf(seine)).toEqual(['[masked1]']);
});

test('stored documents pass through a first transform before a sink gets them, even if their site is down', async () => {
  const site = await startSite({
    '/': html('hunter1', links('/a', '/draft')),
    '/a': html('hunter2'),
    '/draft': html('x'),
  });
  const data = scratchFolder();
  const collection = await open({ data });
  await collection.enqueue({ items: [pushed('app://note', 'A pushed note.')] });
  await collection.crawl(site.url(), { settings });
  for (const path in site.routes) site.routes[path] = respond(500);

  const sent = [];
  let broken = true;
  const options = {
    sinks: { mine: (changes) => void sent.push(...changes) },
    transform: (content, url) => (broken ? Promise.reject(new Error('not yet')) : transform(content, url)),
  };
  await expect(collection.crawl([], options)).rejects.toThrow('not yet');
  broken = false;
  await collection.crawl([], options);
  expect(JSON.stringify(sent)).not.toContain('hunter');
  const titles = sent.filter(({ url }) => url !== 'app://note').map(({ document }) => document?.title ?? 'deleted');
  expect(titles.sort()).toEqual(['[masked1]', '[masked2]', 'deleted']);
  expect(await collection.status()).toMatchObject({ 'n-documents': 3, outcomes: { 'not-processed': 1 } });
});

test('a page that waits for its atomic group is fetched again under a first transform', async () => {
  const slow = held(html('hunter2'));
  const [site, other] = [await startSite({ '/': html('hunter1') }), await startSite({ '/': slow.route }, '127.0.0.2')];
  const data = scratchFolder();
  const collection = await open({ data });
  const stop = new AbortController();
  const running = collection.crawl([], { settings, forever: true, signal: stop.signal }).catch(() => {});
  await collection.enqueue({ items: [group([get(site.url()), get(other.url())])] });
  await expect.poll(async () => (await collection.status())['n-pending']).toBe(1);
  stop.abort();
  await running;
  slow.release();
  await collection.crawl([], { transform });
  expect(await titlesOf(commandsOn(['--data', data]))).toEqual(['[masked1]', '[masked2]']);
});

test('a follower that takes over needs the transform, and a rebase cannot go around it', async () => {
  const { data } = await transformed();
  const server = await startServer({ data });
  const [copy, plain] = [server.collection('copy'), server.collection('plain')];
  await Promise.all([copy.put(), plain.put()]);
  const from = (name) => ({ url: `${server.origin}/api/collections/${name}`, token: TOKEN });
  await copy.post('/rebase', from('default'));
  await copy.statusWhen((status) => status['crawl-remote-status'][0].state === 'following');
  await copy.call('DELETE', '/rebase');
  expect((await copy.call('POST', '/start')).body.error.code).toBe('needs-transform');
  expect((await copy.call('POST', '/rebase', from('plain'))).body.error.code).toBe('needs-transform');
});

describe.skipIf(!hasService('postgres'))('on PostgreSQL', () => {
  test('a worker that is already running stops, and the page that it was fetching is not stored as it came', async () => {
    const postgres = await startPostgres();
    onTestFinished(postgres.close);
    const slow = held(html('hunter2'));
    const site = await startSite({ '/': html('hunter1'), '/slow': slow.route });
    const seine = commandsOn(['--database', postgres.url]);
    await seine.crawl(site.url());
    const worker = seine.start('worker');
    await seine.text('enqueue', site.url('/slow'));
    await expect.poll(site.pages).toContain('/slow');

    const collection = await open({ database: postgres.url });
    const crawled = collection.crawl([], { transform });
    await expect.poll(() => titlesOf(seine)).toEqual(['[masked1]']);
    slow.release();
    expect(await worker.done).toMatchObject({ code: 1, stderr: expect.stringMatching(REFUSAL) });
    await crawled;
    expect(await titlesOf(seine)).toEqual(['[masked1]', '[masked2]']);
  });
});
