// Eight workers against one, with 10 ms between them and the database. Build first, and give it a scratch database.
//   node bench/workers.mjs POSTGRES_URL [--workers 1,8] [--batch 4] [--latency 10] [--seconds 15]
//     [--site-latency 1000] [--concurrency 8]
// A lock caps the commits in a second, whatever is in them. Eight workers with full commits need far more cores than a
// small machine has, so `batch` keeps the commits small and the sites are slow. With `--site-latency 0` a worker waits
// only for its commits. Each page links to two more on its own host, and to two on other hosts.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { openStore } from '../dist/app/store/open-store.js';
import { delayingProxy } from './delaying-proxy.mjs';
import { randomNumbers, someRank, word } from './test-web.mjs';

const DEFAULTS = { workers: '1,8', batch: '4', latency: '10', 'site-latency': '1000', concurrency: '8', seconds: '15' };
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: Object.fromEntries(
    Object.entries(DEFAULTS).map(([name, value]) => [name, { type: 'string', default: value }]),
  ),
});
const [database] = positionals;
if (!database) throw new Error('Usage: node bench/workers.mjs POSTGRES_URL [OPTIONS]');
const SEINE = join(import.meta.dirname, '../dist/cli/main.js');
const HOSTS = 96;
/** Each further worker must add three quarters of what one does, so eight must reach six times one. */
const WANTED_SHARE = 0.75;

const origins = [];
function answer(host, { url }, response) {
  const n = Number(url.slice(1));
  if (Number.isNaN(n)) return response.writeHead(404).end();
  const random = randomNumbers(host * 10_000_019 + n);
  const words = Array.from({ length: 200 }, () => word(someRank(random)));
  const elsewhere = () => `${origins[Math.floor(random() * HOSTS)]}/${1 + Math.floor(random() * (2 * n + 10))}`;
  const links = [`/${2 * n + 1}`, `/${2 * n + 2}`, elsewhere(), elsewhere()].map((to) => `<a href="${to}">Next</a>`);
  response
    .writeHead(200, { 'content-type': 'text/html' })
    .end(`<title>Page ${n} of host ${host}</title><nav>${links.join(' ')}</nav><p>${words.join(' ')}.</p>`);
}

for (let host = 0; host < HOSTS; host++) {
  const address = `127.2.0.${host + 1}`;
  const server = createServer((...exchange) => setTimeout(answer, Number(options['site-latency']), host, ...exchange));
  await once(server.listen(0, address).unref(), 'listening');
  origins.push(`http://${address}:${server.address().port}`);
}

/** Attempts to write, told apart by the lock that they ask for. They can be counted only on a connection without TLS. */
const attempts = { beside: 0, alone: 0 };
const proxy = await delayingProxy(database, Number(options.latency), (chunk) => {
  if (chunk.includes('pg_advisory_xact_lock')) attempts[chunk.includes('_lock_shared') ? 'beside' : 'alone']++;
});

async function rateOf(count) {
  const name = `workers-${process.pid}-${count}`;
  const store = await openStore({ database }, name, true);
  const children = [];
  const start = (...args) => {
    const place = ['--quiet', '--database', proxy.url, '--collection', name];
    const child = spawn(process.execPath, [SEINE, ...args, ...place], { stdio: 'inherit' });
    children.push({ child, ended: once(child, 'exit') });
  };
  async function untilWorking(workers) {
    const working = async () =>
      (await store.reports.configuration()) && (await store.reports.overview()).workers.filter((w) => w.fetched).length;
    while ((await working()) !== workers) {
      if (children.some(({ child }) => child.exitCode !== null)) throw new Error('A worker has ended.');
      await sleep(500);
    }
  }
  const mark = async () => ({
    ...attempts,
    pages: (await store.reports.state()).counts.documents,
    seconds: performance.now() / 1000,
    idle: cpus().reduce((sum, { times }) => sum + times.idle, 0) / 1000 / cpus().length,
  });
  try {
    const { batch } = options;
    const settings = ['sitemaps=false', `indexBuffer=${batch}`, `outputQueue=${3 * batch}`, `hostQueue=${5 * batch}`];
    start(
      'crawl',
      ...origins,
      '--delay',
      '0',
      '--concurrency',
      options.concurrency,
      ...settings.flatMap((setting) => ['--set', setting]),
    );
    await untilWorking(1);
    while (children.length < count) start('worker');
    await untilWorking(count);
    await sleep(5000);
    const before = await mark();
    await sleep(options.seconds * 1000);
    const after = await mark();
    const perSecond = (what) => (after[what] - before[what]) / (after.seconds - before.seconds);
    console.log(
      `${count} working: ${perSecond('pages').toFixed(1)} pages/s; ${perSecond('beside').toFixed(1)} transactions/s side by ` +
        `side and ${perSecond('alone').toFixed(1)} alone; the processors ${(100 * perSecond('idle')).toFixed(0)}% idle`,
    );
    return perSecond('pages');
  } finally {
    for (const { child } of children) child.kill('SIGTERM');
    await Promise.all(children.map(({ ended }) => ended));
    await store.destroy();
  }
}

const counts = options.workers.split(',').map(Number);
const rates = [];
for (const count of counts) rates.push(await rateOf(count));
proxy.close();
if (counts.length > 1) {
  const [ratio, wanted] = [rates.at(-1) / rates[0], (WANTED_SHARE * counts.at(-1)) / counts[0]];
  console.log(`${counts.at(-1)} workers reach ${ratio.toFixed(2)} times the rate of ${counts[0]} (${wanted} wanted).`);
  process.exitCode = ratio >= wanted ? 0 : 1;
}
