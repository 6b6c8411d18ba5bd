import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { violations } from '../support/accessibility.js';
import { consoleBrowser, crawledShop } from '../support/console.js';
import { startServer } from '../support/server.js';
import { hasService } from '../support/services.js';
import { html, links, startSite } from '../support/site.js';
import { visitorsBrowser } from './visitor.js';

test('the widget is served without the token, compressed to under 15 kB, and can be cached', async () => {
  const { origin } = await startServer();
  const response = await fetch(`${origin}/widget.js`);
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-encoding': 'gzip',
    'content-type': 'text/javascript; charset=utf-8',
    'cache-control': 'public, max-age=3600',
  });
  expect(gzipSync(await response.text()).length).toBeLessThan(15_000);
  const again = await fetch(`${origin}/widget.js`, { headers: { 'if-none-match': response.headers.get('etag') } });
  expect(again.status).toBe(304);
});

describe.skipIf(!hasService('chromium'))('a search box on a crawled site', () => {
  const openPage = visitorsBrowser();

  async function crawledManual() {
    const part = (id, heading, words) => `<h2 id="${id}">${heading}</h2><p>${`${words} `.repeat(8)}</p>`;
    const site = await startSite(
      {
        '/': html('home', links('/guide/vacuum', '/reference/commands')),
        '/guide/vacuum': html(
          'Routine vacuum',
          part('space', 'Disk space', 'A vacuum frees the space of dead rows.') +
            part('daemon', 'The daemon', 'The daemon starts a vacuum when enough rows have changed.'),
        ),
        '/reference/commands': html('Commands', part('full', 'Full', 'A full vacuum rewrites the table.')),
      },
      '127.0.0.2',
    );
    const server = await startServer();
    const docs = server.collection('docs');
    await docs.crawl({ seeds: [site.url()] });
    const { key } = (await docs.call('PUT', '/search-key', { origins: [site.origin] })).body;
    return { site, server, docs, attributes: `collection="docs" search-key="${key}"` };
  }

  test('corrects a typo, filters, and lands on a section', async () => {
    const { site, server, docs, attributes } = await crawledManual();
    const { page, input, says, press } = await openPage(server.origin, attributes, { site });
    await input.pressSequentially('vacuun ');
    await says('2 results Searched instead for “vacuum');
    const first = page.getByRole('group').first();
    expect(await first.locator('.title mark').allTextContents()).toEqual(['vacuum']);
    expect(await first.getByRole('option').count()).toBeGreaterThan(1);
    await press('Folder');
    await press('reference');
    await says('1 result ');
    expect(await violations(page)).toEqual([]);
    await expect
      .poll(async () => (await docs.get('/search-log')).commonest)
      .toMatchObject([{ query: 'vacuun', count: 1 }]);

    await press('Clear filters');
    await input.fill('daem');
    await input.press('Enter');
    await page.waitForURL(site.url('/guide/vacuum#daemon'));
  });

  test('gets nothing on an origin that is not listed, and tells the owner why', async () => {
    const { server, attributes } = await crawledManual();
    const { site, input, says, errors } = await openPage(server.origin, attributes);
    await input.fill('vacuum');
    await says('not available');
    expect(errors.splice(0)).toEqual([expect.stringContaining(`${site.origin} is among the key's origins`)]);
  });
});

describe.skipIf(!hasService('chromium'))("the console's search box page", () => {
  const openConsole = consoleBrowser();

  test('makes a key, shows the widget, the snippet and the log, and rotates and revokes the key', async () => {
    const { site, server, shop } = await crawledShop();
    const { page, sees, press } = await openConsole(server, '#/collections/shop/search-box', {
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    const origins = page.getByLabel('Sites that may show the box');
    expect(await origins.inputValue()).toBe(site.origin);
    await origins.fill('ftp://example.com');
    await press('Make a search key');
    await sees('is no origin');
    await origins.fill(site.origin);
    await press('Make a search key');
    await sees('Paste this');
    const { key } = await shop.get('/search-key');

    await page.getByRole('combobox').fill('purse');
    await page.getByRole('option').first().waitFor();
    await page.getByRole('combobox').fill('zzzqqq');
    await sees(/purse\s+1\s+1/, page.getByRole('region', { name: 'Commonest searches' }));
    await sees(/zzzqqq\s+1\s+0/, page.getByRole('region', { name: 'Searches that found nothing' }));
    expect(await violations(page)).toEqual([]);
    await press('Clear the log');
    await press('Clear');
    await sees('Nobody has searched');

    await press('Ctrl-K');
    await press('Copy');
    await sees('The snippet is copied');
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
      `<script src="${server.origin}/widget.js" defer></script>\n` +
        `<seine-search collection="shop" search-key="${key}" mode="dialog"></seine-search>`,
    );

    await press('Rotate');
    await press('Rotate the key');
    await sees('The key is replaced');
    const rotated = await shop.get('/search-key');
    expect(rotated.key).not.toBe(key);
    await sees(`search-key="${rotated.key}"`);
    await press('Revoke');
    await press('Revoke the key');
    await sees('Nothing is public yet');
    expect((await shop.get('/search-key')).key).toBeNull();
  });

  test('asks for consent if the collection has credentials, and again for new ones', async () => {
    const { site, server, shop } = await crawledShop();
    await shop.put({ credentials: [{ host: site.host, token: 'secret' }] });
    const { page, sees, press } = await openConsole(server, '#/collections/shop/search-box');
    const consent = page.getByLabel('Everything in this collection may be public');
    await sees(`a token for ${site.host}`);
    expect(await page.getByRole('button', { name: 'Make a search key' }).isDisabled()).toBe(true);
    await consent.check();
    await press('Make a search key');
    await sees('Paste this');

    await shop.put({ credentials: [{ host: site.host, username: 'staff', password: 'secret' }] });
    await page.reload();
    await sees('The key is suspended');
    expect(await violations(page)).toEqual([]);
    await consent.check();
    await press('Save');
    await page.getByRole('combobox').waitFor();
  });
});
