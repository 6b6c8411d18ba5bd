// Times the URL browser on a collection crawled from the test web.
// usage: npm run bench -- --pages 200000 --keep DIR && node bench/queries.mjs DIR
import { Collection } from '../dist/app/collection.js';
import { quantile } from './measured-run.mjs';

const collection = await Collection.open({ data: process.argv[2] });
const status = await collection.status();
console.log(`${status['n-documents']} documents`);

async function time(name, inputs, work) {
  const times = [];
  for (const input of inputs) {
    const began = performance.now();
    await work(input);
    times.push(performance.now() - began);
  }
  const [median, p95, most] = [0.5, 0.95, 1].map((share) => quantile(times, share).toFixed(1));
  console.log(`${name}: median ${median} ms, p95 ${p95} ms, most ${most} ms`);
}

const filters = [
  {},
  { outcome: 'indexed' },
  { outcome: 'failed' },
  { text: '/pages/9999' },
  { text: 'in no URL' },
  { host: 'nowhere.test' },
  { status: 500 },
  { contentType: 'pdf' },
  { language: 'fi' },
  { minSize: '1MB' },
  { minHops: 4 },
  { changedBefore: '2000-01-01' },
];
const cursors = ['0', String(status['n-input'] >> 1), '0'];
await time(
  'URL browser, a page of 100',
  cursors.flatMap((cursor) => filters.map((filter) => [filter, cursor])),
  ([filter, cursor]) => collection.urls(filter, cursor, 100).next(),
);
await collection.close();
