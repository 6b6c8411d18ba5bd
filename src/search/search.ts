import { JobError, type SearchResult } from '../model/index.js';
import type { Settings } from '../settings/index.js';
import { applyFilters } from './facets/facets.js';
import { parseFilters } from './facets/filters.js';
import { fieldName } from './facets/values.js';
import { hitOf } from './hits/hit.js';
import { readPages } from './hits/stored-pages.js';
import { interpret } from './matching/interpret.js';
import { MAX_QUERY_LENGTH } from './query/parse.js';
import { gatherEvidence } from './ranking/occurrences.js';
import { findMatches, scorePages, weigh } from './ranking/pages.js';
import { pinnedTo } from './ranking/pins.js';
import { scoreSections } from './ranking/sections.js';
import { topOf } from './ranking/top.js';
import type { IndexReader } from './reader/index-reader.js';
import { IndexChanged, Lists } from './reader/lists.js';

export interface SearchRequest {
  query: string;
  limit: number;
  offset: number;
  /** Each is FIELD=VALUE. */
  filter: string[];
  sort: 'relevance' | 'date';
  settings: Pick<Settings, 'synonyms' | 'boosts' | 'pins' | 'fields'>;
}

/** The sections of this many pages are scored, whichever hits are asked for, so that the order is the same on every page of hits. */
const RERANKED = 30;
/** Nearness is exact for this many pages, for the same reason. */
const SCORED_IN_FULL = 100;
const MAX_ATTEMPTS = 20;

async function searchOnce(reader: IndexReader, request: SearchRequest): Promise<SearchResult> {
  const { limit, offset, sort, settings } = request;
  const query = request.query.slice(0, MAX_QUERY_LENGTH);
  const snapshot = await reader.snapshot();
  const filters = parseFilters(request.filter, [
    ...Object.keys(settings.fields).map(fieldName),
    ...snapshot.valueTable.fields,
  ]);

  // 1. Match.
  const { matcher, concepts, isQuestion, corrected } = await interpret(
    query,
    settings.synonyms,
    snapshot,
    new Lists(reader.db),
  );
  const weighted = weigh(concepts, snapshot);
  const matches = findMatches(concepts, weighted, isQuestion, snapshot);
  let documents = concepts.length || (filters.length && !query.trim()) ? matches.documents : new Int32Array();
  const pinned = sort === 'date' ? [] : pinnedTo([query, corrected ?? query], settings.pins, snapshot);
  if (pinned.length) documents = joined(documents, pinned);
  const { passed, facets } = applyFilters(snapshot, documents, filters);

  // 2. Rank all matches as pages.
  const boosts = snapshot.factors(settings.boosts);
  const { coverage } = matches;
  if (coverage) for (const document of passed) coverage[document]! *= boosts[document]!;
  const factors = coverage ?? boosts;
  const scores = await scorePages(matcher, weighted, passed, factors, SCORED_IN_FULL);
  const wanted = limit && offset + limit;
  let order = topOf(passed, wanted && Math.max(wanted, RERANKED), scores, snapshot.numbers);

  // 3. Rank the best of them by their sections. That only adds to a score, so they stay ahead of the rest.
  const best = order.slice(0, RERANKED);
  const evidence = await gatherEvidence(matcher, weighted, best);
  const sections = new Map(best.map((document) => [document, scoreSections(evidence.get(document)!, weighted)]));
  for (const [document, { gain }] of sections) scores[document]! += gain * factors[document]!;
  order.sort((a, b) => scores[b]! - scores[a]! || snapshot.numbers[a]! - snapshot.numbers[b]!);
  if (sort === 'date') {
    // A page with no date comes after all that have one, by its score.
    const keys = new Float64Array(snapshot.size);
    for (const document of passed)
      keys[document] = Number.isNaN(snapshot.dates[document])
        ? -1e15 + 1e4 * Math.min(scores[document]!, 1e6)
        : snapshot.dates[document]!;
    order = topOf(passed, wanted, keys, snapshot.numbers);
  }
  const first = pinned.filter((document) => passed.includes(document));
  const shown = [...new Set([...first, ...order])].slice(offset, offset + limit);

  // 4. Describe the hits.
  for (const entry of await gatherEvidence(
    matcher,
    weighted,
    shown.filter((document) => !evidence.has(document)),
  ))
    evidence.set(...entry);
  const pages = await readPages(reader.db, snapshot, shown);
  const hits = shown.map((document, at) => {
    const found = evidence.get(document)!;
    const { regions } = sections.get(document) ?? scoreSections(found, weighted);
    const { sections: others, ...hit } = hitOf(pages[at]!, found, regions, weighted);
    const date = snapshot.dates[document]!;
    return {
      ...hit,
      score: Number(scores[document]!.toPrecision(6)),
      date: Number.isNaN(date) ? null : new Date(date).toISOString(),
      sections: others,
    };
  });
  return { total: passed.length, hits, facets, corrected, partial: matches.partial };
}

/** The documents with some more, still in order. */
function joined(documents: Int32Array, more: number[]): Int32Array {
  const added = more.filter((document) => !documents.includes(document));
  const all = new Int32Array(documents.length + added.length);
  all.set(documents);
  all.set(added, documents.length);
  return all.sort();
}

/** Searches the index as of the latest commit. No transaction is held, so a commit that gets in the way costs a second try. */
export async function search(reader: IndexReader, request: SearchRequest): Promise<SearchResult> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    try {
      return await searchOnce(reader, request);
    } catch (error) {
      if (!(error instanceof IndexChanged)) throw error;
    }
  }
  throw new JobError(
    'busy',
    'The index changed faster than this search could read it. Ask for fewer hits, or try again.',
  );
}
