/* The parts of the API's replies that the console reads. /openapi.json describes them in full. */

export type Group = 'pending' | 'indexed' | 'skipped' | 'refused' | 'failed';
export type Outcomes = Record<string, { group: Group; label: string }>;
export type StartMode = 'resume' | 'new' | 'refresh-inplace';
export type UrlAction = 'fetch-first' | 'mark-unfetched' | 'delete' | 'release';
export type Settings = Record<string, unknown>;

export interface Schema {
  type?: string | string[];
  anyOf?: Schema[];
  enum?: string[];
  format?: string;
  items?: Schema;
  properties?: Record<string, Schema>;
  description?: string;
  default?: unknown;
  readOnly?: boolean;
  'x-group'?: string;
}

/** What the server says of itself. */
export interface Description {
  outcomes: Outcomes;
  settings: Record<string, Schema>;
}

export interface Summary {
  name: string;
  seed: string | null;
  error: string | null;
}

export interface Incident {
  host: string;
  folder: string;
  cause: string;
  pages: number;
  sampleUrl: string;
  message: string;
}

type Count =
  | 'n-input'
  | 'n-errors'
  | 'n-pending'
  | 'n-awaiting-index-input'
  | 'n-dl-bytes'
  | 'n-documents'
  | 'n-hosts-pending'
  | 'n-held-deletions'
  | 'n-incidents'
  | 'n-shells';
type Flag = 'idle' | 'final' | 'read-only' | 'performing-vacuum' | 'upgrade-schema' | 'from-cache';

/** Times and durations are in seconds. A flag is there only while it is true. */
export interface Status extends Record<Count, number>, Partial<Record<Flag, string>> {
  collection: string;
  time: number;
  elapsed: number;
  round: number;
  session: number;
  'service-status': 'running' | 'stopped';
  'stopping-time'?: number;
  'next-round-time'?: number;
  'time-left': number;
  'pages-per-second': number;
  'bytes-per-second': number;
  complete?: string;
  error?: string;
  'awaited-seed'?: string;
  outcomes: Record<string, number>;
  incidents: Incident[];
  'crawl-thread': { url: string; state: string; age: number }[];
  'crawl-remote-status': { url: string; state: string; error?: string }[];
  'crawl-hops-output': { hop: number; n: number }[];
  'crawl-hops-input': { hop: number; n: number }[];
  'crawler-status': { id: string; 'this-elapsed': number; idle?: string; final?: string }[];
  workers: { id: string; fetched: number }[];
  queues: {
    host: string;
    pending: number;
    'next-time': number;
    delay: number;
    health: 'ok' | 'paused' | 'dead';
    reason?: string;
  }[];
  sinks: { name: string; behind: number; rejected: number; error: string | null }[];
  hooks: { name: string; error: string | null }[];
}

export interface Arrival {
  url: string;
  /** An outcome, or `unchanged`. */
  outcome: string;
}

export interface UrlRow {
  cursor: string;
  url: string;
  outcome: string;
  group: Group;
  reason: string;
  queued: boolean;
  held: boolean;
  status: number | null;
  contentType: string | null;
  language: string | null;
  size: number | null;
  hops: number;
  discoveredAt: string | null;
  fetchedAt: string | null;
  changedAt: string | null;
}

export interface Explanation {
  url: string;
  id: string;
  known: boolean;
  indexed: boolean;
  group: Group | null;
  explanation: string;
  path: string[];
  target: string | null;
  visits: { at: string; round: number; status: number | null; tries: number; changed: boolean; reason: string }[];
  queued: boolean;
  nextVisit: string | null;
}

export interface DraftVerdict {
  url: string;
  crawled: boolean;
  indexed: boolean;
  explanation: string;
}

export interface PageDocument {
  title: string;
  text: string;
  markdown: string;
  description: string | null;
  type: string;
  author: string | null;
  publishedAt: string | null;
  data: unknown;
}

export interface SearchHit {
  url: string;
  title: string;
  snippet: string;
  highlights: [number, number][];
}

export interface Period {
  number: number;
  startedAt: string;
  endedAt: string | null;
  urls: number;
  errors: number;
  changed: number;
  deleted: number;
  bytes: number;
}
