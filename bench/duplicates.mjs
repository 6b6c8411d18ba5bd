// Times the look-up of near duplicates in a SQLite collection of 10,000 documents, and of a million.
// A tenth of them share all their long lines, as a shop's variants do.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { FEATURES } from '../dist/app/store/features.js';
import { transactor } from '../dist/catalog/transaction.js';
import { NearDuplicates } from '../dist/crawl/duplicates/near-duplicates.js';
import { Connection } from '../dist/db/sqlite/connection.js';
import { migrateSqlite, sqliteDatabase } from '../dist/db/sqlite/database.js';
import { decodeFingerprint, takeFingerprint } from '../dist/model/fingerprint/fingerprint.js';
import { Rules } from '../dist/policy/rules.js';
import { settingsSchema } from '../dist/settings/schema.js';

const BATCH = 200;
const TIMED_BATCHES = 50;
const folder = mkdtempSync(join(tmpdir(), 'seine-bench-'));
const connection = new Connection(join(folder, 'collection.sqlite'));
await migrateSqlite(connection, folder, FEATURES);
const transact = transactor(sqliteDatabase(connection), FEATURES);
const rules = new Rules(settingsSchema.parse({}));
let pages = 0;

function nextPage() {
  const n = ++pages;
  const [title, text] = [`Item ${n}`, `${`word${n % 10 ? n : 0} `.repeat(20)}\nPart p${n}`];
  const page = { sourceHash: String(n), content: { title, text, markdown: text, data: {} } };
  return { url: `https://shop.test/item/${n}`, page, encoded: takeFingerprint(title, Buffer.from(text)).fingerprint };
}

/** Looks up and registers new pages. Returns the milliseconds that it took, less the commit. */
const add = (count) =>
  transact(async (commit) => {
    const visits = Array.from({ length: count }, nextPage);
    const began = performance.now();
    const duplicates = new NearDuplicates(commit);
    const fingerprints = visits.map(({ encoded }) => decodeFingerprint(encoded));
    await duplicates.prepare([], fingerprints);
    for (const [i, { url, page, encoded }] of visits.entries()) {
      const record = Object.assign(commit.create(url, url), { documents: 1, fingerprint: encoded });
      const { copies } = await duplicates.find(record, page, fingerprints[i], null, 0);
      duplicates.register(record, fingerprints[i], copies);
    }
    return performance.now() - began;
  }, rules);

for (const size of [10_000, 1_000_000]) {
  while (pages < size) await add(10_000);
  let ms = 0;
  for (let batch = 0; batch < TIMED_BATCHES; batch++) ms += await add(BATCH);
  console.log(
    `${size.toLocaleString('en-US')} documents: ${((ms * 1000) / (TIMED_BATCHES * BATCH)).toFixed(0)} µs a page`,
  );
}
connection.close();
rmSync(folder, { recursive: true });
