import { type RawBuilder, sql } from 'kysely';
import type { Db } from '../db/index.js';
import { textOf } from '../model/index.js';
import type { Match, Query, TextIndex } from './text-index.js';
import { TITLE_WEIGHT, wordsOf } from './words.js';

/*
 * A tsvector keeps 256 places of a word and none past the 16,383rd, so it cannot find a phrase deep in a document. Here
 * it only narrows the search. What decides a match is the folded text, kept with a space on each side of every word.
 */
const TABLES = sql`
  CREATE TABLE words (
    number bigint PRIMARY KEY, size bigint NOT NULL, title text COLLATE "C" NOT NULL, lexemes tsvector NOT NULL,
    body text COLLATE "C" NOT NULL
  );
  CREATE INDEX words_lexemes ON words USING gin (lexemes);
  CREATE TABLE word_totals (documents bigint NOT NULL, size bigint NOT NULL);
  INSERT INTO word_totals VALUES (0, 0);
`;

/** Stands in for the words of a document that has more than a tsvector's 1 MB. It is a candidate for every query. */
const ANY_WORD = '_';
const MAX_LEXEME_BYTES = 900_000;
const MAX_LEXEME_LENGTH = 40;
const MAX_CHARACTERS = 8_000_000;

// BM25's constants, as SQLite has them.
const K1 = 1.2;
const B = 0.75;

type Phrase = Query['required'][number];

// A folded word holds no space or ASCII punctuation, so neither a document nor a query can be taken for syntax.
const lexemeOf = (word: string): string => (word.length > MAX_LEXEME_LENGTH ? word.slice(0, MAX_LEXEME_LENGTH) : word);
const spaced = (words: string[]): string => ` ${words.join(' ')} `;
const needleOf = ({ words, prefix }: Phrase): string => (prefix ? spaced(words).trimEnd() : spaced(words));

function lexemesOf(title: string[], body: string[]): string {
  const distinct = new Set(body);
  for (const word of title) distinct.add(word);
  const lexemes = Array.from(distinct, lexemeOf).join(' ');
  return Buffer.byteLength(lexemes) > MAX_LEXEME_BYTES ? ANY_WORD : lexemes;
}

function candidates(phrases: Phrase[]): string {
  const lexemes = phrases.flatMap(({ words, prefix }) =>
    words.map((word, i) => `'${lexemeOf(word)}'${prefix && i === words.length - 1 ? ':*' : ''}`),
  );
  return `${[...new Set(lexemes)].join(' & ')} | '${ANY_WORD}'`;
}

const holds = (phrase: Phrase) => sql`strpos(title || body, ${needleOf(phrase)}) > 0`;
const bytesOfNeedle = (column: string, needle: string) =>
  sql`(octet_length(${sql.ref(column)}) - octet_length(replace(${sql.ref(column)}, ${needle}, '')))`;

/** Each phrase's weight: the rarer, the heavier. Only for several words in a row need the text be read to count them. */
async function rarities(db: Db, phrases: Phrase[]): Promise<{ weights: number[]; averageSize: number }> {
  const counts = phrases.map(
    (phrase) => sql`(SELECT COUNT(*) FROM words WHERE lexemes @@ ${candidates([phrase])}::tsquery
      AND ${phrase.words.length > 1 ? holds(phrase) : sql`true`})`,
  );
  const { rows } = await sql<{ documents: number; size: number; counts: number[] }>`
    SELECT documents, size, ARRAY[${sql.join(counts)}]::double precision[] AS counts FROM word_totals`.execute(db);
  const { documents = 0, size = 0, counts: found = [] } = rows[0] ?? {};
  return {
    weights: found.map((n) => Math.max(1e-6, Math.log((documents - n + 0.5) / (n + 0.5)))),
    averageSize: Math.max(1, size) / Math.max(1, documents),
  };
}

/** Inserts or deletes rows of `words`, and keeps their totals in the same statement. */
async function change(db: Db, statement: RawBuilder<unknown>, sign: '+' | '-'): Promise<void> {
  await db
    .withTables<{ word_totals: { documents: number; size: number } }>()
    .with('changed', () => sql`(${statement} RETURNING size)`)
    .updateTable('word_totals')
    .set('documents', (eb) => eb('documents', sign, sql<number>`(SELECT COUNT(*) FROM changed)`))
    .set('size', (eb) => eb('size', sign, sql<number>`(SELECT COALESCE(SUM(size), 0) FROM changed)`))
    .execute();
}

export const postgresIndex: TextIndex = {
  create: async (db) => void (await TABLES.execute(db)),

  async add(db, documents) {
    let rows: (string | number)[][] = [];
    let characters = 0;
    for (const document of documents) {
      const [title, body] = [wordsOf(document.title), wordsOf(textOf(document.text))];
      rows.push([document.number, title.length + body.length, spaced(title), lexemesOf(title, body), spaced(body)]);
      characters += document.text.length;
      if (characters < MAX_CHARACTERS && document !== documents.at(-1)) continue;
      const columns = ['bigint', 'bigint', 'text', 'tsvector', 'text'].map(
        (type, i) => sql`${rows.map((row) => row[i])}::${sql.raw(type)}[]`,
      );
      await change(db, sql`INSERT INTO words SELECT * FROM unnest(${sql.join(columns)})`, '+');
      [rows, characters] = [[], 0];
    }
  },

  remove: (db, numbers) => change(db, sql`DELETE FROM words WHERE number = ANY(${numbers})`, '-'),
  clear: (db) => change(db, sql`DELETE FROM words`, '-'),

  async match(db, { required, excluded }, limit) {
    const { weights, averageSize } = await rarities(db, required);
    const frequencies = required.map(needleOf).map(
      (
        needle,
        i,
      ) => sql`(${sql.lit(TITLE_WEIGHT)} * ${bytesOfNeedle('title', needle)} + ${bytesOfNeedle('body', needle)})::float8
        / ${sql.lit(Buffer.byteLength(needle))} AS ${sql.id(`f${i}`)}`,
    );
    const terms = weights.map(
      (weight, i) => `${weight * (K1 + 1)} * f${i} / (f${i} + ${K1 * (1 - B)} + ${(K1 * B) / averageSize} * size)`,
    );
    const allowed = sql.join([sql`true`, ...excluded.map((phrase) => sql`NOT ${holds(phrase)}`)], sql` AND `);
    // OFFSET 0 keeps each level from being merged into the next, so that a text is unpacked and searched only once.
    const { rows } = await sql<Match & { total: number }>`
      SELECT number, ${sql.raw(terms.join(' + '))} AS score, COUNT(*) OVER () AS total FROM (
        SELECT number, size, ${sql.join(frequencies)} FROM (
          SELECT number, size, title, body || '' AS body FROM words WHERE lexemes @@ ${candidates(required)}::tsquery OFFSET 0
        ) AS texts WHERE ${allowed} OFFSET 0
      ) AS found WHERE ${sql.raw(required.map((_, i) => `f${i} > 0`).join(' AND '))}
      ORDER BY score DESC, number LIMIT ${limit}`.execute(db);
    return { total: rows[0]?.total ?? 0, best: rows.map(({ number, score }) => ({ number, score })) };
  },
};
