import { isAscii } from 'node:buffer';
import type { Param, Query, Sql, TextIndex } from '../db/database.js';
import { textOf, type Utf8Text } from '../model/index.js';
import { countMatches, tellingPhrases } from './common-words.js';
import { fold, TITLE_WEIGHT } from './words.js';

/**
 * It keeps no copy of the text. Words are folded before they reach it, so its plainest tokenizer will do. Titles are
 * indexed once more on their own, so that they can be searched without reading a common word's entries for every body.
 */
export const SQLITE_TEXT_INDEX = `
  CREATE VIRTUAL TABLE words USING fts5(title, body, content='', contentless_delete=1, tokenize='ascii');
  INSERT INTO words (words, rank) VALUES ('hashsize', 16777216), ('automerge', 16), ('crisismerge', 64);
  CREATE VIRTUAL TABLE titles USING fts5(title, content='', contentless_delete=1, tokenize='ascii');
  INSERT INTO titles (titles, rank) VALUES ('automerge', 16), ('crisismerge', 64);
`;

export const TEXT_TABLES = ['words', 'titles'] as const;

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
  table: (typeof TEXT_TABLES)[number];
  scored: string;
  /** What the document as a whole must match, where `scored` does not ensure it, and how many such are looked at. */
  within: [string, number] | undefined;
  among: number;
}

/** The best of the first `among` matches. */
function bestOf(sql: Sql, { table, scored, within, among }: Scoring, limit: number) {
  const params: Param[] = [scored, ...(within ?? []), among, limit];
  return sql.all<{ seq: number; score: number }>(
    `SELECT * FROM (
       SELECT rowid AS seq, -bm25(${table}, ${TITLE_WEIGHT}, 1) AS score FROM ${table} WHERE ${table} MATCH ?
       ${within ? 'AND +rowid IN (SELECT rowid FROM words WHERE words MATCH ? LIMIT ?)' : ''} LIMIT ?
     ) ORDER BY score DESC, seq LIMIT ?`,
    ...params,
  );
}

export const sqliteIndex: TextIndex = {
  async add(sql, documents) {
    const rows = documents.map(({ seq, title, text }) => ({ rowid: seq, title: indexed(title), body: indexed(text) }));
    await sql.put({ name: 'words', columns: ['rowid', 'title', 'body'], prose: ['body'] }, rows);
    await sql.put({ name: 'titles', columns: ['rowid', 'title'] }, rows);
  },
  async remove(sql, seqs) {
    for (const table of TEXT_TABLES) await sql.run(`DELETE FROM ${table} WHERE rowid IN ?`, seqs);
  },
  async clear(sql) {
    for (const table of TEXT_TABLES) await sql.run(`INSERT INTO ${table} (${table}) VALUES ('delete-all')`);
  },

  async match(sql, query, limit) {
    const match = expression(query);
    const total = await countMatches(sql, match);
    if (!total) return { total, best: [] };
    const anywhere = async (among: number) => {
      const scored = allOf(await tellingPhrases(sql, query.required));
      return bestOf(
        sql,
        { table: 'words', scored, within: scored === match ? undefined : [match, among], among },
        limit,
      );
    };
    if (total <= MAX_SCORED) return { total, best: await anywhere(total) };

    const scored = allOf(query.required);
    const within: Scoring['within'] = scored === match ? undefined : [match, total];
    const titled = await bestOf(
      sql,
      { table: 'titles', scored, within, among: Math.max(MAX_SCORED / 2, limit) },
      limit,
    );
    if (titled.length === limit) return { total, best: titled };
    const found = new Set(titled.map(({ seq }) => seq));
    const others = (await anywhere(Math.max(MAX_SCORED / 4, limit))).filter(({ seq }) => !found.has(seq));
    // The two are scored on different scales, and a title match is to come first.
    const lift = others[0]?.score ?? 0;
    return {
      total,
      best: [...titled.map(({ seq, score }) => ({ seq, score: score + lift })), ...others].slice(0, limit),
    };
  },
};
