import { text as readText } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { onBothDatabases } from './support/databases.js';
import { clientOf } from './support/diffbot.js';
import { startServer, TOKEN, until } from './support/server.js';
import { html, links, redirect, respond, startSite, text, tree } from './support/site.js';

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

  test('useCanonical=0 keeps a page that names another as canonical', async () => {
    const story =
      '<p>The harbour was dredged in spring, and the ferries have run on time through all of the summer since.</p>';
    const site = await startSite({
      '/': html('harbour', story + links('/edition')),
      '/edition': html('harbour', `${story}<p>Tickets cost 4 euros.</p>`, '<link rel="canonical" href="/">'),
    });
    const client = clientOf(await startServer());
    expect(await client.run({ name: 'job', seeds: site.url() })).toMatchObject({ useCanonical: 1, objectsFound: 1 });
    expect(await client.run({ name: 'job', useCanonical: 0 })).toMatchObject({ useCanonical: 0, objectsFound: 2 });
  });

  test('seedRecrawlFrequency fetches the seeds again, and what is new on them', async () => {
    const site = await startSite({ '/': html('home', links('/old')), '/old': html('old'), '/new': html('new') });
    const server = await startServer();
    const client = clientOf(server);
    const job = await client.run({ name: 'job', seeds: site.url(), seedRecrawlFrequency: 0.000_005 });
    expect(job).toMatchObject({ jobStatus: { status: 9 }, seedRecrawlFrequency: expect.closeTo(0.000_005, 8) });
    site.routes['/'] = html('home', links('/old', '/new'));
    await until(async () => (await client.titles('job')).includes('new'), 100);
    expect(site.pages().filter((path) => path !== '/')).toEqual(['/old', '/new']);

    const calm = await client.run({ name: 'job', seedRecrawlFrequency: -1 });
    expect(calm).toMatchObject({ jobStatus: { status: 9 }, seedRecrawlFrequency: -1, roundsCompleted: 1 });
    await server.collection('job').statusWhen(({ final }) => final);
  });

  test("a download link opens only with the server's token, which stays out of the log", async () => {
    const token = 'se-cret/with_data.json?%';
    const site = await startSite({ '/': html('home') });
    const server = await startServer({ env: { SEINE_TOKEN: token } });
    const client = clientOf(server, token);
    const job = await client.run({ name: 'my-job_data', seeds: site.url() });
    expect(await (await fetch(job.downloadJson)).json()).toMatchObject([{ title: 'home' }]);

    const written = encodeURIComponent(token);
    for (const [path, status] of [
      [`/v3/crawl/download/${written}-my-job_data_data.csv?num=1`, 200],
      [`/v3/bulk/download/${written}-my-job_data_urls.csv`, 200],
      [`/v3/crawl/download/${written}-other_data.json`, 404],
      [`/v3/crawl/download/${written}-my-job_data_data.xml`, 404],
      [`/v3/crawl/download/${written}-my-job_data_data.json?num=many`, 400],
      [`/v3/crawl/download/${written}x-my-job_data_data.json`, 401],
      ['//v3/crawl/download/se-cret-my-job_data_data.json', 401],
      ['/v3/crawl/download/-my-job_data_data.json', 401],
      [`/v2/crawl/download/${written}-my-job_data_data.json`, 401],
      [`/v3/crawl/${written}-my-job_data_data.json`, 401],
    ]) {
      const response = await fetch(server.origin + path);
      expect(response.status, path).toBe(status);
      expect(JSON.stringify([...response.headers, await response.text()])).not.toContain('se-cret');
    }
    const withHeader = { authorization: `Bearer ${token}` };
    expect((await server.call('GET', '/v3/crawl', undefined, withHeader)).text).not.toContain('se-cret');
    expect((await server.call('GET', '/metrics', undefined, withHeader)).text).not.toContain('se-cret');
    const { stderr } = await server.stop();
    expect(stderr).toContain('/v3/crawl/download/********');
    expect(stderr).not.toContain('se-cret');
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
      [{ pause: 0 }, 400, 'name'],
      [{ maxHops: 0 }, 400, 'name'],
      [{ ...good, maxToCrawl: 0 }, 400, 'maxToCrawl'],
      [{ ...good, obeyRobots: 2 }, 400, 'obeyRobots'],
      [{ ...good, urlCrawlRegEx: '(?!a)' }, 400, 'urlCrawlRegEx'],
      [{ ...good, customHeaders: 'no colon' }, 400, 'customHeaders'],
      [{ ...good, customHeaders: 'Content-Length:1' }, 400, 'customHeaders'],
      [{ ...good, customHeaders: 'X-Key:${SEINE_TOKEN}' }, 400, 'customHeaders'],
      [{ ...good, notifyWebhook: site.url('/${SEINE_TOKEN}') }, 400, 'notifyWebhook'],
      [{ ...good, maxToCrawlPerSubdomain: 0 }, 400, 'maxToCrawlPerSubdomain'],
      [{ ...good, seedRecrawlFrequency: 'daily' }, 400, 'seedRecrawlFrequency'],
      [{ ...good, maxToCraw: 5 }, 400, 'maxToCraw'],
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

describe("a Diffbot job's URLs", { timeout: 120_000 }, () =>
  onBothDatabases((newPlace) => {
    const start = async () => {
      const { data, database } = (await newPlace()).options;
      return clientOf(await startServer({ data, env: { SEINE_DATABASE: database } }));
    };
    const rows = (objects) => objects.map((one) => [one.pageUrl, one.resolvedPageUrl, one.duplicateOf, one.title]);

    test('each URL of a bulk job has its object, also if it redirects or is a duplicate', async () => {
      const far = await startSite({ '/story': html('far') }, '127.0.0.2');
      const site = await startSite({
        '/a': html('apple'),
        '/a-copy': html('apple'),
        '/b': html('pear'),
        '/to-a': redirect('/a'),
        '/to-copy': redirect('/a-copy'),
        '/twice': redirect('/once', 302),
        '/once': redirect('/b'),
        '/short': redirect(far.url('/story')),
        '/lost': redirect('/nowhere'),
        '/ring': redirect('/ring-2'),
        '/ring-2': redirect('/ring'),
      });
      const client = await start();
      const at = site.url;
      const list = '/a /a?utm_source=mail /a-copy /to-a /to-copy /twice /short /lost /ring'.split(' ');
      const job = await client.run({ name: 'list', urls: list.map((path) => at(path)).join(' ') }, 'bulk');
      const objects = await client.data('list');
      expect(rows(objects)).toEqual([
        [at('/a'), undefined, undefined, 'apple'],
        [at('/a?utm_source=mail'), at('/a'), undefined, 'apple'],
        [at('/a-copy'), undefined, at('/a'), 'apple'],
        [at('/to-a'), at('/a'), undefined, 'apple'],
        [at('/to-copy'), at('/a-copy'), at('/a'), 'apple'],
        [at('/twice'), at('/b'), undefined, 'pear'],
        [at('/short'), far.url('/story'), undefined, 'far'],
      ]);
      expect(job.objectsFound).toBe(7);
      const report = await client.data('list', { type: 'urls' });
      expect(report.find((row) => row.URL === at('/short'))['Doc ID']).toBe(objects[6].parentUrlDocId);
      expect(await client.data('list', { num: 2 })).toHaveLength(2);
      expect(await client.data('list', { num: 0 })).toEqual([]);
      expect(await client.data('list', { format: 'csv' })).toHaveLength(7);
    });

    test("a crawl's object has the seed or link that led to it", async () => {
      const site = await startSite({
        '/start': redirect('/step'),
        '/step': redirect('/home'),
        '/home': html('home', links('/old', '/direct', '/to-direct')),
        '/old': redirect('/new'),
        '/new': html('new'),
        '/direct': html('direct'),
        '/to-direct': redirect('/direct'),
      });
      const client = await start();
      await client.run({ name: 'job', seeds: site.url('/start') });
      expect(rows(await client.data('job')).sort()).toEqual([
        [site.url('/direct'), undefined, undefined, 'direct'],
        [site.url('/old'), site.url('/new'), undefined, 'new'],
        [site.url('/start'), site.url('/home'), undefined, 'home'],
      ]);
    });

    test('each host has its own limits', async () => {
      const one = await startSite({ ...tree(12, { name: 'one' }), '/start': redirect('/') });
      const two = await startSite(tree(12, { name: 'two' }), '127.0.0.2');
      const client = await start();
      const counts = async (name) => {
        const titles = await client.titles(name);
        return ['one', 'two'].map((site) => titles.filter((title) => title.endsWith(site)).length);
      };
      const seeds = `${one.url('/start')} ${two.url()}`;
      const job = await client.run({ name: 'job', seeds, maxToCrawlPerSubdomain: 1 });
      expect(job).toMatchObject({ jobStatus: { status: 9 }, maxToCrawlPerSubdomain: 1 });
      expect([one.pages(), two.pages()]).toEqual([['/start', '/'], ['/']]);
      await client.run({ name: 'job', maxToCrawlPerSubdomain: 8 });
      expect(await counts('job')).toEqual([8, 8]);
      await client.run({ name: 'job', roundStart: 1 });
      expect([await counts('job'), new Set(two.pages()).size]).toEqual([[8, 8], 8]);

      const few = await client.run({ name: 'few', seeds, maxToProcessPerSubdomain: 3 });
      expect(few).toMatchObject({ maxToProcessPerSubdomain: 3, pageCrawlSuccesses: 24 });
      expect(await counts('few')).toEqual([3, 3]);
      await client.run({ name: 'few', maxToProcessPerSubdomain: 5 });
      expect(await counts('few')).toEqual([5, 5]);
    });
  }),
);
