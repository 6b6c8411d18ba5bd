import { sql } from 'kysely';
import type { Db } from '../db/index.js';
import type { Query } from './text-index.js';

/** Below this many documents, a word's entries are read in no time. */
const MIN_DOCUMENTS = 10_000;

interface Census {
  documents: number;
  /** The change number at which enough has changed to count again. */
  until: number;
  /** The words found to be in more than half of the documents, with their counts. */
  common: Map<string, number>;
}

const censuses = new WeakMap<Db, Census>();

export const countMatches = (db: Db, expression: string): Promise<number> =>
  db.count(sql`(SELECT 1 FROM words WHERE words MATCH ${expression})`);

async function censusOf(db: Db): Promise<Census> {
  const { rows } = await sql<{ last: number }>`SELECT MAX(seq) AS last
    FROM (SELECT MAX(seq) AS seq FROM documents UNION ALL SELECT MAX(seq) FROM tombstones)`.execute(db);
  const last = rows[0]?.last ?? 0;
  const known = censuses.get(db);
  if (known && last <= known.until && last >= known.until - known.documents / 5) return known;
  const documents = await db.count(sql`words_docsize`);
  const census = { documents, until: last + documents / 10, common: new Map() };
  censuses.set(db, census);
  return census;
}

/**
 * The phrases that are worth scoring. BM25 gives next to no weight to a word that more than half of the documents hold,
 * yet FTS5 reads all of its entries to find that out. Where every word is like that, the least common is kept.
 */
export async function tellingPhrases(db: Db, phrases: Query['required']): Promise<Query['required']> {
  if (phrases.length < 2) return phrases;
  const { documents, common } = await censusOf(db);
  if (documents < MIN_DOCUMENTS) return phrases;
  const counts: number[] = [];
  for (const { words, prefix } of phrases) {
    const word = words.length === 1 && !prefix ? `"${words[0]}"` : undefined;
    const count = word ? (common.get(word) ?? (await countMatches(db, word))) : 0;
    if (word && count > documents / 2) common.set(word, count);
    counts.push(count);
  }
  const most = Math.max(documents / 2, Math.min(...counts));
  return phrases.filter((_, i) => (counts[i] as number) <= most);
}
