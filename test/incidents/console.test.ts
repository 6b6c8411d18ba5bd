import { describe, expect, test } from 'vitest';
import { consoleBrowser } from '../support/console.js';
import { startServer } from '../support/server.js';
import { hasService } from '../support/services.js';
import { respond } from '../support/site.js';
import { startTroubledSite } from './troubled-site.js';

async function serverWithIncident() {
  const { site, state } = await startTroubledSite();
  const server = await startServer();
  const locks = server.collection('locks');
  await locks.crawl({ seeds: [site.url()] });
  state.trouble = ({ path }) => path.startsWith('/weirs/') && respond(404);
  await locks.post('/start', { mode: 'refresh-inplace' });
  await locks.statusWhen((status) => status.incidents[0]?.pages === 15 && status.idle);
  return { site, server, locks };
}

test('the metrics count an incident, its pages and its beginning', async () => {
  const { server, locks } = await serverWithIncident();
  const { text } = await server.call('GET', '/metrics');
  const began = Math.floor(Date.parse((await locks.status()).incidents[0].since) / 1000);
  expect(text).toContain('seine_incidents{collection="locks"} 1\n');
  expect(text).toContain('seine_held_documents{collection="locks"} 15\n');
  expect(text).toContain('seine_incident_pages{collection="locks",cause="gone"} 15\n');
  expect(text).toContain(`seine_incident_start_time_seconds{collection="locks",cause="gone"} ${began}\n`);
});

describe.skipIf(!hasService('chromium'))('the console', () => {
  const openConsole = consoleBrowser();

  test('shows an incident, lists its pages, and accepts it', async () => {
    const { site, server, locks } = await serverWithIncident();
    const { page, sees, press, listed } = await openConsole(server);
    await sees('1 incident');
    await press('locks', 'link');
    await sees(`15 pages under ${site.url('/weirs/')} said that they are gone`);
    await press('See the pages', 'link');
    await expect.poll(listed).toHaveLength(15);
    await page.goBack();
    await press('Accept the change');
    await press('Release the pages');
    expect(await locks.statusWhen((status) => !status['n-incidents'])).toMatchObject({ 'n-documents': 31 });
    await expect.poll(() => page.locator('main').innerText()).not.toContain('Incident on');
  });
});
