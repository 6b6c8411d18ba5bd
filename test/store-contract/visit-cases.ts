import { expect, it } from 'vitest';
import { sitemapKey } from '../../src/model/url-key.js';
import { at, broken, gone, page, redirect, type Start } from './stand-in.js';

const note = ({ name, leaseToken }, changes) => ({
  name,
  leaseToken,
  health: 'ok',
  reason: null,
  setbacks: 0,
  waited: 0,
  abandoned: 0,
  gap: null,
  wait: 0,
  release: false,
  recovered: false,
  ...changes,
});

export function visitCases(start: Start) {
  it('crawls breadth first, and gives every URL an outcome and a path from its seed', async () => {
    const crawler = await start({ exclude: ['*/private*'], maxHops: 2 });
    const visited = await crawler.crawl({
      '/': page('home', ['/a', '/b', '/a?utm_source=x', '/private', 'https://other.test/']),
      '/a': page('a', ['/c', '/']),
      '/c': page('c', ['/d']),
    });
    expect(visited).toEqual(['/', '/a', '/b', '/c']);
    expect(await crawler.outcomes()).toEqual({
      '/': 'indexed',
      '/a': 'indexed',
      '/b': 'not-found',
      '/c': 'indexed',
      '/d': 'too-many-hops',
      '/private': 'excluded',
      'https://other.test/': 'out-of-scope',
    });
    const facts = await crawler.store.reports.facts(at('/c'));
    const { ancestors } = await crawler.store.reports.wayTo(facts.record);
    expect(ancestors.map(({ url }) => url)).toEqual([at('/'), at('/a')]);
    expect(facts).toMatchObject({
      inScope: true,
      host: { documents: 3, pending: 0 },
      visits: [{ status: 200, changed: 1 }],
    });
    expect(await crawler.state()).toMatchObject({
      complete: 'complete',
      counts: { visits: 4, httpErrors: 1, busyHosts: 0 },
    });
  });

  it('commits a visit once, and only under its queue version, lease and settings', async () => {
    const crawler = await start();
    const [seed] = await crawler.take();
    const visit = crawler.visit(seed, page('home'));
    const stale = [
      { ...visit, leaseToken: visit.leaseToken + 1 },
      { ...visit, queueVersion: visit.queueVersion + 1 },
    ];
    expect((await crawler.sync({ visits: stale })).outcomes).toEqual([null, null]);
    expect((await crawler.sync({ visits: [visit], settingsVersion: crawler.settingsVersion - 1 })).outcomes).toEqual([
      null,
    ]);
    expect((await crawler.sync({ visits: [visit, visit] })).outcomes).toEqual(['indexed', null]);
    expect((await crawler.sync({ visits: [visit] })).outcomes).toEqual([null]);
    expect((await crawler.store.reports.overview()).workers).toMatchObject([{ id: 'one', fetched: 1, endedAt: null }]);
  });

  it('keeps nothing of a commit that fails', async () => {
    const crawler = await start({}, ['/', '/b']);
    const [first, second] = await crawler.take();
    const visits = [crawler.visit(first, page('home', ['/a'])), crawler.visit(second, { ...gone, tries: null })];
    await expect(crawler.sync({ visits })).rejects.toMatchObject({ code: 'database' });
    expect(await crawler.outcomes()).toEqual({ '/': 'pending', '/b': 'pending' });
    expect((await crawler.sync({ visits: visits.slice(0, 1) })).outcomes).toEqual(['indexed']);
  });

  it('loads in turn, leaves out what is held, and puts what is deferred last', async () => {
    const crawler = await start({}, ['/1', '/2', '/3', '/4', 'https://other.test/']);
    const [first, second] = (await crawler.take()).filter(({ host }) => host === 'site.test');
    await crawler.sync({ deferred: [first.key] });
    const loaded = await crawler.store.frontier.load([
      { host: 'site.test', lane: 2, count: 2, except: [second.id] },
      { host: 'other.test', lane: 2, count: 2, except: [] },
    ]);
    expect(loaded.map(({ url }) => url)).toEqual(['/3', '/4', 'https://other.test/'].map(at));
    expect(await crawler.store.frontier.load([])).toEqual([]);
  });

  it('leases a released host again only when its wait is nearly over', async () => {
    const crawler = await start();
    const [host] = (await crawler.sync()).hosts;
    const rest = note(host, { wait: 60_000.5, release: true, health: 'paused', reason: '429', gap: 250 });
    expect(await crawler.sync({ hosts: [rest], idle: true })).toMatchObject({ hosts: [], finished: false });
    const { hosts } = await crawler.store.reports.overview();
    expect(hosts).toMatchObject([{ health: 'paused', reason: '429', owner: null, nextAt: crawler.last.now + 60_001 }]);
  });

  it('retries what failed when its host recovers, and when a run starts', async () => {
    const crawler = await start();
    await crawler.crawl({ '/': page('home', ['/a']), '/a': broken });
    await crawler.sync({ hosts: [note(crawler.last.hosts[0], { recovered: true })] });
    expect(await crawler.crawl({ '/a': broken })).toEqual(['/a']);
    await crawler.leave();
    await crawler.join();
    expect(await crawler.crawl({ '/a': page('a') })).toEqual(['/a']);
  });

  it('lets a duplicate take over when its original goes', async () => {
    const crawler = await start();
    const site = { '/': page('home', ['/a', '/b']), '/a': page('same'), '/b': page('same', ['/c']), '/c': page('c') };
    await crawler.crawl(site);
    expect(await crawler.outcomes()).toMatchObject({ '/a': 'indexed', '/b': 'duplicate', '/c': 'indexed' });
    await crawler.store.control.act('fetch-first', { url: at('/a') }, 0);
    expect(await crawler.crawl({ ...site, '/a': gone })).toEqual(['/a', '/', '/c', '/a', '/b']);
    expect(await crawler.texts()).toEqual({ '/': 'home', '/b': 'same', '/c': 'c' });
  });

  it('yields to a canonical target only while that is indexed', async () => {
    const crawler = await start({ scope: 'host' }, ['/print', '/orphan', '/x', '/y']);
    const alike = (word, canonical = undefined) =>
      page(`${word} says much the same as its target does`, [], { canonical });
    const site = {
      '/print': alike('print', '/story'),
      '/story': alike('story'),
      '/orphan': alike('orphan', '/missing'),
      '/x': alike('x', '/y'),
      '/y': alike('y', '/x'),
    };
    const indexed = async () => Object.keys(await crawler.texts()).sort();
    await crawler.crawl(site);
    expect(await indexed()).toEqual(['/orphan', '/story', '/x']);
    await crawler.refresh({ ...site, '/story': gone });
    expect(await indexed()).toEqual(['/orphan', '/print', '/x']);
  });

  it('keeps a document under its final URL, and names a loop', async () => {
    const crawler = await start();
    await crawler.crawl({
      '/': page('home', ['/old', '/followed', '/ping']),
      '/old': redirect('/older'),
      '/older': redirect('/new'),
      '/new': page('new'),
      '/followed': { ...page('landed'), redirects: 2, firstStatus: 302, finalUrl: at('/landed') },
      '/ping': redirect('/pong'),
      '/pong': redirect('/ping'),
    });
    expect(await crawler.texts()).toEqual({ '/': 'home', '/new': 'new', '/landed': 'landed' });
    expect(await crawler.urls({ outcome: 'redirect-loop' })).toHaveLength(1);
    const rows = await crawler.store.reports.report(1, 0, 100_000);
    expect(rows.find(({ url }) => url === at('/old'))).toMatchObject({ redirects: 2, redirectedTo: at('/new') });
    expect(rows.find(({ url }) => url === at('/followed'))).toMatchObject({ status: 302, redirectedTo: at('/landed') });
  });

  it('takes the scope along with a seed that redirects within its domain', async () => {
    const crawler = await start({}, ['https://example.com/']);
    const docs = 'https://docs.example.com/';
    await crawler.crawl({
      'https://example.com/': redirect(docs),
      [docs]: page('docs', [`${docs}a`]),
      [`${docs}a`]: page('a'),
    });
    expect(await crawler.texts()).toEqual({ [docs]: 'docs', [`${docs}a`]: 'a' });
  });

  it('deletes only on evidence, and writes only what has changed', async () => {
    const crawler = await start();
    const paths = ['/same', '/304', '/500', '/404', '/noindex', '/edited'];
    const site = {
      '/': page('home', paths),
      ...Object.fromEntries(paths.map((path) => [path, { ...page(path), etag: '"1"' }])),
    };
    await crawler.crawl(site);
    const cursor = (await crawler.state()).last.change;
    await crawler.refresh({
      ...site,
      '/304': { outcome: 'unchanged', status: 304 },
      '/500': broken,
      '/404': gone,
      '/edited': page('new'),
      '/noindex': { outcome: 'noindex', status: 200 },
    });
    const changes = await crawler.store.documents.changes(cursor, 100);
    expect(changes.map(({ type, url }) => [type, url])).toEqual([
      ['upsert', at('/edited')],
      ['delete', at('/404')],
      ['delete', at('/noindex')],
    ]);
    expect(await crawler.record('/304')).toMatchObject({ outcome: 'indexed', etag: '"1"', status: 304 });
    expect(await crawler.record('/500')).toMatchObject({ outcome: 'server-error', documents: 1 });
  });

  it('holds the documents of a host that vanishes, until they are released', async () => {
    const paths = Array.from({ length: 120 }, (_, i) => `/${i}`);
    const crawler = await start({}, paths);
    await crawler.crawl(Object.fromEntries(paths.map((path) => [path, page(path)])));
    await crawler.refresh({});
    expect((await crawler.state()).counts).toMatchObject({ documents: 120, held: 120, incidents: 1 });
    await crawler.refresh({ '/119': page('/119') });
    expect(await crawler.store.control.act('release', {}, 0)).toEqual({ count: 119, afterId: null });
    expect(await crawler.texts()).toEqual({ '/119': '/119' });
  });

  it('queues the sitemaps of robots.txt and what they list, within the scope', async () => {
    const crawler = await start();
    await crawler.sync({ robots: [{ origin: 'https://site.test', body: 'Ym9keQ==', sitemaps: [at('/map.xml')] }] });
    const entries = [
      { url: at('/listed'), lastmod: 5, sitemap: false },
      { url: 'https://other.test/', lastmod: null, sitemap: false },
      { url: at('/more.xml'), lastmod: null, sitemap: true },
    ];
    await crawler.sync({ listings: [{ sitemapKey: sitemapKey(at('/map.xml')), entries }] });
    expect((await crawler.crawl({})).sort()).toEqual(['/', '/listed', '/map.xml', '/more.xml']);
    expect(await crawler.store.reports.facts(at('/listed'))).toMatchObject({
      robots: 'Ym9keQ==',
      record: { lastmod: 5 },
    });
  });

  it('brings a URL back after its interval, only for a worker that stays up', async () => {
    const crawler = await start({ refetchInterval: 0.001, adaptiveRefetch: false });
    await crawler.crawl({ '/': page('home') });
    expect(await crawler.take()).toEqual([]);
    await expect.poll(() => crawler.take({ revisits: true })).toMatchObject([{ url: at('/'), lane: 3 }]);
  });

  it('stores whatever a server may send', async () => {
    const crawler = await start();
    const text = 'a\0b \ud800 \\ " \' {1,2} NULL ? $1 😀';
    const long = `/${Array.from({ length: 900 }, (_, i) => ((i * 7919) % 46_656).toString(36)).join('')}`;
    const odd = { etag: 'NULL', detail: text, crawlDelay: 0.5, lastModified: '' };
    await crawler.crawl({ '/': { ...page(text, [long], { title: text, author: text }), ...odd } });
    const kept = text.replace(/\0|\ud800(?= )/g, '\ufffd');
    expect(await crawler.documents()).toMatchObject([{ title: kept, text: kept, author: text }]);
    expect(await crawler.record('/')).toMatchObject({ etag: 'NULL', detail: kept, lastModified: '' });
    expect(await crawler.record(long)).toMatchObject({ outcome: 'trap' });
    expect(await crawler.urls({ text: '\0' })).toEqual([]);
  });

  it('with seedLinksAnywhere, leaves the scope for what a seed links to, and not for what a sitemap lists', async () => {
    const crawler = await start({ seedLinksAnywhere: true }, ['/docs/']);
    await crawler.sync({ robots: [{ origin: 'https://site.test', body: '', sitemaps: [at('/map.xml')] }] });
    const entries = ['/listed', '/both'].map((path) => ({ url: at(path), lastmod: null, sitemap: false }));
    await crawler.sync({ listings: [{ sitemapKey: sitemapKey(at('/map.xml')), entries }] });
    const site = { '/docs/': page('docs', ['/both', '/old']), '/old': redirect('/new'), '/new': page('new', ['/far']) };
    expect((await crawler.crawl(site)).sort()).toEqual(['/both', '/docs/', '/map.xml', '/new', '/old']);
    expect(await crawler.refresh({ ...site, '/docs/': page('docs', ['/far']) })).toContain('/far');
  });
}
