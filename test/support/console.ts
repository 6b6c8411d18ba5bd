import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { startServer, TOKEN } from './server.js';
import { servicePath } from './services.js';
import { html, links, redirect, respond, startSite, text } from './site.js';

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** Starts one Chromium for a suite, and returns a function that makes a fresh profile in it. */
export function suiteBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: servicePath('chromium'), args: QUIET });
  });
  afterAll(() => browser?.close());
  return (options) =>
    browser.newContext({ viewport: { width: 1280, height: 900 }, reducedMotion: 'reduce', ...options });
}

/**
 * One Chromium for a suite. Returns a function that opens the console in a fresh profile. A test fails if its pages
 * break the content security policy, throw, open a dialog or ask any other server for anything.
 */
export function consoleBrowser() {
  const newContext = suiteBrowser();

  return async function openConsole(server, hash = '', { token = TOKEN, ...options } = {}) {
    const context = await newContext(options);
    const faults = [];
    const requests = [];
    context.on('request', (request) => requests.push(request.url()));
    context.on('weberror', (error) => faults.push(String(error.error())));
    context.on('console', (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
    context.on('dialog', (dialog) => {
      if (dialog.type() !== 'beforeunload') faults.push(`dialog: ${dialog.message()}`);
      return dialog.accept();
    });
    onTestFinished(async () => {
      await context.close();
      expect([...faults, ...requests.filter((url) => new URL(url).origin !== server.origin)]).toEqual([]);
    });

    const page = await context.newPage();
    const visit = (to) => page.goto(`${server.origin}/${to}`);
    await visit(`${token ? `?token=${token}` : ''}${hash}`);
    const press = (name, role = 'button') => page.getByRole(role, { name, exact: true }).click();
    return {
      page,
      faults,
      requests,
      visit,
      press,
      /** Waits until the page's main part, or the given one, has this text. */
      sees: (words, within = page.locator('main')) => expect.poll(() => within.innerText()).toMatch(words),
      async choose(menu, item) {
        await press(menu);
        await page.getByRole('menuitem', { name: item }).click();
      },
      /** The URLs in the URL browser's table. */
      listed: () =>
        page.locator('[aria-busy=false] .url-table .url').evaluateAll((all) => all.map(({ title }) => title)),
    };
  };
}

/** A server with the collection `shop`, crawled to its end: a small site with every group of outcomes. */
export async function crawledShop(settings = {}) {
  const site = await startSite({
    '/robots.txt': text('User-agent: *\nDisallow: /drafts\n'),
    '/': html(
      'home',
      links('/nets', '/boats', '/old', '/gone', '/drafts/1', '/notes.txt', 'http://127.0.0.2:9/elsewhere'),
    ),
    '/nets': html('nets', links('/nets/purse', '/secret')),
    '/nets/purse': html('purse', `<h2>Rigging</h2><p>${'A purse seine closes at the bottom. '.repeat(60)}</p>`),
    '/boats': html('bateaux').replace('lang="en"', 'lang="fr"'),
    '/old': redirect('/nets'),
    '/secret': respond(403),
    '/notes.txt': text('Notes on mending.'),
  });
  const server = await startServer();
  const shop = server.collection('shop');
  await shop.crawl({ seeds: [site.url()], ...settings });
  return { site, server, shop };
}
