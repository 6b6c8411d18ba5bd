import type { EnqueueRequest, EnqueueResult } from '../enqueue/index.js';
import type {
  Change,
  Content,
  Passage,
  PassageChange,
  PassageResult,
  PassageSearchOptions,
  SearchOptions,
  SearchResult,
  VectorChange,
} from '../model/index.js';
import type { PublicExplanation, PublicSettings, PublicStatus } from './inferred-types.js';

/* The comments here are what a user's editor shows. */

export type Seeds = string | URL | readonly (string | URL)[];

export interface CollectionOptions {
  /** The folder that holds collections. */
  data?: string | undefined;
  /** A PostgreSQL URL, in place of that folder. */
  database?: string | undefined;
  /** The collection's name, by default `default`. */
  collection?: string | undefined;
}

export interface CrawlOptions {
  /** Laid over the collection's stored settings, and stored in turn. */
  settings?: PublicSettings | undefined;
  /** Start a new round over the known URLs. */
  refresh?: boolean | undefined;
  /** Stay up, and fetch each page again when it is due. */
  forever?: boolean | undefined;
  /** Stops the crawl cleanly, which then throws the signal's reason. */
  signal?: AbortSignal | undefined;
  /**
   * Changes a fetched page before it is stored, or drops it by returning `null`. If it throws, the crawl stops. From then
   * on the collection refuses a crawl that has no transform, until one gives `transform: null`.
   */
  transform?: ((content: Content, url: string) => Content | null | Promise<Content | null>) | null | undefined;
  /** Each gets every change at least once, from the position kept under its name. If it throws, the batch is repeated. */
  sinks?: Record<string, (changes: Change[], signal: AbortSignal) => unknown> | undefined;
  /** Like `sinks`, for the changes of passages. */
  passageSinks?: Record<string, (changes: PassageChange[], signal: AbortSignal) => unknown> | undefined;
  /** Like `passageSinks`, with each passage's vector. It needs the setting `embeddings`, and waits for the endpoint. */
  vectorSinks?: Record<string, (changes: VectorChange[], signal: AbortSignal) => unknown> | undefined;
}

export interface Collection {
  /** Adds the seeds, if any, and crawls until nothing is due. */
  crawl(seeds?: Seeds, options?: CrawlOptions): Promise<PublicStatus>;
  /** Adds URLs, pushed content or deletions. While no crawler runs, they wait on disk for the next. */
  enqueue(request: Seeds | EnqueueRequest): Promise<EnqueueResult>;
  status(): Promise<PublicStatus>;
  /** Ranked hits, by default the first 10. */
  search(query: string, options?: SearchOptions): Promise<SearchResult>;
  /** The best passages, whole, within a budget of characters. */
  searchPassages(query: string, options?: PassageSearchOptions): Promise<PassageResult>;
  /** The passages of every live document. */
  passages(): AsyncGenerator<Passage, void, undefined>;
  /** Like `changes`, for passages. */
  passageChanges(after?: string): AsyncGenerator<PassageChange, void, undefined>;
  /** Why a URL is or is not indexed. */
  explain(url: string | URL): Promise<PublicExplanation>;
  /**
   * The change feed after a cursor, or from its beginning, to its present end. It throws `expired` if the cursor may
   * have missed a deletion that was older than the setting `keepGone`.
   */
  changes(after?: string): AsyncGenerator<Change, void, undefined>;
  /** Stops a running crawl and lets go of the collection. */
  close(): Promise<void>;
}
