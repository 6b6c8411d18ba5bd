import { describe, expect, it } from 'vitest';
import { anchor, framed, prose } from '../support/prose.js';
import { redirect, respond, text } from '../support/site.js';
import { crawledSite, entries, notice, signIn } from './troubled-site.js';

const NOINDEX = '<meta name="robots" content="noindex">';
const inWeirs = ({ path }) => path.startsWith('/weirs/');
const parked = framed('example.test', `<p>${prose(7, 300)}</p>${anchor('/offers/insurance', 'Insurance')}`);

/** Each gives the cause that is reported, the number of pages, and what the site answers. */
const OUTAGES = {
  'a notice on every URL': ['same-answer', 46, () => notice],
  'a notice in place of the pages only': ['same-answer', 46, ({ isPage }) => isPage && notice],
  'a notice that is marked noindex': [
    'same-answer',
    46,
    ({ isPage }) => isPage && notice.replace('</head>', `${NOINDEX}</head>`),
  ],
  'a notice in Japanese': [
    'same-answer',
    46,
    ({ isPage }) => isPage && framed('お知らせ', '<p>ただいま作業中です。しばらくしてからもう一度お越しください。</p>'),
  ],
  'an error that quotes the URL and a reference': [
    'same-answer',
    46,
    ({ isPage, path, count }) =>
      isPage &&
      framed(
        'Fehler',
        `<p>Die Seite ${path} ließ sich nicht laden. Nennen Sie uns bitte die Kennung a${count}f${count * 31}.</p>`,
      ),
  ],
  'a long parking page': ['same-answer', 46, () => parked],
  'pages with nothing but their headings': ['collapse', 45, ({ n }) => n >= 0 && framed(prose(n, 3), '')],
  'a redirect to one notice': [
    'same-answer',
    46,
    ({ path }) => (path === '/pause.html' ? notice : redirect('/pause.html', 302)),
  ],
  'a redirect to a notice under as many URLs': [
    'same-answer',
    46,
    ({ path, isPage, n }) => (path === '/pause' ? notice : isPage && redirect(`/pause?from=${n}`, 301)),
  ],
  'a redirect to a sign-in page': [
    'denied',
    46,
    ({ path }) => (path === '/sso' ? signIn : redirect(`/sso?next=${path}`, 302)),
  ],
  'a redirect to a sign-on host': [
    'redirect',
    46,
    ({ isPage, path }) => isPage && redirect(`http://127.0.0.2:9/sso?next=${path}`, 302),
  ],
  'a sign-in form on every page': ['denied', 46, ({ isPage }) => isPage && signIn],
  '403 on every page': ['denied', 46, () => respond(403)],
  '202 on every page': ['wall', 46, ({ isPage }) => isPage && respond(202, {}, notice)],
  '204 on every page': ['wall', 46, ({ isPage }) => isPage && respond(204)],
  'empty bodies': ['wall', 46, ({ isPage }) => isPage && respond(200)],
  'a script shell': [
    'wall',
    46,
    ({ isPage }) => isPage && '<title>Locks</title><div id="root"></div><script src="/a.js"></script>',
  ],
  'a notice on five pages and on every unknown URL': [
    'same-answer',
    5,
    ({ n, path }) => path !== '/' && n < 5 && notice,
  ],
  'a notice on five pages': ['same-answer', 5, ({ n }) => n >= 0 && n < 5 && notice],
  "another site's home page, with pages of its own": [
    'gone',
    46,
    ({ path, count }) =>
      path === '/'
        ? parked
        : path === '/offers/insurance'
          ? framed('Offer', `<p>${prose(8, 200)}</p>${count}`)
          : respond(404),
  ],
  '404 on every page': ['gone', 46, () => respond(404)],
  '404 on two pages in five': ['gone', 18, ({ n }) => n >= 0 && n % 5 < 2 && respond(404)],
  'a notice on one page in five': ['same-answer', 9, ({ n }) => n % 5 === 1 && notice],
  'robots.txt that refuses all': [
    'gone',
    46,
    ({ path }) => path === '/robots.txt' && text('User-agent: *\nDisallow: /'),
  ],
  '410 in one folder': ['gone', 15, (request) => inWeirs(request) && respond(410)],
  'a notice in one folder': ['same-answer', 15, (request) => inWeirs(request) && notice],
  'one folder that redirects home': ['redirect', 15, (request) => inWeirs(request) && redirect('/')],
};

describe('an outage costs no document, is reported, and ends by itself', () => {
  it.each(Object.keys(OUTAGES))('%s', async (name) => {
    const [cause, pages, trouble] = OUTAGES[name];
    const { state, refreshOn, feed, edit, driven } = await crawledSite();
    state.trouble = trouble;
    const [first] = await refreshOn(1);
    expect(await feed()).toEqual([]);
    expect(first).toMatchObject({ cause, pages });
    expect(await refreshOn(3)).toMatchObject([{ cause, pages, since: first.since }]);
    expect(await feed()).toEqual([]);

    state.trouble = () => undefined;
    edit('/weirs/1');
    expect(await refreshOn(4)).toEqual([]);
    expect(await feed()).toEqual(['upsert /weirs/1']);
    expect((await driven.status())['n-held-deletions']).toBe(0);
  });
});

it('keeps every document when every page shows the home page, is marked noindex, or names it as canonical', async () => {
  const { state, refreshOn, feed, pageAt } = await crawledSite();
  state.trouble = () => pageAt('/');
  expect(await refreshOn(1)).toMatchObject([{ cause: 'duplicate', pages: 45 }]);
  state.trouble = ({ isPage, path }) => isPage && pageAt(path, NOINDEX);
  expect(await refreshOn(2)).toMatchObject([{ cause: 'gone', pages: 46 }]);
  state.trouble = ({ isPage, path }) => isPage && pageAt(path, '<link rel="canonical" href="/">');
  expect(await refreshOn(3)).toEqual([]);
  expect(await feed()).toEqual([]);
});

it('keeps every document when pages lose their own text inside a heavy template, and never lets that through', async () => {
  const sidebar = `<p>${prose(5, 400)}</p>`;
  const heavy = (n, own) => framed(`Lock ${n}`, `<p>${own}</p>${sidebar}`);
  const { state, refreshOn, feed, driven } = await crawledSite({
    before: ({ n }) => n >= 0 && heavy(n, prose(n + 50, 120)),
  });
  state.trouble = ({ n }) => n >= 0 && heavy(n, 'Tietokanta ei vastaa juuri nyt.');
  expect(await refreshOn(1)).toMatchObject([{ cause: 'same-answer', pages: 45 }]);
  state.trouble = ({ n }) => n >= 0 && heavy(n, n < 2 ? 'Tietokanta ei vastaa juuri nyt.' : prose(n + 50, 120));
  for (const day of [2, 4, 20]) await refreshOn(day);
  expect(await feed()).toEqual([]);
  expect(await driven.collection.act('release', {})).toBe(2);
  await refreshOn(21);
  expect(await feed()).toEqual(['delete /locks/0', 'delete /weirs/1']);
});

it.each([
  [20, notice],
  [47, notice],
  [48, respond(404)],
  [48, parked],
])('catches an outage that begins after request %i of a refresh', async (after, route) => {
  const { state, refreshOn, feed } = await crawledSite({ settings: { perHost: 1 } });
  // The broken link comes last, so that the outage meets a document or two at most.
  state.trouble = ({ count, isPage }) => count >= after && isPage && route;
  expect(await refreshOn(1)).toHaveLength(1);
  expect(await feed()).toEqual([]);
});

it('loses nothing to an outage that is over before the refresh is', async () => {
  const { state, refreshOn, feed } = await crawledSite();
  state.trouble = ({ count }) => count > 10 && count < 16 && respond(404);
  expect(await refreshOn(1)).toEqual([]);
  state.trouble = ({ count }) => count === 20 && notice;
  expect(await refreshOn(2)).toEqual([]);
  expect(await feed()).toEqual([]);
});

it.each([1, 2, 5])('keeps a site of %i pages that answers 404', async (size) => {
  const { state, refreshOn, feed } = await crawledSite({ size: size - 1 });
  state.trouble = () => respond(404);
  expect(await refreshOn(1)).toMatchObject([{ cause: 'gone', pages: size }]);
  expect(await feed()).toEqual([]);
});

it.each([
  ['500', () => respond(500)],
  ['503 with a long Retry-After', ({ count }) => count > 10 && respond(503, { 'retry-after': '3600' })],
  ['a 202 challenge, robots.txt included', () => respond(202, {}, '<script>prove()</script>')],
])('reports a host that answers %s', async (_, trouble) => {
  const { state, refreshOn, feed, driven } = await crawledSite();
  state.trouble = trouble;
  const incidents = await refreshOn(1);
  expect(incidents).toMatchObject([{ cause: 'down' }]);
  expect(incidents[0].pages).toBeGreaterThan(30);
  expect(await feed()).toEqual([]);
  await driven.seine.text(...incidents[0].accept.split(' ').slice(1));
  expect(await driven.status()).toMatchObject({ 'n-incidents': 0, 'n-documents': 0 });
});

it('does not take a page without the page pattern for a change, when it is an outage', async () => {
  const { state, refreshOn, feed } = await crawledSite({ settings: { pagePatterns: ['About /'] } });
  state.trouble = ({ isPage }) => isPage && notice;
  expect(await refreshOn(1)).toMatchObject([{ cause: 'same-answer' }]);
  expect(await feed()).toEqual([]);
});

it('never lets a wall through by itself, but lets pages that say they are gone through after 7 days', async () => {
  const { state, refreshOn, feed, inner } = await crawledSite();
  state.trouble = (request) => (inWeirs(request) && respond(404)) || (request.path.startsWith('/boats/') && signIn);
  await refreshOn(1);
  expect(await refreshOn(7.9)).toHaveLength(2);
  expect(await feed()).toEqual([]);
  expect(await refreshOn(8.1)).toMatchObject([{ cause: 'denied', pages: 15 }]);
  expect(await feed()).toEqual(
    entries(
      'delete',
      inner.filter((path) => inWeirs({ path })),
    ),
  );
  expect(await refreshOn(60)).toMatchObject([{ cause: 'denied' }]);
  expect(await feed()).toEqual([]);
});

it('does not index the maintenance page that a site still has after the maintenance', async () => {
  const { state, refreshOn, feed } = await crawledSite();
  state.trouble = ({ path }) => (path === '/pause.html' ? notice : redirect('/pause.html', 302));
  await refreshOn(1);
  state.trouble = ({ path }) => path === '/pause.html' && notice;
  expect([...(await refreshOn(2)), ...(await refreshOn(4))]).toEqual([]);
  expect(await feed()).toEqual([]);
});

it('lets through, when an incident ends, the few pages that are really gone', async () => {
  const { state, refreshOn, feed } = await crawledSite();
  state.trouble = () => respond(404);
  await refreshOn(1);
  state.trouble = ({ n }) => (n === 4 || n === 9) && respond(404);
  expect(await refreshOn(2)).toEqual([]);
  expect(await feed()).toEqual(['delete /locks/9', 'delete /weirs/4']);
});
