import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { violations } from './support/accessibility.js';
import { consoleBrowser } from './support/console.js';
import { pushed } from './support/enqueue.js';
import { prose } from './support/prose.js';
import { startServer } from './support/server.js';
import { hasService } from './support/services.js';
import { html, links, respond, startSite } from './support/site.js';

async function refresh(shop) {
  const { round } = await shop.status();
  await shop.post('/start', { mode: 'refresh-inplace' });
  await shop.statusWhen((now) => now.round > round && now.complete && now.idle);
}

describe.skipIf(!hasService('chromium'))('the console: links and changes', () => {
  const openConsole = consoleBrowser();

  test('a broken link is found with its pages and text, and is gone once it is repaired', async () => {
    const other = await startSite({}, '127.0.0.2');
    const site = await startSite({
      '/': html('home', links('/nets', '/boats', other.url('/partner'))),
      '/nets': html('nets', '<a href="/gone">Price list &lt;img src=x&gt;</a>'),
      '/boats': html('boats', '<a href="/gone">Our prices</a>'),
    });
    const server = await startServer();
    const shop = server.collection('shop');
    await shop.crawl({ seeds: [site.url()] });
    const { page, press, sees } = await openConsole(server, '#/collections/shop/overview');
    await press('Links', 'link');
    await sees(/\/gone.*404.*linked from 2 pages.*Price list <img src=x>.*Our prices/s);
    await press('Check them');
    await sees('/partner');
    expect(await violations(page)).toEqual([]);
    const [download] = await Promise.all([page.waitForEvent('download'), press('Download CSV')]);
    expect(readFileSync(await download.path(), 'utf8')).toContain(
      `${site.url('/boats')},${site.url('/gone')},Our prices`,
    );

    site.routes['/'] = html('home', links('/nets'));
    site.routes['/nets'] = html('nets');
    await refresh(shop);
    await sees('linked from 1 page\n');
    await page.getByTitle(site.url('/gone')).click();
    await sees(/boats\s+Our prices\s+Broken/, page.getByRole('table', { name: 'Links to this URL' }));
    await sees('Linked from /boats.');
    await press('Links', 'link');
    await press('Orphans', 'link');
    await sees('/boats', page.getByRole('table', { name: 'Orphans' }));
  });

  test("a round's added, changed and deleted counts each open their list, and a changed page shows its edit", async () => {
    const paths = Array.from({ length: 120 }, (_, n) => `/p/${n}`);
    const article = (path, more = '') =>
      html(`page${path.slice(3)}x`, `<p>${prose(Number.parseInt(path.slice(3), 36))}</p>${more}`);
    const site = await startSite({
      '/': html('home', links(...paths)),
      ...Object.fromEntries(paths.map((path) => [path, article(path)])),
      '/p/0': article('/p/0', '<p>The first ferry leaves at six in the morning.</p>'),
    });
    const server = await startServer();
    const shop = server.collection('shop');
    await shop.crawl({ seeds: [site.url()] });
    for (const path of paths.slice(-22)) site.routes[path] = respond(404);
    const added = ['/p/new1', '/p/new2', '/p/new3'];
    for (const path of added) site.routes[path] = article(path);
    site.routes['/p/0'] = article('/p/0', '<p>The first ferry leaves at seven in the morning.</p>').replace(
      '<main>',
      `<nav>${links(...added)}</nav><main>`,
    );
    await refresh(shop);

    const { page, press, sees } = await openConsole(server, '#/collections/shop/overview');
    const counts = page.getByRole('table', { name: 'Rounds' }).locator('a[href*="changes?round=2"]');
    await expect.poll(() => counts.allInnerTexts()).toEqual(['3', '1', '22']);
    await sees(/\b124\s+3\s+1\s+22\s+22\b/, page.getByRole('table', { name: 'Rounds' }));
    const listed = (count) => expect.poll(() => page.locator('.finding').count()).toBe(count);
    await counts.last().click();
    await listed(22);
    await sees('HTTP 404');
    await press('Added 3', 'link');
    await listed(3);
    await press('Changed 1', 'link');
    await expect.poll(() => page.locator('del, ins').allInnerTexts()).toEqual(['six', 'seven']);
    expect(await violations(page)).toEqual([]);
    await page.getByLabel('Round', { exact: true }).selectOption('1');
    await listed(50);
    await press('Next');
    await sees('Page 2');
    await press('Next');
    await listed(21);
  });

  test('the changes follow a listed page that changes again, and say so if the round in the address is not kept', async () => {
    const site = await startSite({ '/': html('home') });
    const server = await startServer();
    const shop = server.collection('shop');
    await shop.crawl({ seeds: [site.url()] });
    const push = (text) => shop.post('/enqueue', pushed('app://notice', text, { synchronization: 'indexed' }));
    await push('Ferry at six');
    await refresh(shop);
    await push('Ferry at seven');
    const { sees, visit } = await openConsole(server, '#/collections/shop/changes');
    await sees('seven');
    await push('Ferry at eight');
    await sees('eight');
    await visit('#/collections/shop/changes?round=77');
    await sees('Round 77 is not among the rounds that can be shown, so this is the latest.');
  });
});
