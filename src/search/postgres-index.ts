import type { Param, Query, Sql, TextIndex } from '../db/database.js';
import { textOf } from '../model/index.js';
import { TITLE_WEIGHT, wordsOf } from './words.js';

/*
 * A tsvector keeps 256 places of a word and none past the 16,383rd, so it cannot find a phrase deep in a document. Here
 * it only narrows the search. What decides a match is the folded text, kept with a space on each side of every word.
 */
export const POSTGRES_TEXT_INDEX = `
  CREATE TABLE words (
    seq bigint PRIMARY KEY, size bigint NOT NULL, title text COLLATE "C" NOT NULL, lexemes tsvector NOT NULL,
    body text COLLATE "C" NOT NULL
  );
  CREATE INDEX words_lexemes ON words USING gin (lexemes);
  CREATE TABLE word_totals (documents bigint NOT NULL, size bigint NOT NULL);
  INSERT INTO word_totals VALUES (0, 0);
`;

/** Stands in for the words of a document that has more than a tsvector's 1 MB. It is a candidate for every query. */
const ANY_WORD = '_';
const MAX_LEXEME_BYTES = 900_000;
const LONGEST_LEXEME = 40;
const MAX_CHARACTERS = 8_000_000;

// BM25's constants, as SQLite has them.
const K1 = 1.2;
const B = 0.75;

type Phrase = Query['required'][number];

// A folded word holds no space or ASCII punctuation, so neither a document nor a query can be taken for syntax.
const lexemeOf = (word: string): string => (word.length > LONGEST_LEXEME ? word.slice(0, LONGEST_LEXEME) : word);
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

const HOLDS = 'strpos(title || body, ?) > 0';
const timesIn = (column: string): string => `(octet_length(${column}) - octet_length(replace(${column}, ?, '')))`;

/** Each phrase's weight: the rarer, the heavier. Only for several words in a row need the text be read to count them. */
async function rarities(sql: Sql, phrases: Phrase[]): Promise<{ weights: number[]; averageSize: number }> {
  const counts = phrases.map(
    ({ words }) => `(SELECT COUNT(*) FROM words WHERE lexemes @@ ?::tsquery ${words.length > 1 ? `AND ${HOLDS}` : ''})`,
  );
  const [totals] = await sql.all<{ documents: number; size: number; counts: number[] }>(
    `SELECT documents, size, ARRAY[${counts.join()}]::double precision[] AS counts FROM word_totals`,
    ...phrases.flatMap((phrase) => [candidates([phrase]), ...(phrase.words.length > 1 ? [needleOf(phrase)] : [])]),
  );
  const { documents = 0, size = 0, counts: found = [] } = totals ?? {};
  return {
    weights: found.map((n) => Math.max(1e-6, Math.log((documents - n + 0.5) / (n + 0.5)))),
    averageSize: Math.max(1, size) / Math.max(1, documents),
  };
}

const counted = (change: string, sign: '+' | '-'): string =>
  `WITH changed AS (${change} RETURNING size)
   UPDATE word_totals SET documents = documents ${sign} (SELECT COUNT(*) FROM changed),
     size = size ${sign} (SELECT COALESCE(SUM(size), 0) FROM changed)`;

const ADD = counted(
  'INSERT INTO words SELECT * FROM unnest(?::bigint[], ?::bigint[], ?::text[], ?::tsvector[], ?::text[])',
  '+',
);

export const postgresIndex: TextIndex = {
  async add(sql, documents) {
    let rows: (string | number)[][] = [];
    let characters = 0;
    for (const document of documents) {
      const [title, body] = [wordsOf(document.title), wordsOf(textOf(document.text))];
      rows.push([document.seq, title.length + body.length, spaced(title), lexemesOf(title, body), spaced(body)]);
      characters += document.text.length;
      if (characters < MAX_CHARACTERS && document !== documents.at(-1)) continue;
      await sql.run(ADD, ...[0, 1, 2, 3, 4].map((column) => rows.map((row) => row[column] as string | number)));
      [rows, characters] = [[], 0];
    }
  },

  remove: (sql, seqs) => sql.run(counted('DELETE FROM words WHERE seq IN ?', '-'), seqs),
  clear: (sql) => sql.run(counted('DELETE FROM words', '-')),

  async match(sql, { required, excluded }, limit) {
    const { weights, averageSize } = await rarities(sql, required);
    const needles = required.map(needleOf);
    const frequencies = needles.map(
      (needle, i) =>
        `(${TITLE_WEIGHT} * ${timesIn('title')} + ${timesIn('body')})::float8 / ${Buffer.byteLength(needle)} AS f${i}`,
    );
    const terms = weights.map(
      (weight, i) => `${weight * (K1 + 1)} * f${i} / (f${i} + ${K1 * (1 - B)} + ${(K1 * B) / averageSize} * size)`,
    );
    const params: Param[] = [...needles.flatMap((needle) => [needle, needle]), candidates(required)];
    // OFFSET 0 keeps each level from being merged into the next, so that a text is unpacked and searched only once.
    const rows = await sql.all<{ seq: number; score: number; total: number }>(
      `SELECT seq, ${terms.join(' + ')} AS score, COUNT(*) OVER () AS total FROM (
         SELECT seq, size, ${frequencies.join()} FROM (
           SELECT seq, size, title, body || '' AS body FROM words WHERE lexemes @@ ?::tsquery OFFSET 0
         ) AS texts WHERE ${['true', ...excluded.map(() => `NOT ${HOLDS}`)].join(' AND ')} OFFSET 0
       ) AS found WHERE ${needles.map((_, i) => `f${i} > 0`).join(' AND ')} ORDER BY score DESC, seq LIMIT ?`,
      ...params,
      ...excluded.map(needleOf),
      limit,
    );
    return { total: rows[0]?.total ?? 0, best: rows.map(({ seq, score }) => ({ seq, score })) };
  },
};
