import { describe, expect, it } from 'vitest';
import { enqueueNode } from '../../src/enqueue/service.js';
import { driveCollection } from '../support/driven-collection.js';
import { get } from '../support/enqueue.js';
import { anchor, framed } from '../support/prose.js';
import { html, links, respond, startSite } from '../support/site.js';
import { validated } from '../support/validated-page.js';

describe.each([
  ['sends the same bytes', (body) => body],
  ['answers 304', validated],
])('an unchanged page that %s', (_, unchanging) => {
  async function crawledSite(routes, settings = {}) {
    const site = await startSite(routes);
    const driven = await driveCollection({ seeds: [site.url()], sitemaps: false, ...settings });
    await driven.crawl();
    return { site, driven, indexed: async () => site.paths(await driven.documents()) };
  }

  it('is judged again if its document went to a copy while it was failing', async () => {
    const page = unchanging(html('same'));
    const { site, driven, indexed } = await crawledSite({ '/': html('home', links('/long/way')), '/long/way': page });
    Object.assign(site.routes, { '/': html('home', links('/long/way', '/a')), '/long/way': respond(400), '/a': page });
    await driven.refresh();
    expect(await indexed()).toEqual(['/', '/a']);
    Object.assign(site.routes, { '/long/way': page, '/a': respond(404) });
    await driven.refresh();
    await driven.refresh();
    expect(await indexed()).toEqual(['/', '/long/way']);
  });

  it('gets a document when it is enqueued past the rules that denied it one', async () => {
    const routes = { '/': html('home', links('/a')), '/a': unchanging(html('a')) };
    const { site, driven, indexed } = await crawledSite(routes, { processPatterns: ['re:/$'] });
    expect(await indexed()).toEqual(['/']);
    const items = [get(site.url('/a'), { 'enqueue-type': 'forced', 'force-allow': true })];
    await enqueueNode(driven.collection, { items }, { caller: 'operator' });
    await driven.crawl();
    expect(await indexed()).toEqual(['/', '/a']);
  });

  it('has its links followed once it is a seed', async () => {
    const { site, driven, indexed } = await crawledSite(
      { '/': html('home', links('/doc/a')), '/doc/a': unchanging(html('a', links('/doc/b'))), '/doc/b': html('b') },
      { crawlPatterns: ['*/hub'], processPatterns: ['*/doc/*'] },
    );
    expect(await indexed()).toEqual(['/doc/a']);
    await driven.refresh({ seeds: [site.url(), site.url('/doc/a')] });
    expect(await indexed()).toEqual(['/doc/a', '/doc/b']);
  });

  it('has its links followed once it is a seed, if it was enqueued before', async () => {
    const { site, driven, indexed } = await crawledSite(
      { '/': html('home'), '/doc/a': unchanging(html('a', links('/doc/b'))), '/doc/b': html('b') },
      { crawlPatterns: ['*/hub'], processPatterns: ['*/doc/*'] },
    );
    await enqueueNode(driven.collection, { items: [get(site.url('/doc/a'))] }, { caller: 'operator' });
    await driven.crawl();
    expect(await indexed()).toEqual(['/doc/a']);
    await driven.refresh({ seeds: [site.url(), site.url('/doc/a')] });
    expect(await indexed()).toEqual(['/doc/a', '/doc/b']);
  });

  it('is no longer repetitive once it has led to new content', async () => {
    const day = (n) => framed(`Day ${n}`, `<p>Nothing is planned.</p>${anchor(`/day/${n + 1}`, 'Next')}`);
    const withEvent = day(30).replace('<nav><a href="/">', '<nav><a href="/event">');
    const { site, driven } = await crawledSite({
      '/': html('home', links('/day/1')),
      '/event': respond(404),
      '/day/30': unchanging(withEvent),
      '*': (request, response) =>
        (request.url.startsWith('/day/') ? validated(day(Number(request.url.slice(5)))) : respond(404))(
          request,
          response,
        ),
    });
    const outcome = async () => (await driven.explain(site.url('/day/30'))).outcome;
    expect(await outcome()).toBe('repetitive');
    site.routes['/event'] = html('event');
    await driven.refresh();
    await driven.refresh();
    expect(await outcome()).not.toBe('repetitive');
  });

  it('passes a shorter path on to its links, so that a later hop limit keeps them', async () => {
    const { site, driven, indexed } = await crawledSite({
      '/': html('home', links('/a')),
      '/a': unchanging(html('a', links('/b'))),
      '/b': unchanging(html('b', links('/c'))),
      '/c': html('c'),
    });
    site.routes['/'] = html('home', links('/a', '/b'));
    await driven.refresh();
    await driven.refresh();
    await driven.refresh({ maxHops: 2 });
    expect(await indexed()).toEqual(['/', '/a', '/b', '/c']);
  });
});
