import { expect, it } from 'vitest';
import { framed, prose } from '../support/prose.js';
import { redirect, respond } from '../support/site.js';
import { crawledSite, entries, notice, signIn } from './troubled-site.js';

const missing = framed('Hups', '<p>Tätä sivua emme löytäneet. Kokeile etusivua.</p>');

it('takes every page rewritten, each in its own way, in the same refresh', async () => {
  const { refreshOn, feed, rewrite, inner } = await crawledSite();
  for (const path of ['/', ...inner]) rewrite(path);
  expect(await refreshOn(1)).toEqual([]);
  expect(await feed()).toEqual(entries('upsert', ['/', ...inner]));
});

it('ends on a site whose every page has wholly other text at every request', async () => {
  const { state, refreshOn, feed, inner } = await crawledSite({ size: 9 });
  state.trouble = ({ isPage, count }) => isPage && framed('Today', `<p>${prose(10_000 + count, 120)}</p>`);
  expect(await refreshOn(1)).toEqual([]);
  expect(await feed()).toEqual(entries('upsert', ['/', ...inner]));
});

it.each([
  ['301', 301, false],
  ['302', 302, false],
  ['301, and is rewritten', 301, true],
])('takes every page moving to an address of its own by %s', async (_, status, rewritten) => {
  const { state, refreshOn, feed, inner, pageAt, rewrite } = await crawledSite();
  if (rewritten) for (const path of inner) rewrite(path);
  state.trouble = ({ n, path }) =>
    n >= 0 ? redirect(`/new${path}`, status) : inner.includes(path.slice(4)) && pageAt(path.slice(4));
  expect(await refreshOn(1)).toEqual([]);
  expect(await feed()).toEqual([
    ...entries('delete', inner),
    ...entries(
      'upsert',
      inner.map((path) => `/new${path}`),
    ),
  ]);
});

it('takes every page moving without a redirect, and leaves no doubles', async () => {
  const { state, refreshOn, feed, inner, pageAt } = await crawledSite();
  state.extraLinks = inner.map((path) => `/new${path}`);
  state.trouble = ({ n, path }) => (n >= 0 ? respond(404) : inner.includes(path.slice(4)) && pageAt(path.slice(4)));
  expect(await refreshOn(1)).toEqual([]);
  expect(await feed()).toEqual([...entries('delete', inner), ...entries('upsert', ['/', ...state.extraLinks])]);
});

it('takes removals, edits, a rewrite and a new page beside an incident in another folder', async () => {
  const { state, refreshOn, feed, edit, rewrite } = await crawledSite();
  edit('/locks/0');
  rewrite('/locks/3');
  state.extraLinks = ['/boats/new'];
  const changed = {
    '/locks/6': respond(404),
    '/boats/2': redirect('/boats/5'),
    '/boats/new': framed('New', '<p>A short new page.</p>'),
  };
  state.trouble = ({ path }) => (path.startsWith('/weirs/') ? notice : changed[path]);
  expect(await refreshOn(1)).toMatchObject([{ pages: 15, folder: expect.stringMatching(/\/weirs\/$/) }]);
  expect(await feed()).toEqual([
    ...entries('delete', ['/boats/2', '/locks/6']),
    ...entries('upsert', ['/', '/boats/new', '/locks/0', '/locks/3']),
  ]);
});

it('takes a paragraph that every page has lost, and a shorter one in its place', async () => {
  const signed = (n, ending) => framed(`Lock ${n}`, `<p>${prose(n + 50, 120)}</p><p>${ending}</p>`);
  const { state, refreshOn, feed } = await crawledSite({ before: ({ n }) => n >= 0 && signed(n, prose(5, 60)) });
  state.trouble = ({ n }) => n >= 0 && signed(n, 'Yours, the lock keepers.');
  expect(await refreshOn(1)).toEqual([]);
  expect(await feed()).toHaveLength(45);
});

it('takes one page that has really shrunk', async () => {
  const { state, refreshOn, feed } = await crawledSite();
  state.trouble = ({ n }) => n === 3 && framed('Lock three', '<p>This lock has been filled in.</p>');
  expect(await refreshOn(1)).toEqual([]);
  expect(await feed()).toEqual(['upsert /locks/3']);
});

it('deletes a few pages that turn to the page for what does not exist, and never indexes that page', async () => {
  const before = ({ isPage }) => !isPage && missing;
  const { state, refreshOn, feed, driven, site } = await crawledSite({ before });
  state.trouble = (request) => (request.n === 3 || request.n === 4 ? missing : before(request));
  expect(await refreshOn(1)).toEqual([]);
  expect(await feed()).toEqual(['delete /locks/3', 'delete /weirs/4']);
  await refreshOn(2);
  expect(await feed()).toEqual([]);
  expect(site.paths(await driven.urls({ outcome: 'soft-404' }))).toEqual(['/locks/3', '/lost', '/weirs/4']);
});

it.each([
  ['401', respond(401)],
  ['403', respond(403)],
  ['a sign-in form', signIn],
  ['a redirect to a sign-in page', redirect('/sso', 302)],
])('deletes one page that turns to %s, when a visit a day later agrees', async (_, route) => {
  const { state, refreshOn, feed, driven, site } = await crawledSite();
  state.trouble = ({ n, path }) => (path === '/sso' ? signIn : n === 3 && route);
  expect(await refreshOn(1)).toEqual([]);
  expect((await driven.explain(site.url('/locks/3'))).explanation).toMatch(/is held.*a visit after .* finds the same/);
  await refreshOn(1.9);
  expect(await feed()).toEqual([]);
  expect(await refreshOn(2)).toEqual([]);
  expect(await feed()).toEqual(['delete /locks/3']);
});

it.each([
  ['an empty body', respond(200)],
  ['204', respond(204)],
  ['a 206 that was not asked for', respond(206, { 'content-range': 'bytes 0-9/5000' }, '<p>A part')],
])('keeps the document of one page that answers with %s', async (_, route) => {
  const { state, refreshOn, feed } = await crawledSite();
  state.trouble = ({ n }) => n === 3 && route;
  expect([...(await refreshOn(1)), ...(await refreshOn(30))]).toEqual([]);
  expect(await feed()).toEqual([]);
});

it("applies the operator's own rules at once, however much they take, and during an incident too", async () => {
  const { state, refreshOn, feed, driven, inner } = await crawledSite();
  await driven.crawl({ contentSelectors: ['h1'] });
  expect(await feed()).toHaveLength(46);
  state.trouble = () => respond(404);
  await refreshOn(1);
  expect(await refreshOn(2, { exclude: ['*/locks/*', '*/weirs/*'] })).toMatchObject([{ pages: 16 }]);
  expect(await feed()).toEqual(
    entries(
      'delete',
      inner.filter((path) => !path.startsWith('/boats')),
    ),
  );
});
