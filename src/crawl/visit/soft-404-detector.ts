import { LRUCache } from 'lru-cache';
import {
  decodeFingerprint,
  type Fingerprint,
  Flag,
  type PageTraits,
  type QueuedUrl,
  type Reply,
  urlKey,
  withoutQuery,
} from '../../model/index.js';
import {
  type MadeUpAnswer,
  madeUpUrl,
  quotesItsPath,
  SHORT,
  type Suspicion,
  sameAnswer,
  textChange,
  VERY_SHORT,
  type Wording,
} from '../../policy/index.js';

/** The answer for a made-up URL. It is `failed` if the request did for now, and undefined if that was aborted. */
export type PendingAnswer = Promise<MadeUpAnswer | 'failed' | undefined>;

const MAX_ANSWERS = 20;
const ANSWER_LIFETIME = 600_000;
const MAX_RECENT_PAGES = 8;
/** Longer pages that are alike are left to the search for duplicates. */
const MAX_ALIKE_WORDS = 80;

/** Decides, for one host, which pages are worth a request for a made-up URL, and remembers the answers. */
export class Soft404Detector {
  /** Its robots.txt, its sitemap or a made-up URL was a page of HTML, so it probably answers any URL with 200. */
  #answersAnything = false;
  #answers: LRUCache<string, PendingAnswer> | undefined;
  readonly #recent: { path: string; fingerprint: Fingerprint }[] = [];
  #round = 0;

  /** Takes the reply for a robots.txt or a sitemap. */
  noteFileReply({ status, headers }: Reply): void {
    if (status === 200 && headers['content-type']?.includes('html')) this.#answersAnything = true;
  }

  /** A page must give a reason for suspicion, so a healthy site is never probed. `wording` is costly, and so lazy. */
  suspect(queued: QueuedUrl, url: string, traits: PageTraits, wording: () => Wording): Suspicion | undefined {
    const isReplacement = Boolean(queued.flags & Flag.replacement);
    const fingerprint = decodeFingerprint(traits.fingerprint);
    const isOwnUrl = urlKey(url) === queued.key;
    const stored =
      isOwnUrl && queued.documents && queued.fingerprint ? decodeFingerprint(queued.fingerprint) : undefined;
    const change = stored && textChange(stored, fingerprint);
    const wasMissing = isOwnUrl && queued.outcome === 'soft-404';
    const { words } = fingerprint;
    const hinted = traits.phrase === 'missing' || traits.phrase === 'wall';
    if (traits.blank || (words >= SHORT && !hinted && !wasMissing && !isReplacement && change !== 'collapse')) return;

    const page = wording();
    const otherEvidence = hinted || wasMissing || change === 'collapse';
    const looksMissing = words < MAX_ALIKE_WORDS && (this.#repeats(url, fingerprint) || quotesItsPath(page));
    const isSeed = Boolean(queued.flags & Flag.seed) && !isReplacement;
    const likely = isReplacement || (!isSeed && (looksMissing || (this.#answersAnything && words < VERY_SHORT)));
    const probed = otherEvidence || likely ? madeUpUrl(url, traits.phrase === 'wall') : undefined;
    return probed ? { page, madeUpUrl: probed, otherEvidence } : undefined;
  }

  /** The answer for a made-up URL, if it is known or on its way. */
  answerFor(url: string, round: number): PendingAnswer | undefined {
    if (round !== this.#round) this.#answers?.clear();
    this.#round = round;
    return this.#answers?.get(url);
  }

  remember(url: string, pending: PendingAnswer): void {
    this.#answers ??= new LRUCache({ max: MAX_ANSWERS, ttl: ANSWER_LIFETIME });
    const noted = pending.then((answer) => {
      if (answer === undefined) this.#answers?.delete(url);
      else if (answer && answer !== 'failed' && 'text' in answer) this.#answersAnything = true;
      return answer;
    });
    this.#answers.set(url, noted);
  }

  /** Whether a page under another path has lately given the same short answer. */
  #repeats(url: string, fingerprint: Fingerprint): boolean {
    const path = withoutQuery(url);
    const found = this.#recent.some(
      (other) =>
        other.path !== path &&
        other.fingerprint.title === fingerprint.title &&
        sameAnswer(other.fingerprint, fingerprint),
    );
    if (this.#recent.push({ path, fingerprint }) > MAX_RECENT_PAGES) this.#recent.shift();
    return found;
  }
}
