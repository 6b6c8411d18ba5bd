import { expect, it } from 'vitest';
import { anchor, framed, prose, range } from '../support/prose.js';
import { redirect, respond } from '../support/site.js';
import { article, crawlGenerated } from './generated-site.js';

/** Crawls these pages, linked in this order and one at a time. */
async function crawlPages(pages) {
  const start = framed(
    'Start',
    Object.keys(pages)
      .map((href) => anchor(href, 'Go'))
      .join(''),
  );
  const crawled = await crawlGenerated(
    ({ pathname, search }) => {
      const page = pathname + search === '/' ? start : pages[pathname + search];
      return typeof page === 'function' && !page.length ? page() : page;
    },
    { perHost: 1 },
  );
  return { ...crawled, inner: async () => (await crawled.indexed()).slice(1) };
}

const story = `<p>${prose(1, 90)}</p><p>${prose(2, 90)}</p>`;
const told = (more = '', title = 'Tale') => framed(title, story + more);
const rows = (order) => `<ul>${order.map((n) => `<li>${prose(n, 4)}</li>`).join('')}</ul>`;
let requests = 0;
const stamped = () => told(`<p>Generated ${new Date().toUTCString()} in ${++requests} ms</p>`);

/** The first URL of each is the one that must hold the document. */
const TWINS = {
  'a print view': {
    '/tale': told(anchor('/tale/print', 'Print this')),
    '/tale/print': told('<p>Printed from the lock keepers.</p>'),
  },
  'a print script with its own title': { '/tale.php?id=7': told(), '/print.php?id=7': told('', 'Print: Tale') },
  'an index file with another frame': { '/tale/': told(), '/tale/index.html': told().replace('Start', 'Home') },
  'a print view with a suffix': { '/tale/3': told(), '/tale/3-print.html': told('<p>On paper.</p>') },
  'an old revision': { '/wiki/Tale': told(), '/index.php?title=Tale&oldid=7': told('<p>This is an old revision.</p>') },
  'a date in words': {
    '/tale': told('<p>Made on Mon Jan 7 2030</p>'),
    '/tale?via=menu': told('<p>Made on Fri Mar 1 2030</p>'),
  },
  'sort orders': {
    '/parts': framed('Parts', `<p>Sorted by name</p>${rows(range(20))}`),
    '/parts?sort=price': framed('Parts', `<p>Sorted by price</p>${rows(range(20).reverse())}`),
    '/parts?o=3': framed('Parts', `<p>Sorted by name</p>${rows([...range(10, 10), ...range(10)])}`),
  },
  'the time of the request, under unrelated URLs': { '/tale': stamped, '/stories/the-tale': stamped },
  'a date in the footer': {
    '/tale': told('<p>Updated 2030-01-01</p>'),
    '/tale?via=menu': told('<p>Updated 2030-01-02</p>'),
  },
};

it.each(Object.keys(TWINS))('gives %s one document under the plainest URL, in either order', async (name) => {
  const entries = Object.entries(TWINS[name]);
  for (const ordered of [entries, entries.toReversed()]) {
    const { inner, driven } = await crawlPages(Object.fromEntries(ordered));
    expect(await inner()).toEqual([entries[0][0]]);
    await driven.refresh();
    expect(await inner()).toEqual([entries[0][0]]);
  }
});

const DISTINCT = {
  'a price': { '/oar': told('<p>Price: €12.00</p>'), '/oar?v=2': told('<p>Price: €14.00</p>') },
  'a length': { '/oar': told('<p>Length 240 cm</p>'), '/oar?v=2': told('<p>Length 270 cm</p>') },
  'a size that reads like a view': { '/oar': told('<p>Size small</p>'), '/oar?size=m': told('<p>Size medium</p>') },
  'a reference number': { '/oar?ref=101': told('<p>Length 240</p>'), '/oar?ref=102': told('<p>Length 270</p>') },
  'a word, at unrelated URLs': { '/print': told('<p>Ink</p>'), '/scan': told('<p>Glass</p>') },
  'an added line': { '/oar': told(), '/oar?variant=2': told('<p>With a leather collar.</p>') },
  'a colour': { '/oar': told(), '/oar?colour=red': told('<p>In red</p>'), '/oar?colour=blue': told('<p>In blue</p>') },
  'a version': { '/notes/1.2': told('<p>Fixed in 1.2.</p>'), '/notes/1.3': told('<p>Fixed in 1.3.</p>') },
  'a title': { '/oak': told('', 'Oak'), '/ash': told('', 'Ash') },
  'the date of an event': {
    '/event?id=1': told('<p>On 2031-05-01 at 10:00</p>'),
    '/event?id=2': told('<p>On 2031-05-08 at 10:00</p>'),
  },
  'a sign': { '/a': told('<p>It is -5 outside.</p>'), '/b': told('<p>It is 5 outside.</p>') },
  'a picture': {
    '/a': framed('Photo', '<p>By the weir.</p><img src="a.jpg" alt="">'),
    '/b': framed('Photo', '<p>By the weir.</p><img src="b.jpg" alt="">'),
  },
};

it.each(Object.keys(DISTINCT))('keeps apart pages that differ in %s', async (name) => {
  expect(await (await crawlPages(DISTINCT[name])).inner()).toEqual(Object.keys(DISTINCT[name]).sort());
});

it('finds the twins of 60 variants that all share their description', async () => {
  const variant = (n) => told(`<p>Thread M${n}</p>`, `Bolt M${n}`);
  const twins = range(60).flatMap((n) => [
    [`/m${n}/index.html`, variant(n).replace('Start', 'Home')],
    [`/m${n}/`, variant(n)],
  ]);
  expect(await (await crawlPages(Object.fromEntries(twins))).inner()).toEqual(
    range(60)
      .map((n) => `/m${n}/`)
      .sort(),
  );
});

it('makes one change when a page and its print view are edited together, whichever is fetched first', async () => {
  const pages = { '/tale/print': told('<p>Printed copy</p>'), '/tale': told() };
  const { driven, site } = await crawlPages(pages);
  const { cursor } = (await driven.changes()).at(-1);
  for (const path in pages) pages[path] = pages[path].replace(story, `<p>${prose(3, 20)}</p>${story}`);
  await driven.refresh();
  expect(await driven.changes(cursor)).toMatchObject([{ type: 'upsert', url: site.url('/tale') }]);
});

it('believes a canonical link only if its target says much the same', async () => {
  const canonical = (page) => page.replace('</head>', '<link rel="canonical" href="/main"></head>');
  const { inner } = await crawlPages({
    '/other': canonical(article(1)),
    '/variant': canonical(told('<p>In red.</p>')),
    '/main': told(),
  });
  expect(await inner()).toEqual(['/main', '/other']);
});

const sorry = (more = '') => framed('Ojej', `<p>Tej strony u nas nie ma.${more}</p>`);
it.each([
  ['the same page', () => sorry()],
  [
    'a page with a reference and suggestions',
    () =>
      sorry(
        ` Numer ${(++requests * 0x9e3779b1).toString(16).padStart(14, 'a')} ${anchor('/real', prose(requests, 1))}`,
      ),
  ],
  ['a page that quotes the URL', ({ pathname }) => sorry(` Szukano ${pathname}`)],
  [
    'a redirect to one page',
    ({ pathname }) => (pathname === '/404.html' ? framed('404', '<p>Nie ma.</p>') : redirect('/404.html', 302)),
  ],
])('indexes nothing for broken links that get %s with 200', async (_, missing) => {
  const start = framed(
    'Start',
    ['/real', '/old/a', '/old/b', '/old/c.html'].map((href) => anchor(href, 'Go')).join(''),
  );
  const { indexed } = await crawlGenerated(
    (url) => ({ '/': start, '/real': article(1) })[url.pathname] ?? missing(url),
  );
  expect(await indexed()).toEqual(['/', '/real']);
});

it('does not take a real page for a soft 404 where the site ignores what follows its number', async () => {
  const start = framed('Start', anchor('/q/12/why-404', 'Go'));
  const question = framed('Why is my page not found?', '<p>My server says 404 and I do not know why.</p>');
  const { indexed } = await crawlGenerated(({ pathname }) =>
    pathname === '/' ? start : pathname.startsWith('/q/12/') && question,
  );
  expect(await indexed()).toEqual(['/', '/q/12/why-404']);
});

it('asks a healthy site for no made-up URL', async () => {
  const { site } = await crawlPages({
    '/a': article(1),
    '/b': framed('Contact', '<p>Ring the bell.</p>'),
    '/c': respond(404),
  });
  expect(site.pages()).toEqual(['/', '/a', '/b', '/c']);
});
