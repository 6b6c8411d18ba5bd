import { expect, it } from 'vitest';
import { driveCollection } from '../support/driven-collection.js';
import { html, links, respond, startSite } from '../support/site.js';

async function crawledSite(routes, settings = {}) {
  const site = await startSite({ '/': html('home', links(...Object.keys(routes))), ...routes });
  const driven = await driveCollection({ seeds: [site.url()], ...settings });
  await driven.crawl();
  /** Refreshes, and returns how many replies were converted. */
  async function conversions(changes = undefined) {
    const before = (await driven.status())['n-sub'];
    await driven.refresh(changes);
    return (await driven.status())['n-sub'] - before;
  }
  return { site, driven, conversions };
}

it('reads only the replies whose bytes are new, and counts the others as downloaded', async () => {
  const { site, driven, conversions } = await crawledSite({ '/a': html('a'), '/b': html('b'), '/copy': html('a') });
  const first = await driven.status();
  const { cursor } = (await driven.changes()).at(-1);
  expect(await conversions()).toBe(0);
  expect(await driven.status()).toMatchObject({
    'n-output': 3,
    'n-duplicates': 1,
    'n-cache-complete': 0,
    'n-dl-bytes': 2 * first['n-dl-bytes'],
  });
  expect((await driven.report({ round: 2 })).find(({ URL }) => URL === site.url('/a'))).toMatchObject({
    'Crawl Status': 'Success',
    'Process Attempted': 'No',
    'Process Response': 'Already processed',
  });
  site.routes['/b'] = html('edited');
  expect(await conversions()).toBe(1);
  expect(site.paths(await driven.changes(cursor))).toEqual(['/b']);
});

it('keeps the new validator that comes with the same bytes', async () => {
  const { site, conversions } = await crawledSite({ '/a': respond(200, { etag: '"1"' }, html('a')) });
  site.routes['/a'] = respond(200, { etag: '"2"' }, html('a'));
  expect([await conversions(), await conversions()]).toEqual([0, 0]);
  const sent = site.log.filter(({ path }) => path === '/a').map(({ headers }) => headers['if-none-match']);
  expect(sent).toEqual([undefined, '"1"', '"2"']);
});

it('reads the same bytes again when their headers change their meaning', async () => {
  const bytes = Buffer.from(html('caf\xe9'), 'latin1');
  const as = (charset) => respond(200, { 'content-type': `text/html; charset=${charset}` }, bytes);
  const { site, driven } = await crawledSite({ '/a': as('windows-1252'), '/b': html('b') });
  const titles = async () => (await driven.documents()).map(({ title }) => title).sort();
  Object.assign(site.routes, {
    '/a': as('windows-1251'),
    '/b': respond(200, { 'x-robots-tag': 'noindex' }, html('b')),
  });
  await driven.refresh();
  expect(await titles()).toEqual(['cafй', 'home']);
  site.routes['/b'] = html('b');
  await driven.refresh();
  expect(await titles()).toEqual(['b', 'cafй', 'home']);
});

it('reads the same bytes again under new settings, and at the request of the operator', async () => {
  const { site, driven, conversions } = await crawledSite({ '/a': html('a') }, { onlyProcessIfNew: true });
  site.routes['/a'] = html('edited');
  await driven.refresh();
  expect(await conversions({ onlyProcessIfNew: false })).toBe(2);
  expect((await driven.documents()).map(({ title }) => title)).toContain('edited');
  await driven.seine.text('urls', '--url', site.url('/a'), '--fetch-first');
  expect(await conversions()).toBe(1);
});

it('indexes the same bytes once their original has gone, or their host has room', async () => {
  const { site, driven } = await crawledSite({ '/a': html('a'), '/copy': html('a') }, { maxDocumentsPerHost: 3 });
  site.routes['/a'] = respond(404);
  await driven.refresh();
  expect(site.paths(await driven.documents())).toEqual(['/', '/copy']);

  Object.assign(site.routes, { '/': html('home', links('/b', '/c')), '/b': html('b'), '/c': html('c') });
  await driven.refresh();
  expect(site.paths(await driven.documents())).toEqual(['/', '/b', '/copy']);
  site.routes['/b'] = respond(404);
  await driven.refresh();
  await driven.refresh();
  expect(site.paths(await driven.documents())).toEqual(['/', '/c', '/copy']);
});

it('indexes a page that would answer 304 once its host has room', async () => {
  const page = (request, response) =>
    respond(request.headers['if-none-match'] ? 304 : 200, { etag: '"1"' }, html('b'))(request, response);
  const { site, driven } = await crawledSite({ '/a': html('a'), '/b': page }, { maxDocumentsPerHost: 2 });
  expect(site.paths(await driven.documents())).toEqual(['/', '/a']);
  site.routes['/a'] = respond(404);
  await driven.refresh();
  await driven.refresh();
  expect(site.paths(await driven.documents())).toEqual(['/', '/b']);
});

it.each([
  [{}, respond(502)],
  [{ etag: '"1"' }, respond(502)],
  [{}, respond(403, { 'cf-mitigated': 'challenge' })],
])('judges a page again if the probe for a soft 404 had failed (%#)', async (headers, failure) => {
  const notice = '<title>Page not found</title><p>Sorry, the page that you have asked for was not found.</p>';
  const missing = (request, response) =>
    respond(request.headers['if-none-match'] ? 304 : 200, headers, notice)(request, response);
  const site = await startSite({ '/': html('home', links('/a', '/lost')), '/a': html('a'), '/lost': missing });
  site.routes['*'] = failure;
  const driven = await driveCollection({ seeds: [site.url()] });
  await driven.crawl();
  expect(site.paths(await driven.documents())).toEqual(['/', '/a', '/lost']);
  site.routes['*'] = missing;
  await driven.refresh();
  expect(site.paths(await driven.documents())).toEqual(['/', '/a']);
});
