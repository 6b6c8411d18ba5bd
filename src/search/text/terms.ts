/*
 * A term is an entry of the index's dictionary. A plain word is its own term. The other kinds start with a control
 * character, so that each kind is one range of the sorted dictionary.
 */

import { LINK_CODE, PART_CODE } from '../segments/format.js';

/** A part of a word, such as `hash` in `HashMap` or `c` in `C++`. */
export const PART = String.fromCharCode(PART_CODE);
/** Any other term after this stands in the text of a link, and counts for the page that the link leads to. */
export const LINK = String.fromCharCode(LINK_CODE);
/** Several words as one, or a word with its signs: `max_connections`, `asyncio.gather`, `--jobs`, `東京`. */
export const WHOLE = '\x04';
/** A word with accents is its plain form, this character, and the word itself. So all spellings sort together. */
export const ACCENTED = '\x01';
/** No term has this character, so a prefix's terms sort before the prefix with this appended. */
export const AFTER_ALL = '\uffff';

const MAX_WORD_LENGTH = 64;
const INVISIBLE = /[\ufe00-\ufe0f]|\u00ad|\u0640|\u200c|\u200d|\u2060/g;
/** Accents, and Hebrew and Arabic vowel points. Marks that make other letters, as in Hindi, stay. */
const ACCENTS = /[\u0300-\u036f]|[\u0591-\u05bd]|[\u064b-\u065f]/g;
const PLAIN: Record<string, string> = { ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', ł: 'l', đ: 'd', ð: 'd', ı: 'i', ς: 'σ' };
export const NOT_ASCII = /[^\0-\x7f]/;

/** Removes the accents of text that is in lower case. */
export const withoutAccents = (text: string): string =>
  NOT_ASCII.test(text)
    ? text
        .normalize('NFD')
        .replace(ACCENTS, '')
        .normalize('NFC')
        .replace(/[ßæœøłđðıς]/g, (letter) => PLAIN[letter] ?? letter)
    : text;

/** Lower case, with ligatures and full-width forms replaced. Accents stay, because stemmers need them. */
export const normalize = (text: string): string =>
  NOT_ASCII.test(text) ? text.normalize('NFKC').toLowerCase().replace(INVISIBLE, '') : text.toLowerCase();

export const fold = (text: string): string =>
  NOT_ASCII.test(text) ? withoutAccents(normalize(text)) : text.toLowerCase();

export function termOf(word: string): string {
  if (word.length <= MAX_WORD_LENGTH && !NOT_ASCII.test(word)) return word.toLowerCase();
  const spelling = normalize(
    word.length > MAX_WORD_LENGTH ? word.slice(0, MAX_WORD_LENGTH).replace(/\p{Cs}$/u, '') : word,
  );
  const plain = withoutAccents(spelling);
  return plain === spelling ? plain : plain + ACCENTED + spelling;
}

export const plainOf = (term: string): string =>
  term.includes(ACCENTED) ? term.slice(0, term.indexOf(ACCENTED)) : term;
export const spellingOf = (term: string): string => term.slice(term.indexOf(ACCENTED) + 1);
