// Bytes, rows, commits and CPU time per page on each store, from a crawl of a real site served on loopback. Build first. Linux only.
//   node bench/sizing.mjs FOLDER [POSTGRES_URL]
// The server must be on this machine, version 14 or later, and otherwise idle: its CPU time and WAL are read as a whole.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { databaseFile } from '../dist/app/store/open-sqlite.js';
import { openStore } from '../dist/app/store/open-store.js';
import { Connection } from '../dist/db/sqlite/connection.js';

const [folder, database] = process.argv.slice(2);
if (!folder) throw new Error('Usage: node bench/sizing.mjs FOLDER [POSTGRES_URL]');
const SEINE = join(import.meta.dirname, '../dist/cli/main.js');
const NAME = `sizing${process.pid}`;
const PARTS = { urls: /^urls/, documents: /^documents/, search: /^search_/, visits: /^visits/ };

const server = createServer(async ({ url }, response) => {
  const path = new URL(url, 'http://site').pathname.replace(/\/$/, '/index.html');
  const body = path.endsWith('.html') && (await readFile(join(folder, path)).catch(() => null));
  response.writeHead(body ? 200 : 404, { 'content-type': 'text/html' }).end(body || '');
});
await once(server.listen(0, '127.0.0.1').unref(), 'listening');

/** Its parent, and the milliseconds of CPU that it and its ended children have used. */
function processOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ').map(Number);
  return { parent: fields[1], own: (fields[11] + fields[12]) * 10, ended: (fields[13] + fields[14]) * 10 };
}

function familyCpu(root) {
  const family = readdirSync('/proc').flatMap((pid) => {
    try {
      const found = processOf(pid);
      return Number(pid) === root || found.parent === root ? [found] : [];
    } catch {
      return [];
    }
  });
  return family.reduce((sum, { own, ended }) => sum + own + ended, 0);
}

async function seine(...args) {
  const before = processOf('self').ended;
  const [code] = await once(
    spawn(process.execPath, [SEINE, ...args, '--collection', NAME], { stdio: 'inherit' }),
    'exit',
  );
  if (code !== 0) throw new Error(`seine ${args[0]} failed.`);
  return processOf('self').ended - before;
}

const crawl = (...place) =>
  seine('crawl', `http://127.0.0.1:${server.address().port}/`, '--delay', '0', '--per-host', '16', '--quiet', ...place);

async function report(title, place, sizes, perPage) {
  const store = await openStore(place, NAME, false);
  const { counts } = await store.reports.state();
  const urls = await store.db.count(store.db.selectFrom('urls').select('id'));
  await store.destroy();
  const pages = counts.documents;
  console.log(`\n${title}: ${pages} pages of ${Math.round(counts.bytes / pages)} bytes, ${urls} URLs`);
  const sum = (pattern) => sizes.reduce((all, { name, bytes }) => all + (pattern.test(name) ? Number(bytes) : 0), 0);
  for (const [part, pattern] of Object.entries({ ...PARTS, all: /./ })) {
    const [count, unit] = part === 'urls' ? [urls, 'URL'] : [pages, 'page'];
    console.log(`  ${part}: ${Math.round(sum(pattern) / count)} bytes a ${unit}`);
  }
  for (const [what, amount] of Object.entries(perPage))
    console.log(`  ${what}: ${+(amount / pages).toPrecision(3)} a page`);
}

async function onSqlite() {
  const data = mkdtempSync(join(tmpdir(), 'seine-sizing-'));
  const cpu = await crawl('--data', data);
  const connection = new Connection(databaseFile(join(data, NAME)));
  const sizes = connection.query('SELECT name, SUM(pgsize) AS bytes FROM dbstat GROUP BY name');
  connection.close();
  await report('SQLite', { data }, sizes, { 'crawler CPU ms': cpu });
  rmSync(data, { recursive: true });
}

async function onPostgres() {
  const client = new pg.Client(database);
  await client.connect();
  const first = async (text, ...values) => (await client.query(text, values)).rows[0];
  const { pid, lsn, xid } = await first(
    'SELECT pg_backend_pid() AS pid, pg_current_wal_lsn() AS lsn, txid_current() AS xid',
  );
  const postmaster = processOf(pid).parent;
  const before = familyCpu(postmaster);

  // A commit's tail is all that runs one at a time, and it is the only message that begins like this.
  const IN_TAIL = `SELECT EXISTS (SELECT FROM pg_stat_activity
    WHERE state = 'active' AND starts_with(query, 'SET LOCAL lock_timeout = 0')) AS held`;
  const lock = { ms: 0, sampling: true };
  const sampled = (async () => {
    for (let at = performance.now(); lock.sampling; await sleep(4)) {
      const { held } = await first(IN_TAIL);
      const now = performance.now();
      if (held) lock.ms += now - at;
      at = now;
    }
  })();
  const crawling = crawl('--database', database);
  // A second worker gets no host, but its presence makes the first commit as it would among many.
  await once(server, 'request');
  const peer = spawn(process.execPath, [SEINE, 'worker', '--quiet', '--database', database, '--collection', NAME]);
  const cpu = await crawling;
  lock.sampling = false;
  peer.kill();
  await Promise.all([sampled, once(peer, 'exit')]);

  const serverCpu = familyCpu(postmaster) - before - processOf(pid).own;
  const { wal, commits } = await first(
    'SELECT pg_current_wal_lsn() - $1 AS wal, txid_current() - $2 AS commits',
    lsn,
    xid,
  );
  // A session's statistics are published as it ends.
  await sleep(1000);
  const { kept, written } = await first(
    'SELECT sum(n_live_tup) AS kept, sum(n_tup_ins + n_tup_upd + n_tup_del) AS written FROM pg_stat_user_tables WHERE schemaname = $1',
    `seine_${NAME}`,
  );
  const { segments } = JSON.parse((await first(`SELECT value FROM seine_${NAME}.meta WHERE name = 'search'`)).value);
  const { rows: sizes } = await client.query(
    'SELECT tablename AS name, pg_total_relation_size(schemaname || $2 || tablename) AS bytes FROM pg_tables WHERE schemaname = $1',
    [`seine_${NAME}`, '.'],
  );
  await client.end();
  const perPage = {
    'crawler CPU ms': cpu,
    'server CPU ms': serverCpu,
    'ms in the tail': lock.ms,
    'WAL bytes': wal,
    'rows kept': kept,
    'rows inserted, updated or deleted': written,
    commits,
    'search segments': segments.length,
  };
  await report('PostgreSQL', { database }, sizes, perPage);
}

await onSqlite();
if (database) await onPostgres();
