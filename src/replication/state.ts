import { stateSection } from '../catalog/index.js';
import { isThisMachine, processExists } from '../crawl/index.js';
import type { Db } from '../db/index.js';
import { DAY } from '../model/index.js';
import type { FeedMark } from './protocol.js';

/** A follower passes through the first three in order while it copies a snapshot, which the API calls a rebase. */
export const FOLLOWER_STAGES = ['requesting', 'receiving', 'checking', 'following'] as const;
export type FollowerStage = (typeof FOLLOWER_STAGES)[number];

/** A follower's state. The key to the source's feed is stored apart, because this appears in the status. */
export interface Following {
  /** Its source tells its followers apart by this. */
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
  /** A follower that is `probing` is only testing the address and the token. */
  stage: FollowerStage | 'probing';
  position: number;
  seenAt: number;
}

export const replicationState = stateSection(() => ({ following: null as Following | null }));

export const isHeld = ({ holder }: Following, leaseTime: number, now: number): boolean =>
  holder !== null && now - holder.seenAt <= leaseTime && processExists(holder);

/** A holder cannot renew its lease while it applies a large snapshot, so one on this machine is judged by its process. */
export const hasLiveHolder = (following: Following, leaseTime: number, now: number): boolean =>
  isHeld(following, isThisMachine(following.holder?.machine) ? Number.POSITIVE_INFINITY : leaseTime, now);

export const readFollowers = async (db: Db, now: number): Promise<FollowerNote[]> =>
  ((await db.readMeta<FollowerNote[]>('followers')) ?? []).filter(({ seenAt }) => now - seenAt < DAY);
