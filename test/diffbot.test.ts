import { text as readText } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { startServer, TOKEN, until } from './support/server.js';
import { html, links, redirect, respond, startSite, text, tree } from './support/site.js';

/** A client as Diffbot's are: the token is one more argument, in the query or in a form. */
function clientOf(server) {
  const { origin } = server;
  async function send(method, path, given = {}) {
    const pairs = Object.entries({ token: TOKEN, ...given }).flatMap(([name, value]) =>
      [value].flat().map((one) => [name, String(one)]),
    );
    const form = new URLSearchParams(pairs);
    const response = await (method === 'GET'
      ? fetch(`${origin}/v3/${path}?${form}`)
      : fetch(`${origin}/v3/${path}`, { method, body: form }));
    const body = await response.text();
    const isJson = response.headers.get('content-type').startsWith('application/json');
    return { status: response.status, body: isJson ? JSON.parse(body) : parse(body, { columns: true }) };
  }
  async function call(given, path = 'crawl') {
    const { status, body } = await send('POST', path, given);
    if (status !== 200) throw new Error(JSON.stringify(body));
    return body.jobs[0];
  }
  const job = async (name) => (await send('GET', 'crawl', { name })).body.jobs[0];
  const when = (name, check) => until(() => job(name).then((now) => check(now) && now));
  const ended = (name) => when(name, ({ jobStatus }) => ![0, 4, 7].includes(jobStatus.status));
  const data = async (name, more = {}) => (await send('GET', 'crawl/data', { name, ...more })).body;
  return {
    server,
    send,
    call,
    job,
    when,
    ended,
    data,
    run: (given, path = 'crawl') => call({ crawlDelay: 0, ...given }, path).then(() => ended(given.name)),
    titles: async (name) => (await data(name)).map(({ title }) => title).sort(),
  };
}

describe("Diffbot's job routes", { timeout: 120_000 }, () => {
  test('a crawl is created, polled, announced, downloaded and deleted', async () => {
    const outside = await startSite({ '/': html('outside', links('/further')) }, '127.0.0.2');
    const site = await startSite({
      '/docs/': html(
        'home',
        links('/a', '/moved', '/gone', outside.url()),
        '<meta property="og:site_name" content="Site">',
      ),
      '/a': html('=apple'),
      '/moved': redirect('/a'),
    });
    const notices = [];
    const hook = await startSite({
      '/': async (request, response) => {
        notices.push({ headers: request.headers, body: JSON.parse(await readText(request)) });
        response.end();
      },
    });
    const server = await startServer();
    const client = clientOf(server);
    const given = {
      name: 'job',
      seeds: site.url('/docs/'),
      apiUrl: 'https://api.example.com/v3/analyze',
      crawlDelay: 0,
      restrictDomain: 0,
      notifyWebhook: hook.url(),
      customHeaders: ['Cookie:id=secret', 'User-Agent: Mine/1'],
    };
    const created = await client.send('GET', 'crawl', given);
    expect(created.body).toMatchObject({ response: 'Successfully added urls for spidering.', jobs: [{ name: 'job' }] });

    const job = await client.when('job', (now) => now.sentJobDoneNotification);
    expect(job).toMatchObject({
      jobStatus: { status: 9, message: 'Job has completed and no repeat is scheduled.' },
      type: 'crawl',
      seeds: given.seeds,
      objectsFound: 3,
      pageCrawlSuccesses: 3,
      pageProcessSuccesses: 3,
      maxHops: -1,
      maxRounds: -1,
      maxToCrawl: 100_000,
      maxToProcess: 100_000,
      repeat: 0,
      roundsCompleted: 1,
      onlyProcessIfNew: 1,
      obeyRobots: 1,
      restrictDomain: 0,
      useProxies: 0,
      customHeaders: { Cookie: '********' },
    });
    expect(notices).toMatchObject([
      {
        headers: { 'x-crawl-name': 'job', 'x-crawl-status': job.jobStatus.message },
        body: { name: 'job', type: 'crawl', jobStatus: job.jobStatus, objectsFound: 3 },
      },
    ]);
    expect(site.log.at(-1).headers).toMatchObject({ cookie: 'id=secret', 'user-agent': 'Mine/1' });
    expect(outside.pages()).toEqual(['/']);
    expect(JSON.stringify([outside.log, notices, job])).not.toContain('secret');

    const objects = await (await fetch(job.downloadJson)).json();
    const report = parse(await (await fetch(job.downloadUrls)).text(), { columns: true });
    expect(
      objects.map(({ pageUrl, parentUrlDocId, diffbotUri }) => [pageUrl, parentUrlDocId, diffbotUri]).sort(),
    ).toEqual(
      report.flatMap((row) => (row['Diffbot URI'] ? [[row.URL, row['Doc ID'], row['Diffbot URI']]] : [])).sort(),
    );
    expect(objects.find(({ title }) => title === 'home')).toMatchObject({ humanLanguage: 'en', siteName: 'Site' });
    const rows = (await client.send('POST', 'crawl/data', { name: 'job', format: 'csv' })).body;
    expect(rows.map(({ title }) => title).sort()).toEqual(["'=apple", 'home', 'outside']);

    const asked = site.log.length;
    expect((await client.call(given)).jobStatus.status).toBe(9);
    expect((await client.call({ name: 'job', pause: 1 })).jobStatus.status).toBe(6);
    expect((await client.call({ name: 'job', pause: 0 })).jobStatus.status).toBe(9);
    expect([site.log.length, notices.length]).toEqual([asked, 1]);
    expect((await client.send('GET', 'bulk')).body.jobs).toMatchObject([{ name: 'job' }]);
    expect((await client.send('GET', 'crawl', { ...given, delete: 1 })).body).toEqual({
      response: 'Successfully deleted job.',
    });
    expect((await client.send('GET', 'crawl')).body).toEqual({ jobs: [] });
    expect(server.output.stderr).not.toMatch(new RegExp(`${TOKEN}|secret`));
  });

  test('patterns, limits and robots.txt decide what is crawled and processed', async () => {
    const site = await startSite({
      '/robots.txt': text('User-agent: *\nDisallow: /hidden'),
      '/': html('home', links('/list', '/other', '/hidden', '/a*b', '/a-b')),
      '/list': html('list', links('/item/1', '/item/2')),
      '/other': html('other', links('/item/3')),
      '/item/1': html('one', '<b class="price">1</b>'),
      '*': (request, response) => respond(200, {}, html(request.url))(request, response),
    });
    const client = clientOf(await startServer());
    const cases = [
      [{ urlCrawlPattern: '/list$', urlProcessPattern: '/item/||!/2$' }, ['one']],
      [{ urlCrawlRegEx: 'oth.r', urlProcessRegEx: 'item/\\d$' }, ['/item/3']],
      [{ urlProcessPattern: 'a*b||hidden', obeyRobots: 0, maxHops: 1 }, ['/a*b', '/hidden']],
      [{ pageProcessPattern: 'class="price"||nowhere' }, ['one']],
      [{ maxHops: 0 }, ['home']],
    ];
    for (const [i, [given, titles]] of cases.entries()) {
      expect(await client.run({ name: `job${i}`, seeds: site.url(), ...given })).toMatchObject(given);
      expect(await client.titles(`job${i}`)).toEqual(titles);
    }

    const limited = await client.run({ name: 'limited', seeds: site.url(), maxToCrawl: 2 });
    expect(limited).toMatchObject({ jobStatus: { status: 2 }, pageCrawlSuccesses: 2 });
    const raised = await client.run({ name: 'limited', maxToCrawl: -1, maxToProcess: 4 });
    expect(raised).toMatchObject({ jobStatus: { status: 3 }, maxToCrawl: -1, objectsFound: 4 });
    site.routes['/lost'] = respond(404);
    expect((await client.run({ name: 'lost', seeds: site.url('/lost') })).jobStatus.status).toBe(10);
  });

  test('rounds, restarts and pauses, across a restart of the server', async () => {
    const site = await startSite({ '/': html('first') });
    let server = await startServer();
    let client = clientOf(server);
    const paused = await client.call({ name: 'job', seeds: site.url(), pause: 1, repeat: 7 });
    expect(paused).toMatchObject({ jobStatus: { status: 6 }, repeat: 7, crawlDelay: 0.25 });
    expect((await client.call({ name: 'job', crawlDelay: 0 })).jobStatus.status).toBe(6);
    expect([site.log, await client.data('job')]).toEqual([[], []]);
    await client.call({ name: 'job', pause: 0 });
    const waiting = (rounds) =>
      client.when('job', (now) => now.jobStatus.status === 4 && now.roundsCompleted === rounds);
    expect((await waiting(1)).jobStatus.message).toMatch(/^Next round to start in 60\d{4} seconds/);

    await server.stop();
    server = await startServer({ data: server.data });
    client = clientOf(server);
    await waiting(1);
    Object.assign(site.routes, { '/': html('second', links('/new')), '/new': html('new') });
    await client.call({ name: 'job', roundStart: 1 });
    expect(await waiting(2)).toMatchObject({ pageCrawlSuccesses: 3, pageCrawlSuccessesThisRound: 2 });
    expect(await client.titles('job')).toEqual(['first', 'new']);
    expect(await client.data('job', { num: 1 })).toMatchObject([{ title: 'new' }]);
    expect(await client.data('job', { type: 'urls', num: 1 })).toMatchObject([{ URL: site.url('/new') }]);
    const python = { 'user-agent': 'diffbot-python/1.0' };
    const report = await client.server.call('GET', '/v3/crawl/data?name=job&format=csv&type=urls', undefined, python);
    expect(parse(report.text, { columns: true })[0]).toMatchObject({
      Url: site.url(),
      'URL Discovered Time': expect.any(String),
    });

    const repeated = await client.run({ name: 'job', onlyProcessIfNew: 0, repeat: 0.000001, maxRounds: 4 });
    expect(repeated).toMatchObject({ jobStatus: { status: 1 }, roundsCompleted: 4 });
    expect(await client.titles('job')).toEqual(['new', 'second']);

    site.routes['/'] = html('third');
    expect(await client.run({ name: 'job', restart: 1, repeat: 0 })).toMatchObject({ roundsCompleted: 1 });
    expect(await client.titles('job')).toEqual(['third']);
  });

  test('a bulk job processes its list, follows nothing, and may use a proxy', async () => {
    const site = await startSite(tree(8));
    const proxy = await startSite({ '*': respond(404), [site.url('/p/3')]: html('proxied') });
    const server = await startServer();
    const client = clientOf(server);
    const job = await client.run({ name: 'list', urls: `${site.url()}\r\n ${site.url('/p/1')}`, maxHops: -1 }, 'bulk');
    expect(job).toMatchObject({ type: 'bulk', jobStatus: { status: 9 }, objectsFound: 2 });
    await server.collection('list').put({ proxies: [proxy.origin] });
    await client.run({ name: 'list', urls: site.url('/p/3'), useProxies: 1 }, 'bulk');
    expect(site.pages().sort()).toEqual(['/', '/p/1']);
    const { body } = await client.send('GET', 'bulk/data', { name: 'list' });
    expect(body.map(({ title }) => title).sort()).toEqual(['page0ofsite', 'page1ofsite', 'proxied']);
    expect((await client.send('GET', 'crawl', { name: 'list', seeds: site.url() })).body.error).toMatch(/a bulk job/);
  });

  test("bad calls get Diffbot's error shape, and callers reach nothing private", async () => {
    const site = await startSite({ '/': html('private') });
    const unproxied = Object.fromEntries(
      ['http_proxy', 'HTTP_PROXY', 'all_proxy', 'ALL_PROXY'].map((name) => [name, '']),
    );
    const server = await startServer({ args: [], env: unproxied });
    const client = clientOf(server);
    const good = { name: 'job', seeds: site.url() };
    for (const [given, errorCode, field, path = 'crawl'] of [
      [{ ...good, token: 'wrong' }, 401, undefined],
      [{ name: 'job', token: '' }, 401, undefined, 'crawl/data'],
      [{ name: 'job' }, 404, undefined],
      [{ name: 'job' }, 404, undefined, 'bulk/data'],
      [{ seeds: site.url() }, 400, 'name'],
      [{ ...good, name: '../job' }, 400, 'name'],
      [{ ...good, seeds: 'file:///notes.txt' }, 400, 'seeds'],
      [{ ...good, maxHops: 'many' }, 400, 'maxHops'],
      [{ ...good, maxToCrawl: 0 }, 400, 'maxToCrawl'],
      [{ ...good, obeyRobots: 2 }, 400, 'obeyRobots'],
      [{ ...good, urlCrawlRegEx: '(?!a)' }, 400, 'urlCrawlRegEx'],
      [{ ...good, customHeaders: 'no colon' }, 400, 'customHeaders'],
      [{ ...good, customHeaders: 'Content-Length:1' }, 400, 'customHeaders'],
      [{ ...good, customHeaders: 'X-Key:${SEINE_TOKEN}' }, 400, 'customHeaders'],
      [{ ...good, notifyWebhook: site.url('/${SEINE_TOKEN}') }, 400, 'notifyWebhook'],
      [{ ...good, notifyEmail: 'someone@example.com' }, 400, 'notifyEmail'],
      [{ ...good, useProxies: 1 }, 400, 'useProxies'],
      [{ name: 'job', urls: site.url(), maxHops: 2 }, 400, 'maxHops', 'bulk'],
      [{ name: 'job', format: 'xml' }, 400, 'format', 'crawl/data'],
    ]) {
      const { status, body } = await client.send('POST', path, given);
      expect([status, body], JSON.stringify(given)).toEqual([
        errorCode,
        { errorCode, field, error: expect.any(String) },
      ]);
    }
    expect((await server.call('POST', '/v3/crawl', good)).body.error).toMatch(/not a form/);
    expect((await server.call('GET', '/v3/crawl')).body).toEqual({ jobs: [] });

    expect((await client.run({ ...good, notifyWebhook: site.url('/hook') })).jobStatus.status).toBe(10);
    await server.collection('job').statusWhen(({ hooks }) => /allow-private/.test(hooks[0]?.error));
    expect(site.log).toEqual([]);

    const { paths } = (await server.call('GET', '/openapi.json')).body;
    for (const path of ['/v3/crawl', '/v3/bulk', '/v3/crawl/data', '/v3/bulk/data'])
      expect(Object.keys(paths[path])).toEqual(['get', 'post']);
    expect(paths['/v3/crawl'].get.parameters.map(({ name }) => name)).toContain('maxToCrawl');
  });
});
