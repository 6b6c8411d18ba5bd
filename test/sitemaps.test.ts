import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { commandsOn } from './support/command.js';
import { crawled, inTurn } from './support/local-crawl.js';
import { scratchFolder } from './support/scratch-files.js';
import { html, links, redirect, respond, startSite, text } from './support/site.js';

const xml = (body) => respond(200, { 'content-type': 'application/xml' }, body);
const entries = (tag, urls) => urls.map((url) => `<${tag}><loc>${url}</loc></${tag}>`).join('');
const urlset = (urls) => `<urlset>${entries('url', urls)}</urlset>`;
const index = (urls) => xml(`<sitemapindex>${entries('sitemap', urls)}</sitemapindex>`);
const anyPage = (request, response) => respond(200, {}, html(request.url))(request, response);

test('every form of sitemap is read, from any folder or host, and its entries obey the scope', async () => {
  const [site, cdn] = [await startSite({ '*': anyPage }), await startSite()];
  const page = (name) => site.url(`/d/${name}`);
  const named = ['/index', '/rss', '/atom', '/moved', '/away', '/missing', '/not-one'];
  Object.assign(site.routes, {
    '/robots.txt': text(
      `User-agent: *\nDisallow: /d/no\n${named.map((path) => `Sitemap: ${site.url(path)}\n`).join('')}`,
    ),
    '/index': index([site.url('/index'), site.url('/zipped'), cdn.url('/text')]),
    '/zipped': respond(
      200,
      { 'content-type': 'application/octet-stream' },
      gzipSync(urlset([page('zipped'), page('no'), site.url('/outside')])),
    ),
    '/rss': xml(`<rss><channel><item><link>${page('rss')}</link></item></channel></rss>`),
    '/atom': xml(`<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="${page('atom')}"/></entry></feed>`),
    '/moved': redirect('/here'),
    '/here': xml(urlset([page('moved')])),
    '/away': redirect(cdn.url('/away'), 302),
    '/missing': respond(404),
  });
  Object.assign(cdn.routes, { '/text': text(`${page('text')}\r\n`), '/away': xml(urlset([page('away')])) });
  const { documents, collection } = await crawled(page(''));
  expect(site.paths(await documents())).toEqual(
    ['', 'atom', 'away', 'moved', 'rss', 'text', 'zipped'].map((name) => `/d/${name}`),
  );
  expect(site.log.filter(({ path }) => ['/sitemap.xml', '/outside', '/d/no'].includes(path))).toEqual([]);
  expect((await collection.status())['n-errors']).toBe(0);
});

test('without one in robots.txt, /sitemap.xml is probed once, unless that is turned off', async () => {
  const site = await startSite({ '*': anyPage });
  site.routes['/sitemap.xml'] = xml(urlset([site.url('/listed')]));
  await crawled(site.url(), { sitemaps: false });
  expect(site.pages()).toEqual(['/']);
  const { run } = await crawled(site.url());
  await run();
  expect(site.pages()).toEqual(['/', '/', '/listed']);
  expect(site.log.filter(({ path }) => path === '/sitemap.xml')).toHaveLength(1);
});

test('indexes that nest without end are followed four deep', async () => {
  const site = await startSite({ '/': html('home'), '/robots.txt': text('Sitemap: /s') });
  site.routes['*'] = (request, response) => index([site.url(`${request.url}s`)])(request, response);
  await crawled(site.url());
  expect(site.pages().sort()).toEqual(['/', '/s', '/ss', '/sss', '/ssss', '/sssss']);
});

test('a download that breaks off is tried again, and half a URL is never taken for a whole one', async () => {
  const site = await startSite({ '*': anyPage });
  const whole = `${site.url('/first')}\n${site.url('/second')}\n`;
  const broken = (request, response) =>
    response.writeHead(200, { 'content-length': whole.length }).write(whole.slice(0, -4), () => request.socket.end());
  site.routes['/sitemap.xml'] = inTurn(broken, text(whole));
  await crawled(site.url());
  expect(site.pages().sort()).toEqual(['/', '/first', '/second']);
});

test('50,000 URLs are all taken, across a kill in the middle of the download', async () => {
  const site = await startSite({ '/': html('home') });
  const body = urlset(Array.from({ length: 50_000 }, (_, n) => site.url(`/listed/${n}`)));
  const half = (_, response) => response.writeHead(200).write(body.slice(0, body.length / 2));
  site.routes['/sitemap.xml'] = inTurn(half, xml(body));
  const seine = commandsOn(['--data', scratchFolder()]);
  const first = seine.start('crawl', site.url(), '--delay', 0, '--exclude', '*/listed/*');
  await expect.poll(() => site.log.length).toBe(3);
  await expect.poll(async () => (await seine.status()).outcomes.excluded).toBeGreaterThan(10_000);
  first.child.kill('SIGKILL');
  await first.done;
  await seine.crawl();
  expect((await seine.status()).outcomes).toMatchObject({ excluded: 50_000, indexed: 1 });
});

test('a page in a sitemap has one hop, so only a hop limit of 0 leaves sitemaps unread', async () => {
  const site = await startSite({ '/': html('home'), '/listed': html('listed', links('/deep')), '/deep': html('deep') });
  site.routes['/sitemap.xml'] = xml(urlset([site.url('/listed')]));
  const seine = commandsOn(['--data', scratchFolder()]);
  await seine.crawl(site.url(), '--max-hops', 0);
  expect(site.log.map(({ path }) => path)).toEqual(['/robots.txt', '/']);
  await seine.crawl('--max-hops', 1);
  expect(site.paths(await seine.documents())).toEqual(['/', '/listed']);
  await seine.crawl('--max-hops', 2);
  expect(site.paths(await seine.documents())).toEqual(['/', '/deep', '/listed']);
});
