import type { Db } from '../db/index.js';
import { JobError, type SearchResult } from '../model/index.js';
import type { Settings } from '../settings/index.js';
import { applyFilters } from './facets/facets.js';
import { parseFilters } from './facets/filters.js';
import { fieldName } from './facets/values.js';
import { hitOf } from './hits/hit.js';
import { readPages } from './hits/stored-pages.js';
import { interpret } from './matching/interpret.js';
import { MAX_QUERY_LENGTH } from './query/parse.js';
import { findMatches, weigh } from './ranking/pages.js';
import { pinnedTo } from './ranking/pins.js';
import { rank } from './ranking/rank.js';
import type { IndexReader } from './reader/index-reader.js';
import { IndexChanged, Lists } from './reader/lists.js';
import type { Reading } from './reader/reading.js';
import { Scratch } from './reader/scratch.js';

export interface SearchRequest {
  query: string;
  limit: number;
  offset: number;
  /** Each is FIELD=VALUE. */
  filter: string[];
  sort: 'relevance' | 'date';
  settings: Pick<Settings, 'synonyms' | 'boosts' | 'pins' | 'fields'>;
}

const MAX_ATTEMPTS = 20;

async function searchWith(db: Db, reading: Reading, request: SearchRequest): Promise<SearchResult> {
  const { snapshot } = reading;
  const { settings } = request;
  const query = request.query.slice(0, MAX_QUERY_LENGTH);
  const filters = parseFilters(request.filter, [
    ...Object.keys(settings.fields).map(fieldName),
    ...snapshot.valueTable.fields,
  ]);

  // 1. Match.
  const { matcher, concepts, isQuestion, corrected } = await interpret(query, settings.synonyms, reading);
  const weighted = weigh(concepts, snapshot);
  const { documents, partial, coverage } = findMatches(concepts, weighted, isQuestion, reading);
  const asksForSome = concepts.length > 0 || (filters.length > 0 && !query.trim());
  const pins = request.sort === 'date' ? [] : pinnedTo([query, corrected ?? query], settings.pins, snapshot);

  // 2. Filter.
  const { passed, facets } = applyFilters(snapshot, joined(asksForSome ? documents : new Int32Array(), pins), filters);

  // 3. Rank.
  const boosts = snapshot.factors(settings.boosts);
  if (coverage) for (let at = 0; at < passed.length; at++) coverage[passed[at]!]! *= boosts[passed[at]!]!;
  const pinned = pins.filter((document) => passed.includes(document));
  const ranked = await rank(matcher, weighted, passed, { ...request, factors: coverage ?? boosts, pinned });

  // 4. Describe the hits.
  const pages = await readPages(
    db,
    snapshot,
    ranked.map(({ document }) => document),
  );
  const hits = ranked.map((page, at) => hitOf(pages[at]!, page, snapshot.dates[page.document]!, weighted));
  return { total: passed.length, hits, facets, corrected, partial };
}

async function searchOnce(reader: IndexReader, request: SearchRequest): Promise<SearchResult> {
  const snapshot = await reader.snapshot();
  const scratch = new Scratch(snapshot.size);
  return searchWith(reader.db, { snapshot, scratch, lists: new Lists(reader.db) }, request).finally(() =>
    scratch.release(),
  );
}

/** The documents with some more, still in order. */
function joined(documents: Int32Array, more: number[]): Int32Array {
  const added = more.filter((document) => !documents.includes(document));
  if (!added.length) return documents;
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
