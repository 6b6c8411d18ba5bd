import type { Database, Query } from '../db/database.js';
import type { SearchResult } from '../model/index.js';
import { snippetOf } from './snippet.js';
import { parseQuery, wordsOf } from './words.js';

/** This many of the index's best are ranked again, whichever page of hits is asked for. */
const RERANKED = 100;

/**
 * BM25 saturates, so among pages that all use a word often it cannot tell the one that is about it. A title that is
 * little else but the query can.
 */
function titleFit(title: string, { required }: Query): number {
  const wanted = new Set(required.flatMap(({ words }) => words));
  const words = wordsOf(title);
  const first = words.findIndex((word) => wanted.has(word));
  if (first < 0) return 1;
  const covered = new Set(words.filter((word) => wanted.has(word))).size;
  return 1 + (covered / wanted.size) ** 4 * (covered / words.length + 0.25 / (1 + first));
}

export async function search(
  { sql, text }: Database,
  typed: string,
  limit: number,
  offset: number,
): Promise<SearchResult> {
  const query = parseQuery(typed);
  if (!query.required.length) return { total: 0, hits: [] };
  const { total, best } = await text.match(sql, query, Math.max(RERANKED, offset + limit));
  const read = async <Row>(columns: string, hits: typeof best): Promise<Map<number, Row>> => {
    const seqs = hits.map(({ seq }) => seq);
    const rows = await sql.all<Row & { seq: number }>(`SELECT seq, ${columns} FROM documents WHERE seq IN ?`, seqs);
    return new Map(rows.map((row) => [row.seq, row]));
  };

  const top = best.slice(0, RERANKED);
  const titles = await read<{ title: string }>('title', top);
  for (const hit of top) hit.score *= titleFit(titles.get(hit.seq)?.title ?? '', query);
  const page = best.sort((a, b) => b.score - a.score || a.seq - b.seq).slice(offset, offset + limit);

  const documents = await read<{ url: string; title: string; text: string }>('url, title, text', page);
  const hits = page.flatMap(({ seq, score }) => {
    const document = documents.get(seq);
    return document ? [{ url: document.url, title: document.title, ...snippetOf(document.text, query), score }] : [];
  });
  return { total, hits };
}
