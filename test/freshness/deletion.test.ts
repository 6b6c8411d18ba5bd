import { expect, it } from 'vitest';
import { driveCollection } from '../support/driven-collection.js';
import { html, links, redirect, respond, startSite } from '../support/site.js';
import { validated } from '../support/validated-page.js';

const canonical = (word, href) => html(word, '', `<link rel="canonical" href="${href}">`);

async function begin(routes, settings = {}) {
  const site = await startSite({ '/': html('home', links(...Object.keys(routes))), ...routes });
  const patient = { deadAfterFailures: 1000, deadFailureRate: 1 };
  const driven = await driveCollection({ seeds: [site.url()], ...patient, ...settings });
  await driven.crawl();
  const indexed = async () => site.paths(await driven.documents()).slice(1);
  const after = async (changes) => {
    Object.assign(site.routes, changes);
    await driven.refresh();
    return indexed();
  };
  return { site, driven, indexed, after };
}

it('deletes a document on evidence about its own URL, and on nothing else', async () => {
  const kept = {
    '/401': respond(401),
    '/403': respond(403),
    '/500': respond(500),
    '/cut': (_, response) => response.writeHead(200, { 'content-length': 999 }).write('<p>', () => response.destroy()),
    '/orphan': html('/orphan'),
    '/reset': ({ socket }) => socket.destroy(),
  };
  const gone = {
    '/404': respond(404),
    '/410': respond(410),
    '/meta': html('meta', '', '<meta name="robots" content="noindex">'),
    '/header': respond(200, { 'x-robots-tag': 'noindex' }, html('header')),
    '/301': redirect('/'),
    '/302': redirect('/', 302),
    '/orphan/copy': html('/orphan'),
    '/variant': canonical('variant', '/orphan'),
  };
  // With fewer pages around them, these would be an incident.
  const others = Array.from({ length: 40 }, (_, n) => `/z${n + 10}`);
  const paths = [...Object.keys(kept), ...Object.keys(gone), ...others];
  const { after } = await begin(Object.fromEntries(paths.map((path) => [path, html(path)])));
  expect(await after({ ...kept, ...gone, '/': html('home') })).toEqual([...Object.keys(kept), ...others]);
});

it.each([
  ['robots.txt fails', (site) => Object.assign(site.routes, { '/robots.txt': respond(500) })],
  ['the pages time out', (site) => Object.assign(site.routes, { '/a': () => {}, '/b': () => {} })],
  ['the host is down', (site) => site.stop()],
])('keeps every document while %s', async (_, breakDown) => {
  const { site, driven, indexed } = await begin({ '/a': html('a'), '/b': html('b') });
  breakDown(site);
  await driven.refresh({ hostWait: 0, timeout: '300ms' });
  expect((await driven.status())['n-errors']).toBeGreaterThan(0);
  expect(await indexed()).toEqual(['/a', '/b']);
  expect(await driven.changes()).toHaveLength(3);
});

it('lets a duplicate take over when its original goes or changes, though its own server says 304', async () => {
  const same = validated(html('same'));
  const { indexed, after } = await begin({ '/a': same, '/b': same, '/c': same });
  expect(await indexed()).toEqual(['/a']);
  const [heir, ...others] = await after({ '/a': respond(404) });
  expect(others).toEqual([]);
  expect(await after({ [heir]: html('different') })).toEqual(['/b', '/c']);
});

it('yields to a canonical target only while that is indexed, even if it was failing when that began', async () => {
  const copy = validated(canonical('copy', '/main'));
  const { indexed, after } = await begin({ '/copy': copy, '/main': respond(404) });
  expect(await indexed()).toEqual(['/copy']);
  expect(await after({ '/main': html('main') })).toEqual(['/main']);
  expect(await after({ '/main': respond(410) })).toEqual(['/copy']);
  expect(await after({ '/copy': respond(500), '/main': html('main') })).toEqual(['/copy', '/main']);
  expect(await after({ '/copy': copy })).toEqual(['/main']);
});

it.each([2, 3, 5])('comes to rest on a ring of %i canonical links', async (size) => {
  const ring = Array.from({ length: size }, (_, i) => [`/${i}`, canonical(`page${i}`, `/${(i + 1) % size}`)]);
  const { driven, indexed, after } = await begin(Object.fromEntries(ring), { timeLimit: '20s' });
  expect((await driven.status()).complete).toBe('complete');
  const first = await indexed();
  expect(first.length).toBeGreaterThanOrEqual(size / 2);
  const { cursor } = (await driven.changes()).at(-1);
  expect(await after({})).toEqual(first);
  expect(await driven.changes(cursor)).toEqual([]);
});

it('follows X-Robots-Tag in both directions, though the file behind it never changes', async () => {
  const file = validated(html('launch', links('/behind')));
  const tagged = (request, response) => file(request, response.setHeader('x-robots-tag', 'noindex, nofollow'));
  const { site, indexed, after } = await begin({ '/a': tagged });
  site.routes['/behind'] = html('behind');
  expect(await indexed()).toEqual([]);
  expect(await after({ '/a': file })).toEqual(['/a', '/behind']);
  expect(await after({ '/a': tagged })).toEqual(['/behind']);
  expect(await after({ '/a': file })).toEqual(['/a', '/behind']);
});
