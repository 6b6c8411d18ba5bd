import { writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { checkCrawled } from '../../src/app/run-checks.js';
import { commandsOn, runSeine } from '../support/command.js';
import { onBothDatabases } from '../support/databases.js';
import { driveCollection } from '../support/driven-collection.js';
import { scratchFile } from '../support/scratch-files.js';
import { startServer, until } from '../support/server.js';
import { html, links, redirect, respond, startSite } from '../support/site.js';

const GUIDE = ['/guide/', '/guide/a'];
const BLOG = ['/blog/', '/blog/post'];
const NOINDEX = '<meta name="robots" content="noindex">';

const startPages = () =>
  startSite({
    '/guide/': html('guide', links('/guide/a', '/guide/old')),
    '/guide/a': html('alpha'),
    '/guide/old': redirect('/guide/a'),
    '/blog/': html('blog', links('/blog/post')),
    '/blog/post': html('post'),
    '/news/': html('news'),
    '/login': html('login', '', NOINDEX),
  });

onBothDatabases((newPlace) => {
  /** A collection that holds the guide, and what its feed has had since. */
  async function begin() {
    const site = await startPages();
    const driven = await driveCollection({ seeds: [site.url('/guide/')] }, (await newPlace()).options.database);
    await driven.crawl();
    const cursor = (await driven.changes()).at(-1).cursor;
    return {
      site,
      driven,
      seeds: (...paths) => ({ seeds: paths.map(site.url) }),
      indexed: async () => site.paths(await driven.documents()),
      feed: () => driven.changes(cursor),
    };
  }

  it.each([
    ['is missing', () => respond(404)],
    ['fails', () => respond(500)],
    ['asks for a password', () => respond(401)],
    ['leads to a sign-in page', () => redirect('/login', 302)],
    ['leaves the domain', (other) => redirect(other.url('/'), 302)],
  ])('keeps the old pages when the new seed %s, and takes the correction', async (_, answer) => {
    const { site, driven, seeds, indexed, feed } = await begin();
    site.routes['/blgo/'] = answer(await startSite({ '/': html('other') }));
    await driven.refresh(seeds('/blgo/'));
    await driven.refresh({});
    expect(await feed()).toEqual([]);
    await expect(checkCrawled(driven.collection)).rejects.toThrow(/keep their pages.*\/blgo\//s);
    await driven.crawl(seeds('/blog/'));
    expect(await indexed()).toEqual(BLOG);
    await checkCrawled(driven.collection);
  });

  it('waits for every new seed, and loses nothing when the old one is put back', async () => {
    const { driven, seeds, indexed, feed } = await begin();
    await driven.crawl(seeds('/blog/', '/giude/'));
    expect(await indexed()).toEqual([...BLOG, ...GUIDE]);
    await driven.crawl(seeds('/blog/', '/guide/'));
    expect((await feed()).map(({ type }) => type)).toEqual(['upsert', 'upsert']);
    expect(await driven.explain(seeds('/giude/').seeds[0])).toMatchObject({ outcome: 'out-of-scope' });
    await checkCrawled(driven.collection);
  });

  it('waits for a correction that is added before the mistake is taken out', async () => {
    const { driven, seeds, feed } = await begin();
    await driven.crawl(seeds('/giude/'));
    await driven.crawl(seeds('/giude/', '/gudie/'));
    await driven.crawl(seeds('/gudie/'));
    expect(await feed()).toEqual([]);
  });

  it.each(['/guide/', '/guide/index.html', '/guide/old'])(
    'touches no page when the new seed redirects to %s',
    async (end) => {
      const { site, driven, seeds, feed } = await begin();
      site.routes['/manual/'] = redirect(end);
      site.routes['/guide/index.html'] = redirect('/guide/');
      site.routes['/guide/old'] = redirect('/guide/');
      await driven.crawl(seeds('/manual/'));
      expect(await feed()).toEqual([]);
      await checkCrawled(driven.collection);
      await driven.set(seeds());
      expect(await driven.documents()).toEqual([]);
    },
  );

  it('takes a page that is read only for its links as crawled', async () => {
    const { site, driven, seeds, indexed } = await begin();
    site.routes['/blog/'] = html('blog', links('/blog/post'), NOINDEX);
    await driven.crawl(seeds('/blog/'));
    expect(await indexed()).toEqual(['/blog/post']);
  });

  it('withdraws a seed with no replacement at once, also beside one that has never worked', async () => {
    const { driven, seeds, indexed } = await begin();
    await driven.crawl(seeds('/guide/', '/blog/', '/missing/'));
    await driven.set(seeds('/blog/', '/missing/'));
    expect(await indexed()).toEqual(BLOG);
  });

  it('keeps the old pages across a kill, and exits 1 with the cause while the new host is down', async () => {
    const { site, driven, indexed, feed } = await begin();
    const moved = await startSite({ '/': () => {} });
    const run = driven.seine.start('crawl', '--set', `seeds=${moved.url()}`);
    await until(() => moved.pages().length);
    run.child.kill('SIGKILL');
    await run.done;
    moved.stop();
    const { code, stderr } = await driven.seine.run('crawl', '--set', 'hostWait=0');
    expect([code, stderr]).toEqual([1, expect.stringMatching(/keep their pages.*onnection/s)]);
    expect([await indexed(), await feed()]).toEqual([GUIDE, []]);
    moved.routes['/'] = html('moved');
    await moved.restart();
    await driven.seine.crawl();
    expect(site.paths(await driven.documents())).toEqual([moved.url()]);
  });

  it('warns while a limit keeps the new seed waiting', async () => {
    const { site, driven, indexed } = await begin();
    const { code, stderr } = await driven.seine.run('crawl', '--max-pages', 2, '--set', `seeds=${site.url('/blog/')}`);
    expect([code, stderr]).toEqual([0, expect.stringContaining('keep their pages until')]);
    await driven.refresh({ maxPages: null });
    expect(await indexed()).toEqual(BLOG);
  });

  async function beginList(paths, ...flags) {
    const site = await startPages();
    const seine = commandsOn((await newPlace()).flags);
    const lines = (...some) => some.map((path) => `${site.url(path)}\n`).join('');
    const file = scratchFile('sites.txt', lines(...paths));
    await seine.crawl('--seeds', file, ...flags);
    function again(text, ...more) {
      writeFileSync(file, text);
      return seine.run('crawl', '--seeds', file, ...more);
    }
    return { site, seine, lines, again, indexed: async () => site.paths(await seine.documents()) };
  }

  it('withdraws a line that has left its file, unless the settings or another file name it', async () => {
    const { site, seine, lines, again, indexed } = await beginList(['/guide/', '/blog/', '/news/', '/login']);
    await seine.crawl(site.url('/news/'), '--seeds', scratchFile('more.txt', lines('/blog/')));
    await again(lines('/login'));
    expect(await indexed()).toEqual([...BLOG, '/news/']);
  });

  it('withdraws a line of a bulk job although the others keep it in scope', async () => {
    const { lines, again, indexed } = await beginList(GUIDE, '--bulk');
    await again(lines('/guide/'));
    expect(await indexed()).toEqual(['/guide/']);
    await again(lines(...GUIDE));
    expect(await indexed()).toEqual(GUIDE);
  });

  it('withdraws nothing for a mistyped line, a damaged list or a stream', async () => {
    const { seine, lines, again, indexed } = await beginList(['/blog/', '/guide/']);
    expect((await again(`${lines('/blog/')}htt`)).stderr).toContain('ends in the middle of a line');
    expect((await again(`${lines('/blog/')}htp://guide\n`)).stderr).toContain('more unusable lines');
    expect((await again(lines('/blog/', '/giude/'))).code).toBe(1);
    await again(lines('/blog/', '/guide/'));
    for (const input of [lines('/blog/', '/guide/'), lines('/blog/')])
      expect((await runSeine(['crawl', '--seeds', '-', ...seine.place], { input })).code).toBe(0);
    expect(await indexed()).toEqual([...BLOG, ...GUIDE]);
    expect((await seine.changes()).at(-1).cursor).toBe('4');
  });

  it('withdraws most of a long list only on request', async () => {
    const many = Array.from({ length: 12_000 }, (_, i) => `/many/${i}/`);
    const { site, seine, lines, again, indexed } = await beginList(
      ['/news/', ...many, '/blog/'],
      ...['--exclude', '*/many/*'],
    );
    const all = [...BLOG, '/news/'];
    expect((await again(lines('/news/', ...many.slice(0, 5000)))).stderr).toMatch(
      /lacks 7,001 seeds.*most of its lines/,
    );
    await seine.crawl();
    expect(await indexed()).toEqual(all);
    await again(lines('/news/', ...many.slice(0, 5000)), '--set', 'seeds=');
    expect(await indexed()).toEqual(['/news/']);
    expect(await seine.explain(site.url(many[4999]))).toMatchObject({
      explanation: expect.stringContaining('It is a seed'),
    });
  });

  it('withdraws nothing when the reading of a list breaks off, and remembers which lines were new', async () => {
    const { site, driven, seeds, feed } = await begin();
    const flaws = async () => ({ skippedLines: 0, endsMidLine: false, changedWhileRead: false });
    async function* batches(broken) {
      yield seeds('/giude/').seeds;
      if (broken) throw new Error('The disk failed.');
    }
    const read = (broken) =>
      driven.collection.configureCrawl(() => seeds(), true, { name: 'list', batches: batches(broken), flaws });
    await expect(read(true)).rejects.toThrow('The disk failed.');
    await driven.crawl({});
    await read(false);
    await driven.crawl();
    expect(await feed()).toEqual([]);
    await expect(checkCrawled(driven.collection)).rejects.toThrow(site.url('/giude/'));
  });

  it('replaces the seeds of files and streams with --set seeds', async () => {
    const { site, seine, lines, indexed } = await beginList(['/guide/', '/blog/']);
    await runSeine(['crawl', '--seeds', '-', ...seine.place], { input: lines('/news/') });
    await seine.crawl('--set', `seeds=${site.url('/blog/')}`);
    expect(await indexed()).toEqual(BLOG);
  });
});

it('keeps the old pages when a mistyped seed is put through the API, and leaves the seeds of a list alone', async () => {
  const site = await startPages();
  const server = await startServer();
  await commandsOn(['--data', server.data]).crawl('--seeds', scratchFile('sites.txt', site.url('/news/')));
  const api = server.collection('default');
  await api.crawl({ seeds: [site.url('/guide/')] });
  await api.put({ seeds: [site.url('/giude/')] });
  expect(await api.statusWhen((now) => now.idle && !now['n-pending'])).toMatchObject({
    'n-documents': 3,
    'awaited-seed': site.url('/giude/'),
  });
  await api.put({ seeds: [site.url('/blog/')] });
  await until(async () => `${site.paths((await api.get('/documents')).documents)}` === `${[...BLOG, '/news/']}`);
});
