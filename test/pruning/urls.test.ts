import { expect, it } from 'vitest';
import { enqueueNode } from '../../src/enqueue/service.js';
import { expectConsistent } from '../store-contract/stand-in.js';
import { onBothDatabases } from '../support/databases.js';
import { get, pushed, remove } from '../support/enqueue.js';
import { framed, prose, range } from '../support/prose.js';
import { until } from '../support/server.js';
import { links, redirect, respond, startSite, text } from '../support/site.js';
import { agingCollection, page } from './aging.js';

const unindexed = (seed, ...hrefs) =>
  framed(`Page ${seed}`, `<p>${prose(seed)}</p>${links(...hrefs)}`, '<meta name="robots" content="noindex">');
const neverChanging = (body) => (request, response) =>
  respond(request.headers['if-none-match'] ? 304 : 200, { etag: '"1"' }, body)(request, response);

onBothDatabases((newPlace) => {
  it('forgets what nothing leads to, and keeps all that is linked, listed or named', async () => {
    const site = await startSite({
      '/': page(0, '/still', '/ring/a', '/old-move', '/old-404', '/orphan', '/banned', '/was-linked.zip'),
      '/still': neverChanging(page(1, '/broken', '/hub', '/moved', '/left-out')),
      '/hub': neverChanging(unindexed(2, '/hub/broken')),
      '/moved': redirect('/moved-to-nothing'),
      '/ring/a': unindexed(3, '/ring/a', '/ring/b'),
      '/ring/b': unindexed(4, '/ring/a'),
      '/old-move': redirect('/still'),
      '/orphan': page(5),
      '/banned': page(6),
      '/sitemap.xml': (request, response) => text(`http://${request.headers.host}/listed`)(request, response),
    });
    const seeds = [site.url(), site.url('/lost-seed')];
    const aging = await agingCollection(newPlace, { seeds, sitemaps: true, exclude: ['*left-out', '*.zip'] });
    await aging.crawl();
    await aging.collection.act('delete', { url: site.url('/banned') });
    const before = site.paths(await aging.urls());

    site.routes['/'] = page(0, '/still');
    await aging.refreshAfter(2);
    // This page is found when the ring is already out of reach, and would bring it back if it stayed any longer.
    Object.assign(site.routes, { '/ring/b': unindexed(4, '/ring/a', '/ring/c'), '/ring/c': unindexed(7, '/ring/a') });
    await aging.refreshAfter(8);
    expect(site.paths(await aging.urls())).toEqual([...before, '/ring/c'].sort());
    const lastId = (await aging.collection.state()).last.url;
    await aging.refreshAfter(3);
    const gone = ['/old-404', '/old-move', '/ring/a', '/ring/b', '/was-linked.zip'];
    expect(site.paths(await aging.urls())).toEqual(before.filter((path) => !gone.includes(path)));
    expect(before).toEqual(expect.arrayContaining([...gone, '/hub/broken', '/moved-to-nothing', '/listed']));
    expect((await aging.collection.state()).last.url).toBe(lastId);
    await expectConsistent(aging.collection.store);

    site.routes['/'] = page(0, '/still', '/old-404');
    await aging.refreshAfter(1);
    expect((await aging.rows('urls')).find(({ url }) => url === site.url('/old-404')).id).toBe(lastId + 1);
  });

  it('keeps the sitemaps that an unchanged index lists, and forgets one that it has dropped', async () => {
    const site = await startSite({ '/': page(0), '/old': page(1), '/new': page(2) });
    const xml = (root, name, paths) => {
      const entries = paths.map((path) => `<${name}><loc>${site.url(path)}</loc></${name}>`);
      return `<${root}>${entries.join('')}</${root}>`;
    };
    const index = (...paths) => xml('sitemapindex', 'sitemap', paths);
    const sitemap = (...paths) => text(xml('urlset', 'url', paths));
    Object.assign(site.routes, {
      '/sitemap.xml': text(index('/pages.xml', '/dropped.xml')),
      '/pages.xml': sitemap('/old'),
      '/dropped.xml': sitemap('/never-there'),
    });
    const aging = await agingCollection(newPlace, { seeds: [site.url()] });
    await aging.crawl();
    site.routes['/sitemap.xml'] = neverChanging(index('/pages.xml'));
    await aging.refreshAfter(0);
    await aging.outlast();
    site.routes['/pages.xml'] = sitemap('/old', '/new');
    await aging.refreshAfter(1);
    expect(site.paths(await aging.documents())).toEqual(['/', '/new', '/old']);
    expect(site.paths(await aging.rows('urls'))).toEqual(['/', '/new', '/old', '/pages.xml', '/sitemap.xml']);
    expect(await aging.seine.text('links', '--from', site.url('/sitemap.xml'), '--json')).toBe('');
  });

  it('keeps the target of a slow meta refresh', async () => {
    const home = framed('Home', `<p>${prose(0)}</p>`, '<meta http-equiv="refresh" content="120;url=/hub">');
    const site = await startSite({ '/': home, '/hub': unindexed(1), '/new': page(2) });
    const aging = await agingCollection(newPlace, { seeds: [site.url()] });
    await aging.crawl();
    await aging.outlast();
    site.routes['/hub'] = unindexed(1, '/new');
    await aging.refreshAfter(1);
    expect(site.paths(await aging.documents())).toEqual(['/', '/new']);
  });

  it('forgets what a sitemap listed before it came to redirect to another host', async () => {
    const other = await startSite({ '/moved.xml': text('<urlset></urlset>') });
    const site = await startSite({ '/': page(0) });
    site.routes['/sitemap.xml'] = text(site.url('/once-listed'));
    const aging = await agingCollection(newPlace, { seeds: [site.url()], allowPrivate: ['127.0.0.1/32'] });
    await aging.crawl();
    site.routes['/sitemap.xml'] = redirect(other.url('/moved.xml'));
    await aging.outlast();
    const kept = (await aging.rows('urls')).map(({ url }) => url);
    expect(kept.sort()).toEqual([site.url(), site.url('/sitemap.xml'), other.url('/moved.xml')].sort());
  });

  it('keeps what an unchanged page links to after a first transform has rewritten its document', async () => {
    const withMenu = page(1).replace('<body>', '<body><nav><a href="/hub">Hub</a></nav>');
    const site = await startSite({ '/': page(0, '/hub', '/a'), '/a': neverChanging(withMenu), '/hub': unindexed(2) });
    const aging = await agingCollection(newPlace, { seeds: [site.url()], sitemaps: false });
    await aging.crawl();
    site.routes['/'] = page(0, '/a');
    const transform = { apply: (content) => ({ ...content, title: 'Edited' }), digest: 'one' };
    for (const day of [2, 4, 15, 26]) {
      await aging.goTo(day);
      await (await aging.collection.start({ begin: 'refresh', transform })).done;
    }
    expect(site.paths(await aging.urls())).toEqual(['/', '/a', '/hub']);
  });

  it('counts anew after a link has come and gone, and keeps everything with keepGone null', async () => {
    const site = await startSite({ '/': page(0, '/sometimes') });
    const aging = await agingCollection(newPlace, { seeds: [site.url()] });
    await aging.crawl();
    for (const [hrefs, wait] of [
      [[], 2],
      [['/sometimes'], 6],
      [[], 6],
    ]) {
      site.routes['/'] = page(0, ...hrefs);
      await aging.refreshAfter(wait);
    }
    await aging.set({ keepGone: null });
    await aging.refreshAfter(100);
    expect(site.paths(await aging.urls())).toEqual(['/', '/sometimes']);
    await expect(aging.set({ keepGone: '1h' })).rejects.toThrow(/keepGone.*at least 1d/);
  });

  it('reads a page in full when it is linked to again, since what it leads to may have been forgotten', async () => {
    const site = await startSite({ '/': page(0, '/hub'), '/hub': neverChanging(unindexed(1, '/leaf')) });
    const aging = await agingCollection(newPlace, { seeds: [site.url()] });
    await aging.crawl();
    site.routes['/'] = page(0);
    await aging.refreshAfter(2);
    site.routes['/'] = page(0, '/hub');
    site.log.length = 0;
    await aging.refreshAfter(1, 1, 1);
    const inFull = site.log.filter(({ path, headers }) => path === '/hub' && !headers['if-none-match']);
    expect(inFull).toHaveLength(1);
  });

  it('explains a page whose first referrer is forgotten, and keeps what a round lists as deleted', async () => {
    const site = await startSite({
      '/': page(0, '/first'),
      '/first': page(1, '/a'),
      '/a': page(2, '/b'),
      '/b': page(3),
    });
    const aging = await agingCollection(newPlace, { seeds: [site.url()], keepRounds: 3 });
    await aging.crawl();
    Object.assign(site.routes, { '/': page(0, '/far'), '/far': page(4, '/a'), '/first': respond(410) });
    await aging.outlast();
    expect(await aging.explain(site.url('/first'))).toMatchObject({ known: true });
    await aging.refreshAfter(2, 2);
    expect(await aging.explain(site.url('/first'))).toMatchObject({ known: false });
    expect((await aging.explain(site.url('/a'))).explanation).toContain('Linked from /far');
    expect((await aging.explain(site.url('/b'))).path).toEqual(['/', '/far', '/a', '/b'].map(site.url));
  });

  it('forgets a host with its last URL, and works through more URLs than one batch takes', async () => {
    const other = await startSite({ '/gone': respond(404) });
    const many = range(2100).map((n) => `/left-out/${n}`);
    const site = await startSite({ '/': page(0, other.url('/gone'), '/list'), '/list': page(1, ...many) });
    const settings = { seeds: [site.url()], scope: 'any', exclude: ['*left-out*'], allowPrivate: ['127.0.0.1/32'] };
    const aging = await agingCollection(newPlace, { ...settings, sitemaps: false });
    await aging.crawl();
    expect(await aging.rows('robots')).toHaveLength(2);
    Object.assign(site.routes, { '/': page(0, '/list'), '/list': page(1, ...many.slice(-10)) });
    await aging.refreshAfter(2, 11, 2);
    expect(site.paths(await aging.urls())).toEqual(['/', ...many.slice(-10), '/list']);
    expect((await aging.rows('hosts')).map(({ name }) => name)).toEqual([site.host]);
    expect((await aging.rows('robots')).map(({ origin }) => origin)).toEqual([site.origin]);
    await expectConsistent(aging.collection.store);
  });

  it('forgets the URLs that a page limit has kept waiting, once they are no longer linked', async () => {
    const site = await startSite({ '/': page(0, '/passing', '/lasting') });
    const aging = await agingCollection(newPlace, { seeds: [site.url()], maxPages: 1 });
    await aging.crawl();
    expect(site.paths(await aging.urls({ outcome: 'pending' }))).toEqual(['/lasting', '/passing']);
    site.routes['/'] = page(0, '/lasting');
    await aging.outlast();
    expect(site.paths(await aging.urls())).toEqual(['/', '/lasting']);
    await expectConsistent(aging.collection.store);

    site.routes['/lasting'] = page(1);
    await aging.set({ maxPages: null });
    await aging.crawl();
    expect(site.paths(await aging.documents())).toEqual(['/', '/lasting']);
  });

  it('keeps an enqueued URL until it is deleted', async () => {
    const site = await startSite({ '/': page(0), '/asked': page(1) });
    const aging = await agingCollection(newPlace, { seeds: [site.url()] });
    const send = (...items) => enqueueNode(aging.collection, { items }, { caller: 'operator' });
    const note = (n) => pushed(`app://notes/${n}`, prose(n), { 'parent-url': 'app://notes' });
    await send(note(1), note(2), get(site.url('/asked')), get(site.url('/missing')));
    await aging.crawl();
    await send(remove('app://notes/1'), remove(site.url('/asked')));
    await aging.outlast();
    expect(site.paths(await aging.urls())).toEqual(['/', '/missing', 'app://notes/2']);
    expect((await aging.rows('parentage')).map(({ key }) => key)).toEqual(['app://notes/2']);
    await expectConsistent(aging.collection.store);
  });

  it('a crawler that stays up finds a URL again after it has forgotten it', async () => {
    const site = await startSite({ '/': page(0, '/seasonal') });
    const aging = await agingCollection(newPlace, { seeds: [site.url()] });
    const record = async () => (await aging.rows('urls')).find(({ url }) => url === site.url('/seasonal'));
    await aging.stayUp();
    await until(async () => (await record())?.outcome === 'not-found');
    site.routes['/'] = page(0);
    let day = 0;
    await until(async () => {
      day += 3;
      await aging.goTo(day);
      return !(await record());
    }, 300);
    Object.assign(site.routes, { '/': page(0, '/seasonal'), '/seasonal': page(1) });
    await aging.goTo(day + 20);
    await expect.poll(record, { timeout: 30_000 }).toMatchObject({ outcome: 'indexed' });
  });
});
