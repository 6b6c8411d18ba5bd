export type PageType = 'article' | 'product' | 'discussion' | 'image' | 'other';

export interface DocumentData {
  jsonLd?: unknown[];
  openGraph?: Record<string, string>;
  /** The user's own fields: a string for one match of the selector, a list for several. */
  fields?: Record<string, string | string[]>;
}

/** What extraction makes of a page or file. */
export interface Content {
  title: string;
  /** The main content. */
  text: string;
  markdown: string;
  description: string | null;
  language: string | null;
  /** The media type, without parameters. */
  contentType: string;
  type: PageType;
  author: string | null;
  /** ISO 8601. */
  publishedAt: string | null;
  data: DocumentData;
}

export interface Document extends Content {
  /** The Doc ID of its URL: 24 hex digits. Further documents pushed under one URL add `-2`, `-3` and so on. */
  id: string;
  url: string;
  /** ISO 8601 UTC. */
  fetchedAt: string;
  changedAt: string;
}

export type Change =
  | { cursor: string; type: 'upsert'; id: string; url: string; document: Document }
  | { cursor: string; type: 'delete'; id: string; url: string };

export interface SearchHit {
  url: string;
  title: string;
  /** Plain text. */
  snippet: string;
  /** Start and end offsets of the matched words in `snippet`. */
  highlights: [number, number][];
  score: number;
}

export interface SearchResult {
  total: number;
  hits: SearchHit[];
}

/** One converter's work on one source, for `converter-timings`. */
export interface Conversion {
  converter: string;
  ms: number;
  bytesIn: number;
  bytesOut: number;
}
