import type { EncodedFingerprint } from './fingerprint.js';
import type { Outcome } from './outcome.js';

/** Why a URL is queued. A lower lane is fetched first, but `pass` and `revisit` alternate. */
export const Lane = { forced: 0, enqueued: 1, pass: 2, revisit: 3 } as const;
export type Lane = (typeof Lane)[keyof typeof Lane];
export const LANE_NAMES = ['forced', 'enqueued', 'pass', 'revisit'] as const;

/** Bits of `UrlRecord.flags`. They are stored. */
export const Flag = {
  seed: 1,
  /** Named by an enqueue call, so the scope does not apply to it. */
  enqueued: 2,
  /** Enqueued with `force-allow`, so no rule applies to it. */
  allowed: 4,
  /** Its content was pushed. It is never fetched. */
  pushed: 8,
  sitemap: 16,
  /** An enqueue operation owns the record until it ends, and its visit waits for the rest of that operation. */
  staged: 32,
  proxied: 64,
  shell: 128,
  /** The last visit handed its content to a converter for a document. */
  processed: 256,
  /** The round has counted it among its pages, or its documents, and does not count it again. */
  countedPage: 512,
  countedDocument: 1024,
  /** A seed or an enqueued page links to it. One hop alone does not say so, since a sitemap's entries have that too. */
  seedLink: 2048,
  /** With `seed`, it keeps its scope until its replacements have been crawled. Without, it has left a bulk job's list. */
  withdrawn: 4096,
  /** A seed that takes the place of withdrawn ones. */
  replacement: 8192,
  /** It said nothing that the other pages of its family had not, and led to nothing new. */
  barren: 16384,
  /** It is fetched although its family is closed. */
  admitted: 32768,
  /** The operator asked for this very URL, so it is neither refused nor dropped as part of a trap. */
  wanted: 65536,
  /** The text or the attributes of a link to it say that following it acts. */
  action: 131072,
  /** The content settings have changed since its document was made, so its next text may differ for that reason. */
  reread: 262144,
  /** It had wholly other text at each of several visits in a row. */
  everChanging: 524288,
} as const;

/** The one durable record of a URL. Times are milliseconds since the epoch. */
export interface UrlRecord {
  id: number;
  key: string;
  url: string;
  host: string;
  flags: number;
  hops: number;
  /** The page, redirect or sitemap through which the fewest hops lead here. */
  parentId: number | null;
  discoveredAt: number;
  /** The last round that evaluated it. */
  round: number;
  outcome: Outcome;
  detail: string | null;

  /** Null unless it is queued. */
  lane: Lane | null;
  /** Its place in the lane. */
  turn: number;
  /** Changes whenever it joins or leaves the queue. A visit made under an older stamp is void. */
  stamp: number;
  /** Redirects that led to its being queued. */
  chain: number;
  dueAt: number | null;

  visits: number;
  visitedAt: number | null;
  /** The last time that the server gave or confirmed its content. */
  fetchedAt: number | null;
  changedAt: number | null;
  tries: number;
  /** Visits in a row that ended in a passing failure. */
  failures: number;
  status: number | null;
  contentType: string | null;
  language: string | null;
  bytes: number | null;
  characters: number | null;
  crawlDelay: number | null;
  etag: string | null;
  lastModified: string | null;
  /** Its sitemap's `lastmod`. */
  lastmod: number | null;
  sourceHash: string | null;
  contentHash: string | null;
  /** The key of its redirect's target, of the page that it duplicates, or of its canonical link. */
  target: string | null;
  redirects: number;

  documents: number;
  /** Of the last text that was accepted as the page's own. */
  fingerprint: EncodedFingerprint | null;
  /** The key under which near duplicates find its document. */
  lookupKey: number | null;
  /** A `Hold` as JSON, while its latest answer has not been allowed to take effect. */
  hold: string | null;
  /** Since when its document has been kept as it was, against what the site answers. */
  heldAt: number | null;
  vseKey: string | null;
  /** Changes seen and time watched, both fading, from which its interval is adapted. */
  changeScore: number;
  watched: number;
}

export type Health = 'ok' | 'paused' | 'dead';

/** What outlives a lease, so that the next owner carries on where the last left off. */
export interface HostCondition {
  health: Health;
  reason: string | null;
  /** Pauses or failed probes in a row, and the time that they have cost. */
  setbacks: number;
  waited: number;
  /** A one-off crawl waits for it no longer. 0 or 1. */
  abandoned: number;
  /** Milliseconds from one of its URLs to the next, once that is known. */
  gap: number | null;
}

export interface HostRecord extends HostCondition {
  name: string;
  /** Its queued URLs, in all and in each lane. */
  pending: number;
  forced: number;
  enqueued: number;
  pass: number;
  revisit: number;
  documents: number;
  nextAt: number;
  owner: string | null;
  token: number;
  session: number;
  sessionUrls: number;
}

/** One of a URL's last visits. */
export interface VisitRecord {
  at: number;
  round: number;
  outcome: Outcome;
  status: number | null;
  tries: number;
  detail: string | null;
  /** 1 if its document was written. */
  changed: number;
}

export interface RequestInFlight {
  url: string;
  state: 'robots' | 'sitemap' | 'fetching';
  startedAt: number;
}

/** What a worker is doing, as of its last heartbeat. */
export interface Activity {
  phase: 'resuming' | 'crawling' | 'idle' | 'stopping';
  requests: RequestInFlight[];
  extracting: number;
  /** Visits that wait for a commit, and those in one. */
  buffered: number;
  committing: number;
  /** Pages and bytes a second, lately. */
  rate: number;
  bandwidth: number;
  expectedStopAt: number | null;
}

export const blankActivity = (phase: Activity['phase']): Activity => ({
  phase,
  requests: [],
  extracting: 0,
  buffered: 0,
  committing: 0,
  rate: 0,
  bandwidth: 0,
  expectedStopAt: null,
});

export interface WorkerIdentity {
  id: string;
  machine: string;
  pid: number;
}

export interface WorkerRecord extends WorkerIdentity {
  startedAt: number;
  seenAt: number;
  endedAt: number | null;
  /** Its visits in `round`. */
  round: number;
  fetched: number;
  activity: Activity;
}
