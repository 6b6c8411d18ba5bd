import { UsageError } from '../model/index.js';

/** The most that a search with a key may ask for. */
const MAX = { characters: 200, words: 24, limit: 50, after: 1000, budget: 20_000, filters: 12, filterCharacters: 300 };

/** Each part of `a.b.c` is a word to look up, and so is an operator such as `->>`. */
const countWords = (q: string): number =>
  (q.match(/\S+/g) ?? []).reduce((sum, term) => sum + (term.match(/[\p{L}\p{N}\p{M}]+/gu)?.length ?? 1), 0);

function refuse(field: string, allowance: string): never {
  throw new UsageError(`${field}: a search key allows ${allowance}.`, field);
}

/** Refuses a costly search before any work is done on it. The search route itself refuses what is malformed. */
export function checkCost(parameters: URLSearchParams): void {
  for (const q of parameters.getAll('q')) {
    if (q.length > MAX.characters) refuse('q', `${MAX.characters} characters at most`);
    if (countWords(q) > MAX.words) refuse('q', `${MAX.words} words at most`);
  }
  const exceeds = (name: 'limit' | 'after' | 'budget'): boolean =>
    parameters.getAll(name).some((n) => Number(n) > MAX[name]);
  if (exceeds('limit')) refuse('limit', `${MAX.limit} hits in a page at most`);
  if (exceeds('after')) refuse('after', `paging through the first ${MAX.after} hits only`);
  if (exceeds('budget')) refuse('budget', `${MAX.budget} characters of passages at most`);
  if (parameters.has('passages') && Number(parameters.get('after')) > MAX.limit)
    refuse('after', `paging through the first ${MAX.limit} passages only`);
  const filters = parameters.getAll('filter');
  if (filters.length > MAX.filters) refuse('filter', `${MAX.filters} filters at most`);
  if (filters.some(({ length }) => length > MAX.filterCharacters))
    refuse('filter', `${MAX.filterCharacters} characters in a filter at most`);
}
