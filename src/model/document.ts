export type PageType = 'article' | 'product' | 'discussion' | 'image' | 'other';

export interface DocumentData {
  jsonLd?: unknown[] | undefined;
  openGraph?: Record<string, string> | undefined;
  /** The user's own fields hold a string if the selector matched once, and a list if it matched several times. */
  fields?: Record<string, string | string[]> | undefined;
}

export interface Content {
  title: string;
  text: string;
  markdown: string;
  description: string | null;
  language: string | null;
  /** The media type has no parameters. */
  contentType: string;
  type: PageType;
  author: string | null;
  /** The date is in ISO 8601. */
  publishedAt: string | null;
  data: DocumentData;
}

export interface Document extends Content {
  /** The id is the URL's Doc ID, of 24 hex digits. Further documents pushed under one URL add `-2`, `-3` and so on. */
  id: string;
  url: string;
  /** Both times are in ISO 8601, in UTC. */
  fetchedAt: string;
  changedAt: string;
}

export type Change =
  | { cursor: string; type: 'upsert'; id: string; url: string; document: Document }
  | { cursor: string; type: 'delete'; id: string; url: string };

export interface SearchHit {
  url: string;
  title: string;
  /** The snippet is plain text. */
  snippet: string;
  /** Each pair holds the start and end offsets of a matched word in `snippet`. */
  highlights: [number, number][];
  score: number;
}

export interface SearchResult {
  total: number;
  hits: SearchHit[];
}

/** Measures one converter's work on one source, for `converter-timings`. */
export interface Conversion {
  converter: string;
  ms: number;
  bytesIn: number;
  bytesOut: number;
}
