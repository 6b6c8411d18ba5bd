import { createRequire } from 'node:module';
import { LRUCache } from 'lru-cache';

/** The languages that have a stemmer, by their codes, under the names that `@orama/stemmers` gives them. */
// biome-ignore format: a list of words
const STEMMERS: Record<string, string> = {
  en: 'english', ar: 'arabic', bg: 'bulgarian', da: 'danish', de: 'german', el: 'greek', es: 'spanish', fi: 'finnish',
  fr: 'french', ga: 'irish', hi: 'indian', hu: 'hungarian', hy: 'armenian', id: 'indonesian', it: 'italian',
  lt: 'lithuanian', nb: 'norwegian', ne: 'nepali', nl: 'dutch', nn: 'norwegian', no: 'norwegian', pt: 'portuguese',
  ro: 'romanian', ru: 'russian', sr: 'serbian', sv: 'swedish', ta: 'tamil', tr: 'turkish', uk: 'ukrainian',
};
const NAMES = ['', ...new Set(Object.values(STEMMERS))];

/** A language's stemmer has a number from 1, and 0 means none. A document that declares no language counts as English. */
export const stemmerOf = (language = 'en'): number => Math.max(0, NAMES.indexOf(STEMMERS[language] ?? ''));

/** Stemming removes endings, except that it also removes these beginnings. */
export const beginningsFor = (stemmer: number): string[] =>
  ({
    arabic: ['', 'ال', 'وال', 'بال', 'كال', 'لل', 'و', 'ب', 'ل', 'ف'],
    indonesian: ['', 'di', 'ke', 'me', 'mem', 'men', 'meng', 'ber', 'per', 'pe', 'pem', 'pen', 'peng', 'ter'],
  })[NAMES[stemmer]!] ?? [''];

type Stem = (word: string) => string;
const load = createRequire(import.meta.url);
const loaded: Stem[] = [];

/** Orama's English is Porter's older algorithm, so Snowball's comes from another package. */
function stemWith(name: string): Stem {
  const stem: Stem = name === 'english' ? load('porter2').stem : load(`@orama/stemmers/${name}`).stemmer;
  const stems = new LRUCache<string, string>({ max: 50_000, memoMethod: (word) => stem(word) });
  return (word) => stems.memo(word);
}

/** The word must be in lower case, with its accents. */
export const stemOf = (word: string, stemmer: number): string => (loaded[stemmer] ??= stemWith(NAMES[stemmer]!))(word);
