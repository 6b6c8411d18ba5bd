// Times searches over HTTP on pages of real text: each kind of query alone, then during a crawl, then 50 clients at once.
// MANUALS is the folder that bench/relevance.mjs has crawled into. The pages are crawled into DIR unless they are there.
// usage: node bench/search.mjs MANUALS DIR PAGES [POSTGRES_URL]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { measuredRun, quantile } from './measured-run.mjs';
import { pathOf, readManuals } from './search/pages.mjs';
import { queryMakers } from './search/queries.mjs';

const [manuals, data, pages, database] = process.argv.slice(2);
const [SITE_PORT, API_PORT, QUERIES, CLIENTS] = [7451, 7452, 100, 50];
const where = ['--data', data, ...(database ? ['--database', database] : [])];
process.env.SEINE_TOKEN = 'a-token-for-the-benchmark';

const agent = new Agent({ keepAlive: true });
async function call(path, method = 'GET') {
  const headers = { authorization: `Bearer ${process.env.SEINE_TOKEN}` };
  const [response] = await once(
    request(`http://127.0.0.1:${API_PORT}/api/collections/default/${path}`, { agent, method, headers }).end(),
    'response',
  );
  const body = await json(response);
  if (response.statusCode >= 300) throw new Error(`${path}: ${JSON.stringify(body)}`);
  return body;
}

async function timed(query) {
  const began = performance.now();
  await call(`search?${new URLSearchParams(query)}`);
  return performance.now() - began;
}

const site = fork(join(import.meta.dirname, 'search/site.mjs'), [manuals, SITE_PORT]);
const [text] = await Promise.all([readManuals(manuals), once(site, 'message')]);

/** The pages are given as seeds, since a crawl would rightly take links to ever more of the same paragraphs for a trap. */
function crawl(from, count) {
  const list = join(data, `pages-${from}.txt`);
  mkdirSync(data, { recursive: true });
  writeFileSync(
    list,
    Array.from({ length: count }, (_, n) => `http://127.0.0.1:${SITE_PORT}${pathOf(from + n)}\n`).join(''),
  );
  return measuredRun('crawl', '--bulk', '--seeds', list, ...where, '--delay', 0, '--per-host', 16, '--quiet');
}
if (!existsSync(join(data, 'pages-0.txt'))) await crawl(0, Number(pages));
const server = measuredRun('serve', ...where, '--port', API_PORT);
while (!(await call('status').catch(() => false))) await sleep(200);
const documents = async () => (await call('status'))['n-documents'];
console.log(`${await documents()} documents. The first search took ${Math.round(await timed({ q: 'first' }))} ms.`);

/** The kinds take turns, so that each meets the same conditions. Nothing is run first to warm the caches. */
async function timeEachKind(seed) {
  const makers = Object.entries(queryMakers(text, seed));
  const times = makers.map(() => []);
  for (let round = 0; round < QUERIES; round++)
    for (const [at, [, make]] of makers.entries()) times[at].push(await timed(make()));
  const figures = (own) =>
    Object.fromEntries(
      Object.entries({ median: 0.5, p95: 0.95, most: 1 }).map(([name, share]) => [
        name,
        Number(quantile(own, share).toFixed(1)),
      ]),
    );
  console.table(Object.fromEntries(makers.map(([kind], at) => [kind, figures(times[at])])));
}
await timeEachKind(1);

const makers = Object.values(queryMakers(text, 2));
const waits = [];
const began = performance.now();
await Promise.all(
  Array.from({ length: CLIENTS }, async () => {
    while (performance.now() - began < 10_000) waits.push(await timed(makers[waits.length % makers.length]()));
  }),
);
const rate = Math.round((1000 * waits.length) / (performance.now() - began));
console.log(
  `${CLIENTS} clients: ${rate} searches a second, and the longest wait was ${Math.round(quantile(waits, 1))} ms.`,
);

const before = await documents();
const crawling = crawl(before, 30_000);
while ((await documents()) === before) await sleep(100);
const crawlBegan = performance.now();
await timeEachKind(3);
console.log(
  `That was during a crawl of ${Math.round((1000 * ((await documents()) - before)) / (performance.now() - crawlBegan))} pages a second.`,
);
for (const { child } of [crawling, server]) child.kill();
await Promise.allSettled([crawling, server]);
site.kill();
agent.destroy();
