import { expect, it } from 'vitest';
import { anchor, framed } from '../support/prose.js';
import { redirect, respond } from '../support/site.js';
import { article, crawlGenerated } from './generated-site.js';

const BY_URL = [
  '/users/sign_out',
  '/index.php?action=logout',
  '/notes/7/delete',
  '/basket/add/4',
  '/?add-to-cart=4',
  '/logout.html',
  '/photo_delete.php?id=3',
  '/checkout/cart/add/x/product/4/',
];
const BY_LINK = ['/x?y=1', '/notes/8', '/n?item=9', '/bye'];
const SAFE = [
  '/docs/commands/logout',
  '/help/how-to-delete-a-note',
  '/sql-delete.html',
  '/cart',
  '/wiki/Delete',
  '/films/2013/purge',
];
const start = framed(
  'Start',
  [...BY_URL, ...SAFE, '/leave'].map((href) => anchor(href, 'Go')).join('') +
    `${anchor('/x?y=1', 'Abmelden')}<a href="/notes/8" data-method="delete">×</a>${anchor('/n?item=9', 'Delete this note')}${anchor('/bye', '<img src="i.png" alt="Sign out">')}`,
);

let pages = 0;
const generate =
  (headers) =>
  ({ pathname, search }) => {
    if (pathname + search === '/') return respond(200, headers, start);
    return pathname === '/leave' ? redirect('/account/logout', 302) : article(++pages);
  };
const UNSAFE = [...BY_URL, ...BY_LINK, '/account/logout'];

it.each([
  ['cookies', { 'set-cookie': 'member=1' }, {}],
  ['credentials', {}, { credentials: [{ host: '127.0.0.1', token: 'abc' }] }],
])('follows no link that acts while it carries %s, and says why', async (_, headers, settings) => {
  const { site, driven, indexed } = await crawlGenerated(generate(headers), settings);
  await driven.refresh();
  expect(site.pages().filter((path) => UNSAFE.includes(path))).toEqual([]);
  expect(await indexed()).toEqual(['/', ...SAFE].sort());
  expect((await driven.explain(site.url('/notes/7/delete'))).explanation).toMatch(
    /the link deletes something.*--fetch-first/,
  );
});

it('follows them when it is nobody to the site', async () => {
  const { site } = await crawlGenerated(generate({}));
  expect(site.pages()).toEqual(expect.arrayContaining(UNSAFE));
});
