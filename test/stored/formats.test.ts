// Collections that keep.mjs made with each released format. They are never made again.

import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished } from 'vitest';
import { databaseFile } from '../../src/app/store/open-sqlite.js';
import { FORMAT } from '../../src/db/migrations.js';
import { Connection } from '../../src/db/sqlite/connection.js';
import { commandsOn } from '../support/command.js';
import { scratchFolder } from '../support/scratch-files.js';
import { hasService, servicePath } from '../support/services.js';
import { startPostgres } from '../support/services-postgres.js';
import { sqliteStore } from '../support/stores.js';
import { ORIGIN, page, serve } from './site.mjs';
import { viewsOf } from './views.mjs';

const KEPT = new URL('../fixtures/stored/', import.meta.url);
const formats = readdirSync(KEPT).map(Number);
const kept = (format, name) => readFileSync(new URL(`${format}/${name}`, KEPT));

function onSqlite(format) {
  const data = scratchFolder();
  const file = join(data, 'default', 'collection.sqlite');
  mkdirSync(dirname(file));
  writeFileSync(file, gunzipSync(kept(format, 'collection.sqlite.gz')));
  return { file, seine: commandsOn(['--data', data]) };
}

async function onPostgres(format) {
  const server = await startPostgres();
  onTestFinished(() => server.close());
  const psql = join(dirname(servicePath('postgres')), 'psql');
  execFileSync(psql, ['--set=ON_ERROR_STOP=1', server.url], { input: gunzipSync(kept(format, 'postgres.sql.gz')) });
  return commandsOn(['--database', server.url]);
}

async function expectWhole(seine, format) {
  expect(await viewsOf(seine.text)).toMatchObject(JSON.parse(kept(format, 'views.json')));

  const site = await serve();
  onTestFinished(site.stop);
  site.pages['/nets'] = page('Nets', 'Nets are mended on Fridays.');
  delete site.pages['/ropes'];
  await seine.text('crawl', '--refresh');
  // Format 2 kept no links, so its pages are fetched in full once.
  const status = format === 2 ? 200 : 304;
  expect(site.statuses).toMatchObject({
    '/': status,
    '/tides': status,
    '/boats': status,
    '/nets': status,
    '/waiting': 200,
  });
  expect(site.delivered.sort()).toEqual(['upsert app://notes/2', `upsert ${ORIGIN}/waiting`]);
  expect((await seine.search('ferry')).hits).toMatchObject([{ url: 'app://notes/2' }]);
  expect(await seine.text('links', '--to', `${ORIGIN}/tides`)).toContain(`${ORIGIN}/\n`);
  await seine.text('crawl', '--refresh');
  expect(site.statuses).toMatchObject({ '/': 304, '/tides': 304, '/boats': 304 });
}

it('has a kept collection of the current format', () => {
  expect(formats).toContain(FORMAT);
});

it.each([
  ['configuration', '$.settings.credentials', [{ host: 'wiki.example', username: 'ann' }], 'user ann for wiki.example'],
  ['state', '$.following', { id: 'copy', url: 'http://127.0.0.1:9/' }, 'any that its source has'],
])('asks before it gives a search key to format 2 with %s %s', async (name, path, value, cause) => {
  const { file, seine } = onSqlite(2);
  const connection = new Connection(file);
  connection.query(
    `UPDATE meta SET value = json_set(value, '${path}', json('${JSON.stringify(value)}')) WHERE name = '${name}'`,
  );
  connection.close();
  expect((await seine.run('search-key', '--origin', 'example.com')).stderr).toContain(cause);
});

describe.each(formats)('a collection of format %i', (format) => {
  it('opens whole on SQLite, and carries on', () => expectWhole(onSqlite(format).seine, format));

  it('is migrated to the tables and indexes that a new collection has', async () => {
    const layout = (file) => {
      const connection = new Connection(file);
      onTestFinished(() => connection.close());
      return connection.query(`SELECT m.name, m.type, c.name AS "column", lower(c.type) AS columnType
        FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c WHERE m.sql IS NOT NULL ORDER BY 1, 3`);
    };
    const { file, seine } = onSqlite(format);
    await seine.search('nets');
    const folder = join(scratchFolder(), 'new');
    await (await sqliteStore(folder)).close();
    expect(layout(file)).toEqual(layout(databaseFile(folder)));
  });

  it('is protected from an outage in its first refresh', async () => {
    const { seine } = onSqlite(format);
    const site = await serve();
    onTestFinished(site.stop);
    const fetched = async () =>
      (await seine.documents()).filter(({ url }) => url.startsWith(ORIGIN)).map(({ text }) => text);
    const before = await fetched();
    for (const path of ['/', '/tides', '/twin', '/boats', '/nets'])
      site.pages[path] = page('Suljettu', 'Palaamme pian takaisin.');
    delete site.pages['/waiting'];
    expect((await seine.run('crawl', '--refresh')).code).toBe(3);
    expect(await fetched()).toEqual(before);
  });

  it.skipIf(!hasService('postgres'))('opens whole on PostgreSQL, and carries on', async () =>
    expectWhole(await onPostgres(format), format),
  );
});

/** Adds documents to a format-2 collection, at the positions after 1,000. */
function addDocuments(connection, added) {
  connection.exec(`WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${added})
    INSERT INTO documents (seq, id, "urlId", "changedAt", size, url, title, details, text, markdown)
    SELECT 1000 + n, printf('%024x', n), 1, 0, 100, 'app://added/' || n, 'Added', (SELECT details FROM documents LIMIT 1),
      'Intro' || char(10, 10) || 'Moorings' || char(10, 10) || 'berth' || n, 'Intro' || char(10, 10) || '## Moorings' || char(10, 10) || 'berth' || n FROM numbers;
    UPDATE meta SET value = json_set(value, '$.counts.documents', (SELECT count(*) FROM documents), '$.last.change', ${1000 + added}) WHERE name = 'state'`);
}

it('deletes a document that the upgrade has not reached yet', async () => {
  const { file, seine } = onSqlite(2);
  const connection = new Connection(file);
  addDocuments(connection, 6000);
  connection.exec(`UPDATE documents SET seq = 7001 WHERE url = '${ORIGIN}/tides';
    UPDATE meta SET value = json_set(value, '$.last.change', 7001) WHERE name = 'state'`);
  connection.close();
  await seine.text('urls', '--url', `${ORIGIN}/tides`, '--delete');
  const changes = (await seine.text('changes')).split('\n').filter((line) => line.includes(`"url":"${ORIGIN}/tides"`));
  expect(changes.map((line) => JSON.parse(line).type)).toEqual(['delete']);
});

it('builds the search index of a format-2 collection with progress and no fetch, and goes on after a kill', async () => {
  const { file, seine } = onSqlite(2);
  const connection = new Connection(file);
  onTestFinished(() => connection.close());
  const added = 20_000;
  addDocuments(connection, added);
  const builtThrough = () =>
    connection.query(`SELECT value ->> 'builtThrough' AS n FROM meta WHERE name = 'search'`)[0]?.n;

  const first = seine.start('search', 'moorings');
  await expect.poll(builtThrough, { interval: 5 }).toBeGreaterThan(0);
  first.child.kill('SIGKILL');
  await first.done;
  expect(builtThrough()).toBeLessThan(added);
  const { stdout, stderr } = await seine.run('search', '--json', 'moorings intro');
  expect(stderr).toMatch(/^Upgrading the collection: [1-9][\d,]+ of 20,0\d\d documents indexed/);
  expect(JSON.parse(stdout).total).toBe(added);
  expect((await seine.search('berth77')).hits).toMatchObject([
    { link: 'app://added/77#:~:text=Moorings', headings: ['Moorings'] },
  ]);
});

it('refuses a file from a newer version, and leaves it untouched', async () => {
  const { file, seine } = onSqlite(FORMAT);
  const connection = new Connection(file);
  connection.query(`PRAGMA user_version = ${FORMAT + 1}`);
  connection.close();
  const before = readFileSync(file);
  for (const command of [['crawl'], ['status'], ['search', 'nets'], ['enqueue', `${ORIGIN}/`]]) {
    const { code, stderr } = await seine.run(...command);
    expect([code, stderr]).toEqual([1, expect.stringContaining('written by a newer Seine')]);
  }
  expect(readFileSync(file).equals(before)).toBe(true);
});
