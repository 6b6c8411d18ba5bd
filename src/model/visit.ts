import type { Conversion } from './document.js';
import type { EncodedFingerprint } from './fingerprint/fingerprint.js';
import type { LinkList } from './link-list.js';
import type { Outcome } from './outcome.js';
import type { PackedContent } from './packed-content.js';
import type { Lane, UrlRecord } from './url-record.js';

/** The columns of a URL's record that a worker needs in order to visit it. */
export const QUEUED_COLUMNS = [
  'id',
  'key',
  'url',
  'host',
  'flags',
  'hops',
  'lane',
  'queueVersion',
  'chain',
  'etag',
  'lastModified',
  'replyHash',
  'target',
  'outcome',
  'visits',
  'documents',
  'fingerprint',
] as const;
export type QueuedUrl = Pick<UrlRecord, (typeof QUEUED_COLUMNS)[number]> & { lane: Lane };

/** The traits of a body from which a real page is told from a wall or a soft 404. */
export interface PageTraits {
  fingerprint: EncodedFingerprint;
  /** Hashes of some of its paragraphs. */
  paragraphs: number[];
  /** It has neither text nor an image. */
  blank: boolean;
  /** It has almost no text but has scripts, which have either not been run or drawn nothing. */
  shell: boolean;
  /** Why the scripts of a shell were not run, with the remedy. */
  unrendered?: string | undefined;
  passwordField: boolean;
  phrase: 'missing' | 'wall' | 'sign-in' | 'javascript' | null;
  /** The site gave the same answer for a URL that cannot exist. */
  likeMadeUpUrl: boolean;
}

/** The content that becomes the URL's document if the commit finds nothing against it. */
export interface ExtractedPage<Body = PackedContent> {
  content: Body;
  /** Exact duplicates have the same digest of their source's bytes. */
  sourceHash: string;
  /** A page counts as changed only when this digest of `content` changes. */
  contentHash: string;
  canonical: string | null;
  /** The blocks that may be the site's template, as `decodeEdges` reads them. Without them the content stays whole. */
  edges?: string | undefined;
}

/** What a worker observed at one URL. It commits together or not at all, and an enqueue group stores it as JSON. */
export interface Visit {
  key: string;
  queueVersion: number;
  /** The token of the host's lease under which the visit was made. */
  leaseToken: number;
  at: number;
  tries: number;
  /** The redirects that the visit followed, and where they ended. The other fields describe the reply from there. */
  redirects: number;
  finalUrl: string;
  firstStatus: number | null;
  /** What the reply says by itself; the commit decides the URL's outcome. `unchanged` is a 304 or the last reply again. */
  outcome: Outcome | 'unchanged';
  detail: string | null;
  status: number | null;
  /** The target of a redirect that the visit did not follow. It gets its own record and visit. */
  location?: string;
  /** The URLs that the visit passed before it found itself in a redirect loop. */
  loop?: string[];
  page?: ExtractedPage;
  traits?: PageTraits;
  /** The URLs to follow. */
  links: string[];
  /** All the links of the page or the sitemap, followed or not. */
  linkList?: LinkList | undefined;
  /** The links whose text or attributes say that following them acts, such as "Sign out". */
  actionLinks?: string[];
  /** No request was made, because the URL's family is closed. The commit decides whether it is fetched after all. */
  familyClosed?: boolean;
  contentType?: string | null;
  etag?: string | null;
  lastModified?: string | null;
  replyHash?: string | null;
  bytes?: number;
  characters?: number;
  wireBytes: number;
  crawlDelay: number | null;
  proxied: boolean;
  conversions: Conversion[];
}

/** The part of a `Visit` that the phase which ends it supplies. */
export type Observation = Pick<Visit, 'outcome' | 'detail'> & Partial<Visit>;
