import { LRUCache } from 'lru-cache';
import {
  decodeFingerprint,
  type Fingerprint,
  Flag,
  type PageSigns,
  type QueuedUrl,
  urlKey,
} from '../../model/index.js';
import {
  madeUpUrl,
  matchesMadeUp,
  quotesItsPath,
  SHORT,
  sameAnswer,
  textChange,
  VERY_SHORT,
  type Wording,
} from '../../policy/index.js';

/** What a site answered for a made-up URL: a page, a redirect, or null for an honest error. */
export type MadeUpAnswer = Wording | { location: string } | null;

/** A page that may be a soft 404, and the URL whose answer will tell. */
export interface Suspicion {
  page: Wording;
  madeUpUrl: string;
  /** More speaks against the page than that its site answers every URL. */
  otherEvidence: boolean;
}

const ANSWERS_KEPT = 20;
const ANSWER_LIFE = 600_000;
const RECENT_KEPT = 8;
/** Two pages that are alike at a greater length are left to the search for duplicates. */
const MAX_ALIKE_WORDS = 80;

/** Decides, for one host, which pages are worth a request for a made-up URL, and remembers the answers. */
export class Soft404Probe {
  /** Its robots.txt, its sitemap or a made-up URL was a page of HTML, so it probably answers any URL with 200. */
  answersAnything = false;
  #answers: LRUCache<string, Promise<MadeUpAnswer | undefined>> | undefined;
  readonly #recent: { path: string; fingerprint: Fingerprint }[] = [];
  #round = 0;

  /** A healthy site is never probed: a page must first give a reason. `wording` is read only if it is needed. */
  suspect(queued: QueuedUrl, url: string, signs: PageSigns, wording: () => Wording): Suspicion | undefined {
    const isReplacement = Boolean(queued.flags & Flag.replacement);
    const fingerprint = decodeFingerprint(signs.fingerprint);
    const isOwnUrl = urlKey(url) === queued.key;
    const stored =
      isOwnUrl && queued.documents && queued.fingerprint ? decodeFingerprint(queued.fingerprint) : undefined;
    const change = stored && textChange(stored, fingerprint);
    const wasMissing = isOwnUrl && queued.outcome === 'soft-404';
    const { words } = fingerprint;
    const hinted = signs.phrase === 'missing' || signs.phrase === 'wall';
    if (signs.blank || (words >= SHORT && !hinted && !wasMissing && !isReplacement && change !== 'collapse')) return;

    const page = wording();
    const otherEvidence = hinted || wasMissing || change === 'collapse';
    const looksMissing = words < MAX_ALIKE_WORDS && (this.#repeats(url, fingerprint) || quotesItsPath(page));
    const isSeed = Boolean(queued.flags & Flag.seed) && !isReplacement;
    const likely = isReplacement || (!isSeed && (looksMissing || (this.answersAnything && words < VERY_SHORT)));
    const probed = otherEvidence || likely ? madeUpUrl(url, signs.phrase === 'wall') : undefined;
    return probed ? { page, madeUpUrl: probed, otherEvidence } : undefined;
  }

  /** The answer for a made-up URL, if it is known or on its way. It resolves to nothing if the request was cut short. */
  answerFor(url: string, round: number): Promise<MadeUpAnswer | undefined> | undefined {
    if (round !== this.#round) this.#answers?.clear();
    this.#round = round;
    return this.#answers?.get(url);
  }

  async remember(url: string, answer: Promise<MadeUpAnswer | undefined>): Promise<MadeUpAnswer | undefined> {
    this.#answers ??= new LRUCache({ max: ANSWERS_KEPT, ttl: ANSWER_LIFE });
    this.#answers.set(url, answer);
    const known = await answer;
    if (known === undefined) this.#answers.delete(url);
    else if (known && 'text' in known) this.answersAnything = true;
    return answer;
  }

  /** Whether a page under another path has lately given the same short answer. */
  #repeats(url: string, fingerprint: Fingerprint): boolean {
    const path = url.split('?', 1)[0] ?? '';
    const found = this.#recent.some(
      (other) =>
        other.path !== path &&
        other.fingerprint.title === fingerprint.title &&
        sameAnswer(other.fingerprint, fingerprint),
    );
    if (this.#recent.push({ path, fingerprint }) > RECENT_KEPT) this.#recent.shift();
    return found;
  }
}

export function isLikeMadeUp({ page, otherEvidence }: Suspicion, answer: MadeUpAnswer): boolean {
  if (answer === null) return false;
  // A site may send every missing URL to one page that says so.
  if ('location' in answer) return otherEvidence && answer.location.split('?', 1)[0] === page.url.split('?', 1)[0];
  return matchesMadeUp(page, answer, otherEvidence);
}
