import { expect, it } from 'vitest';
import { enqueueReports } from '../../src/enqueue/intake.js';
import { driveCollection } from '../support/driven-collection.js';
import { get, openCollection } from '../support/enqueue.js';
import { html, links, startSite, text } from '../support/site.js';
import { validated } from '../support/validated-page.js';

const PAGES = {
  '/docs/': html('docs', links('/docs/list', '/docs/b', '/blog/')),
  '/docs/list': html('list', links('/docs/a')),
  '/docs/a': html('alpha', `<p class="price">7</p>${links('/docs/deep')}`),
  '/docs/b': html('beta'),
  '/docs/deep': html('deep'),
  '/blog/': html('blog', links('/blog/post')),
  '/blog/post': html('post'),
};
const DOCS = ['/docs/', '/docs/a', '/docs/b', '/docs/deep', '/docs/list'];
const ALL = ['/blog/', '/blog/post', ...DOCS];

async function begin(settings = {}) {
  const site = await startSite(
    Object.fromEntries(Object.entries(PAGES).map(([path, page]) => [path, validated(page)])),
  );
  const driven = await driveCollection({ seeds: [site.url('/docs/')], ...settings });
  const indexed = async (changes = undefined) => {
    await driven.crawl(changes);
    return site.paths(await driven.documents());
  };
  return { site, driven, indexed };
}

it.each([
  [{ scope: 'host' }, ALL],
  [{ exclude: ['*/docs/b', '*/deep'] }, ['/docs/', '/docs/a', '/docs/list']],
  [{ include: ['*/list', '*/a'] }, ['/docs/a', '/docs/list']],
  [{ maxHops: 1 }, ['/docs/', '/docs/b', '/docs/list']],
  [{ crawlPatterns: ['!*/deep'] }, ['/docs/', '/docs/a', '/docs/b', '/docs/list']],
  [{ processPatterns: ['*/a', '*/deep'] }, ['/docs/a', '/docs/deep']],
  [{ pagePatterns: ['class="price"'] }, ['/docs/a']],
])('%j applies to what is known, when it is set and when it is taken away', async (rule, expected) => {
  const { indexed } = await begin(rule);
  const none = Object.fromEntries(Object.keys(rule).map((name) => [name, null]));
  expect(await indexed()).toEqual(expected);
  expect(await indexed(none)).toEqual(DOCS);
  expect(await indexed(rule)).toEqual(expected);
  expect(await indexed(none)).toEqual(DOCS);
});

it('deletes what a rule now excludes without asking the server', async () => {
  const { site, driven, indexed } = await begin();
  await indexed();
  site.log.length = 0;
  expect(await indexed({ exclude: ['*/docs/b'] })).not.toContain('/docs/b');
  expect(site.pages()).toEqual([]);
  expect((await driven.changes()).at(-1)).toMatchObject({ type: 'delete', url: site.url('/docs/b') });
});

it('follows robots.txt in both directions, and the obeyRobots setting', async () => {
  const { site, driven, indexed } = await begin();
  await indexed();
  const without = DOCS.filter((path) => path !== '/docs/a');
  site.routes['/robots.txt'] = text('User-agent: *\nDisallow: /docs/a\n');
  site.log.length = 0;
  await driven.refresh();
  expect(site.pages()).not.toContain('/docs/a');
  expect(await indexed()).toEqual(without);
  expect(await indexed({ obeyRobots: false })).toEqual(DOCS);
  expect(await indexed({ obeyRobots: true })).toEqual(without);
  site.routes['/robots.txt'] = undefined;
  await driven.refresh();
  expect(await indexed()).toEqual(DOCS);
});

it("takes a seed's pages in with it, and out with it", async () => {
  const { site, indexed } = await begin();
  const [docs, blog] = [site.url('/docs/'), site.url('/blog/')];
  await indexed();
  expect(await indexed({ seeds: [docs, blog] })).toEqual(ALL);
  expect(await indexed({ seeds: [blog] })).toEqual(['/blog/', '/blog/post']);
  expect(await indexed({ seeds: [docs] })).toEqual(DOCS);
});

it('follows links from pages that match the crawl patterns, and processes those that match the process patterns', async () => {
  const { site, indexed } = await begin({ crawlPatterns: ['*/list'], processPatterns: ['*/a', '*/deep'] });
  expect(await indexed()).toEqual(['/docs/a']);
  expect(site.pages()).toEqual(['/docs/', '/docs/list', '/docs/a']);
});

it('processes only the list in a bulk job, and follows its links once that is turned off', async () => {
  const { site, driven, indexed } = await begin();
  await driven.seine.crawl('--bulk', site.url('/docs/a'));
  expect(site.log.map(({ path }) => path).sort()).toEqual(['/docs/', '/docs/a', '/robots.txt']);
  expect(site.paths(await driven.report().then((rows) => rows.map(({ URL }) => ({ url: URL }))))).toHaveLength(2);
  expect(await indexed({ bulk: false })).toEqual(DOCS);
});

it('applies a new rule to enqueued URLs that are still waiting for their fetch', async () => {
  const site = await startSite({ '*': html('any') });
  const { collection, send } = await openCollection({ auditLog: true, maxPages: 1 });
  await send('to-be-indexed', get(site.url('/first')));
  await send('enqueued', get(site.url('/secret')), get(site.url('/open')));
  await collection.configure({ exclude: ['*/secret'], maxPages: null }, 'operator');
  const audit = () => enqueueReports(collection.store.db).audit(null, 10);
  await expect.poll(audit).toHaveLength(3);
  expect(site.pages()).toEqual(['/first', '/open']);
  expect((await audit())[1]).toMatchObject({ subject: site.url('/secret'), state: 'error', siphoned: 'filtered' });
});
