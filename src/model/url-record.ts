import type { EncodedFingerprint } from './fingerprint/fingerprint.js';
import type { Outcome } from './outcome.js';

/**
 * A lane is a class of priority in a host's queue. A lower lane is fetched first, but the host alternates between
 * `pass` (the round's own URLs) and `revisit` (URLs whose interval has passed).
 */
export const Lane = { forced: 0, enqueued: 1, pass: 2, revisit: 3 } as const;
export type Lane = (typeof Lane)[keyof typeof Lane];
export const LANE_NAMES = ['forced', 'enqueued', 'pass', 'revisit'] as const;

/** The bits of `UrlRecord.flags`. Their values are stored, so none may change. */
export const Flag = {
  seed: 1,
  /** An enqueue call named the URL, so the scope does not apply to it. */
  enqueued: 2,
  /** The URL was enqueued with `force-allow`, so no rule applies to it. */
  allowed: 4,
  /** The content was pushed, so the URL is never fetched. */
  pushed: 8,
  sitemap: 16,
  /** An enqueue operation owns the record until the operation ends, and takes the URL's visit in place of the crawl. */
  staged: 32,
  proxied: 64,
  /** The page is a shell whose scripts were not run. */
  shell: 128,
  /** The last visit handed its content to a converter for a document. */
  processed: 256,
  /** This round has already counted the URL among its pages, or among its documents. */
  countedPage: 512,
  countedDocument: 1024,
  /**
   * A seed or an enqueued page links to the URL. A hop count of 1 cannot tell that, because a sitemap's entries have it
   * too.
   */
  seedLink: 2048,
  /**
   * Together with `seed`, this marks a seed that keeps its scope until its replacements have been crawled. Alone, it
   * marks a URL that has left a bulk job's list.
   */
  withdrawn: 4096,
  /** A seed that takes the place of withdrawn ones. */
  replacement: 8192,
  /** The page said nothing that the other pages of its family had not said, and it led to nothing new. */
  barren: 16384,
  /** The URL is fetched although its family is closed. */
  admitted: 32768,
  /** The operator asked for this very URL, so it is neither refused nor dropped as part of a trap. */
  wanted: 65536,
  /** The text or the attributes of a link to the URL say that following it performs an action, such as signing out. */
  action: 131072,
  /** The content settings have changed since the document was made, so its next text may differ for that reason alone. */
  reread: 262144,
  /** The page had wholly different text at each of several visits in a row. */
  everChanging: 524288,
  /** A shorter path to the page was found after it was read, so the hop counts of its links may be too high. */
  cameCloser: 1048576,
  /** Its sitemap's date has moved since it was last fetched. */
  lastmodMoved: 2097152,
  /** A fetch has found a change that its sitemap has yet to announce. */
  lastmodOverdue: 4194304,
  /** Its last visit made no request, because a trusted sitemap still gave its old date. */
  skipped: 8388608,
  /** The page was stored without its links, so it is fetched in full once even if it has not changed. */
  linksUnknown: 16777216,
  /** This round has already counted the URL among those that it visited. */
  countedVisit: 33554432,
  /** Nothing has led to the URL since the last round began that crawls afresh. */
  unfound: 134217728,
} as const;

/** Which URL it is, and how the crawl found it. */
interface Discovery {
  id: number;
  key: string;
  url: string;
  host: string;
  flags: number;
  hops: number;
  /** The page, redirect or sitemap through which the fewest hops lead here. Its record may have been pruned. */
  parentId: number | null;
  discoveredAt: number;
  /** The `lastmod` that a sitemap gives for the URL. */
  lastmod: number | null;
  /** The sitemap that gave it, if that is on the page's own host. */
  sitemapId: number | null;
  /** Since when pruning has found that nothing leads to the URL. */
  unlinkedAt: number | null;
}

/** When the URL is fetched next. */
interface Schedule {
  /** The lane is null unless the URL is queued. */
  lane: Lane | null;
  /** Orders the URLs of one lane. The lowest goes first. */
  queueOrder: number;
  /** Changes whenever the URL joins or leaves the queue. A visit that was made under an older value is discarded. */
  queueVersion: number;
  /** The number of redirects that led to this URL, counted across visits. */
  chain: number;
  dueAt: number | null;
  /**
   * The changes that were seen and the time over which the page was watched. Both decay, and they set its revisit
   * interval.
   */
  changeScore: number;
  watched: number;
}

/** What came of the last visit, which made no request if the record has `Flag.skipped`. */
interface LastVisit {
  /** The last round that evaluated the URL. */
  round: number;
  outcome: Outcome;
  detail: string | null;
  visits: number;
  visitedAt: number | null;
  /** The last time that the server gave or confirmed its content. */
  fetchedAt: number | null;
  tries: number;
  /** The number of visits in a row that ended in a transient failure. */
  failures: number;
  status: number | null;
  contentType: string | null;
  bytes: number | null;
  characters: number | null;
  crawlDelay: number | null;
  etag: string | null;
  lastModified: string | null;
  /** A reply with the same hash need not be read. It is kept and forgotten with the two validators above. */
  replyHash: string | null;
  /** The key of its redirect's target, of the page that it duplicates, or of its canonical link. */
  target: string | null;
  redirects: number;
}

/** What is known of the URL's documents without reading them. */
interface DocumentSummary {
  documents: number;
  changedAt: number | null;
  language: string | null;
  sourceHash: string | null;
  contentHash: string | null;
  /** A key that several URLs may share, so that they can be deleted together. */
  vseKey: string | null;
  /** The fingerprint of the last text that was accepted as the page's own. */
  fingerprint: EncodedFingerprint | null;
  /** The key under which near duplicates find its document. */
  lookupKey: number | null;
  /** A `Hold` as JSON. It is set while the latest answer has not been allowed to take effect. */
  hold: string | null;
  /** The time since which the document has been kept as it was, although the site answers otherwise. */
  heldAt: number | null;
}

/**
 * The one durable record of a URL, which lasts until it is pruned. Other tables refer to its `id`, which never changes
 * and is never used again. Times are in milliseconds.
 */
export interface UrlRecord extends Discovery, Schedule, LastVisit, DocumentSummary {}

/** One of a URL's last visits. */
export interface VisitRecord {
  at: number;
  round: number;
  outcome: Outcome;
  status: number | null;
  tries: number;
  detail: string | null;
  /** This is 1 if the visit wrote the document. */
  changed: number;
}
