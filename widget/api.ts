/** Each is a start and an end offset in the text, and they are in order. */
export type Highlights = [number, number][];

export interface Section {
  link: string;
  headings: string[];
  snippet: string;
  highlights: Highlights;
}

export interface Hit extends Section {
  url: string;
  title: string;
  titleHighlights: Highlights;
  date: string | null;
  sections: Section[];
}

export type Facets = Record<string, { value: string; count: number }[]>;

export interface Results {
  total: number;
  next: string | null;
  corrected: string | null;
  partial: boolean;
  facets: Facets;
  hits: Hit[];
}

export interface Query {
  q: string;
  filters: string[];
  newestFirst: boolean;
  after: string | null;
}

/** A search key allows no more than these. */
export const MAX_CHARACTERS = 200;
export const MAX_HITS = 1000;

const TIMEOUT = 15_000;

export class SearchError extends Error {
  /** It is 0 if there was no answer that the page may read. */
  readonly status: number;
  readonly retryAfterSeconds: number;
  /** The parameter that the server refused, if it did. */
  readonly field: string | undefined;

  constructor(message: string, response?: Response, field?: string) {
    super(message);
    this.field = field;
    this.status = response?.status ?? 0;
    this.retryAfterSeconds = Number(response?.headers.get('retry-after')) || 1;
  }
}

/** The server's address may have a path, as it does behind a proxy. */
export function searchEndpoint(server: string, collection: string, key: string): URL {
  const path = `${server.replace(/\/$/, '')}/api/collections/${encodeURIComponent(collection)}/search`;
  return new URL(`${path}?${new URLSearchParams({ key })}`, document.baseURI);
}

/** The request has no header of its own, so the browser sends it without a preflight. */
export async function search(endpoint: URL, query: Query, cancelled: AbortSignal): Promise<Results> {
  const url = new URL(endpoint);
  url.searchParams.set('q', query.q);
  for (const filter of query.filters) url.searchParams.append('filter', filter);
  if (query.newestFirst) url.searchParams.set('sort', 'date');
  if (query.after) url.searchParams.set('after', query.after);

  const signal = AbortSignal.any([cancelled, AbortSignal.timeout(TIMEOUT)]);
  const response = await fetch(url, { signal, credentials: 'omit', referrerPolicy: 'no-referrer' }).catch(() => {
    throw new SearchError(
      `${url.origin} gave no answer that this page may read. Check that it is up, that the search key is current, ` +
        `and that ${location.origin} is among the key's origins.`,
    );
  });
  if (response.ok) return response.json();
  const { error }: { error?: { message: string; field?: string } } = await response.json().catch(() => ({}));
  throw new SearchError(
    error?.message ?? `The server answered with status ${response.status}.`,
    response,
    error?.field,
  );
}
