// Documents, queries and snippets are all read by `tokenize`, so they cannot disagree on what a word is.

import { fold, NOT_ASCII, PART, termOf, WHOLE } from './terms.js';

export interface Token {
  term: string;
  /** Each word takes one position. A part has its word's, and a whole has that of its first word. */
  position: number;
  /** The number of words that it covers. */
  span: number;
  /** Its offsets in the text. */
  start: number;
  end: number;
}

export const isWord = ({ term }: Token): boolean => term[0] !== PART && term[0] !== WHOLE;

/** These scripts have no spaces, or join particles on. Each character is a word, and each real word is a whole. */
const UNSPACED =
  '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}ーｰﾞﾟ';
const LETTER = `(?![${UNSPACED}])[\\p{L}\\p{N}]`;
const WORD = `${LETTER}(?:${LETTER}|[\\p{M}\\u00ad\\u200c\\u200d\\u2060])*(?:(?:\\+\\+|#)(?!${LETTER}|[+#]))?`;
export const OPERATOR = '[-+*/<>=~!@#%^&|?:]';
const PIECES = new RegExp(`(${WORD})|((?:(?=[\\p{L}\\p{N}\\p{M}])[${UNSPACED}]\\p{M}*)+)|${OPERATOR}+`, 'gu');
/** Most text is ASCII, for which this gives the same pieces several times faster. */
const ASCII_PIECES = new RegExp(`([A-Za-z\\d]+(?:(?:\\+\\+|#)(?![A-Za-z\\d+#]))?)|${OPERATOR}+`, 'g');
/** The signs that belong to the name after them, as in `--jobs`, `.NET`, `$PATH` and `\copy`. */
const SIGNS = /(?:^|[^\p{L}\p{N}_.-])(--?|[.$@#%\\])$/u;
const IS_UNSPACED = new RegExp(`[${UNSPACED}]`, 'u');
const CAMEL_PARTS = /\p{Lu}+(?!\p{Ll})\p{N}*|\p{Lu}?[^\p{Lu}]+/gu;
const MAY_HAVE_PARTS = /.[^a-z\d]/;
const IS_CAMEL = /[\p{Ll}\p{N}]\p{Lu}|\p{Lu}\p{Lu}\p{Ll}\p{Ll}/u;

/** A longer run of signs is a ruler, and a word with more parts is encoded data. */
const MAX_OPERATOR_LENGTH = 4;
const MAX_PARTS = 8;
const MAX_WHOLE_LENGTH = 80;
/** The segmenter's time grows faster than its input. */
const MAX_SEGMENTED = 500;

export const isUnspaced = (text: string): boolean => IS_UNSPACED.test(text);

let segmenter: Intl.Segmenter | undefined;

function addParts(word: Token, written: string, tokens: Token[]): void {
  if (!MAY_HAVE_PARTS.test(written)) return;
  const bare = written.replace(/[+#]+$/, '');
  const parts = IS_CAMEL.test(bare) ? (bare.match(CAMEL_PARTS) ?? []) : bare === written ? [] : [bare];
  if (parts.length > MAX_PARTS) return;
  let { start } = word;
  for (const part of parts) {
    tokens.push({ term: PART + termOf(part), position: word.position, span: 1, start, end: start + part.length });
    start += part.length;
  }
}

/** Returns the position after the run. Characters have the positions, so these do not depend on the segmenter's version. */
function addUnspaced(run: string, offset: number, first: number, tokens: Token[]): number {
  segmenter ??= new Intl.Segmenter('en', { granularity: 'word' });
  const characters = [...run.matchAll(/[\u1100-\u1112][\u1161-\u11c2]+|.[\p{M}ﾞﾟ]*/gu)].map(
    ({ 0: character, index }, at): Token => ({
      term: termOf(character),
      position: first + at,
      span: 1,
      start: offset + index,
      end: offset + index + character.length,
    }),
  );
  for (let at = 0; at < characters.length; ) {
    const last = Math.min(at + MAX_SEGMENTED, characters.length) - 1;
    const from = characters[at]!.start;
    for (const { segment, index } of segmenter.segment(run.slice(from - offset, characters[last]!.end - offset))) {
      const head = characters[at];
      const end = from + index + segment.length;
      let span = 0;
      for (; at <= last && characters[at]!.start < end; span++) tokens.push(characters[at++]!);
      if (head && span > 1) tokens.push({ ...head, term: WHOLE + fold(segment), span, end });
    }
  }
  return first + characters.length;
}

/**
 * Adds the wholes of words that only underscores, dots and hyphens separate. `$self.max_size` has `max_size`,
 * `self.max_size` and itself.
 */
function addWholes(text: string, words: Token[], tokens: Token[]): void {
  let { start } = words[0]!;
  let { end } = words.at(-1)!;
  while (text[start - 1] === '_') start--;
  while (text[end] === '_') end++;
  const signs = start && (SIGNS.exec(text.slice(Math.max(0, start - 3), start))?.[1]?.length ?? 0);
  if (end - start > MAX_WHOLE_LENGTH || (!signs && end - start === words[0]!.end - words[0]!.start)) return;
  const add = (from: number, to: number): void => {
    const covered = words.filter((word) => word.start >= from && word.end <= to);
    const written = text.slice(from, to);
    // The options -j and -J are different things.
    const term = WHOLE + (/^-[A-Z]$/.test(written) ? written : fold(written));
    if (covered[0]) tokens.push({ term, position: covered[0].position, span: covered.length, start: from, end: to });
  };
  const name = text.slice(start, end);
  for (const { 0: piece, index } of name.includes('_') ? name.matchAll(/[^.-]+/g) : []) {
    if (piece.includes('_') && piece !== name) add(start + index, start + index + piece.length);
  }
  if (/[_.-]/.test(name)) add(start, end);
  if (signs) add(start - signs, end);
}

const joins = (text: string, from: number, to: number): boolean =>
  to === from + 1 ? '._-'.includes(text[from]!) : /^_*[._-]_*$/.test(text.slice(from, to));

/** Operators count where they stand alone, or have several signs and are not the dashes of an option. */
function isOperator(text: string, signs: string, start: number): boolean {
  if (signs.length > MAX_OPERATOR_LENGTH) return false;
  if (signs.length === 1) return text.length === 1;
  return signs !== '--' || !/[\p{L}\p{N}]/u.test(text[start + 2] ?? '');
}

/** The tokens of a chunk, which is text between two separators. Words come in order, each before its parts and wholes. */
export function tokenize(chunk: string): Token[] {
  if (/^[A-Za-z][a-z\d]*[.:]?$/.test(chunk)) {
    const end = chunk.length - Number(chunk.endsWith('.') || chunk.endsWith(':'));
    return [{ term: termOf(chunk.slice(0, end)), position: 0, span: 1, start: 0, end }];
  }
  const tokens: Token[] = [];
  let joined: Token[] = [];
  const endName = (): void => {
    if (joined.length) addWholes(chunk, joined, tokens);
    joined = [];
  };
  let position = 0;
  const pieces = NOT_ASCII.test(chunk) ? PIECES : ASCII_PIECES;
  pieces.lastIndex = 0;
  for (let match = pieces.exec(chunk); match; match = pieces.exec(chunk)) {
    const { 0: piece, 1: word, 2: unspaced, index: start } = match;
    if (!word && !unspaced && !isOperator(chunk, piece, start)) continue;
    if (joined.length && !(word && joins(chunk, joined.at(-1)!.end, start))) endName();
    if (unspaced) {
      position = addUnspaced(piece, start, position, tokens);
      continue;
    }
    const token = { term: termOf(piece), position: position++, span: 1, start, end: start + piece.length };
    tokens.push(token);
    if (!word) continue;
    addParts(token, piece, tokens);
    joined.push(token);
  }
  endName();
  return tokens;
}

/** White space, quotes, brackets and a few more end a chunk. All are ASCII, so they can be found in UTF-8 bytes. */
export const CHUNKS = /[^\0- "'(),;[\]`{}\x7f]+/g;

/** The tokens of any text, with positions and offsets from its start. */
export function tokensOf(text: string): Token[] {
  const all: Token[] = [];
  let words = 0;
  for (const { 0: chunk, index } of text.matchAll(CHUNKS)) {
    const before = words;
    for (const token of tokenize(chunk)) {
      if (isWord(token)) words++;
      token.position += before;
      token.start += index;
      token.end += index;
      all.push(token);
    }
  }
  return all;
}

export const wordsOf = (text: string): string[] => tokensOf(text).flatMap((token) => (isWord(token) ? token.term : []));
