import type { CommitBatch } from '../../catalog/commit-batch.js';
import {
  DAY,
  decodeFingerprint,
  type EncodedFingerprint,
  Flag,
  Lane,
  OUTCOMES,
  type Outcome,
  type UrlRecord,
} from '../../model/index.js';
import { deletesDocument, revisitInterval, roundLimit, saysMuchTheSame } from '../../policy/index.js';
import { addFingerprints } from '../duplicates/stored-text.js';

const LONGEST_CANONICAL_CHAIN = 20;
/** A held page is looked at again after as long as it has been held, within these bounds. */
const HELD_REVISIT = { least: 600_000, most: DAY };

const hasDocument = (record: UrlRecord | undefined): record is UrlRecord =>
  record !== undefined && record.documents > 0;

/**
 * Whether a page with this text gives way to its canonical target, which must be indexed and say much the same. One that
 * is indexed stays if the canonical links lead back to it: around a ring of three, each page that yielded would bring
 * back the one before it, for ever.
 */
export async function yields(
  commit: CommitBatch,
  record: UrlRecord,
  target: string | null,
  fingerprint: EncodedFingerprint | null,
): Promise<boolean> {
  let at = target === null ? undefined : await commit.find(target);
  if (!hasDocument(at) || fingerprint === null) return false;
  await addFingerprints(commit, [at]);
  if (!at.fingerprint || !saysMuchTheSame(decodeFingerprint(fingerprint), decodeFingerprint(at.fingerprint)))
    return false;
  if (!record.documents) return true;
  for (let steps = 0; at !== record && steps < LONGEST_CANONICAL_CHAIN; steps++) {
    if (!at?.target || (at.outcome !== 'canonical' && !at.documents)) return true;
    at = await commit.find(at.target);
  }
  return false;
}

/** Refused by the collection's own rules, and not by anything that a visit could show. */
export const refusedByRule = ({ outcome }: UrlRecord): boolean =>
  OUTCOMES[outcome].group === 'refused' &&
  outcome !== 'robots' &&
  outcome !== 'private-address' &&
  outcome !== 'unsafe-link';

/** Makes its next fetch unconditional. */
export function forgetValidators(record: UrlRecord): void {
  record.etag = record.lastModified = null;
}

/**
 * Queues a page that the crawl has already taken in. A round's limit closes the pass, where the page would wait with no
 * next visit until another round, so it then goes among the revisits.
 */
export function fetchAgain(commit: CommitBatch, record: UrlRecord, turn?: number): void {
  const closed = record.fetchedAt !== null && roundLimit(commit.state, commit.rules.settings) !== null;
  commit.queue(record, closed ? Lane.revisit : Lane.pass, turn);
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
    record.flags &= ~Flag.shell;
  }
  schedule(commit, record);
}

/**
 * Follows up the pages that depend on those changed in this transaction. A duplicate whose original has gone or
 * changed is fetched again, so that it can take over, and a page yields once its canonical target is indexed.
 */
export async function settleDependants(commit: CommitBatch): Promise<void> {
  const changed = ({ row, before }: { row: UrlRecord; before: UrlRecord | undefined }): boolean =>
    hasDocument(row) !== hasDocument(before) || (hasDocument(row) && before?.contentHash !== row.contentHash);
  let shifted = new Set([...commit.tracked()].filter(changed).map(({ row }) => row.key));
  while (shifted.size) {
    await commit.select((urls) => urls.where('target', 'in', [...shifted]));
    const targets = shifted;
    shifted = new Set();
    for (const { row } of [...commit.tracked()]) {
      const target = row.target !== null && targets.has(row.target) ? commit.get(row.target) : undefined;
      if (!target || row.flags & Flag.staged) continue;
      if (row.outcome === 'indexed' && row.documents && row.hold === null) {
        await addFingerprints(commit, [row]);
        if (!(await yields(commit, row, row.target, row.fingerprint))) continue;
        commit.documents.set(row, [], commit.now);
        row.outcome = 'canonical';
        shifted.add(row.key);
        continue;
      }
      const stillCopy =
        hasDocument(target) &&
        (row.fingerprint === target.fingerprint || commit.comparedWith.get(row) === target.contentHash);
      const orphaned =
        (row.outcome === 'canonical' && !(await yields(commit, row, row.target, row.fingerprint))) ||
        (row.outcome === 'duplicate' && !stillCopy);
      if (!orphaned) continue;
      forgetValidators(row);
      fetchAgain(commit, row);
    }
  }
}
