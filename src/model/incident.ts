import type { EncodedFingerprint } from './fingerprint/fingerprint.js';

/** What one visit proposes to do to a document, when that is too radical to do on the word of one answer. */
export type HoldKind =
  /** The page says that it is gone: 404, 410, noindex or robots.txt. */
  | 'gone'
  | 'soft-404'
  | 'redirect'
  /** It has turned into a copy of another page. */
  | 'duplicate'
  /** 401, 403 or a sign-in page. */
  | 'denied'
  | 'wall'
  | 'collapse'
  | 'rewrite'
  /** A URL without a document would get one, at a time when its answer may be a wall. */
  | 'new-page'
  /** A 5xx or a network error. It proposes nothing, and is kept only to notice that many pages fail at once. */
  | 'failure';

/** What a hold amounts to, once it is seen beside the other holds of its host. */
export type HoldCause = HoldKind | 'same-answer' | 'move';

export type HoldStage =
  /** No review has seen it. */
  | 'new'
  /** Other pages of its site are being fetched, to see whether the site is healthy. */
  | 'checking'
  /** The site is healthy, so the next visit that gives the same answer takes effect. */
  | 'approved'
  /** It is a wall on a healthy site. The document stays until the page is back, or the operator releases it. */
  | 'kept'
  | 'incident'
  /** Its incident is ending, and it has not been fetched since. */
  | 'outdated';

/** Hashes of the text that a page has lost, and of each new line that stands in its place. */
export interface LostText {
  lost: number;
  notices: number[];
}

/** An answer that has not been allowed to touch its URL's document. The names in it are stored. */
export interface Hold {
  kind: HoldKind;
  cause: HoldCause;
  stage: HoldStage;
  /** When the URL first gave this kind of answer. */
  since: number;
  /** The fingerprint of the answer, if it had text. */
  answer: EncodedFingerprint | null;
  lostText?: LostText | undefined;
  /** The answer says in words that the page does not exist. */
  saysMissing?: boolean | undefined;
  /** How often an approved hold has met another answer than the approved one. */
  disagreements: number;
}

/** A loss of access takes effect only when a visit a day later agrees, even on a healthy site. */
export const waitsADay = ({ cause }: Hold): boolean => cause === 'denied';

/** A wall never takes effect by itself. */
export const isWall = (cause: HoldCause): boolean => cause === 'wall' || cause === 'same-answer';

export const INCIDENT_CAUSES = [
  'gone',
  'soft-404',
  'redirect',
  'duplicate',
  'denied',
  'wall',
  'same-answer',
  'collapse',
  'failure',
  /** The host has been given up on, with its pages unvisited. */
  'down',
] as const satisfies (HoldCause | 'down')[];
export type IncidentCause = (typeof INCIDENT_CAUSES)[number];

/** Many documents of one host or folder that have met the same trouble at once. */
export interface Incident {
  host: string;
  cause: IncidentCause;
  /** The URL with which all of its pages begin. */
  folder: string;
  since: number;
  pages: number;
  sampleUrl: string;
  /** What the sample URL answered, in words. */
  detail: string;
}

export const holdOf = ({ hold }: { hold: string | null }): Hold | null => (hold === null ? null : JSON.parse(hold));
