// How long a commit's tail takes as the search index grows. Build first, and give it a scratch database.
//   node bench/manifest.mjs POSTGRES_URL
// The tail rewrites the list of segments. Only that list is made up here: its segments are full, so none is ever read.

import { openStore } from '../dist/app/store/open-store.js';
import { Connections, postgresDatabase, schemaOf } from '../dist/db/index.js';
import { SideIndexWriter } from '../dist/search/index.js';
import { MAX_MERGED_BYTES } from '../dist/search/storage/merge-policy.js';
import { readManifest, writeManifest } from '../dist/search/storage/tables.js';

const [url] = process.argv.slice(2);
if (!url) throw new Error('Usage: node bench/manifest.mjs POSTGRES_URL');
const NAME = `manifest${process.pid}`;
const [DOCUMENTS, RUNS] = [2000, 7];

const store = await openStore({ database: url }, NAME, true);
const connections = new Connections(url, schemaOf(NAME));
const database = postgresDatabase(connections, async () => 30_000);

async function timeOfTail() {
  const began = await database.write(
    async (db, _state, _now, side) => {
      const index = new SideIndexWriter(db, side);
      index.replace([1], []);
      await index.publish();
      return performance.now();
    },
    { name: NAME, tables: [] },
  );
  return performance.now() - began;
}

for (const count of [10, 100, 1000, 10_000, 100_000]) {
  const segments = Array.from({ length: count }, (_, at) => ({
    id: at + 1,
    firstEntry: at * DOCUMENTS + 1,
    lastEntry: (at + 1) * DOCUMENTS,
    documents: DOCUMENTS,
    deleted: 0,
    bytes: MAX_MERGED_BYTES,
  }));
  await database.write(async (db) => writeManifest(db, { ...(await readManifest(db)), segments }));
  const times = [];
  while (times.length < RUNS) times.push(await timeOfTail());
  console.log(`${count} segments: ${times.sort((a, b) => a - b)[RUNS >> 1].toFixed(1)} ms`);
}
await connections.close();
await store.destroy();
