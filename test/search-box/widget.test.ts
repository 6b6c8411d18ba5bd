import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { violations } from '../support/accessibility.js';
import { until } from '../support/server.js';
import { hasService } from '../support/services.js';
import { html, respond, startSite } from '../support/site.js';
import { visitorsBrowser } from './visitor.js';

const KEY = 'search-key="pub_0123456789abcdef"';
const marks = (text: string) => [...text.matchAll(/vacuum/gi)].map(({ index }) => [index, index + 6]);
const section = (link: string, headings: string[], snippet: string) => ({
  link,
  headings,
  snippet,
  highlights: marks(snippet),
});

const hit = (url: string, title: string, rest = {}) => ({
  url,
  title,
  titleHighlights: marks(title),
  ...section(url, [], 'Plain vacuum reclaims space, and can run beside reading and writing.'),
  score: 1,
  date: '2025-03-01T00:00:00.000Z',
  sections: [],
  ...rest,
});

const counts = (values) => Object.entries(values).map(([value, count]) => ({ value, count }));
const NOTHING = { total: 0, next: null, corrected: null, partial: false, facets: {}, hits: [] };

const manual = ({ url }) => ({
  ...NOTHING,
  total: 1234,
  next: '2',
  facets: {
    folder: counts({ '/guide/': 1200, '/reference/': 34 }),
    host: counts({ 'docs.example.com': 1234 }),
    language: counts({ en: 1230, de: 4 }),
    date: counts({ 2025: 1234 }),
  },
  hits: [
    hit(url('/routine'), '🧹 Routine Vacuuming', {
      ...section(url('/routine#basics'), ['🧹 Routine Vacuuming', 'Upkeep', 'Basics'], 'Run vacuum on every table.'),
      sections: [section(url('/routine#daemon'), ['The daemon'], `${'It waits. '.repeat(20)}Then it starts a vacuum.`)],
    }),
    hit(url(`/${'long-address-'.repeat(20)}`), `vacuumdb_${'unbroken'.repeat(20)}`),
  ],
});

describe.skipIf(!hasService('chromium'))('the widget', () => {
  const openPage = visitorsBrowser();

  /** The server is a mock, under a path as behind a proxy, so that a test can choose each reply and its moment. */
  async function open(attributes = '', options = {}) {
    const site = await startSite({ '*': html('elsewhere') }, '127.0.0.2');
    const mock = { asked: [], answer: (_query) => manual(site) };
    const server = await startSite({
      '/seine/widget.js': respond(200, { 'content-type': 'text/javascript' }, readFileSync('dist/widget/widget.js')),
      async '*'(request, response) {
        const { pathname, searchParams } = new URL(request.url, server.origin);
        if (pathname !== '/seine/api/collections/default/search') return response.writeHead(404).end();
        mock.asked.push(searchParams);
        const { status = 200, ...body } = await mock.answer(searchParams);
        const headers = { 'access-control-allow-origin': site.origin, 'access-control-expose-headers': 'retry-after' };
        response.writeHead(status, { ...headers, 'retry-after': '1' }).end(JSON.stringify(body));
      },
    });
    return { mock, ...(await openPage(server.url('/seine'), attributes || KEY, { site, ...options })) };
  }

  test('shows pages and their sections, and is used by keyboard alone', async () => {
    const { site, mock, page, input, says, active } = await open();
    await page.keyboard.press('Tab');
    await page.keyboard.type('vacuum ');
    await until(() => mock.asked.at(-1)?.get('q') === 'vacuum ');
    await says('1,234 results');
    await page.locator('#hits:not([aria-busy])').waitFor();
    expect(await input.getAttribute('aria-expanded')).toBe('true');
    const first = page.getByRole('group', { name: 'Routine Vacuuming' });
    expect(await first.locator('mark').allTextContents()).toEqual(['Vacuum', 'vacuum', 'vacuum']);
    expect(await first.locator('.headings').allTextContents()).toEqual(['Upkeep › Basics', 'The daemon']);
    expect(await first.locator('.snippet').last().textContent()).toMatch(/^…(It|waits).{40,60}vacuum\.$/);

    mock.answer = () => ({ ...manual(site), next: null, hits: [manual(site).hits[1], hit(site.url('/full'), 'Full')] });
    await page.keyboard.press('ArrowUp');
    expect(await active()).toBe('More results');
    await page.keyboard.press('Enter');
    await expect.poll(active).toMatch(/^Full/);
    expect(mock.asked.at(-1).get('after')).toBe('2');
    expect(await page.getByRole('option').count()).toBe(4);

    for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
    await page.waitForURL(site.url('/routine#daemon'));
  });

  test('shows only the latest reply, and Enter waits for it', async () => {
    const { site, mock, page, input, says } = await open();
    await input.fill('vacuum');
    await says('1,234');
    const held = new Map();
    mock.answer = (query) => new Promise((resolve) => held.set(query.get('q'), resolve));
    for (const q of ['old', 'new']) {
      await input.fill(q);
      await until(() => held.has(q));
    }
    await input.press('Enter');
    for (const [q, resolve] of held) resolve({ ...NOTHING, total: 1, hits: [hit(site.url(`/${q}`), q)] });
    await expect.poll(() => page.url()).toBe(site.url('/new'));
  });

  test('filters and sorts, and keeps a filter that leaves nothing within reach', async () => {
    const { mock, page, input, says, press } = await open();
    const filters = () => mock.asked.at(-1).getAll('filter');
    await input.fill('vacuum');
    await says('1,234');
    expect(await page.locator('.fields button').allTextContents()).toEqual(['Folder', 'Language', 'Newest first']);
    for (const name of ['Folder', '/guide/', '/reference/', 'Language', 'German']) await press(name);
    await expect.poll(filters).toEqual(['folder=/guide/', 'folder=/reference/', 'language=de']);
    await press('Newest first');
    await page.getByText('Mar 1, 2025 · /routine').waitFor();
    expect(mock.asked.at(-1).get('sort')).toBe('date');
    expect(await page.locator('button:focus').textContent()).toBe('Newest first');

    mock.answer = () => NOTHING;
    await input.fill('zzz');
    await says('No results for “zzz”.');
    expect(await page.getByRole('button', { name: 'German' }).getAttribute('aria-pressed')).toBe('true');
    await press('Clear filters');
    await expect.poll(filters).toEqual([]);
    expect(await page.locator('input:focus').count()).toBe(1);
    await input.press('Escape');
    await says(/^$/);
  });

  test("takes a fixed filter, a choice of facets, and the page's language and labels", async () => {
    const { site, mock, page, input, says } = await open(
      `${KEY} lang="pl" filter="folder=/guide/" facets="folder language" label-search="Szukaj" label-facet-language="Język"
      label-results="{count} wyników" label-results-few="{count} wyniki" label-corrected="Szukano: {query}."`,
    );
    mock.answer = () => ({ ...manual(site), total: 3, corrected: 'vacuum $&', partial: true });
    await input.fill('vacum');
    await says('3 wyniki Szukano: vacuum $&. No page has every word.');
    expect(mock.asked.at(-1).getAll('filter')).toEqual(['folder=/guide/']);
    expect(await page.locator('.fields button').allTextContents()).toEqual(['Język']);
    await page.getByRole('button', { name: 'Język' }).click();
    expect(await page.locator('.value').allTextContents()).toEqual(['angielski', 'niemiecki']);
    await page.locator('seine-search').evaluate((box) => box.setAttribute('label-search', 'Znajdź'));
    expect(await input.getAttribute('placeholder')).toBe('Znajdź');
  });

  test('keeps crawled text as text, and links only to http and https', async () => {
    const { site, mock, page, input, says, press } = await open();
    const markup = '<img src=/x onerror="document.title=1"><b>vacuum</b>';
    const links = ['javascript:document.title=1', ' javascript:1//http://a', 'data:text/html,a', 'app://notes/1'];
    mock.answer = () => ({
      ...NOTHING,
      total: 4,
      corrected: markup,
      facets: { [markup]: counts({ [markup]: 1, other: 1 }) },
      hits: links.map((link) =>
        hit(link, markup, { snippet: markup, sections: [section(link, ['a', markup], markup)] }),
      ),
    });
    await input.fill('vacuum');
    await says(markup);
    await press(markup);
    expect(await page.locator('.title').first().textContent()).toBe(markup);
    expect(await page.locator('.value').first().textContent()).toBe(markup);
    expect(await page.locator('img, b, [href]').count()).toBe(0);
    await input.press('Enter');
    expect([page.url(), await page.title()]).toEqual([site.url('/search'), 'Manual']);
  });

  test('waits out a rate limit, and says when a search fails', async () => {
    const { site, mock, input, says, press, errors } = await open();
    const answerWith = async (reply, words) => {
      mock.answer = () => reply;
      await input.pressSequentially('a');
      await says(words);
    };
    await answerWith({ status: 429 }, 'Search is busy');
    mock.answer = () => manual(site);
    await says('1,234');
    await answerWith({ status: 400, error: { field: 'q', message: 'Too many words.' } }, 'Use fewer words');
    await answerWith({ total: 'no search results' }, 'not available');
    expect(errors.splice(0)).toEqual(['Seine: Too many words.', expect.stringMatching(/^Seine: /)]);
    await answerWith({ status: 503 }, 'not available');
    await until(() => errors.length);
    mock.answer = () => manual(site);
    await press('Try again');
    await says('1,234');
    expect(errors.splice(0)).toEqual(['Seine: The server answered with status 503.']);
  });

  test.each([
    ['collection="docs"', 'needs the attribute search-key'],
    [`${KEY} mode="popup"`, 'inline or dialog, not "popup"'],
  ])('says what is wrong with %s', async (attributes, message) => {
    const { errors } = await open(attributes);
    await until(() => errors.length);
    expect(errors.splice(0)).toEqual([expect.stringContaining(message)]);
  });

  test("opens with Ctrl-K, closes in every usual way, and keeps typing from the page's shortcuts", async () => {
    const { site, mock, page, input, says, press } = await open(`${KEY} mode="dialog"`, {
      body: '<a href="/">Home</a>',
    });
    mock.answer = () => ({ ...NOTHING, total: 1, hits: [hit(site.url('/search#here'), 'This page')] });
    await page.evaluate(() => addEventListener('keydown', ({ key }) => key === 'v' && document.write('shortcut')));
    const home = page.getByRole('link', { name: 'Home' });
    await home.focus();
    await page.keyboard.press('Control+k');
    await page.keyboard.type('vacuum');
    await says('1 result ');
    await page.keyboard.press('Escape');
    expect(await home.and(page.locator(':focus')).count()).toBe(1);

    for (const close of [
      () => page.keyboard.press('Control+k'),
      () => page.mouse.click(5, 5),
      () => press('Close'),
      () => page.keyboard.press('Enter'),
    ]) {
      await press('Search');
      expect(await input.inputValue()).toBe('vacuum');
      await close();
      await page.getByRole('dialog').waitFor({ state: 'hidden' });
    }
    expect(page.url()).toBe(site.url('/search#here'));
    await page.locator('seine-search').evaluate((box) => box.remove());
    const taken = () => !dispatchEvent(new KeyboardEvent('keydown', { key: 'k', ctrlKey: true, cancelable: true }));
    expect(await page.evaluate(taken)).toBe(false);
  });

  test("takes its colours from the page's variables, its color scheme, or else the visitor's", async () => {
    const { page } = await open(KEY, { colorScheme: 'dark' });
    const background = () => page.locator('.box').evaluate((box) => getComputedStyle(box).backgroundColor);
    const style = (name, value) =>
      page.locator('html').evaluate((root, pair) => root.style.setProperty(...pair), [name, value]);
    expect(await background()).toBe('rgb(23, 28, 35)');
    await style('color-scheme', 'light');
    expect(await background()).toBe('rgb(255, 255, 255)');
    await style('--seine-background', 'rgb(1, 2, 3)');
    expect(await background()).toBe('rgb(1, 2, 3)');
  });

  const PHONE = { viewport: { width: 320, height: 640 }, isMobile: true, hasTouch: true };
  test.each([
    ['inline', { colorScheme: 'light' }],
    ['inline', { colorScheme: 'dark', ...PHONE }],
    ['dialog', { colorScheme: 'dark' }],
    ['dialog', { colorScheme: 'light', ...PHONE }],
  ])('passes the accessibility scan and fits: %s %j', async (mode, options) => {
    const { mock, page, input, says, press } = await open(`${KEY} mode="${mode}"`, options);
    const faults = await violations(page);
    if (mode === 'dialog') await press('Search');
    await input.fill('vacuum');
    await says('1,234');
    await press('Folder');
    await press('/guide/');
    await page.locator('#hits:not([aria-busy])').waitFor();
    faults.push(...(await violations(page)));
    const overflows = (element) => element.scrollWidth > element.clientWidth;
    for (const part of ['html', '.box', '#hits'])
      expect(await page.locator(part).evaluate(overflows), part).toBe(false);
    mock.answer = () => NOTHING;
    await input.fill('zzz');
    await says('No results');
    expect([...faults, ...(await violations(page))]).toEqual([]);
  });
});
