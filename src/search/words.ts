import type { Query } from './text-index.js';

/** Scripts written without spaces, or with particles joined on. Each character is a word, and a query is a phrase. */
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]/u;
/** Accents, Hebrew and Arabic vowel points, and what cannot be seen. Marks that make other letters, as in Hindi, stay. */
const IGNORED = /[\u0300-\u036f]|[\u0591-\u05bd]|[\u064b-\u065f]|[\ufe00-\ufe0f]|\u00ad|\u0640|\u200c|\u200d|\u2060/g;
const PLAIN: Record<string, string> = { ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', ł: 'l', đ: 'd', ð: 'd', ı: 'i', ς: 'σ' };

/** A word in the title counts as this many in the text. */
export const TITLE_WEIGHT = 8;

const folded = new Map<string, string>();

function foldCharacter(character: string): string {
  let result = folded.get(character);
  if (result === undefined) {
    const bare = character.normalize('NFKD').toLowerCase().replace(IGNORED, '').normalize('NFC');
    if (bare && !/[\p{L}\p{N}\p{M}]/u.test(character)) result = ' ';
    else result = [...bare].map((part) => (UNSPACED.test(part) ? ` ${part} ` : (PLAIN[part] ?? part))).join('');
    folded.set(character, result);
  }
  return result;
}

/**
 * Text as both databases index it. Its words are the runs of ASCII letters and digits and of all other characters.
 * ASCII, which is most of most text, is left for the database to put in lower case.
 */
export const fold = (text: string): string =>
  text.replace(/[\u0080-\uffff]+/g, (run) => {
    let result = '';
    for (const character of run.normalize('NFKC') === run ? run : run.normalize('NFC'))
      result += foldCharacter(character);
    return result;
  });

export const wordsOf = (text: string): string[] =>
  fold(text)
    .toLowerCase()
    .match(/[a-z\d\u0080-\uffff]+/g) ?? [];

export interface Word {
  word: string;
  start: number;
  end: number;
}

/** The words of a text, with where each stands in it. */
export function* locateWords(text: string): Generator<Word> {
  for (const { 0: run, index } of text.matchAll(/[\p{L}\p{N}\p{M}\u00ad]+/gu)) {
    if (/^[a-z\d]+$/i.test(run)) {
      yield { word: run.toLowerCase(), start: index, end: index + run.length };
      continue;
    }
    if (!UNSPACED.test(run)) {
      for (const word of wordsOf(run)) yield { word, start: index, end: index + run.length };
      continue;
    }
    for (const { 0: part, index: at } of run.matchAll(
      new RegExp(`${UNSPACED.source}|(?:(?!${UNSPACED.source}).)+`, 'gu'),
    )) {
      for (const word of wordsOf(part)) yield { word, start: index + at, end: index + at + part.length };
    }
  }
}

const MAX_PHRASES = 32;

/** Any text is a query. "Quotes" keep words together, -word leaves a word out, and word* matches its beginning. */
export function parseQuery(text: string): Query {
  const query: Query = { required: [], excluded: [] };
  const parts = text
    .slice(0, 2000)
    .replace(/[“”„]/g, '"')
    .matchAll(/(-(?!-))?(?:"([^"]*)"|([^\s"]+))/g);
  for (const [, minus, quoted, bare] of parts) {
    const words = wordsOf(quoted ?? bare ?? '');
    const prefix = Boolean(bare?.endsWith('*')) && (words.at(-1)?.length ?? 0) > 1;
    if (words.length && query.required.length + query.excluded.length < MAX_PHRASES) {
      query[minus ? 'excluded' : 'required'].push({ words, prefix });
    }
  }
  // With nothing else to look for, -Xmx is surely an option's name.
  return query.required.length ? query : { required: query.excluded, excluded: [] };
}
