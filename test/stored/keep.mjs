// Keeps a small collection in the current format, on both databases, with all that can be read of it.
// Run it once for each format, before that format is released. It needs pg_dump and an empty database.
// usage: node test/stored/keep.mjs POSTGRES_URL

import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { FORMAT } from '../../dist/db/migrations.js';
import { ORIGIN, page, serve } from './site.mjs';
import { viewsOf } from './views.mjs';

const SEINE = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const database = process.argv[2];
const data = mkdtempSync(join(tmpdir(), 'seine-keep-'));
const run = async (program, args) => (await promisify(execFile)(program, args)).stdout;
const seine = (...args) => run(process.execPath, [SEINE, ...args, '--data', data]);

async function push(url, text) {
  const item = { node: 'crawl-url', url, status: 'complete', items: [{ node: 'crawl-data', text }] };
  const file = join(data, 'push.json');
  writeFileSync(file, JSON.stringify({ originator: 'notes', items: [item] }));
  await seine('enqueue', '--file', file);
}

const site = await serve();
await seine('crawl', `${ORIGIN}/`, '--delay', '0', '--sink', `webhook=${ORIGIN}/sink`, '--set', 'auditLog=true');
await push('app://notes/1', 'The lighthouse is open in summer.');
site.pages['/nets'] = page('Nets', 'Nets are mended on Fridays.');
delete site.pages['/ropes'];
await seine('crawl', '--refresh');
await site.stop();
// These two wait in the offline queue.
await push('app://notes/2', 'The ferry leaves at noon.');
await seine('enqueue', `${ORIGIN}/waiting`);

await seine('copy', '--database', database);
const dump = await run('pg_dump', ['--no-owner', '--schema=seine_default', database]);
const views = await viewsOf(seine);

const folder = new URL(`../fixtures/stored/${FORMAT}/`, import.meta.url);
const keep = (name, content) => writeFileSync(new URL(name, folder), content, { flag: 'wx' });
mkdirSync(folder, { recursive: true });
keep('collection.sqlite.gz', gzipSync(readFileSync(join(data, 'default', 'collection.sqlite'))));
keep('postgres.sql.gz', gzipSync(dump));
keep('views.json', `${JSON.stringify(views, null, 1)}\n`);
rmSync(data, { recursive: true });
