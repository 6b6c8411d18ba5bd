import { describe, expect, it, onTestFinished } from 'vitest';
import { anchor, framed, prose, range } from '../support/prose.js';
import { hasService } from '../support/services.js';
import { startPostgres } from '../support/services-postgres.js';
import { respond } from '../support/site.js';
import { article, code, crawlGenerated, numberIn } from './generated-site.js';

const home = (count, href) =>
  framed(
    'Start',
    range(count)
      .map((n) => anchor(href(n), `Number ${n}`))
      .join(''),
  );
const articleAt = (pathname, count) => {
  const n = numberIn(pathname, /^\/read\/(\d+)$/);
  return n < count && article(n);
};

const FRENCH_DAY = new Intl.DateTimeFormat('fr', { dateStyle: 'full', timeZone: 'UTC' });
const FRENCH_MONTH = new Intl.DateTimeFormat('fr', { month: 'long', year: 'numeric', timeZone: 'UTC' });

/** Months and days in the path, with names in French. Only a day's page links to its event, and some months have none. */
function calendar(eventDays) {
  const dayOf = (year, month, day) => Math.round((Date.UTC(year, month - 1, day) - Date.UTC(2030, 0, 1)) / 86_400_000);
  const monthPath = (year, month) =>
    `/agenda/${new Date(Date.UTC(year, month - 1)).toISOString().slice(0, 7).replace('-', '/')}/`;
  return ({ pathname }) => {
    if (pathname === '/') return home(1, () => monthPath(2030, 1));
    const [, year, month, day] = (/^\/agenda\/(\d+)\/(\d+)\/(\d*)$/.exec(pathname) ?? []).map(Number);
    if (!year) return articleAt(pathname, eventDays.length);
    const title = (day ? FRENCH_DAY : FRENCH_MONTH).format(Date.UTC(year, month - 1, day || 1));
    const event = eventDays.indexOf(dayOf(year, month, day));
    const main = day
      ? event < 0
        ? '<p>Rien de prévu ce jour-là.</p>'
        : anchor(`/read/${event}`, prose(500 + event, 3))
      : anchor(monthPath(year, month - 1), 'Avant') +
        anchor(monthPath(year, month + 1), 'Après') +
        range(28, 1)
          .map((d) => anchor(`${pathname}${d}`, d))
          .join('');
    return framed(title, main).replace('<html>', '<html lang="fr">');
  };
}

const FILTERS = { hue: 5, make: 6, size: 4, wood: 3, age: 3, use: 4, port: 5 };
function shop(chosenIn, hrefOf) {
  return (url) => {
    if (url.pathname === '/') return home(1, () => '/shop/');
    if (!url.pathname.startsWith('/shop/')) return articleAt(url.pathname, 80);
    const chosen = chosenIn(url);
    const shown = range(80).filter((n) =>
      chosen.every(
        ([name, value]) =>
          (n * 7 + (n >> name.length) + name.charCodeAt(0)) % FILTERS[name] === 'abcdef'.indexOf(value),
      ),
    );
    const choices = Object.keys(FILTERS)
      .filter((name) => !chosen.some(([taken]) => taken === name))
      .flatMap((name) =>
        range(FILTERS[name]).map((i) => anchor(hrefOf([...chosen, [name, 'abcdef'[i]]]), `${name} ${'abcdef'[i]}`)),
      );
    const items = shown
      .slice(0, 30)
      .map((n) => `<li>${anchor(`/read/${n}`, prose(900 + n, 3))}<p>${prose(2000 + n, 18)}</p></li>`);
    return framed('Shop', `<p>${choices.join('')}</p><ul>${items.join('')}</ul>`);
  };
}

let sessions = 0;
const opaque = () => (++sessions * 0x9e3779b1).toString(16).padStart(12, 'a7');
const slug = (n) => `topic-${'abcdefghijklmnopqrstuvwxyzabcd'[n]}${n > 25 ? 'x' : ''}`;
/** Thirty pages in a ring, each linking to the next five, with a new session id at every request. */
const sessionSite =
  (hrefOf, newId = opaque) =>
  ({ href }) => {
    const n = range(30).findLast((one) => href.includes(slug(one)));
    const id = newId();
    const menu = range(5, (n ?? -1) + 1)
      .map((next) => anchor(hrefOf(slug(next % 30), id), 'On'))
      .join('');
    return n === undefined ? href === 'http://site/' && framed('Start', menu) : article(n, menu);
  };

const EVENTS = [-70, -40, -5, 2, 20, 50, 95];
/** Each has its site, its real pages, and the most other documents and requests. */
const ENDLESS = {
  'a calendar in the path': [calendar(EVENTS), EVENTS.length, 45, 1500],
  'filters in the query': [
    shop(
      ({ searchParams }) => [...searchParams],
      (pairs) => `/shop/?${new URLSearchParams(pairs)}`,
    ),
    80,
    30,
    1500,
  ],
  'filters in the path': [
    shop(
      ({ pathname }) =>
        pathname
          .split('/')
          .slice(2, -1)
          .map((part) => part.split('-')),
      (pairs) => `/shop/${pairs.map((pair) => `${pair.join('-')}/`).join('')}`,
    ),
    80,
    60,
    3000,
  ],
  'a session id in the query': [sessionSite((page, id) => `/${page}?k=${id}`), 30, 1, 400],
  'a session id beside the name of the page': [sessionSite((page, id) => `/wiki.php?id=${page}&k=${id}`), 30, 1, 400],
  'a session id in the path': [sessionSite((page, id) => `/s/${id}/${page}`), 30, 1, 400],
  'a session id in a matrix parameter': [
    sessionSite((page, id) => `/${page};visit=${id.replace(/\d/g, (d) => 'QRSTUVWXYZ'[d])}`),
    30,
    1,
    400,
  ],
  'a session id that the page shows': [sessionSite((page, id) => `/${page}?k=${id}">${id}</a><a href="/`), 30, 1, 400],
  'a short session id': [
    sessionSite(
      (page, id) => `/${page}?k=${id}`,
      () => ++sessions,
    ),
    30,
    1,
    900,
  ],
  'reply links': [
    ({ pathname, searchParams }) => {
      const n = range(30).findLast((one) => pathname.includes(slug(one)));
      if (n === undefined) return pathname === '/' && home(30, (one) => `/${slug(one)}/`);
      const form = searchParams.has('to') ? `<p>You are answering number ${searchParams.get('to')}.</p>` : '';
      return article(
        n,
        `<p>${range(60, n * 60)
          .map((id) => anchor(`?to=${id}`, 'Answer'))
          .join('')}</p>${form}`,
      );
    },
    30,
    1,
    700,
  ],
  'a pager that counts on past its last page': [
    ({ pathname }) => {
      const page = pathname === '/' ? 0 : numberIn(pathname, /^\/page\/(\d+)$/);
      if (Number.isNaN(page)) return articleAt(pathname, 20);
      const items =
        page < 4
          ? range(5, page * 5)
              .map((n) => anchor(`/read/${n}`, prose(700 + n, 4)))
              .join('')
          : '';
      return framed(
        `News ${page + 1}`,
        `<p>Showing ${page * 5 + 1} to ${page * 5 + 5}.</p>${items}${anchor(`/page/${page + 1}`, 'Older')}`,
      );
    },
    20,
    6,
    300,
  ],
};

it.each(Object.keys(ENDLESS))('ends on %s, with every real page once, and names the trap', async (name) => {
  const [generate, real, mostOthers, mostRequests] = ENDLESS[name];
  const { site, driven, realPages } = await crawlGenerated(generate);
  expect((await realPages(real)).others).toBeLessThanOrEqual(mostOthers);
  expect(site.log.length).toBeLessThanOrEqual(mostRequests);
  expect(await driven.seine.text('crawl')).toMatch(
    /Traps.*\n +[\d,]+ +URLs like `.+` have stopped yielding new content +such as http/,
  );
});

it('samples a trap again in later rounds, finds what has come to life, and otherwise changes nothing', async () => {
  const events = [...EVENTS];
  const { site, driven, realPages } = await crawlGenerated(calendar(events));
  const { cursor } = (await driven.changes()).at(-1);
  const fetched = new Set(site.pages());
  // A new process knows only what is stored.
  await driven.seine.text('crawl', '--refresh');
  const sampled = new Set(site.pages().filter((path) => !fetched.has(path)));
  expect(sampled.size).toBeGreaterThan(0);
  expect(sampled.size).toBeLessThan(30);
  expect(await driven.changes(cursor)).toEqual([]);
  events.push(110);
  await driven.refresh();
  await realPages(events.length);
});

it('says how to force a URL of a trap, and then keeps its document', async () => {
  const { driven, site, indexed } = await crawlGenerated(ENDLESS['a pager that counts on past its last page'][0]);
  const [{ url }] = await driven.urls({ outcome: 'trap' });
  expect((await driven.explain(url)).explanation).toMatch(/crawler trap.*`\/page\/#`.*--fetch-first/);
  expect(await driven.explain(site.url('/page/9000'))).toMatchObject({ known: false, outcome: 'trap' });
  await driven.collection.act('fetch-first', { url });
  await driven.crawl();
  await driven.refresh();
  expect(await indexed()).toContain(new URL(url).pathname);
});

it.skipIf(!hasService('postgres'))('ends on PostgreSQL too', async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.close());
  for (const name of ['filters in the query', 'a session id in the query']) {
    const { realPages } = await crawlGenerated(ENDLESS[name][0], {}, await postgres.createDatabase());
    expect((await realPages(ENDLESS[name][1])).others).toBeLessThanOrEqual(ENDLESS[name][2]);
  }
});

describe('large honest sites survive', () => {
  it('500 short products under one script, of which the first 150 are sold out', async () => {
    const { realPages } = await crawlGenerated(({ pathname, searchParams }) => {
      const n = Number(searchParams.get('id')) - 150;
      if (pathname === '/') return home(650, (id) => `/show?id=${id}`);
      return (
        pathname === '/show' && n >= -150 && framed('Product', n < 0 ? '<p>Sold out.</p>' : `<p>Part ${code(n)}.</p>`)
      );
    });
    await realPages(500);
  });

  it('300 products that differ only in their prices, each linked from the one before', async () => {
    const { indexed } = await crawlGenerated(({ searchParams }) => {
      const id = Number(searchParams.get('id'));
      return (
        id < 300 && framed(`Product ${id}`, `<p>Steel. Price: $${10 + id}.99</p>${anchor(`/?id=${id + 1}`, 'Next')}`)
      );
    });
    expect(await indexed()).toHaveLength(300);
  });

  it('200 pages of pagination by an opaque cursor', async () => {
    const cursors = range(200).map(opaque);
    const { realPages } = await crawlGenerated(({ pathname, searchParams }) => {
      if (pathname !== '/') return articleAt(pathname, 200);
      const page = Math.max(0, cursors.indexOf(searchParams.get('after')));
      return framed(
        'Archive',
        anchor(`/read/${page}`, 'Read') + (page < 199 ? anchor(`/?after=${cursors[page + 1]}`, 'Older') : ''),
      );
    });
    await realPages(200);
  });

  it('the few translations of a site whose other pages ignore the language', async () => {
    const { realPages } = await crawlGenerated(({ pathname, searchParams }) => {
      const n = numberIn(pathname, /^\/read\/(\d+)$/);
      if (pathname === '/') return home(60, (one) => `/read/${one}`);
      const isTranslated = searchParams.get('lang') === 'ja' && n >= 55;
      return (
        n < 60 &&
        article(
          isTranslated ? n + 5 : n,
          ['de', 'fr', 'it', 'ja'].map((lang) => anchor(`?lang=${lang}`, lang)).join(''),
        )
      );
    });
    await realPages(65);
  });

  it('300 pages that differ only in their numbers, each linked from the one before', async () => {
    const { indexed } = await crawlGenerated(({ searchParams }) => {
      const day = Number(searchParams.get('day'));
      const levels = range(6).map((hour) => `<tr><td>Gauge</td><td>${1000 + day * 6 + hour + 2000}</td></tr>`);
      return (
        day < 300 && framed('Water levels', `<table>${levels.join('')}</table>${anchor(`/?day=${day + 1}`, 'Next')}`)
      );
    });
    expect(await indexed()).toHaveLength(300);
  });

  it('300 pages of bare pagination, although a sitemap lists the first two thirds of their entries', async () => {
    const { site, driven, realPages } = await crawlGenerated(
      ({ pathname, searchParams }, request) => {
        const page = Number(searchParams.get('page'));
        if (pathname === '/map.txt')
          return respond(
            200,
            { 'content-type': 'text/plain' },
            range(200)
              .map((n) => `http://${request.headers.host}/read/${n}`)
              .join('\n'),
          );
        if (pathname !== '/') return articleAt(pathname, 300);
        return framed(
          'Archive',
          anchor(`/read/${page}`, 'Read') + (page < 299 ? anchor(`/?page=${page + 1}`, 'Older') : ''),
        );
      },
      { maxPages: 1 },
    );
    site.routes['/robots.txt'] = respond(200, {}, `Sitemap: ${site.url('/map.txt')}`);
    await driven.refresh({ maxPages: null });
    await realPages(300);
  });
});
