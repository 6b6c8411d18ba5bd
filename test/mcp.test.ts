import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { commandsOn, jsonLines, runSeine, SEINE } from './support/command.js';
import { connectMcp } from './support/mcp.js';
import { scratchFolder } from './support/scratch-files.js';
import { html, links, redirect, respond, startSite, text } from './support/site.js';

const LOOPBACK = ['--allow-private', '127.0.0.1'];

test('an assistant crawls a site, searches it, reads a long page in parts and has a URL explained', async () => {
  const site = await startSite({
    '/robots.txt': text('User-agent: *\nDisallow: /drafts'),
    '/': html('home', links('/old', '/drafts')),
    '/old': redirect('/otters'),
    '/otters': html('otters', `<h2>Diet</h2><p>${'They eat 🦀🦀🦀🦀🦀🦀🦀🦀 daily. '.repeat(40)}</p>`),
  });
  const data = scratchFolder();
  const { client, ask, crawl } = await connectMcp(data, [...LOOPBACK, '--collection', 'zoo']);
  const { tools } = await client.listTools();
  expect(Object.fromEntries(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint]))).toEqual({
    search: true,
    read_page: true,
    start_crawl: false,
    get_status: true,
    explain_url: true,
  });
  await expect(ask('search', { query: 'otters' })).rejects.toThrow(/no collection "zoo". start_crawl makes one/);

  expect(await crawl(site.url())).toMatchObject({ collection: 'zoo', crawling: false, documents: 2, pending: 0 });
  expect(await ask('get_status')).toMatchObject({ complete: 'complete', outcomes: { indexed: 2, robots: 1 } });
  expect(await ask('search', { query: 'otters' })).toEqual({
    total: 1,
    hits: [
      expect.objectContaining({
        url: site.url('/otters'),
        link: site.url('/otters'),
        title: 'otters',
        snippet: expect.stringContaining('otters'),
        markdown: expect.stringContaining('otters'),
      }),
    ],
    nextOffset: null,
  });
  expect(await ask('explain_url', { url: site.url('/drafts') })).toMatchObject({ indexed: false, outcome: 'robots' });
  await expect(ask('get_status', { collection: 'default' })).rejects.toThrow(/These exist: zoo/);

  const asked = site.log.length;
  const parts = [];
  for (let offset = 0; offset !== null; ) {
    const part = await ask('read_page', { url: site.url('/old#nowhere'), offset, length: 101 });
    parts.push(part.markdown);
    offset = part.nextOffset;
  }
  const stored = await commandsOn(['--data', data, '--collection', 'zoo']).documents();
  expect(parts.join('')).toBe(stored.find(({ title }) => title === 'otters').markdown);
  expect(parts.filter((part) => !part.isWellFormed() || part.length > 101)).toEqual([]);
  await expect(ask('read_page', { url: site.url('/drafts') })).rejects.toThrow(/only indexed pages.*robots\.txt/);
  await expect(ask('read_page', { url: site.url(), offset: 9999 })).rejects.toThrow(/the page ends at/);
  expect(site.log).toHaveLength(asked);
});

test("a hit's link reads its section, a long page lists its sections, and no hit comes with advice", async () => {
  const body = `<h2 id="setup">1. Setup</h2><p>${'Unpack the archive. '.repeat(20)}</p><h3>Keys</h3><p>Rotate the keys monthly.</p><h2>Use</h2><p>Go.</p>`;
  const site = await startSite({ '/': html('guide', body) });
  const { ask, crawl } = await connectMcp(scratchFolder(), LOOPBACK);
  await crawl(site.url());
  const { hits } = await ask('search', { query: 'when should I rotate keys?' });
  const keys = '### Keys\n\nRotate the keys monthly.';
  expect(hits).toMatchObject([{ link: site.url('/#setup:~:text=Keys'), markdown: keys }]);
  expect(await ask('read_page', { url: hits[0].link })).toMatchObject({ link: hits[0].link, markdown: keys });
  for (const request of [{ url: site.url('/#setup') }, { url: site.url(), section: 'Setup' }])
    expect((await ask('read_page', request)).markdown).toMatch(/^## 1\\?\. Setup.*monthly\.$/s);
  expect((await ask('read_page', { url: site.url(), length: 100 })).sections).toEqual(
    expect.arrayContaining(['1. Setup', 'Keys', 'Use']),
  );
  await expect(ask('read_page', { url: site.url(), section: 'Billing' })).rejects.toThrow(/none of that name.*"Keys"/);
  expect(await ask('search', { query: 'zebra' })).toMatchObject({
    hits: [],
    advice: expect.stringContaining('Try other words'),
  });
});

test('further sites add to a collection, a limit can be raised, and a refresh finds deletions', async () => {
  const one = await startSite({ '/': html('one', links('/a')), '/a': html('a') });
  const [two, three] = [await startSite({ '/': html('two') }), await startSite({ '/': html('three') })];
  const { ask, crawl } = await connectMcp(scratchFolder(), LOOPBACK, { versionNegotiation: { mode: 'auto' } });
  expect(await crawl(one.url(), { maxPages: 1 })).toMatchObject({ complete: 'urls-limit', documents: 1, pending: 1 });
  expect(await crawl(one.url(), { maxPages: 10 })).toMatchObject({ complete: 'complete', documents: 2 });
  await Promise.all([crawl(two.url()), crawl(three.url())]);
  expect(await ask('get_status')).toMatchObject({ crawling: false, documents: 4 });
  delete one.routes['/a'];
  expect(await crawl(two.url(), { refresh: true })).toMatchObject({ documents: 3 });
  one.routes['/closed/'] = respond(403);
  await expect(crawl(one.url('/closed/'))).rejects.toThrow(/could not be crawled.*HTTP 403/);
});

test('a call can widen the scope and the limit, and is refused if it would narrow either', async () => {
  const site = await startSite({ '/a/': html('first', links('/b/')), '/b/': html('second'), '/c/': html('third') });
  const data = scratchFolder();
  const seine = commandsOn(['--data', data]);
  await seine.crawl(site.url('/a/'));
  const { crawl } = await connectMcp(data);
  expect(await crawl(site.url('/a/'), { scope: 'host' })).toMatchObject({ documents: 2 });
  const before = (await seine.status())['config-md5'];
  await expect(crawl(site.url('/c/'), { scope: 'prefix' })).rejects.toThrow(/the scope "host".*new collection/);
  await expect(crawl(site.url('/c/'), { maxPages: 1 })).rejects.toThrow(/maxPages.*cannot reduce/);
  expect(await seine.status()).toMatchObject({ 'config-md5': before, 'n-documents': 2 });
});

test('a tool reaches no private address that the operator did not allow, and cannot allow one', async () => {
  const inner = await startSite({ '/': html('inner') }, '127.0.0.2');
  const allowed = await startSite({ '/': redirect(inner.url()) });
  const data = scratchFolder();
  const { ask, crawl } = await connectMcp(data, LOOPBACK);
  for (const [input, refusal] of [
    [{ allowPrivate: ['127.0.0.0/8'] }, /allowPrivate/],
    [{ sessionCommand: 'true' }, /sessionCommand/],
    [{ scope: 'any' }, /scope/],
    [{ collection: '../outside' }, /cannot name a collection/],
    [{ url: `file://${data}/page.html` }, /cannot be used/],
  ])
    await expect(crawl(inner.url(), input)).rejects.toThrow(refusal);
  expect(readdirSync(data)).toEqual([]);

  await expect(crawl(inner.url())).rejects.toThrow(/loopback address/);
  await expect(crawl(allowed.url())).rejects.toThrow(/could not be crawled/);
  await expect(ask('read_page', { url: inner.url() })).rejects.toThrow(/only indexed pages/);
  // Neither the seed nor this server's range is trusted by a later run.
  const asked = allowed.log.length;
  expect((await commandsOn(['--data', data]).run('crawl', '--refresh')).code).toBe(1);
  expect([inner.log.length, allowed.log.length]).toEqual([0, asked]);
});

test('a crawler in another process takes up the site', async () => {
  const site = await startSite({ '/a/': html('first'), '/b/': html('second') });
  const data = scratchFolder();
  commandsOn(['--data', data]).start('crawl', site.url('/a/'), '--forever');
  await expect.poll(site.pages).toEqual(['/a/']);
  const { ask, crawl } = await connectMcp(data);
  await crawl(site.url('/b/'));
  await expect.poll(() => ask('get_status')).toMatchObject({ documents: 2, crawling: false });
});

test.each([
  ['its input closes', (child) => child.stdin.end()],
  ['it is told to end', (child) => child.kill('SIGTERM')],
])('it writes only protocol, and stops its crawl cleanly when %s', async (_, end) => {
  const site = await startSite({ '/': html('home', links('/stuck')), '/stuck': () => {} });
  const data = scratchFolder();
  const child = spawn(process.execPath, [SEINE, 'mcp', '--data', data, ...LOOPBACK]);
  onTestFinished(() => void child.kill('SIGKILL'));
  const stdout = child.stdout.toArray();
  const clientInfo = { name: 'test', version: '1' };
  child.stdin.write('this is no JSON\n');
  for (const message of [
    { id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } },
    { method: 'notifications/initialized' },
    { id: 2, method: 'tools/call', params: { name: 'start_crawl', arguments: { url: site.url(), waitSeconds: 50 } } },
  ])
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\r\n`);
  await expect.poll(site.pages).toContain('/stuck');
  end(child);
  expect(await once(child, 'close')).toEqual([0, null]);
  expect(jsonLines((await stdout).join(''))).toMatchObject([{ jsonrpc: '2.0', id: 1 }]);
  expect(await commandsOn(['--data', data]).status()).toMatchObject({ 'n-output': 1, 'n-pending': 1 });
});

test('bad flags are refused at the start', async () => {
  for (const flags of [
    ['--allow-private', 'office'],
    ['--collection', 'a/b'],
  ])
    expect(await runSeine(['mcp', ...flags])).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(flags[1]),
    });
});
