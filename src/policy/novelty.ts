import { hashText, mix } from '../model/index.js';
import { isOpaque, MARKDOWN_LINK, wordsInUrl, wordsOf } from './words.js';

/* Tells whether a page says anything that the other pages of its family have not said. */

const SETS = 1 << 17;
const WAYS = 8;

/**
 * Remembers which page first had each word or paragraph. It has a fixed size and forgets what was seen longest ago,
 * which only makes a page seem new. A page's own features never count as seen, so judging a page twice is harmless.
 */
export class SeenFeatures {
  #slots: Int32Array | undefined;

  /** Notes a feature of a page. Returns true unless another page had it first. */
  isNew(feature: number, pageId: number): boolean {
    this.#slots ??= new Int32Array(SETS * WAYS * 2);
    const slots = this.#slots;
    const start = (mix(feature) & (SETS - 1)) * WAYS * 2;
    let at = start;
    while (at < start + (WAYS - 1) * 2 && slots[at] !== feature) at += 2;
    const owner = slots[at] === feature ? (slots[at + 1] as number) : pageId | 0;
    slots.copyWithin(start + 2, start, at);
    slots[start] = feature;
    slots[start + 1] = owner;
    return owner === (pageId | 0);
  }
}

const calendarWords = new Map<string, Set<string>>();

/** The names of the months and the days of the week, in English and in a page's own language. */
function calendarWordsOf(language: string | null): Set<string> {
  const code = /^[a-z]{2,3}\b/i.exec(language ?? '')?.[0].toLowerCase() ?? 'en';
  let words = calendarWords.get(code);
  if (words) return words;
  const dates = Array.from({ length: 12 }, (_, month) => Date.UTC(2001, month, 1));
  const formats = [code, 'en'].flatMap((locale) =>
    (['long', 'short'] as const).flatMap((style) => [
      new Intl.DateTimeFormat(locale, { month: style, timeZone: 'UTC' }),
      new Intl.DateTimeFormat(locale, { weekday: style, day: 'numeric', month: style, timeZone: 'UTC' }),
    ]),
  );
  words = new Set(formats.flatMap((format) => dates.flatMap((date) => wordsOf(format.format(date)))));
  calendarWords.set(code, words);
  return words;
}

const DATES_AND_TIMES =
  /\d{4}-\d\d(-\d\d(T[\d:.]+Z?)?)?|\d\d?[./]\d\d?[./]\d{2,4}|\d\d?:\d\d(:[\d.]+)?|\b\d\d?(st|nd|rd|th)\b/g;
/** A price, a measure or a ticket is a fact about a product or a release. Pagers, clocks and counters have none of these. */
const FACT = /\p{Sc} ?\d[\d.,]*|\d[\d.,]* ?(\p{Sc}|(USD|EUR|GBP|CHF|[kmc]?[gm]|ml|lbs?|oz|k?W|V)\b)|#\d{2,}/u;
const FACTS = new RegExp(FACT, 'gu');
const MAX_CHARACTERS = 100_000;
/** A combination of known words is a new statement only in a line of this many words. */
const MIN_STATEMENT_WORDS = 12;

export interface Features {
  /** Hashes of its words and of its longer lines. Any one of them that is new makes the page new. */
  words: number[];
  /** Hashes of its numbers. Pagers and counters make new ones for ever, so it takes several. */
  numbers: number[];
}

interface Page {
  url: string;
  title: string;
  markdown: string;
  language: string | null;
}

/**
 * What a page says beyond what follows from its URL and from the calendar. `salt` keeps the features of one family
 * apart from those of another. The title counts as a statement only if `titled`, since filters make new titles for ever.
 */
export function featuresOf({ url, title, markdown, language }: Page, salt: number, titled: boolean): Features {
  const quoted = wordsInUrl(url);
  const calendar = calendarWordsOf(language);
  const near = new Set([...quoted].flatMap((word) => (/^\d+$/.test(word) ? [+word - 1, +word, +word + 1] : [])));
  const [words, numbers] = [new Set<number>(), new Set<number>()];
  const take = (text: string): number[] =>
    wordsOf(text.replace(DATES_AND_TIMES, ' ')).flatMap((word) => {
      if (quoted.has(word) || calendar.has(word) || isOpaque(word)) return [];
      const hash = hashText(word, salt);
      const isNumber = /^\d+$/.test(word);
      const isDatePart = +word <= 53 || (+word >= 1900 && +word < 2200);
      if (!isNumber) words.add(hash);
      else if (!isDatePart && !near.has(+word)) numbers.add(hash);
      return isNumber ? [] : hash;
    });
  const addStatement = (hashes: number[]): void =>
    void words.add(mix(hashes.reduce((sum, hash) => (sum + hash) | 0, salt)));

  const titleWords = take(title);
  if (titled) addStatement(titleWords);
  for (const line of markdown.slice(0, MAX_CHARACTERS).split('\n')) {
    // A row of links states nothing, however its links are combined.
    for (const [, label = ''] of line.matchAll(MARKDOWN_LINK)) take(label);
    for (const part of line.replace(MARKDOWN_LINK, '\n').split('\n')) {
      const stated = take(part);
      if (stated.length >= MIN_STATEMENT_WORDS) addStatement(stated);
      if (FACT.test(part)) addStatement([...stated, hashText(part.match(FACTS)?.join() ?? '')]);
    }
  }
  return { words: [...words], numbers: [...numbers] };
}

const MIN_NEW_NUMBERS = 4;

export type Novelty = 'content' | 'a-few-numbers' | 'nothing';

export function noveltyOf({ words, numbers }: Features, pageId: number, seen: SeenFeatures): Novelty {
  const countNew = (features: number[]): number => features.filter((feature) => seen.isNew(feature, pageId)).length;
  const [newWords, newNumbers] = [countNew(words), countNew(numbers)];
  if (newWords || newNumbers >= MIN_NEW_NUMBERS) return 'content';
  return newNumbers ? 'a-few-numbers' : 'nothing';
}
