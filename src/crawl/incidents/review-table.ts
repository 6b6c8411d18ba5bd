import { sql } from 'kysely';
import type { CommitBatch, Condition, StoreFeature } from '../../catalog/index.js';
import { type Db, defineTable } from '../../db/index.js';
import { INCIDENTS, incidentCounts } from './incident-table.js';

/** The known pages that were fetched to see whether one folder is healthy. */
export interface HealthCheck {
  ids: number[];
  /** How many visits each had had when the check began. A check from an older version lacks this. */
  visits?: number[];
  /** The number of unhealthy pages in this folder's earlier checks. */
  failed: number;
}

/** What one review of a host leaves for the next. */
export interface ReviewState {
  /** By folder. */
  checks: Record<string, HealthCheck>;
  /** The pages that were in an incident. If fewer are now, the site is recovering. */
  members: number;
  /** A review reads all holds of its host, so a host with very many is reviewed less often. */
  notBefore: number;
}

export interface ReviewRow {
  host: string;
  /** Null unless a review is awaited. It takes place when the host's pass is done, and at this time at the latest. */
  dueAt: number | null;
  /** 1 if the host's holds have changed since its last review. */
  changed: number;
  /** A `ReviewState` as JSON. */
  body: string;
}

declare module '../../db/index.js' {
  interface Tables {
    reviews: ReviewRow;
  }
}

export const HAS_CHANGED: Condition = sql`changed > 0`;

export const REVIEWS = defineTable(
  'reviews',
  { host: 'text', dueAt: 'integer?', changed: 'integer', body: 'text' },
  {
    key: ['host'],
    indexes: {
      reviews_due: { on: ['dueAt'], where: sql`"dueAt" IS NOT NULL` },
      reviews_changed: { on: ['host'], where: HAS_CHANGED },
    },
  },
);

export const selectReviews = (db: Db) => db.selectFrom('reviews').selectAll();
export const MAX_REVIEW_WAIT = 600_000;

export async function requestReviews(commit: CommitBatch, hosts: string[]): Promise<void> {
  const { db, state, now } = commit;
  await commit.requireOwner(hosts);
  const stored = new Map((await selectReviews(db).where('host', 'in', hosts).execute()).map((row) => [row.host, row]));
  const blank: ReviewState = { checks: {}, members: 0, notBefore: 0 };
  const rows = hosts.flatMap((host): ReviewRow[] => {
    const row = stored.get(host);
    if (row?.changed) return [];
    if ((row?.dueAt ?? null) === null) incidentCounts(state).reviews++;
    return [{ host, dueAt: row?.dueAt ?? now + MAX_REVIEW_WAIT, changed: 1, body: row?.body ?? JSON.stringify(blank) }];
  });
  await db.put(REVIEWS, rows);
}

/** Asks for a review of each host on which this transaction has visited a held URL, or has ended a hold. */
async function noteChangedHolds(commit: CommitBatch): Promise<void> {
  const hosts = new Set<string>();
  for (const { row, before } of commit.tracked()) {
    const released = row.heldAt === null && (before?.heldAt ?? null) !== null;
    const changed = row.hold === null ? (before?.hold ?? null) !== null : released || row.visits !== before?.visits;
    // The pages of a host that is down have no holds, but their removal ends its incident all the same.
    const removed = incidentCounts(commit.state).incidents > 0 && !row.documents && Boolean(before?.documents);
    if (changed || removed) hosts.add(row.host);
  }
  if (hosts.size) await requestReviews(commit, [...hosts]);
}

export const incidentFeature: StoreFeature = {
  tables: [REVIEWS, INCIDENTS],
  beforeWrite: noteChangedHolds,
  async recordsReplaced({ db, state }) {
    for (const { name } of [REVIEWS, INCIDENTS]) await db.deleteFrom(name).execute();
    Object.assign(incidentCounts(state), { reviews: 0, incidents: 0 });
  },
};
