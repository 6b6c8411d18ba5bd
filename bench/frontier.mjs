// Fills a collection with pending URLs on many hosts, then times a resume and status, and watches memory while it crawls.
// usage: node bench/frontier.mjs [--urls 5000000] [--hosts 100000] [--seconds 60] [--keep DIR]
// Every host is a loopback address, and all of them reach the one server here through its port as their proxy.

import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Collection } from '../dist/app/collection.js';
import { measuredRun, quantile } from './measured-run.mjs';

const option = (value) => ({ type: 'string', default: value });
const { values } = parseArgs({
  options: { urls: option('5000000'), hosts: option('100000'), seconds: option('60'), keep: option('') },
});
const [urls, hosts] = [Number(values.urls), Number(values.hosts)];
const data = values.keep || mkdtempSync(join(tmpdir(), 'seine-bench-'));

const server = createServer(({ url }, response) => {
  if (url.endsWith('/robots.txt')) return response.writeHead(404).end();
  server.emit('page');
  response.writeHead(200, { 'content-type': 'text/html' }).end(`<title>${url}</title><p>This is the page at ${url}.`);
});
await once(server.listen(0, '127.0.0.1'), 'listening');

const filled = existsSync(join(data, 'default'));
const collection = await Collection.open({ data }, true);
await collection.configure({ bulk: true, proxies: [`http://127.0.0.1:${server.address().port}`] }, 'operator');
const address = (host) => `127.${16 + (host >> 14)}.${(host >> 7) & 127}.${(host & 127) + 1}`;
const began = performance.now();
for (let at = 0; at < urls && !filled; at += 5000) {
  const batch = Array.from({ length: Math.min(5000, urls - at) }, (_, i) => at + i);
  await collection.store.control.addSeeds(
    batch.map((n) => `http://${address(Math.floor((n * hosts) / urls))}/${n}.html`),
    true,
  );
}
if (!filled) console.log(`stored in ${((performance.now() - began) / 1000).toFixed(0)} s`);

async function crawl() {
  const started = performance.now();
  const run = measuredRun('crawl', '--quiet', '--data', data);
  await once(server, 'page');
  return { run, firstPageMs: performance.now() - started };
}

// A kill leaves the most to take over.
const killed = await crawl();
await sleep(3000);
killed.run.child.kill('SIGKILL');
await killed.run.catch(() => {});

const before = await collection.status();
console.log(`${before['n-pending']} URLs pending on ${before['n-hosts-pending']} hosts`);
const { run, firstPageMs } = await crawl();
const times = [];
for (const end = performance.now() + values.seconds * 1000; performance.now() < end; await sleep(100)) {
  const asked = performance.now();
  await collection.status();
  times.push(performance.now() - asked);
}
run.child.kill('SIGINT');
const { peakMb, ms } = await run;
const pages = (await collection.status())['n-output'] - before['n-output'];
console.log(`resume after a kill: first page asked for ${firstPageMs.toFixed(0)} ms after the command`);
console.log(
  `status during the crawl: median ${quantile(times, 0.5).toFixed(1)} ms, p99 ${quantile(times, 0.99).toFixed(1)} ms`,
);
console.log(`crawl: ${(pages / (ms / 1000)).toFixed(0)} pages/s, ${peakMb.toFixed(0)} MB at peak`);
await collection.close();
server.close();
server.closeAllConnections();
if (!values.keep) rmSync(data, { recursive: true });
