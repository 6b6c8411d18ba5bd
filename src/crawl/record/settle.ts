import type { CommitBatch } from '../../catalog/index.js';
import { DAY, Flag, Lane, type Observation, OUTCOMES, type Outcome, type UrlRecord } from '../../model/index.js';
import { deletesDocument, revisitInterval, roundLimit } from '../../policy/index.js';

/** A held page is looked at again after as long as it has been held, within these bounds. */
const HELD_REVISIT = { least: 600_000, most: DAY };

/** Refused by the collection's own rules, and not by anything that a visit could show. */
export const refusedByRule = ({ outcome }: UrlRecord): boolean =>
  OUTCOMES[outcome].group === 'refused' &&
  outcome !== 'robots' &&
  outcome !== 'private-address' &&
  outcome !== 'unsafe-link';

/** Makes its next fetch unconditional, and has the reply read in full. */
export function forgetValidators(of: UrlRecord | Observation): void {
  of.etag = of.lastModified = of.replyHash = null;
}

/**
 * Queues a page that the crawl has already taken in. A round's limit closes the pass, where the page would wait with no
 * next visit until another round, so it then goes among the revisits.
 */
export function fetchAgain(commit: CommitBatch, record: UrlRecord, queueOrder?: number): void {
  const closed = record.fetchedAt !== null && roundLimit(commit.state, commit.rules.settings) !== null;
  commit.queue(record, closed ? Lane.revisit : Lane.pass, queueOrder);
}

/** A crawler that stays up soon notices that an incident is over, and makes the visit that confirms a loss of access. */
function heldUntil({ heldAt, visitedAt }: UrlRecord): number {
  if (heldAt === null || visitedAt === null) return Number.POSITIVE_INFINITY;
  const wait = Math.min(HELD_REVISIT.most, Math.max(HELD_REVISIT.least, visitedAt - heldAt));
  return visitedAt < heldAt + DAY ? Math.min(visitedAt + wait, heldAt + DAY) : visitedAt + wait;
}

export function schedule(commit: CommitBatch, record: UrlRecord): void {
  const { visitedAt } = record;
  const returns = visitedAt !== null && !refusedByRule(record) && record.outcome !== 'deleted';
  const waits = returns && record.lane === null && !(record.flags & Flag.pushed);
  record.dueAt = waits
    ? Math.min(visitedAt + revisitInterval(record, commit.rules.settings, visitedAt), heldUntil(record))
    : null;
}

export function dropHold(record: UrlRecord): void {
  record.hold = record.heldAt = null;
}

/**
 * Gives a URL its outcome in this round, and takes it off the queue. Only evidence about it deletes its document,
 * and not while that evidence is held. The operator's own rules and requests are never held.
 */
export async function settle(
  commit: CommitBatch,
  record: UrlRecord,
  outcome: Outcome,
  detail: string | null,
): Promise<void> {
  record.outcome = outcome;
  record.detail = detail;
  record.round = commit.state.round.number;
  commit.unqueue(record);
  const byOperator = outcome === 'deleted' || refusedByRule(record);
  if (byOperator) dropHold(record);
  if (record.documents && record.hold === null && (outcome === 'deleted' || deletesDocument(outcome)))
    commit.documents.set(record, [], commit.now);
  if (byOperator) {
    forgetValidators(record);
    record.failures = 0;
    record.flags &= ~(Flag.shell | Flag.skipped);
  }
  schedule(commit, record);
}
