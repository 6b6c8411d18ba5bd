import { hashRouteOf, withoutFragment, withoutQuery } from '../model/index.js';
import { hasDigit, isOpaque, missingFrom, pathAndQuery, wordsInUrl, wordsOf } from './words.js';

/* A site that answers 200 for what does not exist is found out by asking it for a URL that cannot exist. */

/** No real page has this name. It says who is asking, for whoever reads the site's log. */
const MADE_UP_NAME = 'seine-probe-qzxvk';

/** A page with fewer words outside its links is a list, and so is not taken for a notice. */
const MIN_WORDS = 4;

export interface Wording {
  url: string;
  title: string;
  /** Without its links, which may be suggestions that change at every request. */
  text: string;
}

/** What a site answered for a made-up URL: a page, a redirect, or null for an error status. */
export type MadeUpAnswer = Wording | { location: string } | null;

/** A page that may be a soft 404, and the URL whose answer will tell. */
export interface Suspicion {
  page: Wording;
  madeUpUrl: string;
  /** There is more against the page than that its site answers every URL. */
  otherEvidence: boolean;
}

/**
 * A URL that the same part of the site would answer, but that cannot exist. Many sites show their home page
 * for any URL, so the root has one only if it `mayBeWall`.
 */
export function madeUpUrl(real: string, mayBeWall: boolean): string | undefined {
  const route = /^#!?\/?/.exec(hashRouteOf(real))?.[0];
  if (route) return withoutFragment(real) + route + MADE_UP_NAME;
  const url = new URL(real);
  const query = [...url.searchParams];
  const picksPage = ([name, value]: [string, string]): boolean =>
    /^\d+$/.test(value) || /^(id|p|page|title)$/i.test(name);
  // In a path with a number, that number names the page and the query only changes how it is shown.
  if (query.some(picksPage) && !hasDigit(url.pathname)) {
    url.search = new URLSearchParams(
      query.map((pair): [string, string] => (picksPage(pair) ? [pair[0], MADE_UP_NAME] : pair)),
    ).toString();
    return url.href;
  }
  const segments = url.pathname.split('/').filter(Boolean);
  if (!segments.length && !mayBeWall) return;
  // Many sites ignore whatever follows a page's number, as in /questions/123/any-title.
  const number = segments.findIndex((segment) => /^\d+$/.test(segment));
  const kept = segments.slice(0, number < 0 ? -1 : number);
  const ending = /(\.[a-z]{2,5}|\/)$/i.exec(url.pathname)?.[0] ?? '';
  return `${url.origin}/${[...kept, MADE_UP_NAME].join('/')}${ending}`;
}

/** Pages for missing URLs often quote the path that was asked for. One that has it for a title is about that path. */
export function quotesItsPath({ url, title, text }: Wording): boolean {
  const path = pathAndQuery(url);
  return path.length > 3 && text.includes(path) && !title.includes(path);
}

/**
 * Whether a page is the site's answer for the made-up URL, apart from quotations of the two URLs. If there is
 * `otherEvidence` that it is no real page, a part of it may vary, such as a reference number or a list of suggestions.
 */
export function isLikeMadeUp({ page, otherEvidence }: Suspicion, madeUp: MadeUpAnswer): boolean {
  if (madeUp === null) return false;
  // A site may redirect every missing URL to one page that says so.
  if ('location' in madeUp) return otherEvidence && withoutQuery(madeUp.location) === withoutQuery(page.url);
  const asked = wordsInUrl(madeUp.url);
  const named = [...wordsInUrl(page.url)].filter((word) => !asked.has(word));
  const quoted = new Set([...asked, ...named]);
  const numbersVary = otherEvidence || quotesItsPath(page);
  const own = (text: string): string[] =>
    wordsOf(text).filter((word) => !quoted.has(word) && !isOpaque(word) && !(numbersVary && hasDigit(word)));
  const [a, b] = [own(page.text), own(madeUp.text)];
  const differing = missingFrom(a, b).length + missingFrom(b, a).length;
  if (otherEvidence)
    return own(page.title).join() === own(madeUp.title).join() && differing <= (a.length + b.length) / 3;
  // A site may show one real page for every unknown URL. That page is the one whose URL names its subject.
  const isNamed = named.some((word) => word.length > 3 && wordsOf(madeUp.title).includes(word));
  const sameTitle =
    page.title === madeUp.title || (own(page.title).length > 0 && own(page.title).join() === own(madeUp.title).join());
  return !isNamed && sameTitle && !differing && a.length >= MIN_WORDS;
}
