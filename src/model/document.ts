import type { TypedFields } from './typed-fields.js';

export type PageType = 'article' | 'product' | 'discussion' | 'image' | 'other';

export interface DocumentData extends TypedFields {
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

export interface Snippet {
  /** The snippet is plain text. */
  snippet: string;
  /** Each pair holds the start and end offsets of a matched word in `snippet`. */
  highlights: [number, number][];
}

export interface SectionHit extends Snippet {
  /** The page's URL, with a fragment that lands on the section. */
  link: string;
  /** The headings above the section's text, outermost first. */
  headings: string[];
}

/** A page, described by its best section. */
export interface SearchHit extends SectionHit {
  url: string;
  title: string;
  titleHighlights: [number, number][];
  score: number;
  /** When the page was published, in ISO 8601. */
  date: string | null;
  /** Its other matching sections, best first. */
  sections: SectionHit[];
}

/** For each field, its commonest values among the matches. */
export type Facets = Record<string, { value: string; count: number }[]>;

export interface SearchOptions {
  limit?: number | undefined;
  offset?: number | undefined;
  /** Each is FIELD=VALUE. A hit has one of the values of each field that is named. */
  filter?: string[] | undefined;
  sort?: 'relevance' | 'date' | undefined;
}

export interface SearchResult {
  total: number;
  hits: SearchHit[];
  facets: Facets;
  /** What was searched for instead, if a word was misspelt. */
  corrected: string | null;
  /** No page has every word, so the hits have the most telling ones. */
  partial: boolean;
  /** With the setting `embeddings`, whether the ranking goes by meaning as well as words. */
  byMeaning?: boolean;
  /** Why it does not. */
  notice?: string;
}

/** Measures one converter's work on one source, for `converter-timings`. */
export interface Conversion {
  converter: string;
  ms: number;
  bytesIn: number;
  bytesOut: number;
}
