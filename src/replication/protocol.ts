import type { Content, UrlRecord } from '../model/index.js';

/** A rebase passes through the first three in order, and then follows. */
export const FOLLOWER_STAGES = ['requesting', 'receiving', 'checking', 'following'] as const;
export type FollowerStage = (typeof FOLLOWER_STAGES)[number];

/** A place in a source's change feed. */
export interface FeedMark {
  /** The source's id, which a collection made again under the same name does not have. */
  sourceId: string;
  position: number;
  /** Names the entry at that position, so that a source can tell if its history has been rewritten since. */
  anchor: string;
}

/** A follower's own side. The source's token is kept apart, because this is shown. */
export interface Following {
  /** By which its source tells it from others. */
  id: string;
  url: string;
  stage: FollowerStage;
  /** How far it has read. Null before the first page of a snapshot. */
  received: FeedMark | null;
  /** The position in the source's feed that its documents are equal to. */
  applied: number | null;
  /** The end of the source's feed when it was last heard from. */
  head: number | null;
  heardAt: number | null;
  error: string | null;
  /** Of several servers on one database, the one that does the following. */
  holder: { id: string; machine: string; pid: number; seenAt: number } | null;
}

/** A follower as its source last heard of it. */
export interface FollowerNote {
  id: string;
  name: string;
  /** One that is `probing` only tries the address and the token. */
  stage: FollowerStage | 'probing';
  position: number;
  seenAt: number;
}

/** What a follower keeps of a URL's record, so that it can take over from its source. */
export type CopiedRecord = Pick<
  UrlRecord,
  'key' | 'flags' | 'hops' | 'fetchedAt' | 'bytes' | 'characters' | 'sourceHash' | 'contentHash' | 'vseKey'
>;

export interface FeedEntry {
  seq: number;
  id: string;
  /** Its atomic group. */
  batch: number | null;
  /** Null for a deletion. */
  document: { url: string; changedAt: number; content: Content; record: CopiedRecord } | null;
}

export interface FeedPage {
  entries: FeedEntry[];
  /** The mark that was asked for is not in this source's history, so the page starts from the beginning. */
  restarted: boolean;
  next: FeedMark;
  head: number;
  /** Set if all that has been read up to `next` is one committed state of the source: its number of documents. */
  documents: number | null;
  /** The source's pages pass through a transform, so a follower that takes over needs it too. */
  transformed?: boolean | undefined;
}
