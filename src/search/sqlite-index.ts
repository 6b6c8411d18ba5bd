import { isAscii } from 'node:buffer';
import { sql } from 'kysely';
import { type Db, defineTable } from '../db/index.js';
import { textOf, type Utf8Text } from '../model/index.js';
import { countMatches, tellingPhrases } from './common-words.js';
import type { Match, Query, TextIndex } from './text-index.js';
import { fold, TITLE_WEIGHT } from './words.js';

declare module '../db/index.js' {
  interface Tables {
    words: { rowid: number; title: string; body: string };
    titles: { rowid: number; title: string };
  }
}

/*
 * Both are FTS5 tables that keep no copy of the text. Words are folded before they reach them, so the plainest tokenizer
 * will do. Titles are indexed again on their own, so that they can be searched without reading a common word's entries
 * for every body.
 */
const WORDS = defineTable('words', { rowid: 'integer', title: 'utf8', body: 'utf8' });
const TITLES = defineTable('titles', { rowid: 'integer', title: 'utf8' });
const OPTIONS = sql`content='', contentless_delete=1, tokenize='ascii'`;

/** FTS5 takes commands and settings as inserts into a column that has the table's name. */
async function command(db: Db, name: string, value: number | null = null, tables = ['words', 'titles']): Promise<void> {
  for (const table of tables.map((one) => sql.id(one)))
    await sql`INSERT INTO ${table} (${table}, rank) VALUES (${name}, ${sql.lit(value)})`.execute(db);
}

/**
 * Scoring costs about a microsecond a match. Words that match more documents than this tell few of them apart by the
 * body, so then those with the words in their title are scored, and after them the first to have been indexed.
 */
const MAX_SCORED = 20_000;

// A folded word holds no quote or other ASCII punctuation, so nothing that the user types is syntax.
const spelt = (phrases: Query['required'], joint: string): string =>
  phrases.map(({ words, prefix }) => `"${words.join(' ')}"${prefix ? '*' : ''}`).join(` ${joint} `);
const allOf = (phrases: Query['required']): string => spelt(phrases, 'AND');
const expression = ({ required, excluded }: Query): string =>
  excluded.length ? `(${allOf(required)}) NOT (${spelt(excluded, 'OR')})` : allOf(required);

const indexed = (text: Utf8Text): Utf8Text =>
  typeof text !== 'string' && isAscii(text) ? text : fold(textOf(text)).replaceAll('\0', ' ');

interface Scoring {
  table: 'words' | 'titles';
  scored: string;
  /** What the document as a whole must match, where `scored` does not ensure it, and how many such are looked at. */
  within: [string, number] | undefined;
  among: number;
}

/** The best of the first `among` matches. */
async function bestOf(db: Db, { table, scored, within, among }: Scoring, limit: number): Promise<Match[]> {
  const name = sql.id(table);
  const filter = within
    ? sql`AND +rowid IN (SELECT rowid FROM words WHERE words MATCH ${within[0]} LIMIT ${within[1]})`
    : sql``;
  const { rows } = await sql<Match>`SELECT * FROM (
      SELECT rowid AS number, -bm25(${name}, ${sql.lit(TITLE_WEIGHT)}, 1) AS score FROM ${name}
      WHERE ${name} MATCH ${scored} ${filter} LIMIT ${among}
    ) ORDER BY score DESC, number LIMIT ${limit}`.execute(db);
  return rows;
}

export const sqliteIndex: TextIndex = {
  async create(db) {
    await sql`CREATE VIRTUAL TABLE words USING fts5(title, body, ${OPTIONS})`.execute(db);
    await sql`CREATE VIRTUAL TABLE titles USING fts5(title, ${OPTIONS})`.execute(db);
    await command(db, 'hashsize', 2 ** 24, ['words']);
    await command(db, 'automerge', 16);
    await command(db, 'crisismerge', 64);
  },

  async add(db, documents) {
    // FTS5 writes a new segment whenever a rowid is lower than the one before.
    const rows = documents
      .map(({ number, title, text }) => ({ rowid: number, title: indexed(title), body: indexed(text) }))
      .sort((a, b) => a.rowid - b.rowid);
    await db.put(WORDS, rows);
    await db.put(TITLES, rows);
  },

  async remove(db, numbers) {
    for (const { name } of [WORDS, TITLES]) await db.deleteFrom(name).where('rowid', 'in', numbers).execute();
  },
  clear: (db) => command(db, 'delete-all'),
  optimize: (db) => command(db, 'optimize'),

  async match(db, query, limit) {
    const match = expression(query);
    const total = await countMatches(db, match);
    if (!total) return { total, best: [] };
    const anywhere = async (among: number) => {
      const scored = allOf(await tellingPhrases(db, query.required));
      return bestOf(
        db,
        { table: 'words', scored, within: scored === match ? undefined : [match, among], among },
        limit,
      );
    };
    if (total <= MAX_SCORED) return { total, best: await anywhere(total) };

    const scored = allOf(query.required);
    const within: Scoring['within'] = scored === match ? undefined : [match, total];
    const titled = await bestOf(db, { table: 'titles', scored, within, among: Math.max(MAX_SCORED / 2, limit) }, limit);
    if (titled.length === limit) return { total, best: titled };
    const found = new Set(titled.map(({ number }) => number));
    const others = (await anywhere(Math.max(MAX_SCORED / 4, limit))).filter(({ number }) => !found.has(number));
    // The two are scored on different scales, and a title match is to come first.
    const lift = others[0]?.score ?? 0;
    return {
      total,
      best: [...titled.map(({ number, score }) => ({ number, score: score + lift })), ...others].slice(0, limit),
    };
  },
};
