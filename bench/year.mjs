// Crawls a site whose URLs keep turning over for a year of a moved clock, and shows every table's size by month. Build first.
//   node bench/year.mjs [--forever | --every DAYS] [--keep-all] [--stories N] [--database POSTGRES_URL]
// By default there is one refresh a day. --keep-all turns pruning off. --stories is the number of new ones a day.
// The PostgreSQL database gets another clock for good, so it must be a scratch one, and the user a superuser.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { sql } from 'kysely';
import { startCalendar } from './year/calendar.mjs';
import { crawlDays } from './year/days.mjs';
import { startNewsSite } from './year/site.mjs';

const { Collection } = await import('../dist/app/index.js');
const { FEATURES } = await import('../dist/app/store/features.js');
const { tablesOf } = await import('../dist/db/index.js');

const { values: options } = parseArgs({
  options: {
    forever: { type: 'boolean' },
    'keep-all': { type: 'boolean' },
    every: { type: 'string', default: '1' },
    stories: { type: 'string', default: '1' },
    database: { type: 'string' },
  },
});
const { database, forever } = options;

/** A table's bytes are those of the pages that it and its indexes take. */
async function measure(db, name) {
  const one = async (query) => (await query.execute(db)).rows[0].n;
  const bytes = database
    ? sql`SELECT pg_total_relation_size(${name}::regclass) AS n`
    : sql`SELECT sum(pgsize) AS n FROM dbstat JOIN sqlite_schema USING (name) WHERE tbl_name = ${name}`;
  return {
    rows: await one(sql`SELECT count(*) AS n FROM ${sql.table(name)}`),
    kB: Math.round((await one(bytes)) / 1000),
  };
}

const goTo = await startCalendar(database);
const site = await startNewsSite({ perDay: Number(options.stories), life: 30 });
const data = mkdtempSync(join(tmpdir(), 'seine-year-'));
const collection = await Collection.open({ data, database, allowPrivate: ['127.0.0.1/32'] }, true);
const names = [...new Set(['meta', ...tablesOf(FEATURES).map(({ name }) => name)])].sort();
const days = [...Array(366).keys()].filter((day) => day % options.every === 0 || day === 365);
const months = [];
try {
  await collection.configure({ ...site.settings, ...(options['keep-all'] && { keepGone: null }) }, 'operator');
  for await (const day of crawlDays(collection, site, goTo, days, forever)) {
    // The year passes too quickly for PostgreSQL's autovacuum, so this does its work.
    if (database) await collection.vacuum();
    if (day < Math.round(((months.length + 1) * 365) / 12)) continue;
    const month = { requests: site.requests, tables: [] };
    site.requests = 0;
    for (const name of names) month.tables.push(await measure(collection.store.db, name));
    months.push(month);
  }
} finally {
  await collection.close();
  site.close();
  rmSync(data, { recursive: true });
}

const print = (label, cells) => console.log(label.padEnd(18) + cells.map((cell) => String(cell).padStart(7)).join(''));
for (const unit of ['rows', 'kB']) {
  print(
    `${unit} by month`,
    months.map((_, at) => at + 1),
  );
  for (const [at, name] of names.entries())
    print(
      name,
      months.map(({ tables }) => tables[at][unit]),
    );
  print(
    'all',
    months.map(({ tables }) => tables.reduce((sum, table) => sum + table[unit], 0)),
  );
  console.log();
}
print(
  'requests',
  months.map(({ requests }) => requests),
);
