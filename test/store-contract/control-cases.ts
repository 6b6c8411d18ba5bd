import { expect, it } from 'vitest';
import { searchIn } from '../support/stores.js';
import { at, gone, page, redirect, type Start } from './stand-in.js';

const SITE = { '/': page('home', ['/a', '/b']), '/a': page('a'), '/b': page('b') };

export function controlCases(start: Start) {
  it('reports each round as it ended, and prunes old ones', async () => {
    const crawler = await start({ keepRounds: 2 });
    const { reports } = crawler.store;
    const statuses = async (round: number) => (await reports.report(round, 0, 100_000)).map(({ status }) => status);
    await crawler.crawl(SITE);
    await crawler.refresh({ ...SITE, '/a': gone });
    expect([await statuses(1), await statuses(2)]).toEqual([
      [200, 200, 200],
      [200, 404, 200],
    ]);
    await crawler.refresh({ ...SITE, '/b': gone });
    expect([await statuses(1), await statuses(2), await statuses(3)]).toEqual([[], [200, 404, 200], [200, 200, 404]]);
    expect(await reports.periods('round', 3, 10)).toMatchObject([
      { number: 2, urls: 3, deleted: 1, errors: 1 },
      { number: 1, urls: 3, changed: 3 },
    ]);
  });

  it('ends a session at its budget, and keeps its event until a hook has taken it', async () => {
    const crawler = await start({ sessionUrls: 2, sessionWebhook: 'https://hooks.test/' });
    const { reports, feed } = crawler.store;
    crawler.hasPeers = false;
    await crawler.crawl(SITE);
    expect(await reports.periods('session', 100, 10)).toMatchObject([
      { number: 2, urls: 1 },
      { number: 1, urls: 2 },
    ]);
    const event = await reports.nextHook('sessionWebhook');
    expect(event.period.number).toBe(1);
    await feed.claim('sessionWebhook', 'one');
    await feed.advance('sessionWebhook', 'one', { position: event.id, error: null });
    expect((await reports.nextHook('sessionWebhook')).period.number).toBe(2);
    expect(await reports.nextHook('roundWebhook')).toBeUndefined();
  });

  it('keeps every event for a hook that is down', async () => {
    const crawler = await start({ sessionUrls: 1, sessionWebhook: 'https://hooks.test/' });
    const many = Array.from({ length: 1005 }, (_, i) => `/${i}`);
    await crawler.crawl({ '/': page('home', many) });
    expect((await crawler.store.reports.nextHook('sessionWebhook')).period.number).toBe(1);
  });

  it.each([
    [{ maxPages: 2 }, 'urls-limit'],
    [{ maxDocuments: 2 }, 'docs-limit'],
    [{ maxInputUrls: 2 }, 'input-urls-limit'],
    [{ sessionUrls: 2, maxSessions: 1 }, 'urls-limit'],
  ])('stops exactly at %o, and goes on when that is lifted', async (limit, complete) => {
    const crawler = await start(limit);
    expect(await crawler.crawl(SITE)).toEqual(['/', '/a']);
    expect((await crawler.state()).complete).toBe(complete);
    await crawler.configure({});
    expect(await crawler.crawl(SITE)).toEqual(['/b']);
    expect((await crawler.state()).complete).toBe('complete');
  });

  it('leases no more hosts than sessionHosts', async () => {
    const crawler = await start({ sessionHosts: 2, sessionUrlsPerHost: 5 }, [
      '/',
      'https://b.test/',
      'https://c.test/',
    ]);
    const { hosts, crowded } = await crawler.sync({ idle: true });
    expect([hosts.length, crowded]).toEqual([2, true]);
  });

  it('puts known URLs to new rules, a page at a time', async () => {
    const crawler = await start();
    const many = Array.from({ length: 1500 }, (_, i) => `https://other.test/${i}`);
    await crawler.crawl({ ...SITE, '/b': page('b', many) });
    expect(await crawler.configure({})).toBe(false);
    expect(await crawler.configure({ exclude: ['*/a'], scope: 'any' })).toBe(true);
    expect([await crawler.store.control.sweep(), await crawler.store.control.sweep()]).toEqual([true, false]);
    expect((await crawler.state()).outcomes).toEqual({ indexed: 2, excluded: 1, pending: 1500 });
    expect(await crawler.texts()).toEqual({ '/': 'home', '/b': 'b' });
  });

  it('fetches pages in full again when the same bytes would read differently', async () => {
    const crawler = await start();
    await crawler.crawl({ '/': { ...page('home'), etag: '"1"' } });
    await crawler.configure({ content: 'page' });
    expect(await crawler.take()).toMatchObject([{ url: at('/'), etag: null }]);
  });

  it('narrows the scope when a seed is dropped, and remembers whom it may trust', async () => {
    const crawler = await start();
    const { control, reports } = crawler.store;
    expect(await control.addSeeds([at('/'), 'http://intranet.test/'], true)).toBe(1);
    await control.trust(['wiki.test']);
    await crawler.crawl({ ...SITE, 'http://intranet.test/': page('inside') });
    await crawler.configure({ seeds: ['http://intranet.test/'] }, ['/']);
    await crawler.crawl({});
    expect(await crawler.texts()).toEqual({ 'http://intranet.test/': 'inside' });
    expect((await reports.seeds(10)).map(({ url }) => url)).toEqual(['http://intranet.test/']);
    expect(await Promise.all(['intranet.test', 'wiki.test', 'x.test'].map(reports.trusts))).toEqual([
      true,
      true,
      false,
    ]);
  });

  it('starts anew from the seeds, and tells the feed of every deletion', async () => {
    const crawler = await start();
    const { control, documents } = crawler.store;
    await crawler.crawl(SITE);
    await control.reset();
    expect(await crawler.outcomes()).toEqual({ '/': 'pending' });
    expect((await documents.changes(3, 10)).map(({ type, cursor }) => type + cursor)).toEqual([
      'delete4',
      'delete5',
      'delete6',
    ]);
    expect((await searchIn(crawler.store, 'home')).total).toBe(0);
    await crawler.configure({});
    expect(await crawler.crawl(SITE)).toEqual(['/', '/a', '/b']);
  });

  it('changes nothing while it is read-only', async () => {
    const crawler = await start();
    const { control } = crawler.store;
    const [seed] = await crawler.take();
    await control.patch({ readOnly: true });
    await expect(control.addSeeds([at('/a')], false)).rejects.toMatchObject({ code: 'read-only' });
    await expect(control.reset()).rejects.toMatchObject({ code: 'read-only' });
    expect((await crawler.sync({ visits: [crawler.visit(seed, page('home'))] })).outcomes).toEqual([null]);
    expect(await crawler.enqueue({ kind: 'delete', url: at('/') })).toBe('read-only');
    await control.patch({ readOnly: false });
    expect(await crawler.crawl(SITE)).toHaveLength(3);
  });

  it('keeps everything through a vacuum', async () => {
    const crawler = await start();
    await crawler.crawl(SITE);
    await crawler.store.control.vacuum();
    expect((await searchIn(crawler.store, 'home')).total).toBe(1);
    expect((await crawler.state()).vacuuming).toBeNull();
  });

  it('filters URLs, taking what the user typed as plain text', async () => {
    const crawler = await start();
    const other = 'https://other.test:8443/';
    await crawler.crawl({
      '/': page('home', ['/A_b', '/axb', '/caf%C3%A9', other]),
      '/A_b': { ...page('large', [], { language: 'pt-BR' }), bytes: 5_000_000_000, contentType: 'application/pdf' },
      '/caf%C3%A9': { ...page('café'), at: 1000 },
    });
    const cases = [
      [{ text: 'a_B' }, ['/A_b']],
      [{ text: 'café' }, ['/caf%C3%A9']],
      [{ text: "' OR ''='" }, []],
      [{ url: at('/axb#part') }, ['/axb']],
      [{ host: 'OTHER.test' }, [other]],
      [{ outcome: 'failed' }, ['/axb']],
      [{ outcome: 'indexed', minHops: 1 }, ['/A_b', '/caf%C3%A9']],
      [{ maxHops: 0 }, ['/']],
      [{ status: 404 }, ['/axb']],
      [{ contentType: 'PDF' }, ['/A_b']],
      [{ language: 'pt' }, ['/A_b']],
      [{ language: 'p' }, []],
      [{ minSize: 2 ** 32 }, ['/A_b']],
      [{ maxSize: 4, changedAfter: 1001 }, ['/']],
      [{ fetchedBefore: 1001, changedBefore: 1001, fetchedAfter: 1000 }, ['/caf%C3%A9']],
      [{ queued: true }, []],
      [{ held: false, status: Number.MAX_SAFE_INTEGER }, []],
    ];
    for (const [filter, paths] of cases) expect([filter, await crawler.urls(filter)]).toEqual([filter, paths]);
    const all = await crawler.store.reports.urls({}, 0, 100);
    expect(await crawler.store.reports.urls({}, all[0].id, 2)).toEqual(all.slice(1, 3));
  });

  it('acts on what a filter matches', async () => {
    const crawler = await start();
    const { control } = crawler.store;
    await crawler.crawl({ ...SITE, '/a': { ...page('a'), etag: '"1"' } });
    await control.act('delete', { url: at('/b') }, 0);
    expect(await crawler.refresh(SITE)).toEqual(['/', '/a']);
    await control.act('mark-unfetched', { url: at('/a') }, 0);
    await control.act('fetch-first', { url: at('/b') }, 0);
    expect(await crawler.take()).toMatchObject([
      { url: at('/b'), lane: 0 },
      { url: at('/a'), etag: null },
    ]);
  });

  it.each([
    [{ maxPages: 3 }, 'urls-limit'],
    [{ maxDocuments: 3 }, 'docs-limit'],
  ])('counts each page once against %o, also after the round has ended', async (limit, complete) => {
    const crawler = await start(limit);
    const site = { '/': page('home', ['/a']), '/a': page('a'), '/b': page('b'), '/c': page('c') };
    await crawler.crawl(site);
    await crawler.store.control.act('mark-unfetched', {}, 0);
    expect(await crawler.crawl({ ...site, '/a': page('a', ['/b', '/c']) })).toEqual(['/', '/a', '/b']);
    expect(await crawler.state()).toMatchObject({ complete, round: { number: 1, pages: 3, processed: 3 } });
    expect(await crawler.refresh(site)).toEqual(['/', '/a', '/b']);
  });

  it('refreshes what was enqueued after a round that had nothing to do', async () => {
    const crawler = await start({}, []);
    await crawler.crawl({});
    await crawler.enqueue({ kind: 'fetch', url: at('/a'), type: 'none', forceAllow: false });
    await crawler.crawl(SITE);
    expect(await crawler.refresh(SITE)).toEqual(['/a']);
  });

  it.each([
    ['another seed leads there too', ['/old/', '/older/'], '/older/'],
    ['the end was a seed itself', ['/old/', '/v2/'], '/v2/'],
  ])("keeps the end of a seed's redirect in scope when a seed is dropped and %s", async (_, seeds, dropped) => {
    const crawler = await start({}, seeds.toReversed());
    const site = { '/old/': redirect('/v2/'), '/older/': redirect('/v2/'), '/v2/': page('v2', ['/v2/a']) };
    await crawler.crawl({ ...site, '/v2/a': page('a') });
    await crawler.configure({ delay: 1 }, [dropped]);
    await crawler.crawl({});
    expect(await crawler.texts()).toEqual({ '/v2/': 'v2', '/v2/a': 'a' });
    await crawler.configure({ delay: 2 }, ['/old/']);
    await crawler.crawl({});
    expect(await crawler.texts()).toEqual({});
  });

  it('takes the scope along when a URL that is known to redirect becomes a seed', async () => {
    const crawler = await start({}, ['/docs/']);
    const site = { '/docs/': page('docs', ['/docs/blog']), '/docs/blog': redirect('/blog/'), '/blog/': page('blog') };
    await crawler.crawl(site);
    await crawler.store.control.addSeeds([at('/docs/blog')], false);
    expect(await crawler.crawl(site)).toEqual(['/docs/blog', '/blog/']);
  });
}
