import type { Db } from '../db/index.js';
import type { SearchResult } from '../model/index.js';
import { textIndexOf } from './schema.js';
import { snippetOf } from './snippet.js';
import type { Match, Query } from './text-index.js';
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

export async function search(db: Db, typed: string, limit: number, offset: number): Promise<SearchResult> {
  const query = parseQuery(typed);
  if (!query.required.length) return { total: 0, hits: [] };
  const { total, best } = await textIndexOf(db).match(db, query, Math.max(RERANKED, offset + limit));
  const read = async <Column extends 'url' | 'title' | 'text'>(columns: Column[], matches: Match[]) => {
    const numbers = matches.map(({ number }) => number);
    const rows = await db
      .selectFrom('documents')
      .select(['number', ...columns])
      .where('number', 'in', numbers)
      .execute();
    return new Map((rows as ({ number: number } & Record<Column, string>)[]).map((row) => [row.number, row]));
  };

  const top = best.slice(0, RERANKED);
  const titles = await read(['title'], top);
  for (const hit of top) hit.score *= titleFit(titles.get(hit.number)?.title ?? '', query);
  const page = best.sort((a, b) => b.score - a.score || a.number - b.number).slice(offset, offset + limit);

  const documents = await read(['url', 'title', 'text'], page);
  const hits = page.flatMap(({ number, score }) => {
    const document = documents.get(number);
    return document ? [{ url: document.url, title: document.title, ...snippetOf(document.text, query), score }] : [];
  });
  return { total, hits };
}
