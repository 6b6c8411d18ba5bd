import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scratchFolder } from '../support/scratch-files.js';
import { hasService } from '../support/services.js';
import { postgresForSuite } from '../support/services-postgres.js';
import { html, redirect, respond } from '../support/site.js';
import { crawledSite, entries, notice, signIn } from './troubled-site.js';

const OUTAGES = {
  'a notice': ({ isPage }) => isPage && notice,
  '404 in one folder': ({ path }) => path.startsWith('/weirs/') && respond(404),
  'a redirect to a sign-in page': ({ path }) => (path === '/sso' ? signIn : redirect('/sso', 302)),
};
const REVISITS = { refetchInterval: '1s', refetchMin: '1s', refetchMax: '2s' };

/** Each outage in turn meets a crawler that stays up, and then a real removal and a real rewrite do. */
async function weather({ state, feed, driven, site, rewrite }) {
  const incidents = async () => (await driven.status())['n-incidents'];
  for (const [name, trouble] of Object.entries(OUTAGES)) {
    state.trouble = trouble;
    await expect.poll(incidents, { message: name }).toBe(1);
    const requests = site.log.length;
    await expect.poll(() => site.log.length).toBeGreaterThan(requests + 60);
    state.trouble = () => undefined;
    await expect.poll(async () => (await driven.status())['n-held-deletions'] + (await incidents())).toBe(0);
    expect(await feed(), name).toEqual([]);
  }
  state.trouble = ({ n }) => n === 3 && respond(404);
  rewrite('/locks/6');
  const seen = [];
  await expect
    .poll(async () => (seen.push(...(await feed())) ? seen.sort() : []))
    .toEqual(['delete /locks/3', 'upsert /locks/6']);
}

it('protects a crawler that stays up', async () => {
  const crawled = await crawledSite({ settings: REVISITS });
  await crawled.driven.stayUp();
  await weather(crawled);
});

it('ends a health check although its pages are due again as soon as they have been visited', async () => {
  const settings = { refetchInterval: '1ms', refetchMin: '1ms', refetchMax: '1ms', indexBuffer: 1 };
  const { state, feed, driven, edit } = await crawledSite({ size: 9, settings });
  await driven.stayUp();
  // A very short new page is doubted, and a removal is held, until other pages have shown the site to be healthy.
  state.trouble = ({ path, n }) => (path === '/locks/new' ? html('newcomer') : n === 3 && respond(404));
  state.extraLinks = ['/locks/new'];
  edit('/');
  const seen = [];
  await expect
    .poll(async () => (seen.push(...(await feed())) ? seen.sort() : []))
    .toEqual(['delete /locks/3', 'upsert /', 'upsert /locks/new']);
});

it('finds an incident of a large site from the first page that meets it, with a few dozen requests', async () => {
  const { state, feed, driven, site } = await crawledSite({ size: 600, settings: { perHost: 16 } });
  await driven.stayUp();
  state.trouble = () => respond(404);
  const before = site.log.length;
  await driven.collection.act('fetch-first', { url: site.url('/locks/300') });
  await expect.poll(async () => (await driven.status()).incidents).toMatchObject([{ cause: 'gone' }]);
  expect(site.log.length - before).toBeLessThan(120);
  expect(await feed()).toEqual([]);
});

it.each([3, 20, 47])('loses nothing when the process is killed at request %i of an outage', async (at) => {
  const { state, feed, driven } = await crawledSite({ settings: { indexBuffer: 2 } });
  const { child, done } = driven.seine.start('crawl', '--refresh');
  state.requests = 0;
  state.trouble = ({ count, isPage }) => {
    if (count === at) child.kill('SIGKILL');
    return isPage && notice;
  };
  expect((await done).signal).toBe('SIGKILL');
  expect(await feed()).toEqual([]);
  expect((await driven.seine.run('crawl')).code).toBe(3);
  expect(await feed()).toEqual([]);
});

it('tells the operator in the summary, status, explain and the session command, and takes the release that it names', async () => {
  const folder = scratchFolder();
  const events = join(folder, 'events');
  const { state, feed, driven, site, inner } = await crawledSite({ settings: { sessionCommand: `cat > '${events}'` } });
  state.trouble = OUTAGES['404 in one folder'];
  const { code, stderr } = await driven.seine.run('crawl', '--refresh', '--quiet');
  const told = new RegExp(
    `15 pages under ${site.url('/weirs/')} said that they are gone, since \\d{4}-.*Z\\. One is ${site.url('/weirs/')}\\d+: HTTP 404`,
  );
  const accept = ['urls', '--release', '--host', site.host, '--text', site.url('/weirs/')];
  expect(code).toBe(3);
  for (const output of [
    stderr,
    await driven.seine.text('status'),
    await driven.seine.text('explain', site.url('/weirs/1')),
  ]) {
    expect(output).toMatch(told);
    expect(output).toContain(accept.join(' '));
  }
  expect(JSON.parse(readFileSync(events, 'utf8')).session.incidents).toMatchObject([
    { cause: 'gone', pages: 15, message: expect.stringMatching(told), accept: `seine ${accept.join(' ')}` },
  ]);
  const weirs = inner.filter((path) => path.startsWith('/weirs/'));
  expect(site.paths(await driven.seine.urls('--held'))).toEqual(weirs.toSorted());

  expect(await driven.seine.text(...accept)).toBe('15 URLs released.\n');
  expect(await driven.seine.status()).toMatchObject({ 'n-incidents': 0, 'n-held-deletions': 0 });
  expect(await feed()).toEqual(entries('delete', weirs));
  expect((await driven.seine.run('crawl', '--refresh')).code).toBe(0);
});

it('stores the new text of a mass collapse once the operator has released it', async () => {
  const { state, feed, driven, refreshOn, inner } = await crawledSite();
  state.trouble = ({ n }) =>
    n >= 0 && `<title>Teaser ${n}</title><p>Teaser ${'abcdefghij'[n % 10]}${'klmno'[Math.floor(n / 10)]}.</p>`;
  expect(await refreshOn(1)).toMatchObject([{ cause: 'collapse' }]);
  expect(await driven.collection.act('release', {})).toBe(45);
  expect((await driven.status())['n-incidents']).toBe(0);
  await driven.crawl();
  expect(await feed()).toEqual(entries('upsert', inner));
});

describe.skipIf(!hasService('postgres'))('on PostgreSQL', () => {
  const postgres = postgresForSuite();

  it('protects a refresh, and lets real changes through', async () => {
    const { state, feed, refreshOn, inner, pageAt } = await crawledSite({ database: await postgres.createDatabase() });
    for (const trouble of Object.values(OUTAGES)) {
      state.trouble = trouble;
      expect(await refreshOn(1)).toHaveLength(1);
      state.trouble = () => undefined;
      expect(await refreshOn(1)).toEqual([]);
    }
    state.trouble = () => notice;
    expect(await refreshOn(1)).toMatchObject([{ cause: 'same-answer' }]);
    expect(await feed()).toEqual([]);
    state.trouble = ({ n, path }) =>
      n >= 0 ? redirect(`/new${path}`) : inner.includes(path.slice(4)) && pageAt(path.slice(4));
    expect(await refreshOn(2)).toEqual([]);
    expect(await feed()).toHaveLength(90);
  });

  it('protects two workers', async () => {
    const crawled = await crawledSite({ settings: REVISITS, database: await postgres.createDatabase() });
    crawled.driven.seine.start('worker');
    crawled.driven.seine.start('worker');
    await weather(crawled);
  });
});
