// What must hold of a PostgreSQL collection at every moment, however many workers write to it.

import pg from 'pg';
import { expect } from 'vitest';
import { tally } from '../../src/catalog/tally.js';
import { newCrawlState } from '../../src/model/crawl-state.js';

const TABLES = {
  meta: '*',
  urls: '*',
  hosts: '*',
  documents: 'id, seq, "firstSeq", number, "urlId"',
  tombstones: 'id, seq, "firstSeq"',
  passage_changes: 'seq, "firstSeq"',
  round_changes: 'round, kind',
  search_entries: '*',
  search_deletions: '*',
  search_blocks: 'id',
  links: '"urlId", shared',
  shared_links: 'id, pages',
  forwarded_links: 'id',
  families: 'watch',
  reviews: '"dueAt"',
};

/** The tables as of one commit. */
async function snapshotOf(url: string, collection: string) {
  const getTypeParser = (oid) => (oid === pg.types.builtins.INT8 ? Number : pg.types.getTypeParser(oid));
  const client = new pg.Client({ connectionString: url, types: { getTypeParser } });
  await client.connect();
  const reads = Object.entries(TABLES).map(([name, columns]) => `SELECT ${columns} FROM "seine_${collection}".${name}`);
  const [, ...results] = await client
    .query(`BEGIN ISOLATION LEVEL REPEATABLE READ; ${reads.join(';')}`)
    .finally(() => client.end());
  return Object.fromEntries(Object.keys(TABLES).map((name, i) => [name, results[i].rows]));
}

const sorted = (values) => values.toSorted((a, b) => (a < b ? -1 : 1));
const countsOf = (values) => values.reduce((all, value) => all.set(value, (all.get(value) ?? 0) + 1), new Map());

function expectCounters(state, { urls, hosts, forwarded_links, families, reviews, round_changes }) {
  const recounted = newCrawlState('', 0);
  const blank = { pending: 0, forced: 0, enqueued: 0, pass: 0, revisit: 0, documents: 0 };
  const ofHosts = new Map(hosts.map((host) => [host.name, { ...host, ...blank }]));
  for (const record of urls) tally(recounted, ofHosts.get(record.host), record, 1);
  expect(hosts).toEqual([...ofHosts.values()]);
  for (const part of ['outcomes', 'lanes', 'hopsIn', 'hopsOut']) expect(state[part]).toEqual(recounted[part]);
  const { documents, urlsWithDocuments, busyHosts, held, barren, httpErrors, httpRedirects } = recounted.counts;
  expect({ forwardedBatches: 0, watchedFamilies: 0, reviews: 0, ...state.counts }).toMatchObject({
    ...{ documents, urlsWithDocuments, busyHosts, held, barren, httpErrors, httpRedirects },
    forwardedBatches: forwarded_links.length,
    watchedFamilies: families.filter(({ watch }) => watch).length,
    reviews: reviews.filter(({ dueAt }) => dueAt !== null).length,
  });
  const listed = countsOf(round_changes.filter(({ round }) => round === state.round.number).map(({ kind }) => kind));
  expect(state.round.documents).toEqual({ added: 0, changed: 0, deleted: 0, ...Object.fromEntries(listed) });
}

function expectFeed({ last }, { urls, documents, tombstones, passage_changes }) {
  expect(sorted(documents.map(({ urlId }) => urlId))).toEqual(
    sorted(urls.filter((u) => u.documents).map(({ id }) => id)),
  );
  const entries = [...documents, ...tombstones];
  for (const column of ['id', 'seq']) expect(new Set(entries.map((entry) => entry[column])).size).toBe(entries.length);
  expect(
    [...entries, ...passage_changes].filter(({ seq, firstSeq }) => firstSeq < 1 || firstSeq > seq || seq > last.change),
  ).toEqual([]);
  expect(Math.max(0, ...entries.map(({ seq }) => seq))).toBe(last.change);
}

function expectIndex(segments, { documents, search_entries, search_deletions, search_blocks }) {
  expect(sorted(search_entries.map(({ number }) => number))).toEqual(sorted(documents.map(({ number }) => number)));
  const within = (rows, { firstEntry, lastEntry }) =>
    rows.filter(({ entry }) => entry >= firstEntry && entry <= lastEntry).length;
  for (const [at, segment] of segments.entries()) {
    expect(segment.firstEntry).toBeGreaterThan(segments[at - 1]?.lastEntry ?? 0);
    expect(within(search_deletions, segment)).toBe(segment.deleted);
    expect(within(search_entries, segment)).toBe(segment.documents - segment.deleted);
  }
  expect(segments.reduce((sum, one) => sum + one.documents, 0)).toBe(documents.length + search_deletions.length);
  expect(new Set(search_blocks.map(({ id }) => Math.floor(id / 2 ** 20)))).toEqual(
    new Set(segments.map(({ id }) => id)),
  );
}

/** The counters, the hosts' counts, the feed, the search index and the shared links all agree with the records. */
export async function expectAgreement(url: string, collection: string) {
  const tables = await snapshotOf(url, collection);
  const { state, search } = Object.fromEntries(tables.meta.map(({ name, value }) => [name, JSON.parse(value)]));
  expectCounters(state, tables);
  expectFeed(state, tables);
  expectIndex(search?.segments ?? [], tables);
  const uses = countsOf(tables.links.flatMap(({ shared }) => (shared ? shared.split(' ') : [])));
  expect(new Map(tables.shared_links.map(({ id, pages }) => [id, pages]))).toEqual(uses);
  return tables;
}
