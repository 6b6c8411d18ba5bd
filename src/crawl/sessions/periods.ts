import type { CommitBatch } from '../../catalog/index.js';
import { defineTable } from '../../db/index.js';
import { type Hook, queueHookEvents } from '../../delivery/index.js';
import { Flag, newPeriod, OUTCOMES, type Outcome, type Period, type UrlRecord, type Visit } from '../../model/index.js';
import type { Rules } from '../../policy/index.js';
import { largestIncidents } from '../incidents/incident-table.js';

declare module '../../db/index.js' {
  interface Tables {
    periods: { kind: 'session' | 'round'; number: number; body: string };
  }
}

/** The sessions and rounds that have ended. */
export const PERIODS = defineTable(
  'periods',
  { kind: 'text', number: 'integer', body: 'text' },
  { key: ['kind', 'number'], clearedOnReset: true },
);

const SESSIONS_KEPT = 1000;
/** These outcomes may come with a successful status, although the server has delivered no page. */
const NO_PAGE: readonly Outcome[] = ['unwanted-type', 'redirect', 'soft-404', 'wall'];

/** Stores an ended period, and with it the events for its hooks, so that a crash loses neither. */
async function archive(commit: CommitBatch, kind: 'session' | 'round', period: Period, hooks: Hook[]): Promise<void> {
  const { db, state } = commit;
  period.endedAt = commit.now;
  period.incidents = await largestIncidents(db, state);
  await db.put(PERIODS, [{ kind, number: period.number, body: JSON.stringify(period) }]);
  await db
    .deleteFrom('periods')
    .where('kind', '=', kind)
    .where('number', '<=', period.number - SESSIONS_KEPT)
    .execute();
  await queueHookEvents(commit, hooks, period);
}

/** The next session begins at once. A session that has visited nothing does not end. */
export async function endSession(commit: CommitBatch): Promise<void> {
  const { state } = commit;
  if (!state.session.urls) return;
  await archive(commit, 'session', state.session, ['sessionWebhook', 'sessionCommand']);
  state.session = newPeriod(state.session.number + 1, commit.now);
}

export const isSessionFull = ({ state, rules }: CommitBatch): boolean =>
  state.session.urls >= rules.settings.sessionUrls;

/**
 * Ending a session at its very last URL would undo the commits of all other workers that are under way. So unless the
 * sessions limit the crawl, those commits still count towards it, and it is ended after them.
 */
export const hasExactSessions = ({ settings }: Rules): boolean => settings.maxSessions !== null;

export async function endRound(commit: CommitBatch): Promise<void> {
  const { round } = commit.state;
  await endSession(commit);
  await archive(commit, 'round', round, round.urls ? ['roundWebhook'] : []);
}

export async function startRound(commit: CommitBatch): Promise<void> {
  const { state, db, now } = commit;
  // A round that has visited nothing yet is reused.
  if (state.round.urls) {
    if (state.round.endedAt === null) await archive(commit, 'round', state.round, []);
    // Revisits and confirmed deletions go on counting after a round's end.
    else await db.put(PERIODS, [{ kind: 'round', number: state.round.number, body: JSON.stringify(state.round) }]);
    state.round = newPeriod(state.round.number + 1, now);
    for (const table of ['history', 'round_changes'] as const)
      await db
        .deleteFrom(table)
        .where('round', '<=', state.round.number - commit.rules.settings.keepRounds)
        .execute();
  }
  state.round.endedAt = null;
  state.complete = null;
  state.sweep = { reread: false, ...state.sweep, afterId: 0, round: true };
}

function countsFirst(record: UrlRecord, flag: number): boolean {
  const first = !(record.flags & flag);
  record.flags |= flag;
  return first;
}

export async function countVisit(
  commit: CommitBatch,
  record: UrlRecord,
  visit: Pick<Visit, 'outcome' | 'status' | 'at' | 'wireBytes'>,
  delivered: boolean,
  earlier: Outcome,
): Promise<void> {
  const { counts, round, session } = commit.state;
  const failed = OUTCOMES[record.outcome].group === 'failed';
  // The same bytes again have been downloaded, although they were not read.
  const unchanged = visit.outcome === 'unchanged' && (visit.status === 304 || visit.status === null);
  const bytes = delivered ? (record.bytes ?? 0) : 0;
  counts.visits++;
  counts.bytes += bytes;
  if (unchanged) counts.notModified++;
  else counts.downloadedBytes += bytes;
  if (failed) counts.failedVisits++;
  if (!session.urls) session.startedAt = Math.min(commit.now, Math.max(session.startedAt, visit.at));
  const count = (period: Period, pages: number, processed: number): void => {
    period.urls++;
    period.bytes += visit.wireBytes;
    period.pages += pages;
    period.processed += processed;
    if (unchanged) period.notModified++;
    if (failed) period.errors++;
  };
  const isPage = delivered && !NO_PAGE.includes(record.outcome);
  const isDocument = record.outcome === 'indexed' || record.outcome === 'unconfirmed';
  count(session, +isPage, +isDocument);
  // New pages still count after the round has ended, so that the round's limits also hold for a crawler that stays up.
  const newPage = isPage && countsFirst(record, Flag.countedPage);
  const newDocument = isDocument && countsFirst(record, Flag.countedDocument);
  if (round.endedAt === null || newPage || newDocument || record.visits === 1) {
    count(round, +newPage, +newDocument);
    // A round counts a URL once, by its last visit, although a retry or a confirmation visits it again.
    if (!countsFirst(record, Flag.countedVisit)) {
      round.urls--;
      if (OUTCOMES[earlier].group === 'failed' && round.errors) round.errors--;
    }
  }
  const host = await commit.host(record.host);
  host.sessionUrls = host.session === session.number ? host.sessionUrls + 1 : 1;
  host.session = session.number;
  if (isSessionFull(commit) && (!commit.side || hasExactSessions(commit.rules))) await endSession(commit);
}
