// Times searches by words and meaning over many passages of real text, apart from the endpoint's time. The vectors are
// synthetic: the sum of a random vector for each word. MANUALS is the folder that bench/relevance.mjs has crawled into.
// The pages are crawled into DIR unless they are there, and a run that is stopped goes on where it was.
// usage: node bench/meaning-scale.mjs MANUALS DIR PAGES [POSTGRES_URL]        DIMENSIONS=384 by default
import { once } from 'node:events';
import { openCollection } from '../dist/index.js';
import { serveEmbeddings } from './meaning/endpoint.mjs';
import { quantile } from './measured-run.mjs';
import { pageServer, pathOf, readManuals } from './search/pages.mjs';
import { queryMakers } from './search/queries.mjs';
import { randomNumbers } from './test-web.mjs';

const [manuals, data, pages, database] = process.argv.slice(2);
const [SITE_PORT, QUERIES, DIMENSIONS] = [7453, 40, Number(process.env.DIMENSIONS ?? 384)];

const random = randomNumbers(1);
const basis = Array.from({ length: 8191 }, () => Int8Array.from({ length: DIMENSIONS }, () => 9 * (random() - 0.5)));
function embed(text) {
  const vector = new Int32Array(DIMENSIONS);
  const words = text.toLowerCase().match(/\w{4,}/g) ?? [text];
  for (const word of words.slice(0, 16)) {
    let place = 0;
    for (let at = 0; at < word.length; at++) place = (place * 31 + word.charCodeAt(at)) % basis.length;
    const own = basis[place];
    for (let at = 0; at < DIMENSIONS; at++) vector[at] += own[at];
  }
  return vector;
}

const text = await readManuals(manuals, ['postgresql', 'python', 'django']);
const site = pageServer(text);
await once(site.listen(SITE_PORT, '127.0.0.1'), 'listening');
const endpoint = await serveEmbeddings(embed);
// The endpoint's record of what it was sent would fill the memory.
endpoint.fault = () => void Object.assign(endpoint, { requests: [], embedded: [] });

const collection = await openCollection(database ? { data, database } : { data });
const seeds = Array.from({ length: Number(pages) }, (_, n) => `http://127.0.0.1:${SITE_PORT}${pathOf(n)}`);
const embeddings = { url: endpoint.url, model: `synthetic-${DIMENSIONS}` };
const isNew = !(await collection.status())['n-input'];
await collection.crawl(isNew ? seeds : [], { settings: { bulk: true, delay: 0, perHost: 16, embeddings } });
let passages = 0;
for await (const _ of collection.passages()) passages++;

async function timed(method, { q, filter }) {
  const options = { filter: filter ? [filter] : [] };
  // This has the query's vector fetched and kept, and nothing else.
  await collection.search(q, { filter: ['no field=at all'] }).catch(() => {});
  const [began, used] = [performance.now(), process.cpuUsage()];
  const { notice } = await collection[method](q, options);
  if (notice) throw new Error(notice);
  const { user, system } = process.cpuUsage(used);
  return { elapsed: performance.now() - began, cpu: (user + system) / 1000 };
}

const table = {};
for (const [seed, method] of ['search', 'searchPassages'].entries()) {
  const makers = Object.values(queryMakers(text, seed + 1));
  const times = [];
  for (let round = 0; round < QUERIES; round++) for (const make of makers) times.push(await timed(method, make()));
  const figures = Object.entries({ median: 0.5, p95: 0.95, most: 1 });
  for (const clock of ['elapsed', 'cpu']) {
    const own = times.map((time) => time[clock]);
    table[`${method}, ${clock}`] = Object.fromEntries(
      figures.map(([name, share]) => [name, Math.round(quantile(own, share))]),
    );
  }
}
console.log(`Milliseconds for a search among ${passages} passages of ${DIMENSIONS} dimensions:`);
console.table(table);
await collection.close();
endpoint.stop();
site.close();
