import type { CommitBatch } from '../../catalog/commit-batch.js';
import {
  DAY,
  decodeFingerprint,
  type Fingerprint,
  Flag,
  type Hold,
  type HoldKind,
  holdOf,
  Lane,
  type LostText,
  type Outcome,
  textOf,
  type UrlRecord,
  type Visit,
  waitsADay,
} from '../../model/index.js';
import {
  type Answer,
  type Decision,
  isTransient,
  lostText,
  SHORT,
  sameAnswer,
  textChange,
  VERY_SHORT,
} from '../../policy/index.js';
import { addFingerprints, storedVersion } from '../duplicates/stored-text.js';
import { dropHold, fetchAgain, forgetValidators, schedule } from '../record/settle.js';
import { selectHeld } from './held-pages.js';

/*
 * A radical change to a document never takes effect on the word of one answer, since that answer may be the first of an
 * outage. The answer is held. A review then looks at the whole host, and if the site is healthy it approves the hold and
 * has the page fetched once more. The change takes effect when that visit agrees.
 */

/** A job that runs daily may start a little earlier than it did the day before. */
const A_DAY_LATER = DAY - 15 * 60_000;
export const GONE_FOR_GOOD = 7 * DAY;
/** A page that has wholly other text at every visit is taken as it comes after this many tries. */
export const MAX_DISAGREEMENTS = 2;
const EVER_CHANGING_TRUSTED = 3_600_000;
/** A new page is compared with this many held answers, from among so many holds of its host. */
const ANSWERS_COMPARED = 16;
const HOLDS_READ = 200;

const KINDS: Partial<Record<Outcome, HoldKind>> = {
  'not-found': 'gone',
  noindex: 'gone',
  robots: 'gone',
  'soft-404': 'soft-404',
  forbidden: 'denied',
  'sign-in': 'denied',
  wall: 'wall',
  empty: 'wall',
};
/** With these kinds the answer is a page with text, which would take the document's place. */
const OFFERS_TEXT: readonly HoldKind[] = ['rewrite', 'collapse', 'new-page', 'duplicate'];

function mayTakeEffect(hold: Hold, at: number): boolean {
  if (hold.stage === 'incident') return hold.cause === 'gone' && at - hold.since >= GONE_FOR_GOOD;
  return hold.stage === 'approved' && (!waitsADay(hold) || at - hold.since >= A_DAY_LATER);
}

type Evidence = Pick<Hold, 'kind' | 'answer' | 'lostText' | 'saysMissing'>;

/** Holds an answer, or lets it take effect if it repeats one that has been approved. Returns whether it is held. */
function holdAnswer(record: UrlRecord, evidence: Evidence, sameTarget: boolean, at: number): boolean {
  const { kind, answer } = evidence;
  const last = holdOf(record);
  const sameKind = last?.kind === kind;
  const sameText = !answer || !last?.answer || sameAnswer(decodeFingerprint(answer), decodeFingerprint(last.answer));
  const agrees = sameKind && sameTarget && (sameText || !OFFERS_TEXT.includes(kind));
  const everChanging =
    sameKind && (kind === 'rewrite' || kind === 'new-page') && last.disagreements >= MAX_DISAGREEMENTS;
  if (last && (agrees || everChanging) && mayTakeEffect(last, at)) {
    dropHold(record);
    record.flags = agrees ? record.flags & ~Flag.everChanging : record.flags | Flag.everChanging;
    return false;
  }
  const disagreements = (last?.disagreements ?? 0) + Number(last?.stage === 'approved');
  // An older format kept only the time at which a deletion was first held.
  const since = sameKind ? last.since : last ? at : (record.heldAt ?? at);
  const hold: Hold =
    agrees && last.stage !== 'outdated' ? last : { ...evidence, cause: kind, stage: 'new', since, disagreements };
  record.hold = JSON.stringify(hold);
  if (kind === 'failure') return true;
  if (record.documents) record.heldAt ??= at;
  // A 304 would hide that the page is back, or confirm an answer that was never stored.
  forgetValidators(record);
  return true;
}

const withoutQuery = (key: string | null): string | undefined => key?.split('?', 1)[0];

/** Holds a document whose URL now redirects, unless its content is known to stand at the target. */
export async function holdRedirect(
  commit: CommitBatch,
  record: UrlRecord,
  formerTarget: string | null,
  at: number,
): Promise<void> {
  const target = record.documents && record.target !== null ? await commit.find(record.target) : undefined;
  if (!record.documents || (target && (await hasMovedTo(commit, record, target)))) dropHold(record);
  else
    holdAnswer(
      record,
      { kind: 'redirect', answer: null },
      withoutQuery(formerTarget) === withoutQuery(record.target),
      at,
    );
  if (!record.documents) record.fingerprint = null;
}

async function hasMovedTo(commit: CommitBatch, record: UrlRecord, target: UrlRecord): Promise<boolean> {
  if (target.hold !== null) return false;
  if (target.outcome === 'duplicate') return target.target === record.key;
  await addFingerprints(commit, [record, target]);
  return target.outcome === 'indexed' && target.fingerprint !== null && target.fingerprint === record.fingerprint;
}

/** Decides, for the visits of one transaction, which answers are held. */
export class Holds {
  readonly #commit: CommitBatch;
  /** Some of the answers with text that are held on each host. */
  readonly #heldAnswers = new Map<string, Fingerprint[]>();
  readonly #parents = new Map<number, UrlRecord | undefined>();

  constructor(commit: CommitBatch) {
    this.#commit = commit;
  }

  /** Returns the URL's outcome if its answer is held, and nothing if the answer may take effect. */
  async hold(record: UrlRecord, answer: Answer, visit: Visit, lane: Lane): Promise<Decision | undefined> {
    const { signs, at } = visit;
    if (answer.kind === 'failure') {
      const isOutage =
        isTransient(answer.outcome, visit.status) || answer.outcome === 'http-error' || /redirect/.test(answer.outcome);
      if (record.documents && isOutage && record.heldAt === null)
        holdAnswer(record, { kind: 'failure', answer: null }, true, at);
      else if (holdOf(record)?.kind === 'failure') dropHold(record);
      return;
    }
    const fingerprint =
      signs && (record.documents || this.#mayBeWall(record)) ? decodeFingerprint(signs.fingerprint) : undefined;
    const lost = await this.#lostText(record, answer, visit);
    const kind = record.documents
      ? await this.#changeOf(record, answer, visit, fingerprint, lost !== undefined, lane)
      : await this.#arrivalOf(record, answer, fingerprint, lane);
    if (!kind) {
      dropHold(record);
      return;
    }
    const saysMissing = signs?.phrase === 'missing' || undefined;
    if (holdAnswer(record, { kind, answer: signs?.fingerprint ?? null, lostText: lost, saysMissing }, true, at)) {
      if (fingerprint && kind !== 'new-page') (await this.#answersOn(record.host)).push(fingerprint);
      return OFFERS_TEXT.includes(kind) ? { outcome: 'unconfirmed', detail: UNCONFIRMED[kind] ?? null } : answer;
    }
    // No outcome of a wall deletes a document by itself.
    if (kind === 'denied') this.#commit.documents.set(record, [], at);
  }

  /** The stored text is read only for a page that has changed and is shorter than it was. */
  async #lostText(record: UrlRecord, { outcome }: Answer, { page, signs }: Visit): Promise<LostText | undefined> {
    const commit = this.#commit;
    if (!record.documents || !record.fingerprint || outcome !== 'indexed' || !page || !signs) return;
    if (page.contentHash === record.contentHash || record.flags & Flag.reread || commit.rules.settings.onlyProcessIfNew)
      return;
    if (decodeFingerprint(signs.fingerprint).words >= decodeFingerprint(record.fingerprint).words) return;
    const stored = await storedVersion(commit, record);
    return stored && lostText(stored.text, textOf(page.content.text));
  }

  /** The radical change that an answer would make to a document, if it would make one. */
  async #changeOf(
    record: UrlRecord,
    { outcome }: Answer,
    { page, signs, at }: Visit,
    fingerprint: Fingerprint | undefined,
    hasLostText: boolean,
    lane: Lane,
  ): Promise<HoldKind | undefined> {
    const stored = record.fingerprint === null ? undefined : decodeFingerprint(record.fingerprint);
    const sameText = signs?.fingerprint === record.fingerprint || page?.sourceHash === record.sourceHash;
    // An outage cannot give the very text that is stored, so that text was never a page.
    if (sameText && (outcome === 'empty' || outcome === 'sign-in')) {
      this.#commit.documents.set(record, [], this.#commit.now);
      return;
    }
    if (KINDS[outcome]) return KINDS[outcome];
    if (sameText && outcome !== 'canonical') return;
    if (!stored || !fingerprint) return;
    const estimated = textChange(stored, fingerprint);
    const change = estimated === 'edit' && hasLostText ? 'rewrite' : estimated;
    if (outcome === 'canonical' || outcome === 'duplicate') {
      const target = this.#commit.get(record.target ?? '')?.fingerprint;
      const sameTitle = Boolean(target) && decodeFingerprint(target ?? '').title === stored.title;
      return change === 'edit' && sameTitle ? undefined : 'duplicate';
    }
    if (change === 'edit') return;
    if (record.flags & Flag.reread) return 'rewrite';
    // Such a page may be fetched to vouch for others. If that held it again, a site of such pages would never be done.
    const justAccepted = record.flags & Flag.everChanging && at - (record.changedAt ?? 0) < EVER_CHANGING_TRUSTED;
    if (change === 'rewrite' && justAccepted && !hasLostText) return;
    // Whoever enqueued the URL knows that it has changed, and may be waiting for the result.
    const looksReal = change === 'rewrite' || fingerprint.words >= VERY_SHORT;
    if (lane <= Lane.enqueued && looksReal && record.hold === null && !(await this.#isLikeHeld(record, fingerprint)))
      return;
    return change;
  }

  #mayBeWall(record: UrlRecord): boolean {
    const { round, counts } = this.#commit.state;
    return record.hold !== null || counts.held > 0 || round.number > 1 || round.endedAt !== null;
  }

  /** A URL without a document must not get one from an outage either. On a site's first crawl there is nothing to go by. */
  async #arrivalOf(
    record: UrlRecord,
    { outcome }: Answer,
    fingerprint: Fingerprint | undefined,
    lane: Lane,
  ): Promise<HoldKind | undefined> {
    const commit = this.#commit;
    if (outcome !== 'indexed' || !fingerprint || record.flags & Flag.wanted) return;
    if (record.hold !== null) return 'new-page';
    if (!(await commit.host(record.host)).documents) return;
    if (await this.#isLikeHeld(record, fingerprint)) return 'new-page';
    if (lane <= Lane.enqueued || (record.parentId === null && !record.visits)) return;
    if (record.fingerprint !== null) {
      const known = decodeFingerprint(record.fingerprint);
      // A duplicate that has changed is most likely ahead of its original, which will make the same change.
      const changed =
        record.outcome === 'duplicate'
          ? known.wording !== fingerprint.wording
          : textChange(known, fingerprint) !== 'edit';
      return changed ? 'new-page' : undefined;
    }
    const answeredOtherwise =
      record.outcome === 'redirect' || (KINDS[record.outcome] !== undefined && record.outcome !== 'robots');
    const isVeryShort = fingerprint.words < VERY_SHORT;
    if (answeredOtherwise) return 'new-page';
    if (!isVeryShort && !record.chain && !commit.state.counts.held) return;
    const parent = await this.#parentOf(record);
    const ofParent = parent?.fingerprint ? decodeFingerprint(parent.fingerprint) : undefined;
    if (ofParent && parent?.outcome === 'redirect')
      return textChange(ofParent, fingerprint) === 'edit' ? undefined : 'new-page';
    // A page that is in doubt may be another site's, and then so are the pages that it links to.
    if (parent && holdOf(parent)?.answer && parent.outcome === 'unconfirmed') return 'new-page';
    // On a site of very short pages, one more is no surprise.
    return isVeryShort && (!ofParent || ofParent.words >= VERY_SHORT) ? 'new-page' : undefined;
  }

  async #parentOf({ parentId }: UrlRecord): Promise<UrlRecord | undefined> {
    if (parentId === null) return;
    if (!this.#parents.has(parentId))
      this.#parents.set(parentId, (await this.#commit.select((urls) => urls.where('id', '=', parentId)))[0]);
    return this.#parents.get(parentId);
  }

  async #isLikeHeld({ host }: UrlRecord, fingerprint: Fingerprint): Promise<boolean> {
    const answers = (await this.#answersOn(host)).slice(-ANSWERS_COMPARED);
    return answers.some(
      (other) => (other.words < SHORT && fingerprint.words < SHORT / 2) || sameAnswer(other, fingerprint),
    );
  }

  async #answersOn(host: string): Promise<Fingerprint[]> {
    const { db, state } = this.#commit;
    let answers = this.#heldAnswers.get(host);
    if (answers) return answers;
    const rows = state.counts.held ? await selectHeld(db, host).select('hold').limit(HOLDS_READ).execute() : [];
    answers = rows.flatMap((row) => {
      const { answer, stage, kind } = holdOf(row) as Hold;
      return answer && kind !== 'new-page' && stage !== 'kept' && stage !== 'approved' ? decodeFingerprint(answer) : [];
    });
    this.#heldAnswers.set(host, answers);
    return answers;
  }
}

const UNCONFIRMED: Partial<Record<HoldKind, string>> = {
  rewrite: 'its text is wholly different',
  collapse: 'most of its text is gone',
  duplicate: 'it has turned into a copy of another page',
  'new-page': 'it may be an error page, and not a page of its own',
};

/**
 * Accepts a held answer on the operator's word. New text takes effect at the page's next visit, since it was not stored.
 * Returns whether there was anything to release.
 */
export function release(commit: CommitBatch, record: UrlRecord): boolean {
  if (record.heldAt === null) return false;
  const hold = holdOf(record);
  if (hold && (hold.cause === 'rewrite' || hold.cause === 'collapse')) {
    record.hold = JSON.stringify({ ...hold, stage: 'approved' } satisfies Hold);
    record.heldAt = null;
    fetchAgain(commit, record);
    return true;
  }
  commit.documents.set(record, [], commit.now);
  if (hold?.cause === 'same-answer' && record.outcome === 'unconfirmed') {
    // The wall must not become a document at the next visit, so it is remembered.
    record.hold = JSON.stringify({ ...hold, kind: 'new-page', stage: 'kept' } satisfies Hold);
  } else if (record.outcome === 'unconfirmed') {
    record.fingerprint = hold?.answer ?? null;
    fetchAgain(commit, record);
  }
  schedule(commit, record);
  return true;
}
