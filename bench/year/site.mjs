// A news site whose URLs keep turning over. Each story brings a redirect, a copy, a URL that robots.txt refuses and a link
// to another site, and is listed in its week's sitemap. All of them go when the story does.

import { once } from 'node:events';
import { createServer } from 'node:http';

const SYLLABLES = 'ba de fi go ku la me ni po ru sa te vi wo zu ran tel mon sik dor'.split(' ');

function words(seed, count) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const syllable = () => {
    state = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + 0x297a2d39;
    return SYLLABLES[(state >>> 8) % SYLLABLES.length];
  };
  return Array.from({ length: count }, () => syllable() + syllable() + syllable());
}

const page = (title, body) =>
  `<!doctype html><html lang="en"><title>${title}</title><main><h1>${title}</h1>${body}</main></html>`;
const link = (href) => `<a href="${href}">${href.split('/').at(-1)}</a> `;
const sitemap = (root, entry, urls) =>
  `<${root}>${urls.map((url) => `<${entry}><loc>${url}</loc></${entry}>`).join('')}</${root}>`;

async function listen(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { server, origin: `http://127.0.0.1:${server.address().port}` };
}

/** It publishes `perDay` stories a day, and each lasts for `life` days. Set `day` to move it on. */
export async function startNewsSite({ perDay, life }) {
  const slug = (n) => words(n, 3).join('-');
  const pathOf = (n) => `/story/${slug(n)}`;
  const live = () =>
    Array.from({ length: Math.round(life * perDay) }, (_, back) => Math.floor((site.day + life) * perDay) - back);
  const weekOf = (n) => Math.floor(n / perDay / 7);

  function routes() {
    const stories = live();
    const weeks = [...new Set(stories.map(weekOf))];
    const all = new Map([
      [
        '/',
        page(
          'News',
          `<p>${words(1e6 + site.day, 3).join(' ')} ${words(-1, 200).join(' ')}.</p>${stories.slice(0, 3).map(pathOf).map(link).join('')}`,
        ),
      ],
      ['/robots.txt', 'User-agent: *\nDisallow: /print/'],
      [
        '/sitemap.xml',
        sitemap(
          'sitemapindex',
          'sitemap',
          weeks.map((week) => `${own.origin}/week-${week}.xml`),
        ),
      ],
    ]);
    for (const week of weeks) {
      const urls = stories.filter((n) => weekOf(n) === week).map((n) => own.origin + pathOf(n));
      all.set(`/week-${week}.xml`, sitemap('urlset', 'url', urls));
    }
    for (const n of stories) {
      const links = [
        `/go/${slug(n)}`,
        `${pathOf(n)}?from=list`,
        `/print/${slug(n)}`,
        `${other.origin}/${slug(n)}`,
        pathOf(n - 1),
      ];
      const story = page(slug(n), `<p>${words(n, 200).join(' ')}.</p>${links.map(link).join('')}`);
      all
        .set(pathOf(n), story)
        .set(`${pathOf(n)}?from=list`, story)
        .set(`/go/${slug(n)}`, { location: pathOf(n) });
    }
    return all;
  }

  let today;
  const other = await listen((_request, response) => response.end());
  const own = await listen(({ url, headers }, response) => {
    if (today?.day !== site.day) today = { day: site.day, routes: routes() };
    site.requests++;
    const route = today.routes.get(url);
    if (typeof route !== 'string') return response.writeHead(route ? 301 : 404, route).end();
    const type = url.endsWith('.xml') ? 'application/xml' : url.endsWith('.txt') ? 'text/plain' : 'text/html';
    // A story never changes, so after its first visit only the stored links say what it leads to.
    const etag = url.startsWith('/story/') ? '"1"' : `"${site.day}"`;
    if (headers['if-none-match'] === etag) return response.writeHead(304).end();
    response.writeHead(200, { 'content-type': type, etag }).end(route);
  });

  const site = {
    day: 0,
    requests: 0,
    settings: { seeds: [`${own.origin}/`], delay: 0, sitemaps: true, checkLinks: true, extractThreads: 1 },
    liveUrls: () => ['/', ...live().map(pathOf)].map((path) => own.origin + path),
    close() {
      for (const { server } of [own, other]) server.close().closeAllConnections();
    },
  };
  return site;
}
