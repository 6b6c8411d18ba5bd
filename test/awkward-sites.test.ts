import { readFileSync } from 'node:fs';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { officeFixture } from './support/converted.js';
import { crawled } from './support/local-crawl.js';
import { html, links, redirect, respond, startSite, text } from './support/site.js';

const quick = { sitemaps: false };
const bytes = (body) => Buffer.from(body, 'latin1');
const raw = (reply) => (request) => request.socket.end(bytes(reply));
const typed = (type, body) => respond(200, { 'content-type': type }, body);
const coded = (coding, body) => respond(200, { 'content-encoding': coding }, body);
const anyPage = (request, response) => respond(200, {}, html(request.url))(request, response);

/** Crawls a home page that links to each route. */
async function crawlOf(routes, settings = {}) {
  const paths = Object.keys(routes).filter((path) => path !== '*' && path !== '/robots.txt');
  const site = await startSite({ '/': html('home', links(...paths)), ...routes });
  return { site, ...(await crawled(site.url(), { ...quick, ...settings })) };
}

test('links are found and resolved as a browser does, and requested as written', async () => {
  const { site } = await crawlOf({
    '/base': html('base', links('late'), '<base target=_top><base href="//[bad"><base href="/ignored/">'),
    '/dir/base': html('dir', `${links('before')}<base href="../up/">`),
    '/odd': html(
      'odd',
      `<A\nHREF = '\t/pad\nded '>x</A>${links('\\back\\slash', 'tel:1', 'http://a b/', '/q?b=2&a=1&reg=x&#x63;', '/q?utm_medium=m&k')}`,
    ),
    '/frames': '<frameset><frame src=/left><frame src="/right"></frameset>',
    '/inert': html('inert', '<textarea><a href=/no1></textarea><style>/*<a href=/no2>*/</style><!--><a href=/yes>-->'),
    '/legacy': typed('text/html; charset=windows-1252', bytes(html('legacy', links('/caf\xe9?n=\xe9')))),
    '*': respond(404),
  });
  const found = site.log.filter(({ path, status }) => status === 404 && path !== '/robots.txt').map(({ path }) => path);
  expect(found.sort()).toEqual(
    [
      '/late',
      '/up/before',
      '/padded',
      '/back/slash',
      '/q?b=2&a=1&reg=xc',
      '/q?utm_medium=m&k',
      '/left',
      '/right',
      '/yes',
      '/caf%C3%A9?n=%E9',
    ].sort(),
  );
});

test('pages are read in every encoding and coding, and through sloppy HTTP', async () => {
  const routes = {
    '/日本': typed('text/html', bytes(html('\x93\xfa\x96\x7b', '', '<meta charset=Shift_JIS>'))),
    '/한': typed('text/html;charset="EUC-KR"', bytes(html('\xc7\xd1'))),
    '/wide': typed('text/html', Buffer.from(`\ufeff${html('wide')}`, 'utf16le')),
    '/œ': typed('TEXT/HTML; Charset=ascii', bytes(html('\x9c'))),
    '/xhtml': typed('application/xhtml+xml', `<?xml version="1.0"?>${html('xhtml')}`),
    '/zlib': coded('Deflate', deflateSync(html('zlib'))),
    '/stacked': coded('gzip, br', brotliCompressSync(gzipSync(html('stacked')))),
    '/unsummed': coded('x-gzip', gzipSync(html('unsummed')).subarray(0, -8)),
    '/mislabelled': coded('UTF-8', html('mislabelled')),
    '/folded': raw(`HTTP/1.1 200\nX-A: b\n c\nno colon here\nContent-Type : text/html\n\n${html('folded')}`),
    '/early': raw(
      `HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\nX: ${'y'.repeat(100_000)}\r\n\r\n${html('early')}`,
    ),
  };
  const served = Object.entries(routes).map(([path, route]) => [encodeURI(path), route]);
  const { documents } = await crawlOf(Object.fromEntries(served));
  expect((await documents()).map(({ title }) => `/${title}`).sort()).toEqual(['/home', ...Object.keys(routes)].sort());
});

test('one bad page never ends a crawl, and each gets a named outcome', async () => {
  const endless = (type) => (_, response) => {
    const pour = () => {
      while (response.write('<p>more and more</p>'.repeat(1000)));
    };
    response.writeHead(200, { 'content-type': type }).on('drain', pour);
    pour();
  };
  const cases = {
    '/not-http': [raw('220 mail ready\r\n'), 'bad-reply'],
    '/huge-header': [raw(`HTTP/1.1 200 OK\r\nX: ${'y'.repeat(300_000)}\r\n\r\n`), 'bad-reply'],
    '/short': [raw('HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nff\r\n<p>half'), 'incomplete-reply'],
    '/bad-gzip': [
      coded('gzip', Buffer.concat([gzipSync('x').subarray(0, 10), Buffer.alloc(50, 255)])),
      'bad-compression',
    ],
    '/bomb': [coded('gzip', gzipSync(html('bomb').padEnd(2 ** 25))), 'indexed'],
    '/endless': [endless('text/html'), 'indexed'],
    '/video': [endless('video/mp4'), 'unwanted-type'],
    '/deep': [`${'<div><b>'.repeat(30_000)}deep`, 'indexed'],
    '/nul': [
      html('a\0b &#xD800; &#0;', links('/\0', `/${'x'.repeat(9000)}`, 'http://./', 'http://%00/', '//a..b./')),
      'indexed',
    ],
    '/bad.pdf': [typed('application/pdf', '%PDF-1.7 nonsense'), 'corrupt'],
    '/odd-status': [raw('HTTP/1.1 999 \x1b[2J\r\n\r\n'), 'server-error'],
    '/unasked-304': [respond(304), 'http-error'],
    '/last': [html('last'), 'indexed'],
  };
  const column = (i) => Object.fromEntries(Object.entries(cases).map(([path, row]) => [path, row[i]]));
  const { site, outcomes } = await crawlOf(column(0), {
    attempts: 1,
    maxPageSize: '300KiB',
    deadAfterFailures: 99,
    deadFailureRate: 1,
  });
  expect(await outcomes(site)).toMatchObject(column(1));
});

test('robots directives are obeyed in their several forms, unless that is turned off', async () => {
  const tagged = (tag, name) => respond(200, { 'x-robots-tag': tag }, html(name, links(`/from-${name}`)));
  const routes = {
    '/robots.txt': text('user-agent:SEINE/1.0\rdisallow:/*.cgi$ # scripts\rDisallow: /a\rAllow: /a/b'),
    '/x.cgi': anyPage,
    '/a/b': anyPage,
    '/ours': tagged(['otherbot: index', 'seine: noindex, nofollow'], 'ours'),
    '/theirs': tagged('otherbot: none', 'theirs'),
    '/meta': html('meta', links('/from-meta'), '<meta content="follow,NOINDEX" name=seine>'),
  };
  const { site, outcomes } = await crawlOf(routes);
  expect(await outcomes(site)).toEqual({
    '/': 'indexed',
    '/x.cgi': 'robots',
    '/a/b': 'indexed',
    '/ours': 'noindex',
    '/theirs': 'indexed',
    '/meta': 'noindex',
    '/from-theirs': 'not-found',
    '/from-meta': 'not-found',
  });
  const free = await crawlOf(routes, { obeyRobots: false });
  expect(await free.documents()).toHaveLength(6);
});

test("a duplicate's links are followed, and a canonical link counts only if its target is indexed", async () => {
  const naming = (word, target) => html(word, '', `<link rel="Canonical" href="${target}">`);
  const { site, outcomes } = await crawlOf({
    '/en/': html('twin', links('child')),
    '/fr/': html('twin', links('child')),
    '/print': naming('print', '/item'),
    '/item': html('item'),
    '/orphan': naming('orphan', '/gone'),
    '/bounced': naming('bounced', '/back'),
    '/back': redirect('/bounced'),
    '/yin': naming('yin', '/yang'),
    '/yang': naming('yang', '/yin'),
  });
  const found = await outcomes(site);
  expect(found).toMatchObject({
    '/fr/child': 'not-found',
    '/en/child': 'not-found',
    '/print': 'canonical',
    '/orphan': 'indexed',
    '/bounced': 'indexed',
  });
  expect([found['/en/'], found['/fr/']].sort()).toEqual(['duplicate', 'indexed']);
  expect([found['/yin'], found['/yang']].sort()).toEqual(['canonical', 'indexed']);
});

test('growing queries, growing paths and fresh session ids all come to an end', async () => {
  let visits = 0;
  const next = ({ url }) => {
    if (url.startsWith('/q')) return `${url}&view=all`;
    return url.startsWith('/s') ? `/s?PHPSESSID=${++visits}` : 'x/y/';
  };
  const growing = (request, response) => respond(200, {}, html(request.url, links(next(request))))(request, response);
  const { site, collection } = await crawlOf({ '/q?a': growing, '/p/': growing, '/s': growing, '*': growing });
  expect(site.pages()).toHaveLength(10);
  expect((await collection.status()).outcomes.trap).toBe(2);
});

test('crawling and processing are separate decisions', async () => {
  const { site, outcomes } = await crawlOf(
    {
      '/list/1': html('list', links('/item/1', '/item/2', '/other')),
      '/item/1': html('price', links('/item/3')),
      '/item/2': html('sold'),
    },
    { crawlPatterns: ['*/list/*'], processPatterns: ['*/item/*'], pagePatterns: ['price'] },
  );
  const skipped = 'not-processed';
  expect(await outcomes(site)).toEqual({
    '/': skipped,
    '/list/1': skipped,
    '/item/1': 'indexed',
    '/item/2': skipped,
    '/other': 'excluded',
  });
});

test('office files and books are read under a wrong type, and an archive is not', async () => {
  const file = (type, name) => typed(type, officeFixture(name));
  const files = {
    '/download?id=1': file('application/zip', 'talk.pptx'),
    '/export': file('application/vnd.ms-excel', 'fees.xlsx'),
    '/guide.doc': file('application/msword', 'pandoc.rtf'),
    '/book': file('text/html', 'guide.epub'),
  };
  const { site, outcomes } = await crawlOf({ ...files, '/all.zip': file('application/zip', 'fees.ods') });
  expect(await outcomes(site)).toMatchObject({
    ...Object.fromEntries(Object.keys(files).map((path) => [path, 'indexed'])),
    '/all.zip': 'unwanted-type',
  });
});

test('links in PDF and DOCX files are followed', async () => {
  const file = (name) =>
    typed('application/octet-stream', readFileSync(new URL(`../src/extract/fixtures/${name}`, import.meta.url)));
  const { site, outcomes } = await crawlOf({
    '/a/tides.pdf': file('libreoffice.pdf'),
    '/b/tides.docx': file('pandoc.docx'),
  });
  expect(await outcomes(site)).toMatchObject({ '/a/tides.pdf': 'indexed', '/b/tides.docx': 'indexed' });
  expect(site.pages()).toEqual(expect.arrayContaining(['/a/moorings.html', '/b/moorings.html']));
});
