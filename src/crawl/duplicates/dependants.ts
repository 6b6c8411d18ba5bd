import { sql } from 'kysely';
import type { CommitBatch } from '../../catalog/index.js';
import { decodeFingerprint, type EncodedFingerprint, Flag, type UrlRecord } from '../../model/index.js';
import { saysMuchTheSame } from '../../policy/index.js';
import { fetchAgain, forgetValidators } from '../record/settle.js';
import { addFingerprints } from './stored-text.js';

const MAX_CANONICAL_CHAIN = 20;

/**
 * For each duplicate that a transaction has found, the content hash of its original at the time. A record object
 * belongs to one transaction, so the entries end with it.
 */
export const comparedWith = new WeakMap<UrlRecord, string | null>();

const hasDocument = (record: UrlRecord | undefined): record is UrlRecord =>
  record !== undefined && record.documents > 0;

/**
 * Whether a page with this text gives way to its canonical target, which must be indexed and say much the same. An
 * indexed page stays if the canonical links lead back to it, because in a ring of three each page that gave way would
 * bring back the one before it, for ever.
 */
export async function yieldsToCanonical(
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
  for (let steps = 0; at !== record && steps < MAX_CANONICAL_CHAIN; steps++) {
    if (!at?.target || (at.outcome !== 'canonical' && !at.documents)) return true;
    at = await commit.find(at.target);
  }
  return false;
}

/**
 * Follows up the pages that depend on those changed in this transaction. A duplicate whose original has gone or
 * changed is fetched again, so that it can take over, and a page yields once its canonical target is indexed.
 */
export async function settleDependants(commit: CommitBatch): Promise<void> {
  const changed = ({ row, before }: { row: UrlRecord; before: UrlRecord | undefined }): boolean =>
    hasDocument(row) !== hasDocument(before) || (hasDocument(row) && before?.contentHash !== row.contentHash);
  let changedKeys = new Set([...commit.tracked()].filter(changed).map(({ row }) => row.key));
  while (changedKeys.size) {
    await commit.select((urls) => urls.where('target', 'in', [...changedKeys]));
    commit.side?.reliesOn(sql`target = ANY(${[...changedKeys]})`);
    const targets = changedKeys;
    changedKeys = new Set();
    for (const { row } of [...commit.tracked()]) {
      const target = row.target !== null && targets.has(row.target) ? commit.get(row.target) : undefined;
      if (!target || row.flags & Flag.staged) continue;
      if (row.outcome === 'indexed' && row.documents && row.hold === null) {
        await addFingerprints(commit, [row]);
        if (!(await yieldsToCanonical(commit, row, row.target, row.fingerprint))) continue;
        commit.documents.set(row, [], commit.now);
        row.outcome = 'canonical';
        changedKeys.add(row.key);
        continue;
      }
      const stillCopy =
        hasDocument(target) && (row.fingerprint === target.fingerprint || comparedWith.get(row) === target.contentHash);
      const orphaned =
        (row.outcome === 'canonical' && !(await yieldsToCanonical(commit, row, row.target, row.fingerprint))) ||
        (row.outcome === 'duplicate' && !stillCopy);
      if (!orphaned) continue;
      forgetValidators(row);
      fetchAgain(commit, row);
    }
  }
  if (commit.side) relyOnTargets(commit);
}

/** A commit beside this one that changes a target cannot see the pages that have just come to depend on it. */
function relyOnTargets(commit: CommitBatch): void {
  const targets = [...commit.tracked()].flatMap(({ row, before }) =>
    row.target !== null && (row.target !== before?.target || row.visits !== before.visits) ? row.target : [],
  );
  if (targets.length) commit.side?.reliesOn(sql`key = ANY(${targets})`);
}
