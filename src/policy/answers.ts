import {
  decodeFingerprint,
  type Fingerprint,
  type Outcome,
  type PageSigns,
  resemblance,
  shareKept,
} from '../model/index.js';

/** Sizes in words. Walls and pages for missing URLs are nearly always short. */
export const VERY_SHORT = 30;
export const SHORT = 150;
const MAX_SHELL_WORDS = 10;
const MAX_FORM_WORDS = 15;
const MAX_SIGN_IN_WORDS = 60;

interface Answer {
  /** What the status and the robots rules make of it. */
  outcome: Outcome;
  detail: string | null;
  /** Present if it had a body that could be read. */
  signs?: PageSigns | undefined;
}

interface Evidence {
  /** The fingerprint of the URL's document, if it has one. */
  stored: Fingerprint | undefined;
  /** The same URL was last seen to be a sign-in page, or a redirect led to it. */
  signInLikely: boolean;
}

export interface Classification {
  /** `failure` is no answer from the site at all, or one that says nothing about the page. */
  kind: 'page' | 'missing' | 'wall' | 'failure';
  outcome: Outcome;
  detail: string | null;
}

export type TextChange = 'edit' | 'rewrite' | 'collapse';

export function textChange(before: Fingerprint, after: Fingerprint): TextChange {
  if (before.words >= 20 && after.words < before.words / 3) return 'collapse';
  return shareKept(before, after) < 0.6 ? 'rewrite' : 'edit';
}

/** Whether two answers could be one error page, which may quote the URL, a reference number or the page's own title. */
export function sameAnswer(a: Fingerprint, b: Fingerprint): boolean {
  const lenient = a.title === b.title || Math.max(a.words, b.words) < MAX_SIGN_IN_WORDS;
  return resemblance(a, b) >= (lenient ? 0.6 : 0.85);
}

const WALLS: readonly Outcome[] = ['forbidden', 'wall', 'empty'];
const PAGES: readonly Outcome[] = ['indexed', 'noindex', 'not-processed', 'redirect', 'robots', 'sitemap'];

/**
 * Says what an answer is: the page, a missing page, or a wall in front of the page. Only a page may become a document.
 * The evidence works in any language, and a phrase counts only beside other evidence. That many URLs have turned to
 * the same answer cannot be seen from one of them, so `incidents.ts` looks for that before any of them takes effect.
 */
export function classifyAnswer({ outcome, detail, signs }: Answer, { stored, signInLikely }: Evidence): Classification {
  if (!signs) {
    if (outcome === 'not-found') return { kind: 'missing', outcome, detail };
    return { kind: WALLS.includes(outcome) ? 'wall' : PAGES.includes(outcome) ? 'page' : 'failure', outcome, detail };
  }
  const fingerprint = decodeFingerprint(signs.fingerprint);
  const { words } = fingerprint;
  const change = stored && textChange(stored, fingerprint);
  const lostItsText = (change === 'collapse' || change === 'rewrite') && words < SHORT;

  if (signs.passwordField) {
    // Many real pages have a small sign-in box, so the field counts only where there is little else.
    const likely = signInLikely || signs.phrase === 'sign-in';
    if (lostItsText || (change !== 'edit' && words < (likely ? MAX_SIGN_IN_WORDS : MAX_FORM_WORDS)))
      return { kind: 'wall', outcome: 'sign-in', detail: 'it holds a password field and little else' };
  }
  if (signs.shell && (words < MAX_SHELL_WORDS || lostItsText))
    return { kind: 'wall', outcome: 'empty', detail: 'it is a script shell with no text of its own' };
  if (signs.blank) return { kind: 'wall', outcome: 'empty', detail: 'it has no text' };
  if (signs.phrase === 'wall' && (signs.likeMadeUpUrl || (lostItsText && change === 'collapse')))
    return { kind: 'wall', outcome: 'wall', detail: 'it shows a notice of an error, of maintenance or of a bot check' };
  if (signs.likeMadeUpUrl)
    return { kind: 'missing', outcome: 'soft-404', detail: 'the site gives the same answer for a made-up URL' };
  return { kind: 'page', outcome, detail };
}
