import { expect, test } from 'vitest';
import { Connection } from '../db/sqlite/connection.js';
import { migrate } from '../db/sqlite/database.js';
import { sqliteIndex } from './sqlite-index.js';
import { parseQuery } from './words.js';

test('a word in more documents than are scored keeps its exact total, and title matches come first', async () => {
  const sql = new Connection(':memory:');
  migrate(sql, 'memory');
  sql.exec('BEGIN');
  const titles = { 21000: 'Harbour', 21500: 'Harbour closed' };
  const documents = Array.from({ length: 22_000 }, (_, i) => ({
    seq: i + 1,
    title: titles[i + 1] ?? 'Notes',
    text: i + 1 === 7 ? 'harbour harbour harbour' : 'the harbour at dusk',
  }));
  await sqliteIndex.add(sql, documents);
  sql.exec('COMMIT');

  const { total, best } = await sqliteIndex.match(sql, parseQuery('harbour'), 100);
  expect([total, best.length, ...best.slice(0, 3).map(({ seq }) => seq)]).toEqual([22_000, 100, 21_000, 21_500, 7]);
  expect(best.map(({ score }) => score)).toEqual(best.map(({ score }) => score).sort((a, b) => b - a));
  const narrowed = await sqliteIndex.match(sql, parseQuery('harbour -closed'), 100);
  expect([narrowed.total, narrowed.best.some(({ seq }) => seq === 21_500)]).toEqual([21_999, false]);
  sql.close();
});

test('leaving common words out of the score keeps the matches and their order, also once they are no longer common', async () => {
  const sql = new Connection(':memory:');
  migrate(sql, 'memory');
  sql.exec('BEGIN');
  const add = (from, count, textOf) =>
    sqliteIndex.add(
      sql,
      Array.from({ length: count }, (_, i) => ({ seq: from + i, title: 'Notes', text: textOf(from + i) })),
    );
  async function expectAsBm25(typed, expression) {
    const { total, best } = await sqliteIndex.match(sql, parseQuery(typed), 20_000);
    const all = sql.query('SELECT rowid, -bm25(words) AS score FROM words WHERE words MATCH ?', expression);
    const scores = new Map(all.map(({ rowid, score }) => [rowid, score]));
    expect([total, best.length]).toEqual([all.length, all.length]);
    expect(best.filter(({ seq, score }) => !(Math.abs(score - scores.get(seq)) < 1e-4))).toEqual([]);
  }
  const tides = (n) => 'tide '.repeat(n % 50 < 7 ? n % 50 : 0);
  await add(1, 11_000, (n) => `${'the '.repeat(n % 4)} ${tides(n)} ${n % 3 ? 'sea' : 'dusk'}`);
  await expectAsBm25('the tide', 'the tide');
  await expectAsBm25('sea the tide -dusk', 'sea the tide NOT dusk');
  await expectAsBm25('the sea', 'the sea');
  await add(11_001, 9000, () => 'quay');
  await expectAsBm25('the tide', 'the tide');
  sql.close();
});

test('a word that deletions have made rare is scored again', async () => {
  const sql = new Connection(':memory:');
  migrate(sql, 'memory');
  sql.exec('BEGIN');
  const seqs = Array.from({ length: 11_000 }, (_, i) => i + 1);
  const texts = { 1: 'acme tide tide', 2: 'acme acme tide' };
  await sqliteIndex.add(
    sql,
    seqs.map((seq) => ({ seq, title: '', text: texts[seq] ?? (seq <= 8000 ? 'acme' : 'tide') })),
  );
  const order = async () => (await sqliteIndex.match(sql, parseQuery('acme tide'), 10)).best.map(({ seq }) => seq);
  expect(await order()).toEqual([1, 2]);

  const gone = seqs.slice(2, 8000);
  await sqliteIndex.remove(sql, gone);
  await sql.put(
    { name: 'tombstones', columns: ['seq', 'id', 'url'] },
    gone.map((seq, i) => ({ seq: 11_001 + i, id: String(seq), url: '' })),
  );
  expect(await order()).toEqual([2, 1]);
  sql.close();
});
