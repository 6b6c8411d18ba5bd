import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { unpack } from '../../model/packed-content.js';
import { settingsSchema } from '../../settings/schema.js';
import { readHtml } from './read-html.js';
import { selectorProblem } from './selectors.js';

const PAGE = 'https://site.test/docs/page?v=1';
const defaults = settingsSchema.parse({});
function read(html, { url = PAGE, contentType = 'text/html', ...settings } = {}) {
  const output = readHtml({ url, contentType, bytes: Buffer.from(html) }, { ...defaults, ...settings });
  return { ...output, content: unpack(output.content) };
}
const latin1 = (text) => Buffer.from(text, 'latin1');
const paths = (html, options) => read(html, options).links.map((link) => link.replace('https://site.test', ''));

describe('links', () => {
  test.each([
    ['<a href=a>1</a><a href="a#x">2</a><a href="#top">3</a><a href="">4</a><a>5</a>', ['/docs/a']],
    ['<a href="\n  /a\tb \n"></a><A HREF=\'..\\c\' href=d>', ['/ab', '/c']],
    ['<a href="&#47;l?n=2&amp;s=1"></a><a href="/p?id=4&copy=1">', ['/l?n=2&s=1', '/p?id=4&copy=1']],
    ['<a href="http://[x]/"><a href="mailto:a@b.test"><a href="javascript:go()"><a href=/ok>', ['/ok']],
    ['<a href=a></a><base target=_top><base href="/help/"><base href="/no/">', ['/help/a']],
    ['<base href="javascript:x"><a href=a>', ['/docs/a']],
    ['<map><area href=/a></map><iframe src=/b><a href=/no></iframe>', ['/a', '/b']],
    ['<frameset><frame src=/a><frame src=/b></frameset>', ['/a', '/b']],
    ['<link rel=next href=/a><link rel=alternate hreflang=fi href=/b><link rel=stylesheet href=/no>', ['/a', '/b']],
    ['<!-- <a href=/no> --><script>"<a href=/no>"</script><template><a href=/no></template>', []],
    ['<noscript><a href=/a></a></noscript><template shadowrootmode=open><a href=/b></template>', ['/a', '/b']],
    ['<a href=/no rel="external NoFollow"><a href=/no rel=ugc><a href=/a rel=nofollow><a href=/a>', ['/a']],
  ])('%s', (html, expected) => {
    expect(paths(html)).toEqual(expected);
  });

  test("a query is sent in the page's encoding, and a path in UTF-8", () => {
    const html = latin1('<meta charset=windows-1251><a href="/\xE4?q=\xE4&#x4e2d; #\xE4">');
    expect(paths(html)).toEqual(['/%D0%B4?q=%E4%26%2320013%3B%20']);
    expect(paths('<a href="/д?q=д">')).toEqual(['/%D0%B4?q=%D0%B4']);
  });

  test('what is remembered of earlier pages, or forgotten, never changes a link', () => {
    const check = (page, count, filler = '') => {
      const names = Array.from({ length: count }, (_, i) => `p${page}-${i}`);
      const html = `<a href=same>s</a><a href=../same>s</a>${names.map((name) => `<a href=${name}></a>`).join('')}`;
      const { links, content } = read(html + filler, { url: `https://site.test/${page % 2}/page`, content: 'page' });
      const folder = `https://site.test/${page % 2}/`;
      expect(links).toEqual([`${folder}same`, 'https://site.test/same', ...names.map((name) => folder + name)]);
      expect(content.markdown).toBe(`[s](${folder}same)[s](https://site.test/same)`);
    };
    // The first pages fill the cache. The one after swells the kernel's memory, so that it is replaced.
    for (let page = 0; page < 4; page++) check(page, 30_000);
    check(4, 1, '<i></i>'.repeat(1_500_000));
    check(0, 10);
  });

  test('a local file keeps only its links to the web', () => {
    expect(paths('<a href=b.html><a href="https://site.test/a">', { url: 'file:///tmp/a.html' })).toEqual(['/a']);
  });

  test('resolve as the URL standard says, whatever was resolved on earlier pages', () => {
    const joined = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((parts) => parts.join(''));
    const url = fc
      .tuple(fc.constantFrom('http://a.test/', 'https://u@a.test:8/'), joined('a', '/', 'b/', '?q/'))
      .map((parts) => parts.join(''));
    const href = joined('../', './', '/', '\\', 'a', '?', '#', ':', 'http:', 'https://', ' ', '%2e', 'é');
    fc.assert(
      fc.property(url, href, (url, href) => {
        const [target = ''] = URL.parse(href, url)?.href.split('#') ?? [];
        const expected = /^https?:/.test(target) && !/^(#|$)/.test(href) ? [target] : [];
        expect(read(`<a href="${href}">`, { url }).links).toEqual(expected);
      }),
      { seed: 1, numRuns: 3000 },
    );
  });

  test.each([
    ['<link rel="Canonical" href="../a#x">', 'https://site.test/a'],
    ['<link rel=canonical href=/a><link rel=canonical href=/b>', null],
    ['<p><link rel=canonical href=/a>', null],
  ])('canonical in %s', (html, canonical) => {
    expect(read(html)).toMatchObject({ canonical, links: [] });
  });
});

describe('directives', () => {
  test.each(["0; URL='../new'", '0;url=/new', ' 5 , /new', '0.5 url = "/new" x', '.0;/new'])(
    'refresh %s',
    (content) => {
      const html = `<meta content="${content.replaceAll('"', '&quot;')}" http-equiv=Refresh>`;
      expect(read(html).refresh).toBe('https://site.test/new');
    },
  );

  test.each(['30', '0; url=', 'x; url=/new', '0; url=#top', '0; url=javascript:go()'])(
    'no refresh in %s',
    (content) => {
      expect(read(`<meta http-equiv=refresh content="${content}">`).refresh).toBeNull();
    },
  );

  test('a slow refresh is a link, and one for browsers without scripts is nothing', () => {
    const meta = (seconds) => `<meta http-equiv=refresh content="${seconds};url=/new">`;
    expect(read(meta(60))).toMatchObject({ refresh: null, links: ['https://site.test/new'] });
    expect(read(`<noscript>${meta(0)}</noscript>`)).toMatchObject({ refresh: null, links: [] });
  });

  test.each([
    ['<meta name=Robots content=NONE>', true, true],
    ['<meta name=robots content="index"><p><meta name=robots content="noindex follow">', true, false],
    ['<meta name=robots content="max-image-preview: none, nofollow">', false, true],
    ['<meta name=seine content=noindex><meta name=googlebot content=nofollow>', true, false],
  ])('%s', (html, noindex, nofollow) => {
    expect(read(html)).toMatchObject({ noindex, nofollow });
  });

  test("robotsAgents replace the agent's name", () => {
    const html = '<meta name=seine content=noindex><meta name=other content=nofollow>';
    expect(read(html, { robotsAgents: ['Other'] })).toMatchObject({ noindex: false, nofollow: true });
  });
});

test.each([
  [latin1('<meta http-equiv=Content-Type content="text/html; charset=windows-1251">\xE4\xEE\xEC'), 'text/html', 'дом'],
  [latin1('\x93\x805\x94'), 'text/html; Charset="ISO-8859-1"', '“€5”'],
  ['\uFEFFmañana', 'text/html; charset=iso-8859-2', 'mañana'],
  ['naïve', 'text/html; charset=uft-8', 'naïve'],
  [Buffer.from('\uFEFF<p>två', 'utf16le'), 'text/html', 'två'],
  ['<head><script src="a"/><title/></head><p>shown</p>', 'application/xhtml+xml', 'shown'],
])('decodes case %#', (html, contentType, text) => {
  expect(read(html, { contentType }).content.text).toBe(text);
});

test('an encoding that browsers refuse to read is refused', () => {
  expect(() => read('<meta charset=iso-2022-kr>text')).toThrow(/encoding/);
});

describe('metadata', () => {
  const ld = (json) => `<script type="application/ld+json">${json}</script>`;

  test('comes from meta elements and JSON-LD, and a broken block costs only itself', () => {
    const graph = {
      '@graph': [
        { '@type': 'NewsArticle', author: { '@id': '#a' }, datePublished: '2024-03-01T10:00:00+0200' },
        { '@id': '#a', name: 'Harbour desk' },
      ],
    };
    const html = `<html lang=en_GB><title> Ferry\n times &amp; fares</title><meta name=Description content="When it sails">
      <meta property=og:image content=/i.png>${ld('{"a":')}${ld(`//<![CDATA[\n${JSON.stringify(graph)}\n//]]>`)}`;
    expect(read(html).content).toMatchObject({
      title: 'Ferry times & fares',
      description: 'When it sails',
      language: 'en-GB',
      type: 'article',
      author: 'Harbour desk',
      publishedAt: '2024-03-01T08:00:00.000Z',
      data: { jsonLd: [graph], openGraph: { 'og:image': '/i.png' } },
    });
  });

  test.each([
    ['<svg><title>Close</title></svg><h1>Ferry<br>times</h1>', { title: 'Ferry times', type: 'other', author: null }],
    ['<p itemscope itemtype="https://schema.org/Product">', { type: 'product' }],
    [ld('[{"@type":"DiscussionForumPosting"}]'), { type: 'discussion' }],
    [ld('{"@type":"ImageObject"}'), { type: 'image' }],
    ['<p itemprop=author>By <b itemprop=name>Harbour desk</b>', { author: 'Harbour desk' }],
    ['<meta name=author content="By Harbour desk">', { author: 'Harbour desk' }],
    ['<meta name=date content="March 5, 2021">', { publishedAt: '2021-03-05T00:00:00.000Z' }],
    ['<meta name=date content="2021-03-05 09:30">', { publishedAt: '2021-03-05T09:30:00.000Z' }],
    ['<meta name=date content="2021-02-31">', { publishedAt: null }],
    ['<meta name=date content="issue 12">', { publishedAt: null }],
  ])('%s', (html, expected) => {
    expect(read(html).content).toMatchObject(expected);
  });
});

describe('settings', () => {
  const html = `<nav>Menu</nav><main><h1>Kettle</h1><p class=price data-Cents=1999>€19.99 <s>€25</s></p>
    <table><tr><td>Steel<td>Glass</table></main><footer>Legal</footer>`;
  const text = (settings) => read(html, settings).content.text.split(/\s+/).join(' ');

  test('choose the content', () => {
    expect(text({})).toBe('Kettle €19.99 €25 Steel Glass');
    expect(text({ content: 'page' })).toBe('Menu Kettle €19.99 €25 Steel Glass Legal');
    expect(text({ contentSelectors: ['body > footer', 'h1 + p', 's'], dropSelectors: ['s'] })).toBe('€19.99 Legal');
    expect(text({ contentSelectors: ['.absent'], dropSelectors: ['table'] })).toBe('Kettle €19.99 €25');
  });

  test('read fields', () => {
    const fields = {
      name: 'H1',
      cents: '.price@data-cents',
      kinds: 'table > tbody td',
      last: 'td:last-child',
      none: '[href="a@b"]',
    };
    expect(read(html, { fields }).content.data.fields).toEqual({
      name: 'Kettle',
      cents: '1999',
      kinds: ['Steel', 'Glass'],
      last: 'Glass',
    });
  });

  test('look for page patterns in the source', () => {
    expect(read(html, { pagePatterns: ['absent', 'class=price'] }).matchesPagePatterns).toBe(true);
    expect(read(html, { pagePatterns: ['absent'] }).matchesPagePatterns).toBe(false);
  });

  test('bad selectors are named', () => {
    for (const good of ['a[href^="mailto:a@b"]@href', 'main > p:not(.x), h1'])
      expect(selectorProblem(good)).toBeUndefined();
    for (const bad of ['a[', 'p:unknown', 'p::before', '@href', 'p >', '//div'])
      expect(selectorProblem(bad), bad).toBeTruthy();
  });
});

test.each([
  ['<div id=root></div><noscript>Turn JavaScript on.</noscript><script src=a.js></script>', true],
  ['<app-root>Loading…</app-root><script type=module src=a.js></script>', true],
  ['<h1>Shop</h1><div id=app></div><script src=a.js></script>', true],
  ['<p>Closed on Sundays.</p><script src=a.js></script>', false],
  ['<p>No usage of javax.loading.MLet</p><script src=a.js></script>', false],
  ['<div id=root></div><script type=application/json>{}</script>', false],
])('shell: %s', (html, shell) => {
  expect(read(html).shell).toBe(shell);
});

describe('limits', () => {
  test('links past the limit are left out, with a warning', () => {
    const page = (count) => read(Array.from({ length: count }, (_, n) => `<a href=${n}></a>`).join(''));
    expect(page(50_000).warnings).toEqual([]);
    const { links, warnings } = page(50_001);
    expect([links.length, links.at(-1), warnings]).toEqual([
      50_000,
      'https://site.test/docs/49999',
      ['only the first 50,000 links were read'],
    ]);
  }, 30_000);

  test('deep nesting keeps its text and links, with a warning', () => {
    const { content, links, warnings } = read(`${'<blockquote><b>'.repeat(20_000)}<script>no</script><a href=/a>deep`);
    expect([content.text, links.length, warnings]).toEqual([
      'deep',
      1,
      ['elements nested more than 512 deep were flattened'],
    ]);
  });

  test('a long base cannot multiply into a huge result', () => {
    const anchors = Array.from({ length: 5000 }, (_, n) => `<a href=${n}>x</a>`).join('');
    const { content, links, warnings } = read(`<base href="/${'a'.repeat(100_000)}/">${anchors}`);
    expect(links.join('').length + content.markdown.length).toBeLessThan(2 ** 26);
    expect(warnings).toHaveLength(1);
  }, 30_000);

  test('any bytes give a result that can be stored, and leave nothing behind for the next page', () => {
    const sample = '<title>t</title><ul><li><a href=a><b>x</b></a></ul>';
    const before = read(sample);
    const piece = fc.oneof(
      fc.uint8Array({ maxLength: 8 }),
      fc
        .constantFrom(
          ...'<,>,</,<a href=,<base href=,<svg>,<table>,<td>,<template>,</template>,<noscript>,<pre>,<li>,<main>,<p class=post-body>,<meta charset=,utf-16,iso-2022-jp,x-user-defined,gbk,?,",&#,&#xD800;,<!--,<script>,</script>,\0'.split(
            ',',
          ),
        )
        .map(latin1),
    );
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 40, size: 'max' }), (pieces) => {
        const { title, text, markdown } = read(Buffer.concat(pieces)).content;
        expect(`${title} ${text} ${markdown}`).not.toMatch(/\0|\p{Cs}/u);
        expect(read(sample)).toEqual(before);
      }),
      { seed: 1, numRuns: 3000 },
    );
  }, 30_000);

  test('a result does not keep its page in memory', () => {
    setFlagsFromString('--expose-gc');
    const collect = runInNewContext('gc');
    // Under other flags than the usual, V8 refuses its code cache in every thread that later tests start.
    setFlagsFromString('--no-expose-gc');
    const used = () => {
      collect();
      collect();
      return process.memoryUsage().heapUsed + process.memoryUsage().external;
    };
    const long = 'long-enough-to-be-a-slice';
    const page = (
      n,
    ) => `<title>${long}</title><meta property=og:${long} content=${long}><link rel=canonical href=/${long}${n}>
      <script type=application/ld+json>{"author":"${long}"}</script><a href="https://site.test/${long}${n}">${long}</a><!--${'x'.repeat(1e6)}-->`;
    const before = used();
    const results = Array.from({ length: 60 }, (_, n) => read(page(n), { fields: { link: 'a@href' } }));
    expect(used() - before).toBeLessThan(20e6);
    expect(results[0].content.author).toBe(long);
  }, 30_000);
});
