// Three workers against one, on a crawl that waits for its servers. Build first, and give it a scratch database.
//   node bench/workers.mjs POSTGRES_URL [CONCURRENCY] [LATENCY_MS]
// The rate is that of committed pages over 20 seconds, once every worker has its share of the hosts.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openStore } from '../dist/app/store/open-store.js';

const [database, concurrency = 32, latency = 500] = process.argv.slice(2);
if (!database) throw new Error('Usage: node bench/workers.mjs POSTGRES_URL [CONCURRENCY] [LATENCY_MS]');
const SEINE = join(import.meta.dirname, '../dist/cli/main.js');
const HOSTS = concurrency * 6;
const WANTED = 2.5;

function answer({ url, headers }, response) {
  const n = Number(url.slice(1));
  if (Number.isNaN(n)) return response.writeHead(404).end();
  const words = Array.from({ length: 500 }, (_, i) => (((n + 7) * (i + 3) * 7919) % 5000).toString(36));
  const links = [1, 2, 3].map((i) => `<a href="/${n * 3 + i}">Next</a>`);
  response
    .writeHead(200, { 'content-type': 'text/html' })
    .end(`<title>Page ${n} of ${headers.host}</title><nav>${links.join(' ')}</nav><p>${words.join(' ')}.</p>`);
}

const seeds = [];
for (let host = 0; host < HOSTS; host++) {
  const address = `127.2.${Math.floor(host / 250)}.${(host % 250) + 1}`;
  const server = createServer((...exchange) => setTimeout(answer, Number(latency), ...exchange));
  await once(server.listen(0, address).unref(), 'listening');
  seeds.push(`http://${address}:${server.address().port}/`);
}

async function rateOf(count) {
  const name = `workers-${process.pid}-${count}`;
  const store = await openStore({ database }, name, true);
  const children = [];
  const start = (...args) => {
    const place = ['--quiet', '--database', database, '--collection', name];
    const child = spawn(process.execPath, [SEINE, ...args, ...place], { stdio: 'inherit' });
    children.push({ child, ended: once(child, 'exit') });
  };
  async function untilWorking(workers) {
    const working = async () =>
      (await store.reports.configuration()) && (await store.reports.overview()).workers.filter((w) => w.fetched).length;
    while ((await working()) !== workers) {
      if (children.some(({ child }) => child.exitCode !== null)) throw new Error('A worker has ended.');
      await sleep(200);
    }
  }
  const mark = async () => [(await store.reports.state()).counts.documents, performance.now()];
  try {
    start('crawl', ...seeds, '--delay', '0', '--concurrency', String(concurrency), '--set', 'sitemaps=false');
    await untilWorking(1);
    while (children.length < count) start('worker');
    await untilWorking(count);
    await sleep(5000);
    const [before, began] = await mark();
    await sleep(20_000);
    const [after, ended] = await mark();
    const rate = ((after - before) * 1000) / (ended - began);
    console.log(
      `${count} working: ${rate.toFixed(1)} pages/s, of ${(count * concurrency * 1000) / latency} that the latency allows`,
    );
    return rate;
  } finally {
    for (const { child } of children) child.kill('SIGTERM');
    await Promise.all(children.map(({ ended }) => ended));
    await store.destroy();
  }
}

const one = await rateOf(1);
const ratio = (await rateOf(3)) / one;
console.log(`Three workers reach ${ratio.toFixed(2)} times the rate of one (${WANTED} wanted).`);
process.exitCode = ratio >= WANTED ? 0 : 1;
