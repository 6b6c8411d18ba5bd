import type { NetworkFailure, Verdict } from './outcome.js';

/** The limit for a body that is of no use unless it is whole. */
export interface FileLimit {
  /** Bytes after decompression. */
  maxBytes: number;
  /** `start` is as much of the body as has come, which may be nothing. */
  applies(contentType: string | undefined, start: Uint8Array): boolean;
}

export interface FetchRequest {
  url: string;
  /** GET by default. This and the next four serve the requests that a rendered page makes. */
  method?: string;
  /** Further headers. The crawler's identity and a host's credentials win over them. */
  headers?: Record<string, string>;
  body?: Uint8Array;
  /** The page that asks. Another site gets no credentials or cookies, and a public page reaches no private address. */
  initiator?: string;
  /** Read the body whatever the status. */
  anyStatus?: boolean;
  /** Validators of the stored copy, which make the request conditional. */
  etag?: string | null;
  lastModified?: string | null;
  /** Bytes after decompression at which the body is cut off. */
  maxBytes: number;
  /** Takes the place of `maxBytes` for the bodies that it applies to. */
  fileLimit?: FileLimit;
  /** Asked at the headers of a 2xx reply. On false the body is dropped unread. */
  wants?: (contentType: string | undefined) => boolean;
  /**
   * Takes a 2xx body piece by piece, in place of `body`. Time spent waiting on it is outside the deadline.
   * If it rejects, so does the fetch.
   */
  stream?: (chunk: Uint8Array) => Promise<void>;
  signal?: AbortSignal;
}

interface Attempt {
  /** Body bytes that came over the wire. */
  wireBytes: number;
  /** The IP address that was dialled, when it is known. */
  address: string | null;
  proxied: boolean;
}

/** One HTTP reply. Redirects are not followed. */
export interface Reply extends Attempt {
  failure?: undefined;
  status: number;
  statusText: string;
  httpVersion: string;
  /** By lower-case name. Repeated headers are in `rawHeaders`. */
  headers: Record<string, string | undefined>;
  /** Names and values in turn, as received. */
  rawHeaders: string[];
  /** As sent, less credentials, cookies and custom headers. */
  requestHeaders: Record<string, string>;
  /** Decompressed. Empty when it was streamed, unwanted, or the status is not 2xx. */
  body: Uint8Array;
  truncated: boolean;
  /** The body passed the request's `fileLimit`, and was dropped. */
  tooLarge?: boolean;
  unwanted: boolean;
  /** The Location or Refresh target, resolved as a browser does, without its fragment; null if missing or unusable. */
  location: string | null;
  /** The reply put a new or changed cookie in the jar. */
  setCookie: boolean;
  /** Milliseconds from the request to its headers. */
  latency: number;
}

export interface FailedFetch extends Attempt {
  failure: Verdict<NetworkFailure | 'private-address'>;
}

export type Exchange = Reply | FailedFetch;

/** A POST, PUT or the like to a sink, a webhook or another Seine. It passes the address guard and follows no redirect. */
export type Send = (request: {
  method: string;
  url: string;
  headers?: Record<string, string>;
  body?: string;
  /** Milliseconds; 30 s by default. */
  timeout?: number;
  signal?: AbortSignal;
}) => Promise<{ status: number; headers: Record<string, string | undefined>; body: string }>;
