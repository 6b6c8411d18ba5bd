import { type Content, DAY, type Fingerprint, mix, resemblance, withoutQuery } from '../model/index.js';
import { hasDigit, missingFrom, wordsInUrl, wordsOf } from './words.js';

/*
 * Two product variants differ less than a page and its print view do, so no measure of similarity can tell duplicates
 * from distinct pages. Here every difference must be explained instead. Losing a page is worse than indexing one twice,
 * so a difference without an explanation keeps two pages apart.
 */

export type PageVersion = Pick<Content, 'title' | 'text' | 'markdown' | 'data'> & { url: string; fetchedAt: number };

/**
 * The keys under which a page's near duplicates may be registered, from the widest to the narrowest. Near duplicates share
 * their long lines. Where many pages do, later ones are registered under a narrower key, so every look-up stays small.
 */
export function lookupKeys({ title, longLines, wording, allWords }: Fingerprint): number[] {
  const key = (level: number, digest: number, other: number): number =>
    (mix(digest + level) >>> 0) * 2 ** 20 + (mix(other ^ digest ^ level) >>> 12);
  const narrow = [key(1, longLines, title), key(2, wording, title), key(3, allWords, title)];
  return longLines ? [key(0, longLines, 0), ...narrow] : narrow;
}

/** A canonical link is believed only between pages that say much the same. */
export const saysMuchTheSame = (a: Fingerprint, b: Fingerprint): boolean => resemblance(a, b) >= 0.6;

/** Words for another rendering of a page, and names of parameters that sort it or say where its visitor came from. */
const RENDERING = /^(print(able|er|view|page)?|druck(en|ansicht|version)?|imprim\w+|stampa|amp|mobile)$/;
const INDEX_FILE = /^(index|default)\.\w+$/;
const SORTS = /^(sort|order)[-_]?(by|dir|order)?=([a-z_.:-]*|\d\d?)$|^(dir|direction)=(a|de)sc$/i;
const REVISION = /^(oldid|rev|revision)=/i;
const TRACKS = /^(ref|referr?er|from|source|src|share|reply\w*|theme|layout|font\w*)=/i;

const isViewSegment = (segment: string): boolean =>
  INDEX_FILE.test(segment) || (wordsOf(segment).length <= 2 && wordsOf(segment).some((word) => RENDERING.test(word)));
const isViewPair = (pair: string): boolean => SORTS.test(pair) || wordsOf(pair).some((word) => RENDERING.test(word));

function partsOf(url: string): { segments: string[]; pairs: string[] } {
  const { pathname, search } = new URL(url);
  return {
    segments: pathname.toLowerCase().split('/').filter(Boolean),
    pairs: search.slice(1).split('&').filter(Boolean),
  };
}

/** Negative if `a` is the plainer URL, positive if `b` is, and 0 if neither is. */
export function comparePlainness(a: string, b: string): number {
  const rank = (url: string): number[] => {
    const { segments, pairs } = partsOf(url);
    const views = segments.filter(isViewSegment).length;
    return [views, pairs.length, segments.length, +url.startsWith('http:'), withoutQuery(url).length];
  };
  const [first, second] = [rank(a), rank(b)];
  return first.map((value, i) => value - (second[i] ?? 0)).find(Boolean) ?? 0;
}

/**
 * How the less plain of two URLs relates to the plainer. It is a `view` if they differ only in words such as "print"
 * or "sort", and `extended` if it adds anything else, which may choose a view or a variant.
 */
function relation(plain: string, other: string): 'view' | 'extended' | 'unrelated' {
  const [a, b] = [partsOf(plain), partsOf(other)];
  const [lostSegments, newSegments] = [missingFrom(b.segments, a.segments), missingFrom(a.segments, b.segments)];
  const [lostPairs, newPairs] = [missingFrom(b.pairs, a.pairs), missingFrom(a.pairs, b.pairs)];
  // As in /article.php?id=3 and /print.php?id=3, or /news/3 and /print/3.
  const namesPage = a.pairs.length > 0 || (a.segments.length > 1 && a.segments.at(-1) === b.segments.at(-1));
  const swapsScript =
    namesPage && lostSegments.length === 1 && newSegments.length === 1 && !hasDigit(lostSegments.join());
  const isView =
    newSegments.every(isViewSegment) &&
    (swapsScript || lostSegments.every(isViewSegment)) &&
    lostPairs.every(isViewPair) &&
    newPairs.every((pair) => isViewPair(pair) || TRACKS.test(pair));
  // As in /guide/3 and /guide/3-print.html, or /wiki/Locks and /index.php?title=Locks&oldid=7.
  const [inPlain, inOther] = [wordsInUrl(plain), wordsInUrl(other)];
  const name = wordsOf(`${a.segments.at(-1) ?? ''} ${a.pairs.join(' ')}`);
  const extra = [...inOther].filter((word) => !inPlain.has(word));
  const isRendering = extra.some((word) => RENDERING.test(word)) && !extra.some(hasDigit);
  const namesSamePage = name.length > 0 && name.every((word) => inOther.has(word));
  if (isView || (namesSamePage && (isRendering || newPairs.some((pair) => REVISION.test(pair))))) return 'view';
  return lostSegments.length || lostPairs.length ? 'unrelated' : 'extended';
}

/** Whether two pages are worth comparing word for word. It needs neither text. */
export function mayBeSame(urlA: string, a: Fingerprint, urlB: string, b: Fingerprint): boolean {
  if (Math.abs(a.words - b.words) > MAX_EXTRA_WORDS) return false;
  if (a.title === b.title) return true;
  const mentionsView = (url: string): boolean => /print|druck|imprim|stampa|amp|mobile|sort|order/i.test(url);
  return mentionsView(urlA) || mentionsView(urlB);
}

const MAX_EXTRA_WORDS = 30;
/** Notices such as "Printed from our site" stand within this many lines of the start or the end. */
const EDGE_LINES = 3;
const FEW_WORDS = 50;
const CLOCK = /\d:\d\d:\d\d/;
const DATE_OR_TIME = /\d:\d\d|\b(19|20)\d\d\b|\d[./]\d\d?[./]\d|\d\s?(ms|s|sec\w*)\b/;
const COUNTER = /\b(visitors?|views|hits|besucher)\b/i;
const PRINTED = /^(printed (from|on)|printer.friendly|print (view|version))/im;
const NUMBERS_AND_DAYS =
  /\b\d[\d.,:TZ+-]*|\b(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun)([a-z]*(day|ary|ber)|ch|il|e|y|ust)?\b/g;
const PRICE = /\p{Sc}|\b(USD|EUR|GBP|CHF|JPY|CNY)\b/u;

const linesOf = (text: string): string[] => text.split('\n').flatMap((line) => line.trim() || []);
const imagesOf = (markdown: string): string =>
  markdown
    .match(/!\[[^\]]*\]\([^)]*\)/g)
    ?.sort()
    .join() ?? '';
const productFacts = ({ jsonLd, fields }: Content['data']): string =>
  JSON.stringify([fields, JSON.stringify(jsonLd ?? []).match(/"(sku|mpn|gtin\d*|price)":[^,}]*/g)]);

/** Whether a line states the time at which its page was made. Time zones put the date up to a day either way. */
function statesFetchTime(line: string, fetchedAt: number): boolean {
  const numbers = line.match(/\d+/g)?.map(Number) ?? [];
  const days = [-DAY, 0, DAY].map((shift) => new Date(fetchedAt + shift));
  return (
    CLOCK.test(line) && days.some((day) => numbers.includes(day.getUTCFullYear()) && numbers.includes(day.getUTCDate()))
  );
}

/** Whether two pages have the same main content, or differ only in ways that no reader would search for. */
export function sameContent(first: PageVersion, second: PageVersion): boolean {
  const [plain, other] = comparePlainness(first.url, second.url) <= 0 ? [first, second] : [second, first];
  if (productFacts(plain.data) !== productFacts(other.data)) return false;
  const byUrl = relation(plain.url, other.url);
  const kind = byUrl === 'extended' && PRINTED.test(other.text) && !PRINTED.test(plain.text) ? 'view' : byUrl;
  if (plain.title !== other.title) {
    const [a, b] = [wordsOf(plain.title), wordsOf(other.title)];
    if (kind !== 'view' || missingFrom(b, a).length || missingFrom(a, b).some(hasDigit)) return false;
  }
  const [plainWords, otherWords] = [wordsOf(plain.text), wordsOf(other.text)];
  if (plainWords.length < FEW_WORDS && imagesOf(plain.markdown) !== imagesOf(other.markdown)) return false;

  const [plainLines, otherLines] = [linesOf(plain.text), linesOf(other.text)];
  let removed = missingFrom(otherLines, plainLines);
  let added = missingFrom(plainLines, otherLines);
  if (!removed.length && !added.length) return true;
  // A sorted list may stand in one line.
  const reordered = plainWords.length === otherWords.length && !missingFrom(plainWords, otherWords).length;
  if (reordered && kind !== 'unrelated' && plainWords.join() !== otherWords.join()) return true;
  if (removed.length + added.length > 4 * EDGE_LINES) return false;

  const inPlainUrl = wordsInUrl(plain.url);
  const echoes = new Set([...wordsInUrl(other.url)].filter((word) => !inPlainUrl.has(word)));
  const nearEnd = (line: string): boolean =>
    [plainLines, otherLines].some((all) => all.slice(-EDGE_LINES).includes(line));
  const nearEdge = (line: string): boolean =>
    nearEnd(line) || [plainLines, otherLines].some((all) => all.slice(0, EDGE_LINES).includes(line));

  /** Whether two lines are one line with a clock or a counter in it. */
  function differByClockOrCounter(a: string, b: string): boolean {
    if (a.replace(NUMBERS_AND_DAYS, '#') !== b.replace(NUMBERS_AND_DAYS, '#') || PRICE.test(a)) return false;
    if (statesFetchTime(a, plain.fetchedAt) && statesFetchTime(b, other.fetchedAt)) return true;
    if (kind === 'unrelated' || missingFrom(wordsOf(a), wordsOf(b)).some((word) => echoes.has(word))) return false;
    return kind === 'view'
      ? DATE_OR_TIME.test(a) || nearEdge(a)
      : (DATE_OR_TIME.test(a) || COUNTER.test(a)) && nearEnd(a);
  }
  const [allRemoved, allAdded] = [removed, added];
  removed = allRemoved.filter((a) => !allAdded.some((b) => differByClockOrCounter(a, b)));
  added = allAdded.filter((b) => !allRemoved.some((a) => differByClockOrCounter(a, b)));
  // A line that is only a link, such as "Print", is a control and not a statement.
  const isControl = (line: string, { markdown }: PageVersion): boolean =>
    kind !== 'unrelated' && nearEdge(line) && wordsOf(line).length <= 4 && markdown.includes(`[${line}](`);
  removed = removed.filter((line) => !isControl(line, plain));
  added = added.filter((line) => !isControl(line, other));
  if (!removed.length && !added.length) return true;

  const lost = missingFrom(added.flatMap(wordsOf), removed.flatMap(wordsOf));
  const gained = missingFrom(removed.flatMap(wordsOf), added.flatMap(wordsOf));
  const lines = [...removed, ...added];
  if (kind === 'unrelated' || lines.some((line) => PRICE.test(line))) return false;
  if (lost.length + gained.length > Math.min(MAX_EXTRA_WORDS, plainWords.length / 3)) return false;
  const quoted = new Set([...inPlainUrl, ...echoes, ...wordsOf(new URL(other.url).host)]);
  const isCode = (word: string): boolean => hasDigit(word) && /\D/.test(word) && !quoted.has(word);
  if (kind === 'view')
    return lines.every(nearEdge) && (lines.every((line) => CLOCK.test(line)) || ![...lost, ...gained].some(isCode));
  // A word from the URL, as with ?colour=red, names a variant. A number from it, as with ?reply=12, names nothing new.
  const names = new Set([...new URL(other.url).searchParams.keys()].flatMap(wordsOf));
  const isFact = (word: string): boolean => (hasDigit(word) ? !quoted.has(word) : echoes.has(word) && !names.has(word));
  // A whole new line may state a variant's one fact, unless it is about the URL's own number.
  const isNotice = removed.length > 0 || gained.some((word) => hasDigit(word) && echoes.has(word));
  return isNotice && !lost.length && gained.length > 0 && lines.every(nearEnd) && !gained.some(isFact);
}
