import {
  DAY,
  decodeFingerprint,
  type Fingerprint,
  Flag,
  type Hold,
  type HoldKind,
  holdOf,
  type Outcome,
  type UrlRecord,
  type Visit,
  waitsADay,
} from '../model/index.js';
import { textChange, VERY_SHORT } from './answers.js';

/* Decides which answers would change a document so radically that they must be held, and when a hold may end. */

/** A job that runs daily may start a little earlier than it did the day before. */
const A_DAY_LATER = DAY - 15 * 60_000;
/** Even in an incident, a page that has said for this long that it is gone is deleted. */
const MAX_GONE_HOLD = 7 * DAY;
/** A page that has wholly other text at every visit is accepted after this many tries, and then trusted this long. */
export const MAX_DISAGREEMENTS = 2;
const EVER_CHANGING_TRUST_TIME = 3_600_000;

const KINDS: Partial<Record<Outcome, HoldKind>> = {
  'not-found': 'gone',
  noindex: 'gone',
  robots: 'gone',
  'soft-404': 'soft-404',
  forbidden: 'denied',
  'sign-in': 'denied',
  wall: 'wall',
  empty: 'wall',
  'needs-javascript': 'wall',
};

export function mayTakeEffect(hold: Hold, at: number): boolean {
  if (hold.stage === 'incident') return hold.cause === 'gone' && at - hold.since >= MAX_GONE_HOLD;
  return hold.stage === 'approved' && (!waitsADay(hold) || at - hold.since >= A_DAY_LATER);
}

export const repeatsStoredText = (record: UrlRecord, { traits, page }: Visit): boolean =>
  traits?.fingerprint === record.fingerprint || page?.sourceHash === record.sourceHash;

interface Change {
  outcome: Outcome;
  fingerprint: Fingerprint | undefined;
  /** The page that it now duplicates or names as canonical. */
  target: UrlRecord | undefined;
  hasLostText: boolean;
  /** The URL was enqueued, and nothing suggests an outage. */
  isExpected: boolean;
}

/** The radical change that a visit would make to a URL's document, if it would make one. */
export function radicalChange(
  record: UrlRecord,
  visit: Visit,
  { outcome, fingerprint, target, hasLostText, isExpected }: Change,
): HoldKind | undefined {
  if (KINDS[outcome]) return KINDS[outcome];
  if (repeatsStoredText(record, visit) && outcome !== 'canonical') return;
  if (record.fingerprint === null || !fingerprint) return;
  const stored = decodeFingerprint(record.fingerprint);
  const estimated = textChange(stored, fingerprint);
  const change = estimated === 'edit' && hasLostText ? 'rewrite' : estimated;
  if (outcome === 'canonical' || outcome === 'duplicate') {
    const sameTitle = target?.fingerprint && decodeFingerprint(target.fingerprint).title === stored.title;
    return change === 'edit' && sameTitle ? undefined : 'duplicate';
  }
  if (change === 'edit') return;
  if (record.flags & Flag.reread) return 'rewrite';
  // A health check may fetch an ever-changing page. If that held it again, a site of such pages would never finish.
  const isTrusted = record.flags & Flag.everChanging && visit.at - (record.changedAt ?? 0) < EVER_CHANGING_TRUST_TIME;
  if (change === 'rewrite' && isTrusted && !hasLostText) return;
  // Whoever enqueued the URL knows that it has changed, and may be waiting for the result.
  const looksReal = change === 'rewrite' || fingerprint.words >= VERY_SHORT;
  return isExpected && looksReal ? undefined : change;
}

/** Whether a URL's earlier visits make its first document doubtful. Returns nothing if they do not settle it. */
export function isDoubtfulByHistory(record: UrlRecord, fingerprint: Fingerprint): boolean | undefined {
  const { outcome } = record;
  if (record.parentId === null && !record.visits) return false;
  if (record.fingerprint !== null) {
    const known = decodeFingerprint(record.fingerprint);
    // A duplicate that has changed is most likely ahead of its original, which will make the same change.
    return outcome === 'duplicate' ? known.wording !== fingerprint.wording : textChange(known, fingerprint) !== 'edit';
  }
  if (outcome === 'redirect' || (KINDS[outcome] && outcome !== 'robots')) return true;
}

/** Whether the page or redirect that led to a URL makes its first document doubtful. */
export function isDoubtfulByParent(parent: UrlRecord | undefined, fingerprint: Fingerprint): boolean {
  const ofParent = parent?.fingerprint ? decodeFingerprint(parent.fingerprint) : undefined;
  if (ofParent && parent?.outcome === 'redirect') return textChange(ofParent, fingerprint) !== 'edit';
  // An unconfirmed page may be another site's, and then so are the pages that it links to.
  if (parent?.outcome === 'unconfirmed' && holdOf(parent)?.answer) return true;
  // A very short page is a surprise only on a site whose pages are not all very short.
  return fingerprint.words < VERY_SHORT && (!ofParent || ofParent.words >= VERY_SHORT);
}
