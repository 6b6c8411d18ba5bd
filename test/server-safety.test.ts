import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import { SaxesParser } from 'saxes';
import { expect, test } from 'vitest';
import { jsonLines, runSeine } from './support/command.js';
import { scratchFile, scratchFolder } from './support/scratch-files.js';
import { startServer, TOKEN, until } from './support/server.js';
import { html, redirect, respond, startSite } from './support/site.js';

const variable = (name) => `\${${name}}`;

/** Sends the path as it is written, where `fetch` would tidy it first. */
async function send(server, method, path, headers = {}, write = (outgoing) => outgoing.end()) {
  const outgoing = request(server.origin, { method, path, headers: { authorization: `Bearer ${TOKEN}`, ...headers } });
  const answered = once(outgoing, 'response');
  write(outgoing.on('error', () => {}));
  const [response] = await answered;
  const body = await json(response);
  outgoing.destroy();
  return { status: response.statusCode, body };
}

test('a caller cannot name a command, a path, a private range or a variable, and a refusal leaves nothing', async () => {
  const folder = scratchFolder();
  const site = await startSite({ '/': html('home') });
  const server = await startServer({ env: { SEINE_TEST_SECRET: 'hunter2' } });
  const secret = variable('SEINE_TEST_SECRET');
  await server.collection('old').put();
  for (const settings of [
    { sessionCommand: `touch ${join(folder, 'ran')}` },
    { chromium: join(folder, 'chromium') },
    { warc: join(folder, 'warc') },
    { caFile: scratchFile('ca.pem', '') },
    { excludedHostsFile: scratchFile('hosts.txt', 'example.com') },
    { allowPrivate: ['127.0.0.0/8'] },
    { credentials: [{ host: site.host, token: secret }] },
    { credentials: [{ host: site.host, headers: { 'x-key': secret } }] },
    { sinks: [{ kind: 'webhook', url: site.url(`/?key=${secret}`) }] },
    { proxies: [secret] },
    { roundWebhook: secret },
    { sessionWebhook: site.url(`/${secret}`) },
    { webhookSecret: secret },
    { userAgent: secret },
  ]) {
    for (const [name, method, path, body] of [
      ['new', 'PUT', '', settings],
      ['old', 'PUT', '', settings],
      ['old', 'POST', '/explain', { url: site.url(), settings }],
    ]) {
      const reply = await server.collection(name).call(method, path, body);
      expect([reply.status, reply.body.error?.field]).toEqual([400, Object.keys(settings)[0]]);
      expect(reply.text).not.toContain('hunter2');
    }
  }
  expect(readdirSync(server.data)).toEqual(['old']);
  expect((await server.collection('old').get()).settings).toEqual({});

  const old = server.collection('old');
  const page = scratchFile('page.html', html('local'));
  expect((await old.call('PUT', '', { seeds: [`file://${page}`] })).body.error.field).toBe('seeds');
  await old.crawl({});
  await old.call('POST', '/enqueue', { node: 'crawl-url', url: `file://${page}`, synchronization: 'indexed' });
  expect((await old.get()).documents).toBe(0);
  expect(readdirSync(folder)).toEqual([]);
});

test("the operator's settings keep working, stay masked, and cannot be turned on another host", async () => {
  const [site, other] = await Promise.all([startSite({ '/': html('home') }), startSite({}, '127.0.0.2')]);
  const [data, warc] = [scratchFolder(), scratchFolder()];
  const env = { SEINE_TEST_SECRET: 'hunter2' };
  const credentials = [{ host: site.host, token: variable('SEINE_TEST_SECRET') }];
  const config = scratchFile('seine.json', JSON.stringify({ credentials, warc, delay: 0 }));
  await runSeine(['crawl', site.url(), '--data', data, '--config', config], { env });
  const server = await startServer({ data, env, args: [] });
  const docs = server.collection('default');

  const { settings } = await docs.put({ webhookSecret: 'typed-in-plain' });
  expect(settings).toMatchObject({ credentials, warc, webhookSecret: '********' });
  await docs.put({ ...settings, maxPages: 9 });
  for (const change of [
    { credentials: [{ ...credentials[0], host: other.host }] },
    { proxies: [other.origin] },
    { warc: data },
  ])
    expect((await docs.call('PUT', '', change)).body.error.field).toBe(Object.keys(change)[0]);

  site.log.length = 0;
  await docs.post('/start', { mode: 'refresh-inplace' });
  const status = await docs.statusWhen(({ round, complete }) => round === 2 && complete);
  expect(site.log.at(-1).headers.authorization).toBe('Bearer hunter2');
  expect(JSON.stringify([status, await docs.get(), await server.stop()])).not.toMatch(/hunter2|typed-in-plain/);
});

test('a new proxy gets to see only credentials that its caller knows', async () => {
  const [site, proxy] = await Promise.all([startSite(), startSite()]);
  const docs = (await startServer()).collection('docs');
  const credentials = [{ host: site.host, token: 'typed-in-plain' }];
  const proxies = [proxy.origin, site.origin];
  const { settings } = await docs.put({ credentials });
  for (const change of [{ proxies }, { ...settings, proxies }])
    expect((await docs.call('PUT', '', change)).body.error).toMatchObject({ field: 'proxies' });
  await docs.put({ credentials, proxies });
  expect((await docs.put({ ...settings, proxies: [proxy.origin] })).settings.proxies).toEqual([proxy.origin]);
});

test('a body in another encoding is read as it declares, or refused, and never stored garbled', async () => {
  const server = await startServer();
  const docs = server.collection('docs');
  await docs.crawl({});
  const latin = (text) => Buffer.from(text, 'latin1');
  const settings = await docs.call('PUT', '', latin('{"pagePatterns": ["café"]}'));
  const job = await server.call('POST', '/v3/crawl', latin('name=docs&pageProcessPattern=café'));
  expect([settings.body.error?.message, job.body.error]).toEqual(Array(2).fill(expect.stringContaining('UTF-8')));

  const pushed = latin(
    '<crawl-url url="app://a" status="complete" synchronization="indexed"><crawl-data content-type="text/plain">café</crawl-data></crawl-url>',
  );
  expect(await docs.call('POST', '/enqueue', pushed)).toMatchObject({
    status: 400,
    text: expect.stringMatching(/error="invalid-node".*UTF-8/),
  });
  await docs.call('POST', '/enqueue', pushed, { 'content-type': 'text/xml; charset=iso-8859-1' });
  expect((await docs.get('/documents')).documents).toMatchObject([{ text: 'café' }]);
});

test('a caller reaches no private address by seed, enqueue, redirect, proxy, webhook or sink', async () => {
  const inside = await startSite({ '*': respond(200) });
  const byName = inside.origin.replace('127.0.0.1', 'localhost');
  const allowed = await startSite({ '/': html('home'), '/away': redirect(inside.url()) }, '127.0.0.2');
  const server = await startServer({ args: ['--allow-private', '127.0.0.2'] });
  const outcomes = async (collection) => (await collection.get('/urls')).urls.map(({ outcome }) => outcome);

  const fetching = server.collection('fetching');
  await fetching.crawl({ scope: 'any', seeds: [inside.url('/seed'), `${byName}/seed`, allowed.url('/away')] });
  const items = [inside.url('/a'), `${byName}/a`].map((url) => ({
    node: 'crawl-url',
    url,
    'force-allow': 'force-allow',
  }));
  expect(await fetching.post('/enqueue', { synchronization: 'indexed', items })).toMatchObject({ 'n-failed': 2 });
  expect(new Set(await outcomes(fetching))).toEqual(new Set(['private-address', 'redirect']));

  const proxied = server.collection('proxied');
  await proxied.crawl({ seeds: [allowed.url()], proxies: [inside.origin], attempts: 1 });
  expect((await proxied.get('/urls')).urls).toMatchObject([
    { outcome: 'proxy', reason: expect.stringContaining('--allow-private') },
  ]);

  const sending = server.collection('sending');
  await sending.crawl({
    seeds: [allowed.url()],
    sinks: ['webhook', 'opensearch', 'meilisearch'].map((kind) => ({ kind, url: inside.url('/pages') })),
    roundWebhook: inside.url('/round'),
    sessionWebhook: `${byName}/session`,
  });
  const { sinks, hooks } = await sending.statusWhen(
    (now) => [...now.sinks, ...now.hooks].filter(({ error }) => error).length === 5,
  );
  for (const { error } of [...sinks, ...hooks]) expect(error).toContain('--allow-private');
  expect((await sending.get()).documents).toBe(1);
  expect(inside.log).toEqual([]);
});

test('names stay in the data folder, bodies have a limit, and a DOCTYPE is refused', async () => {
  const parent = scratchFolder();
  const server = await startServer({ data: join(parent, 'data') });
  for (const name of [
    '..',
    '%2e%2e',
    '..%2Fout',
    '..%5Cout',
    '%2Fout',
    'a%2F..%2F..%2Fout',
    '.token',
    'a%00',
    'a%0A',
    '%',
    'a'.repeat(49),
  ]) {
    for (const method of ['PUT', 'GET', 'DELETE'])
      expect([400, 404], `${method} ${name}`).toContain(
        (await send(server, method, `/api/collections/${name}`)).status,
      );
  }
  expect(readdirSync(parent, { recursive: true }).filter((path) => path !== 'data')).toEqual([]);

  const docs = server.collection('docs');
  await docs.crawl({});
  const tooMuch = 32 * 2 ** 20 + 1;
  for (const [headers, write] of [
    [{ 'content-length': tooMuch }, (outgoing) => outgoing.flushHeaders()],
    [{ 'transfer-encoding': 'chunked' }, (outgoing) => outgoing.write(Buffer.alloc(tooMuch, ' '))],
  ]) {
    expect(await send(server, 'POST', '/api/collections/docs/enqueue', headers, write)).toMatchObject({
      status: 413,
      body: { error: { code: 'too-large', message: expect.stringContaining('32 MiB') } },
    });
  }

  const entity = `<!DOCTYPE a [<!ENTITY e SYSTEM "file://${scratchFile('note.txt', 'private')}">]>`;
  const pushed = '<crawl-url url="app://a" status="complete"><crawl-data>&e;</crawl-data></crawl-url>';
  const reply = await docs.call('POST', '/enqueue', entity + pushed);
  expect(reply).toMatchObject({ status: 400, text: expect.stringMatching(/error="invalid-node".*DOCTYPE/) });
  expect((await docs.get()).urls).toBe(0);
});

test('crawled text stays text in XML, CSV, headers and logs', async () => {
  const markup = `"'><forged/>&amp;`;
  const site = await startSite({
    '/': html('=1+1', `<a href="/wait?a='&b=2">a</a>`),
    '*': (_, response) => response.writeHead(429, markup, { 'retry-after': '600' }).end(),
  });
  const server = await startServer();
  const docs = server.collection('docs');
  await docs.put({ seeds: [site.url()], delay: 0 });
  await docs.post('/start');
  const { queues } = await docs.statusWhen((status) => status.queues[0]?.reason);

  const elements = [];
  const read = (xml) => {
    const parser = new SaxesParser();
    parser.on('opentag', (tag) => elements.push(tag));
    parser.write(xml).close();
  };
  read((await docs.call('GET', '/status', undefined, { accept: 'application/xml' })).text);
  read(await docs.post('/enqueue', '<crawl-delete vse-key="&quot;&gt;&lt;forged/&gt;&#10;"/>'));
  const attributesOf = (element) => elements.find(({ name }) => name === element)?.attributes;
  expect(attributesOf('queue').reason).toBe(queues[0].reason);
  expect(attributesOf('crawl-delete')['vse-key']).toBe('"><forged/>\n');
  expect(attributesOf('forged')).toBeUndefined();

  const csv = await docs.call('GET', '/documents?format=csv');
  expect(parse(csv.text, { columns: true })[0].title).toBe("'=1+1");
  expect(Object.fromEntries(csv.headers)).toMatchObject({
    'content-disposition': 'attachment; filename="docs.csv"',
    'x-content-type-options': 'nosniff',
  });

  await server.call('GET', '/api/collections/a%0A%7B%22msg%22:%22forged%22%7D');
  await until(() => server.output.stderr.includes('forged'));
  const messages = jsonLines((await server.stop()).stderr).map(({ msg }) => msg);
  expect(messages).toContain('host waits');
  expect(messages).not.toContain('forged');
});

test("the console's files need no token, forbid inline code, and are all that is served", async () => {
  const server = await startServer();
  const page = await fetch(`${server.origin}/?token=${TOKEN}`);
  expect([page.status, page.headers.get('content-type')]).toEqual([200, 'text/html; charset=utf-8']);
  expect(page.headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'self';/,
  );
  expect(page.headers.get('referrer-policy')).toBe('no-referrer');
  const script = /<script[^>]* src="([^"]+)"/.exec(await page.text())[1];
  expect((await fetch(new URL(script, server.origin))).headers.get('content-type')).toContain('javascript');
  expect(existsSync(new URL('../dist/cli/main.js', import.meta.url))).toBe(true);
  for (const path of ['/../cli/main.js', '/..%2Fcli%2Fmain.js'])
    expect((await send(server, 'GET', path)).status).toBe(404);
});
