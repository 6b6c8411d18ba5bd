import { expect, test } from 'vitest';
import { memoryDatabase } from '../../test/support/stores.js';
import { DOCUMENTS, TOMBSTONES } from '../catalog/tables.js';
import { blankRow } from '../db/table.js';
import { sqliteIndex } from './sqlite-index.js';
import { parseQuery } from './words.js';

test('a word in more documents than are scored keeps its exact total, and title matches come first', async () => {
  const connection = await memoryDatabase();
  const { db } = connection;
  connection.exec('BEGIN');
  const titles = { 21000: 'Harbour', 21500: 'Harbour closed' };
  const documents = Array.from({ length: 22_000 }, (_, i) => ({
    number: i + 1,
    title: titles[i + 1] ?? 'Notes',
    text: i + 1 === 7 ? 'harbour harbour harbour' : 'the harbour at dusk',
  }));
  await sqliteIndex.add(db, documents);
  connection.exec('COMMIT');

  const { total, best } = await sqliteIndex.match(db, parseQuery('harbour'), 100);
  expect([total, best.length, ...best.slice(0, 3).map(({ number }) => number)]).toEqual([
    22_000, 100, 21_000, 21_500, 7,
  ]);
  expect(best.map(({ score }) => score)).toEqual(best.map(({ score }) => score).sort((a, b) => b - a));
  const narrowed = await sqliteIndex.match(db, parseQuery('harbour -closed'), 100);
  expect([narrowed.total, narrowed.best.some(({ number }) => number === 21_500)]).toEqual([21_999, false]);
  connection.close();
});

test('leaving common words out of the score keeps the matches and their order, also once they are no longer common', async () => {
  const connection = await memoryDatabase();
  const { db } = connection;
  connection.exec('BEGIN');
  const add = (from, count, textOf) =>
    sqliteIndex.add(
      db,
      Array.from({ length: count }, (_, i) => ({ number: from + i, title: 'Notes', text: textOf(from + i) })),
    );
  async function expectAsBm25(typed, expression) {
    const { total, best } = await sqliteIndex.match(db, parseQuery(typed), 20_000);
    const all = connection.query('SELECT rowid, -bm25(words) AS score FROM words WHERE words MATCH ?', expression);
    const scores = new Map(all.map(({ rowid, score }) => [rowid, score]));
    expect([total, best.length]).toEqual([all.length, all.length]);
    expect(best.filter(({ number, score }) => !(Math.abs(score - scores.get(number)) < 1e-4))).toEqual([]);
  }
  const tides = (n) => 'tide '.repeat(n % 50 < 7 ? n % 50 : 0);
  await add(1, 11_000, (n) => `${'the '.repeat(n % 4)} ${tides(n)} ${n % 3 ? 'sea' : 'dusk'}`);
  await expectAsBm25('the tide', 'the tide');
  await expectAsBm25('sea the tide -dusk', 'sea the tide NOT dusk');
  await expectAsBm25('the sea', 'the sea');
  await add(11_001, 9000, () => 'quay');
  // The index learns from the change feed that much has changed.
  await db.put(DOCUMENTS, [{ ...blankRow(DOCUMENTS), seq: 20_000, text: '', markdown: '' }]);
  await expectAsBm25('the tide', 'the tide');
  connection.close();
});

test('a word that deletions have made rare is scored again', async () => {
  const connection = await memoryDatabase();
  const { db } = connection;
  connection.exec('BEGIN');
  const numbers = Array.from({ length: 11_000 }, (_, i) => i + 1);
  const texts = { 1: 'acme tide tide', 2: 'acme acme tide' };
  await sqliteIndex.add(
    db,
    numbers.map((number) => ({ number, title: '', text: texts[number] ?? (number <= 8000 ? 'acme' : 'tide') })),
  );
  const order = async () => (await sqliteIndex.match(db, parseQuery('acme tide'), 10)).best.map(({ number }) => number);
  expect(await order()).toEqual([1, 2]);

  const gone = numbers.slice(2, 8000);
  await sqliteIndex.remove(db, gone);
  await db.put(
    TOMBSTONES,
    gone.map((number, i) => ({ seq: 11_001 + i, batch: null, id: String(number), url: '' })),
  );
  expect(await order()).toEqual([2, 1]);
  connection.close();
});
