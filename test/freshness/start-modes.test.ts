import { expect, it } from 'vitest';
import { onBothDatabases } from '../support/databases.js';
import { held, openCollection, pushed } from '../support/enqueue.js';
import { framed, prose } from '../support/prose.js';
import { startServer } from '../support/server.js';
import { links, redirect, respond, startSite, text } from '../support/site.js';

const page = (seed, ...hrefs) => framed(`Page ${seed}`, `<p>${prose(seed)}</p>${links(...hrefs)}`);
const withEtag = (body) => (request, response) =>
  respond(request.headers['if-none-match'] ? 304 : 200, { etag: '"1"' }, body)(request, response);

/** The ring of /old and /older is what the home page is about to stop linking to. */
const routes = () => ({
  '/': page(0, '/hub', '/old', '/moved'),
  '/hub': withEtag(page(1, '/hub/a', '/hub/b')),
  '/hub/a': page(2, '/hub/deep'),
  '/hub/b': page(3),
  '/hub/deep': page(4),
  '/old': page(5, '/older'),
  '/older': page(6, '/old'),
  '/moved': redirect('/target'),
  '/target': page(7),
  '/sitemap.xml': (request, response) => text(`http://${request.headers.host}/listed`)(request, response),
  '/listed': page(8),
});
const LINKED = ['/', '/hub', '/hub/a', '/hub/b', '/hub/deep', '/listed', '/target'];
const ALL = [...LINKED, '/old', '/older'].sort();
const UNLINKING = { '/': page(0, '/hub', '/moved') };

onBothDatabases((newPlace) => {
  async function crawledSite() {
    const site = await startSite(routes());
    const settings = { seeds: [site.url()], sitemaps: true, attempts: 1 };
    const local = await openCollection(settings, { ...(await newPlace()).options, running: false });
    async function run(begin = undefined) {
      await (await local.collection.start({ begin })).done;
      return site.paths(await local.documents());
    }
    expect(await run()).toEqual(ALL);
    return { site, run, ...local };
  }

  it('refresh-new drops what nothing leads to, and a new link brings it back', async () => {
    const { site, run, send, collection } = await crawledSite();
    await send('enqueued', pushed(site.url('/pushed'), 'pushed'));
    Object.assign(site.routes, UNLINKING);
    const before = (await collection.state()).last.change;
    expect(await run('afresh')).toEqual([...LINKED, '/pushed'].sort());
    // The push, the home page and the two deletions.
    expect((await collection.state()).last.change - before).toBe(4);
    expect(await collection.explain(site.url('/older'))).toMatchObject({ outcome: 'unlinked' });
    for (const begin of ['rejudge', 'refresh', 'afresh']) expect(await run(begin)).not.toContain('/old');
    Object.assign(site.routes, routes());
    expect(await run('refresh')).toEqual([...ALL, '/pushed'].sort());
  });

  it.each([
    ['a failing page', { '/hub': respond(500) }],
    ['a page that asks for a login', { '/hub': respond(403) }],
    ['a failing sitemap', { '/sitemap.xml': respond(500) }],
    ['a redirect that now ends in an error', { '/moved': redirect('/error'), '/error': respond(500) }],
  ])('refresh-new keeps what lies behind %s', async (_, trouble) => {
    const { site, run } = await crawledSite();
    Object.assign(site.routes, UNLINKING, trouble);
    expect(await run('afresh')).toEqual(LINKED);
  });

  it('refresh-new keeps a page whose only referrer is failing, although another led to it first', async () => {
    const { site, run } = await crawledSite();
    site.routes['/hub/b'] = page(3, '/old');
    await run('refresh');
    Object.assign(site.routes, UNLINKING, { '/hub/b': respond(500) });
    expect(await run('afresh')).toEqual(ALL);
  });

  it('refresh-new drops what lay behind a page that is really gone', async () => {
    const { site, run } = await crawledSite();
    site.routes['/hub'] = respond(404);
    expect(await run('afresh')).toEqual(ALL.filter((path) => !path.startsWith('/hub')));
  });

  it.each([
    ['gone', respond(404)],
    ['in maintenance', respond(200, {}, framed('Maintenance', '<p>We are down for maintenance.</p>'))],
  ])('refresh-new changes nothing while the site is %s', async (_, answer) => {
    const { site, run, collection } = await crawledSite();
    const before = (await collection.state()).last.change;
    for (const path in site.routes) site.routes[path] = answer;
    expect(await run('afresh')).toEqual(ALL);
    expect([(await collection.status())['n-incidents'], (await collection.state()).last.change]).toEqual([1, before]);
    Object.assign(site.routes, routes(), UNLINKING);
    expect(await run('afresh')).toEqual(LINKED);
    expect((await collection.status())['n-incidents']).toBe(0);
  });

  it('refresh-new drops nothing if a limit cuts it short', async () => {
    const { site, run, collection } = await crawledSite();
    Object.assign(site.routes, UNLINKING);
    await collection.configure({ maxPages: 2 }, 'operator');
    expect(await run('afresh')).toEqual(ALL);
  });

  it('refresh-new keeps the old documents searchable, and finishes after a kill', async () => {
    const site = await startSite(routes());
    const place = await newPlace();
    const first = await startServer(place);
    await first.collection('docs').crawl({ seeds: [site.url()] });
    const slow = held(page(2, '/hub/deep'));
    Object.assign(site.routes, UNLINKING, { '/hub/a': slow.route });
    site.log.length = 0;
    await first.collection('docs').post('/start', { mode: 'refresh-new' });
    await expect.poll(site.pages).toContain('/hub/a');
    expect((await first.collection('docs').status())['n-documents']).toBe(ALL.length);
    await first.stop('SIGKILL');
    slow.release();

    const docs = (await startServer(place)).collection('docs');
    await docs.statusWhen(({ complete, idle }) => complete && idle);
    expect(site.paths((await docs.get('/documents')).documents)).toEqual(LINKED);
    expect(site.pages()).not.toContain('/old');

    site.log.length = 0;
    for (const stopsFirst of [false, true]) {
      if (stopsFirst) await docs.post('/stop');
      await docs.post('/start', { mode: 'apply-changes' });
      expect(await docs.statusWhen(({ idle }) => idle)).toMatchObject({ round: 2, 'n-documents': LINKED.length });
    }
    expect(site.pages()).toEqual([]);
  });
});
