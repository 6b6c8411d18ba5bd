import type { Query, Sql } from '../db/database.js';

/** Below this many documents, a word's entries are read in no time. */
const FEWEST_DOCUMENTS = 10_000;

interface Census {
  documents: number;
  /** The change number at which enough has changed to count again. */
  until: number;
  /** The words found to be in more than half of the documents, with their counts. */
  common: Map<string, number>;
}

const censuses = new WeakMap<Sql, Census>();

export async function countMatches(sql: Sql, expression: string): Promise<number> {
  const [row] = await sql.all<{ n: number }>('SELECT COUNT(*) AS n FROM words WHERE words MATCH ?', expression);
  return row?.n ?? 0;
}

async function censusOf(sql: Sql): Promise<Census> {
  const [{ last = 0 } = {}] = await sql.all<{ last: number }>(
    'SELECT MAX(seq) AS last FROM (SELECT MAX(id) AS seq FROM words_docsize UNION ALL SELECT MAX(seq) FROM tombstones)',
  );
  const known = censuses.get(sql);
  if (known && last <= known.until && last >= known.until - known.documents / 5) return known;
  const [{ documents = 0 } = {}] = await sql.all<{ documents: number }>(
    'SELECT COUNT(*) AS documents FROM words_docsize',
  );
  const census = { documents, until: last + documents / 10, common: new Map() };
  censuses.set(sql, census);
  return census;
}

/**
 * The phrases that are worth scoring. BM25 gives next to no weight to a word that more than half of the documents hold,
 * yet FTS5 reads all of its entries to find that out. Where every word is like that, the least common is kept.
 */
export async function tellingPhrases(sql: Sql, phrases: Query['required']): Promise<Query['required']> {
  if (phrases.length < 2) return phrases;
  const { documents, common } = await censusOf(sql);
  if (documents < FEWEST_DOCUMENTS) return phrases;
  const counts: number[] = [];
  for (const { words, prefix } of phrases) {
    const word = words.length === 1 && !prefix ? `"${words[0]}"` : undefined;
    const count = word ? (common.get(word) ?? (await countMatches(sql, word))) : 0;
    if (word && count > documents / 2) common.set(word, count);
    counts.push(count);
  }
  const most = Math.max(documents / 2, Math.min(...counts));
  return phrases.filter((_, i) => (counts[i] as number) <= most);
}
