import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Connection } from '../src/db/sqlite/connection.js';
import { commandsOn, SEINE } from './support/command.js';
import { hang, inTurn } from './support/local-crawl.js';
import { scratchFolder } from './support/scratch-files.js';
import { startSite, tree } from './support/site.js';

const fresh = () => commandsOn(['--data', scratchFolder()]);

async function expectWhole(seine, site, routes) {
  const paths = Object.keys(routes).sort();
  expect(site.paths(await seine.documents())).toEqual(paths);
  expect(site.paths(await seine.changes())).toEqual(paths);
  expect((await seine.search('sentence')).total).toBe(paths.length);
  expect(await seine.status()).toMatchObject({ 'n-output': paths.length, 'n-pending': 0, complete: 'complete' });
}

test('SIGKILL at any moment loses nothing and stores nothing twice', async () => {
  const routes = tree(600);
  const site = await startSite({ ...routes });
  const seine = fresh();
  for (const requests of [1, 40, 150, 150]) {
    const { child, done } = seine.start('crawl', site.url(), '--delay', 0, '--per-host', 4, '--set', 'indexBuffer=10');
    const killAt = site.log.length + requests;
    // It is killed before the request is answered, so that it cannot get further while this process is held up.
    const kill = () => site.log.length + 1 >= killAt && child.kill('SIGKILL');
    site.server.prependListener('request', kill);
    expect((await done).signal).toBe('SIGKILL');
    site.server.off('request', kill);
  }
  await seine.crawl();
  await expectWhole(seine, site, routes);
  expect(site.pages().filter((path) => path === '/')).toHaveLength(1);
});

test('a second crawl is refused and changes nothing; Ctrl-C stops the first, and it resumes', async () => {
  const routes = tree(8);
  const site = await startSite({ ...routes, '/p/3': inTurn(hang, routes['/p/3']) });
  const seine = fresh();
  const first = seine.start('crawl', site.url(), '--delay', 0, '--set', 'timeout=1h');
  await expect.poll(() => site.pages()).toContain('/p/3');
  const second = await seine.run('crawl', '--exclude', '*/p/*');
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining('Another crawl') });
  first.child.kill('SIGINT');
  const { code, stdout } = await first.done;
  expect(stdout).toMatch(/^Stopped after .*3 pages indexed.*still queued/s);
  expect(code).toBe(0);
  await seine.crawl();
  await expectWhole(seine, site, routes);
});

test('a second Ctrl-C stops at once, even while the first waits for the database', async () => {
  const site = await startSite({ '/': hang });
  const data = scratchFolder();
  const { child, output, done } = commandsOn(['--data', data]).start('crawl', site.url(), '--set', 'timeout=1h');
  await expect.poll(() => site.pages()).toEqual(['/']);
  const lock = new Connection(join(data, 'default/collection.sqlite'));
  onTestFinished(() => lock.close());
  lock.exec('BEGIN IMMEDIATE');
  child.kill('SIGINT');
  await expect.poll(() => output.stderr).toContain('Ctrl-C again');
  child.kill('SIGINT');
  expect((await done).signal).toBe('SIGINT');
});

test('a disk that takes no more stops the crawl with a clear message, and it resumes whole', async () => {
  const padded = ([path, page]) => [
    path,
    page.replace('</main>', `<p>${randomBytes(9000).toString('base64')}</p></main>`),
  ];
  const routes = Object.fromEntries(Object.entries(tree(150)).map(padded));
  const site = await startSite({ ...routes });
  const seine = fresh();
  const command = [process.execPath, SEINE, 'crawl', site.url(), '--delay', '0', ...seine.place];
  const [error, stderr] = await new Promise((resolve) =>
    execFile('sh', ['-c', 'ulimit -f 6000; exec "$@"', 'sh', ...command], (failure, _, text) =>
      resolve([failure, text]),
    ),
  );
  expect(stderr).toMatch(/^seine: .*disk.*full.*resumes\.$/m);
  expect(error.code).toBe(1);
  await seine.crawl();
  await expectWhole(seine, site, routes);
});
