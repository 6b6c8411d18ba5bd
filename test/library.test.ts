import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import * as library from '../src/index.js';
import { outputOf } from './support/program.js';
import { scratchFolder } from './support/scratch-files.js';
import { html, links, respond, startSite, tree } from './support/site.js';

const { crawl, JobError, openCollection, UsageError } = library;
const settings = { delay: 0 };

async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

async function open(data = scratchFolder()) {
  const collection = await openCollection({ data });
  onTestFinished(() => collection.close());
  return collection;
}

test('the surface is only what is documented', async () => {
  expect(Object.keys(library).sort()).toEqual(['JobError', 'UsageError', 'crawl', 'openCollection']);
  expect(Object.keys(await open()).sort()).toEqual([
    'changes',
    'close',
    'crawl',
    'enqueue',
    'explain',
    'passageChanges',
    'passages',
    'search',
    'searchPassages',
    'status',
  ]);
});

describe('crawl', () => {
  test('yields every page once', async () => {
    const site = await startSite(tree(250));
    const pages = await all(crawl(new URL(site.url()), { settings }));
    expect(site.paths(pages)).toEqual(Object.keys(site.routes).sort());
    expect(pages[0]).toMatchObject({ url: site.url(), title: 'page0ofsite', language: 'en' });
  });

  test('stops fetching while the loop is behind, and carries on when it moves', async () => {
    const site = await startSite(tree(400, { fanOut: 20 }));
    const pages = crawl(site.url(), { settings: { ...settings, outputQueue: 20 } });
    await pages.next();
    await expect.poll(() => site.pages().length).toBeGreaterThanOrEqual(100);
    await sleep(1500);
    expect(site.pages().length).toBeLessThanOrEqual(100 + 20 + 1);
    expect(await all(pages)).toHaveLength(399);
  });

  test('with a folder, resumes at the page in hand, and after that yields only what changes', async () => {
    const site = await startSite(tree(30));
    const options = { data: scratchFolder(), settings };
    const first = [];
    for await (const page of crawl(site.url(), options)) if (first.push(page) === 10) break;
    const rest = await all(crawl(site.url(), options));
    expect(rest[0].url).toBe(first.at(-1).url);
    expect(site.paths([...first, ...rest.slice(1)])).toEqual(Object.keys(site.routes).sort());
    expect(await all(crawl(site.url(), options))).toEqual([]);

    site.routes['/p/20'] = html('rewritten');
    delete site.routes['/p/21'];
    expect(site.paths(await all(crawl(site.url(), { ...options, refresh: true })))).toEqual(['/p/20']);
  });

  test('yields what was stored before a time limit ended the crawl', async () => {
    const site = await startSite({ '/': html('home', links('/a', '/stuck')), '/a': html('a'), '/stuck': () => {} });
    const options = { data: scratchFolder(), settings: { ...settings, perHost: 2 } };
    const pages = crawl(site.url(), options);
    await pages.next();
    const watcher = await open(options.data);
    await expect.poll(async () => (await watcher.status())['n-output']).toBe(2);
    await pages.return();
    const limited = crawl(site.url(), { ...options, settings: { timeLimit: 0.001 } });
    expect(site.paths(await all(limited))).toEqual(['/', '/a']);
  });

  test("throws the signal's reason, even while a request hangs", async () => {
    const stop = new AbortController();
    const reason = new Error('enough');
    const site = await startSite({ '/': html('home', links('/stuck')), '/stuck': () => stop.abort(reason) });
    await expect(all(crawl(site.url(), { settings, signal: stop.signal }))).rejects.toBe(reason);
    const asked = site.log.length;
    await expect(all(crawl(site.url(), { signal: stop.signal }))).rejects.toBe(reason);
    expect(site.log).toHaveLength(asked);
  });

  test('throws with the cause when no seed can be crawled', async () => {
    const site = await startSite({ '/': respond(403) });
    const options = { settings: { attempts: 1 } };
    await expect(all(crawl(site.url(), options))).rejects.toThrow(/No seed could be crawled.*HTTP 403/s);
    site.stop();
    const error = await all(crawl(site.url(), options)).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(JobError);
    expect(error.message).toMatch(/refused/i);
  });

  test.each([
    [[], {}, /nothing to crawl/],
    [undefined, {}, /seeds: expected a string/],
    ['ftp://127.0.0.1/', {}, /cannot be used/],
    ['http://127.0.0.1/', { maxPages: 3 }, /It is a setting/],
    ['http://127.0.0.1/', { tranform() {} }, /Did you mean transform/],
    ['http://127.0.0.1/', { settings: { maxPage: 3 } }, /Did you mean maxPages/],
    ['http://127.0.0.1/', { signal: new AbortController() }, /expected an AbortSignal/],
    ['http://127.0.0.1/', { sinks: [{ kind: 'webhook' }] }, /settings\.sinks/],
    ['http://127.0.0.1/', { collection: '../up' }, /cannot name a collection/],
  ])('refuses %j with %j before it makes anything', async (seeds, options, message) => {
    const data = scratchFolder();
    const error = await all(crawl(seeds, { data, ...options })).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toMatch(message);
    expect(readdirSync(data)).toEqual([]);
  });
});

describe('a program', () => {
  const entry = JSON.stringify(new URL('../dist/index.js', import.meta.url));
  test.each([
    [
      'runs its loop to the end',
      'for await (const page of crawl(url, { settings: { maxPages: 1 } })) log(page.title);',
    ],
    ['breaks', 'for await (const page of crawl(url)) { log(page.title); break; }'],
    ['throws', 'try { for await (const page of crawl(url)) throw page.title; } catch (title) { log(title); }'],
    ['exits in its loop', 'for await (const page of crawl(url)) { log(page.title); process.exit(); }'],
    [
      'closes a collection that crawls for ever',
      `const collection = await openCollection({ data });
       await collection.crawl(url, { forever: true, sinks: { mine([change]) { log(change.document.title); collection.close(); } } });`,
    ],
  ])('that %s ends by itself, silently, and leaves no temporary folder', async (_, body) => {
    const site = await startSite({ '/': html('home', links('/stuck')), '/stuck': () => {} });
    const [cwd, data] = [scratchFolder(), scratchFolder()];
    const script = `import { crawl, openCollection } from ${entry}; const { log } = console; const [url, data] = process.argv.slice(1); ${body}`;
    const args = ['--input-type=module', '-e', script, site.url(), data];
    expect(await outputOf(process.execPath, args, { cwd, env: { TMPDIR: cwd } })).toBe('home\n');
    expect(readdirSync(cwd)).toEqual([]);
  });
});

describe('a collection', () => {
  test('crawls, and answers from what it stored after it is opened again', async () => {
    const site = await startSite({ '/': html('home', links('/otters', '/gone')), '/otters': html('otters') });
    const data = join(scratchFolder(), 'new');
    const first = await open(data);
    expect(await first.crawl(site.url(), { settings })).toMatchObject({ 'n-output': 2, complete: 'complete' });
    await first.close();
    await expect(first.status()).rejects.toThrow(/has been closed/);
    await expect(all(first.changes())).rejects.toThrow(/has been closed/);

    const collection = await open(data);
    expect(await collection.search('otters')).toMatchObject({ total: 1, hits: [{ url: site.url('/otters') }] });
    expect(await collection.explain(site.url('/gone'))).toMatchObject({ indexed: false, outcome: 'not-found' });
    const { cursor } = (await all(collection.changes())).at(-1);
    delete site.routes['/otters'];
    await collection.crawl([], { refresh: true });
    expect(await all(collection.changes(cursor))).toMatchObject([{ type: 'delete', url: site.url('/otters') }]);
    await expect(collection.search('otters', { limit: -1 })).rejects.toThrow(UsageError);
    await expect(all(collection.changes('yesterday'))).rejects.toThrow(UsageError);
  });

  test('refuses a second crawl, which changes nothing, and close stops the first', async () => {
    const site = await startSite({ '/': html('home') });
    const data = scratchFolder();
    const [one, other] = [await open(data), await open(data)];
    const running = one.crawl(site.url(), { forever: true });
    await expect.poll(async () => (await other.status())['n-output']).toBe(1);
    for (const collection of [one, other])
      await expect(collection.crawl([], { settings: { exclude: ['*'] } })).rejects.toMatchObject({ code: 'busy' });
    await one.close();
    expect(await running).toMatchObject({ 'service-status': 'stopped', 'n-output': 1 });
  });

  test('can be closed in the tick in which its crawl began', async () => {
    const site = await startSite({ '/': html('home') });
    const collection = await open();
    const [status] = await Promise.all([collection.crawl(site.url(), { forever: true }), collection.close()]);
    expect(status['service-status']).toBe('stopped');
  });
});

describe('enqueue', () => {
  const note = (text) => ({
    node: 'crawl-url',
    url: 'app://notes/1',
    status: 'complete',
    items: [{ node: 'crawl-data', 'content-type': 'text/plain', text }],
  });

  test('keeps URLs and content for the next crawl, even if the collection is closed at once', async () => {
    const site = await startSite({ '/a': html('a'), '/b': html('b') });
    const data = scratchFolder();
    const first = await open(data);
    const calls = [first.enqueue(new URL(site.url('/a'))), first.enqueue([site.url('/b')])];
    calls.push(first.enqueue({ items: [note('walrus')] }));
    await first.close();
    for (const call of calls) expect(await call).toMatchObject({ 'n-success': 1, 'n-failed': 0, 'n-offline': 1 });
    const collection = await open(data);
    await collection.crawl([], { settings });
    expect(site.paths(await all(collection.changes()))).toEqual(['/a', '/b', 'app://notes/1']);
  });

  test('just after a crawl began, returns once the content is searchable and in the sink', async () => {
    const collection = await open();
    const received = [];
    const sinks = { slow: (changes) => sleep(300).then(() => received.push(...changes)) };
    const running = collection.crawl([], { forever: true, sinks });
    const result = await collection.enqueue({ synchronization: 'indexed', items: [note('walrus')] });
    expect(result.items).toMatchObject([{ url: 'app://notes/1', state: 'success' }]);
    expect(received).toMatchObject([{ document: { text: 'walrus' } }]);
    expect((await collection.search('walrus')).total).toBe(1);
    await Promise.all([running, collection.close()]);
  });

  test('throws if nothing was taken, and close answers a call that still waits', async () => {
    const site = await startSite({ '/stuck': () => {} });
    const collection = await open();
    for (const request of [{ items: [{ node: 'crawl-url' }] }, 'ftp://127.0.0.1/', undefined, [note('x')]])
      await expect(collection.enqueue(request)).rejects.toThrow(UsageError);
    const running = collection.crawl([], { forever: true, settings: { enqueueWait: '1h', timeout: '1h' } });
    const items = [{ node: 'crawl-url', url: site.url('/stuck') }];
    const waiting = collection.enqueue({ synchronization: 'indexed', items });
    await expect.poll(site.pages).toEqual(['/stuck']);
    await Promise.all([running, collection.close()]);
    expect(await waiting).toMatchObject({ 'n-failed': 1, items: [{ state: 'pending' }] });
  });
});

describe('transform', () => {
  test('changes and drops documents, and the links of a dropped page are followed', async () => {
    const site = await startSite({ '/': html('home', links('/a')), '/a': html('secret') });
    const collection = await open();
    const transform = async (content, url) =>
      url === site.url() ? null : { ...content, title: 'A', text: 'masked', data: { fields: { team: 'docs' } } };
    await collection.crawl(site.url(), { settings, transform });
    expect(await all(collection.changes())).toMatchObject([
      { url: site.url('/a'), document: { title: 'A', data: { fields: { team: 'docs' } } } },
    ]);
    expect([(await collection.search('masked')).total, (await collection.search('secret')).total]).toEqual([1, 0]);
    expect((await collection.explain(site.url())).explanation).toMatch(/transform dropped it/);

    await collection.crawl([], { refresh: true, transform: () => null });
    expect(await all(collection.changes())).toMatchObject([{ type: 'delete', url: site.url('/a') }]);
  });

  test('that throws stops the crawl, stores nothing of that page and leaves it for the next run', async () => {
    const site = await startSite({ '/': html('home', links('/a')), '/a': html('a') });
    const options = { data: scratchFolder(), settings };
    const cause = new Error('no such model');
    let broken = true;
    const transform = (content) => (broken && content.title === 'a' ? Promise.reject(cause) : content);
    const pages = crawl(site.url(), { ...options, transform });
    expect((await pages.next()).value.url).toBe(site.url());
    await expect(pages.next()).rejects.toMatchObject({ cause, message: expect.stringContaining(site.url('/a')) });
    broken = false;
    expect(site.paths(await all(crawl(site.url(), { ...options, transform })))).toEqual(['/a']);
  });

  test('that returns something else than content stops the crawl and names the fault', async () => {
    const site = await startSite({ '/': html('home') });
    const collection = await open();
    for (const [transform, fault] of [
      [() => {}, /received undefined/],
      [() => false, /received boolean/],
      [({ title }) => ({ title }), /text: /],
      [(content) => ({ ...content, title: 5 }), /title: /],
      [(content) => ({ ...content, url: 'app://other' }), /"url"/],
      [(content) => ({ ...content, data: { jsonLd: [1n] } }), /data\.jsonLd: /],
    ]) {
      const error = await collection.crawl(site.url(), { settings, transform }).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(UsageError);
      expect(error.message).toMatch(fault);
    }
    expect(await collection.status()).toMatchObject({ 'n-documents': 0, 'n-pending': 1 });
  });
});

describe('a custom sink', () => {
  test('has a failed batch again, and later only what is new', async () => {
    const site = await startSite(tree(8));
    const collection = await open();
    const received = [];
    let calls = 0;
    const sinks = {
      mine: async (changes) => (calls++ ? received.push(...changes) : Promise.reject(new Error('down'))),
    };
    const status = await collection.crawl(site.url(), { settings, sinks });
    expect(site.paths(received.splice(0))).toEqual(Object.keys(site.routes).sort());
    expect(status.sinks).toMatchObject([{ name: 'custom=mine', behind: 0, error: null }]);

    delete site.routes['/p/7'];
    await collection.crawl([], { refresh: true, sinks });
    expect(received).toMatchObject([{ type: 'delete', url: site.url('/p/7') }]);
  });

  test('that stays down fails the crawl, holds up no other, and catches up on the next run', async () => {
    const site = await startSite(tree(3));
    const collection = await open();
    const [sound, mended] = [[], []];
    const sinks = { sound: (changes) => sound.push(...changes), dead: () => Promise.reject(new Error('no route')) };
    await expect(collection.crawl(site.url(), { settings: { ...settings, hostWait: 0.1 }, sinks })).rejects.toThrow(
      /custom=dead has not had everything: no route/,
    );
    expect(sound).toHaveLength(3);
    await collection.crawl([], { sinks: { dead: (changes) => mended.push(...changes) } });
    expect(mended).toEqual(sound);
  });
});
