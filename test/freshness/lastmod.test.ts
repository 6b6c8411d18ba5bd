import { expect, it } from 'vitest';
import { onBothDatabases } from '../support/databases.js';
import { driveCollection } from '../support/driven-collection.js';
import { html, links, respond, startSite, text } from '../support/site.js';

const DAY = 86_400_000;
const PATHS = Array.from({ length: 32 }, (_, n) => `/page-${'abcdefgh'[n % 8]}${'wxyz'[n >> 3]}`);
const iso = (time) => new Date(time).toISOString();

/** A crawled site whose sitemap index leads to two sitemaps. `dateOf` writes a page's date, by default honestly. */
async function datedSite({
  dateOf = ({ modified }) => iso(modified),
  settings = {},
  database = undefined,
  unlisted = new Set(),
} = {}) {
  const pages = new Map(PATHS.map((path) => [path, { version: 0, modified: Date.parse('2024-03-05T10:11:12Z') }]));
  const titleOf = (path) => `${path.slice(6)} ${pages.get(path).version}`;
  const xml = (body) => (request, response) => respond(200, { 'content-type': 'text/xml' }, body())(request, response);
  const entry = (path) => `<url><loc>${site.url(path)}</loc><lastmod>${dateOf(pages.get(path))}</lastmod></url>`;
  const part = (paths) =>
    xml(
      () =>
        `<urlset>${paths
          .filter((path) => !unlisted.has(path))
          .map(entry)
          .join('')}</urlset>`,
    );
  const child = (path) => `<sitemap><loc>${site.url(path)}</loc></sitemap>`;
  const site = await startSite({
    '/': html('home', links(...unlisted)),
    '/sitemap.xml': xml(() => `<sitemapindex>${child('/one.xml')}${child('/two.xml')}</sitemapindex>`),
    '/one.xml': part(PATHS.slice(0, 16)),
    '/two.xml': part(PATHS.slice(16)),
    '*': (request, response) => {
      const body = () => html(request.url.slice(6)).replace(/<title>[^<]*/, `<title>${titleOf(request.url)}`);
      (pages.has(request.url) ? respond(200, {}, body()) : respond(404))(request, response);
    },
  });
  const driven = await driveCollection({ seeds: [site.url()], perHost: 8, ...settings }, database);
  await driven.crawl();
  const requested = (from) => site.log.slice(from).flatMap(({ path }) => (PATHS.includes(path) ? path : []));
  return {
    site,
    driven,
    unlisted,
    requested,
    edit(paths, { announced = true } = {}) {
      for (const page of paths.map((path) => pages.get(path))) {
        page.version++;
        if (announced) page.modified += 1000;
      }
    },
    /** Returns the pages that were requested. */
    async refresh() {
      const from = site.log.length;
      await driven.refresh();
      return [...new Set(requested(from))];
    },
    async stale() {
      const titles = new Set((await driven.documents()).map(({ title }) => title));
      return PATHS.filter((path) => !titles.has(titleOf(path)));
    },
  };
}

async function trustedSite(options = undefined) {
  const dated = await datedSite(options);
  dated.edit(PATHS.slice(0, 6));
  expect(await dated.refresh()).toHaveLength(32);
  return dated;
}

it('fetches every page of a site whose dates have never had a change to announce', async () => {
  const { refresh } = await datedSite();
  for (let round = 0; round < 3; round++) expect(await refresh()).toHaveLength(32);
});

it('skips pages on the word of an honest sitemap, checks each in turn, and says so', async () => {
  const { site, driven, refresh, edit, stale } = await trustedSite();
  const rounds = [];
  while (rounds.length < 8) rounds.push(await refresh());
  expect(rounds.flat().sort()).toEqual(PATHS.toSorted());
  expect(Math.max(...rounds.map(({ length }) => length))).toBeLessThanOrEqual(6);

  const url = site.url(rounds[0][0]);
  const { explanation, visits } = await driven.explain(url);
  expect(explanation).toMatch(/^Indexed\. .* made no request, because its sitemap's lastmod has proved reliable/);
  expect(visits[0]).toMatchObject({ status: null, tries: 0, reason: expect.stringContaining('not requested') });
  expect((await driven.report({ round: 10 })).find(({ URL }) => URL === url)).toMatchObject({
    'Crawl Status': "Not requested: its sitemap's lastmod has not changed",
    'Crawl Try #': '0',
  });
  const last = (await driven.periods('round')).at(-1);
  expect(last).toMatchObject({ urls: 33, notModified: 32 - rounds[7].length });
  const began = new Date(last.startedAt);
  const lately = ['/', ...rounds[7]].sort();
  expect(site.paths((await driven.urls()).filter(({ fetchedAt }) => new Date(fetchedAt) >= began))).toEqual(lately);
  expect(site.paths(await driven.urls({ fetchedAfter: began.toISOString() }))).toEqual(lately);
  expect(await driven.urls({ fetchedBefore: began.toISOString() })).toHaveLength(32 - rounds[7].length);

  edit(PATHS.slice(10, 20));
  expect((await refresh()).length).toBeLessThanOrEqual(16);
  expect(await stale()).toEqual([]);
});

onBothDatabases((newPlace) => {
  it('fetches everything in the round in which a check finds that the dates have stopped, and from then on', async () => {
    const { refresh, edit, stale } = await trustedSite({ database: (await newPlace()).options.database });
    expect((await refresh()).length).toBeLessThanOrEqual(6);
    edit(PATHS.slice(0, 16), { announced: false });
    expect(await refresh()).toHaveLength(32);
    expect(await stale()).toEqual([]);
    edit(PATHS.slice(0, 6));
    expect([(await refresh()).length, (await refresh()).length]).toEqual([32, 32]);
  });
});

it('holds every document when a trusted sitemap outlives its pages', async () => {
  const { site, driven, refresh, stale } = await trustedSite();
  site.routes['*'] = respond(404);
  await refresh();
  expect(await stale()).toEqual([]);
  expect(await driven.status()).toMatchObject({ 'n-incidents': 1, 'n-held-deletions': 32 });
});

it('keeps its trust when a page changes just after the sitemap was read', async () => {
  const { site, refresh, edit, stale } = await trustedSite();
  const serve = site.routes['*'];
  site.routes['*'] = (request, response) => {
    edit([request.url]);
    site.routes['*'] = serve;
    serve(request, response);
  };
  expect((await refresh()).length).toBeLessThanOrEqual(6);
  expect((await refresh()).length).toBeLessThanOrEqual(6);
  expect(await stale()).toEqual([]);
});

it('finds out a page that has gone while its entry stays', async () => {
  const { site, driven, refresh } = await trustedSite();
  site.routes[PATHS[9]] = respond(404);
  for (let round = 0; round < 8; round++) await refresh();
  expect(site.paths(await driven.documents())).toEqual(['/', ...PATHS.toSpliced(9, 1)].sort());
});

const today = () => iso(Date.now()).slice(0, 10);
it.each([
  ['stamps every page with the time', () => iso(Date.now())],
  ["stamps every page with today's date", today],
  ['never updates its dates', () => '2024-03-05T10:11:12Z'],
  ['gives only the day of the last change', ({ version }) => (version ? today() : '2024-03-05')],
])('keeps the index true when a sitemap %s', async (_, dateOf) => {
  const { refresh, edit, stale } = await datedSite({ dateOf });
  for (const paths of [PATHS.slice(0, 6), [], [PATHS[1]], [PATHS[2]], [PATHS[20]]]) {
    edit(paths);
    await refresh();
    expect(await stale()).toEqual([]);
  }
});

it('does not trust a sitemap whose dates all move when a few pages change', async () => {
  let built = Date.now() - 9 * DAY;
  const { refresh, edit } = await datedSite({ dateOf: () => iso(built) });
  built += DAY;
  edit(PATHS.slice(-6));
  await refresh();
  expect(await refresh()).toHaveLength(32);
});

it('skips no page that a sitemap has not listed in this round, or that robots.txt now forbids', async () => {
  const { site, driven, refresh, unlisted } = await trustedSite();
  site.routes['/one.xml'] = respond(404);
  site.routes['/robots.txt'] = text(`User-agent: *\nDisallow: ${PATHS[30]}\nDisallow: ${PATHS[31]}`);
  for (const path of PATHS.slice(16, 20)) unlisted.add(path);
  const requested = await refresh();
  expect(requested).toEqual(expect.arrayContaining(PATHS.slice(0, 20)));
  expect(requested.length).toBeLessThan(30);
  expect(site.paths(await driven.documents())).toEqual(['/', ...PATHS.slice(0, 30)].sort());
});

it('fetches a page that a trusted sitemap dates for the first time, however old that date is', async () => {
  const late = PATHS.slice(16, 28);
  const { refresh, unlisted } = await trustedSite({ unlisted: new Set(late) });
  unlisted.clear();
  expect(await refresh()).toEqual(expect.arrayContaining(late));
  expect((await refresh()).length).toBeLessThanOrEqual(6);
});

it.each(['--fetch-first', '--mark-unfetched'])('fetches every page after seine urls %s', async (action) => {
  const { site, driven, refresh } = await trustedSite();
  await driven.seine.text('urls', '--host', site.host, action);
  expect(await refresh()).toHaveLength(32);
});

it('spares revisits in a crawler that stays up, and still notices a lie', async () => {
  const { site, driven, requested, edit, stale } = await trustedSite({ settings: { refetchInterval: '1s' } });
  const visits = async () => (await driven.status())['n-cache-complete'];
  const from = site.log.length;
  await driven.stayUp();
  await expect.poll(visits).toBeGreaterThan(50);
  expect(requested(from).length).toBeLessThan(await visits());
  edit(PATHS, { announced: false });
  await expect.poll(stale).toEqual([]);
  await driven.collection.stop();
});
