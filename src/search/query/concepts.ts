// A query becomes concepts, one for each thing that it asks for. A concept has patterns, the ways in which a page may say it.

import { WEIGHTS } from '../ranking/weights.js';
import { fold, PART, plainOf, termOf, WHOLE } from '../text/terms.js';
import { isUnspaced, isWord, type Token, tokensOf } from '../text/tokenizer.js';
import type { Clause } from './parse.js';

/** One position of a pattern. */
export interface Slot {
  term: string;
  /** Only this word will do, with any accents. Other forms of it, parts of words and the text of links do not count. */
  isExact: boolean;
  /** Words that start with it match too. */
  isPrefix: boolean;
  /** It may be a part of a word, but other words with its stem do not count. */
  isUninflected: boolean;
}

export interface Pattern {
  /** These must follow each other. */
  slots: Slot[];
  weight: number;
  /** The number of words that a match covers. */
  span: number;
  /** The slots may also be parts of one word. */
  mayShareWord: boolean;
}

export interface Concept {
  /** The concept as typed, folded. */
  text: string;
  patterns: Pattern[];
  /** A `bonus` only ranks. A `phrase` is needed even when no page has every word. */
  role: 'word' | 'phrase' | 'excluded' | 'bonus' | 'stop' | 'framing';
  /** Its words, with their offsets in the query. */
  words: Token[];
}

const MAX_CONCEPTS = 32;
const MAX_PHRASE_WORDS = 100;
const DOTTED_NAME = /^[\p{L}_][^.]*(?:\.[\p{L}_][^.]*)+$/u;

export const slotOf = (term: string, isExact = false, isPrefix = false, isUninflected = false): Slot => ({
  term,
  isExact,
  isPrefix,
  isUninflected,
});
export const patternOf = (slots: Slot[], weight: number, span: number, mayShareWord = false): Pattern => ({
  slots,
  weight,
  span,
  mayShareWord,
});
const single = (slot: Slot, weight = 1, span = 1): Pattern => patternOf([slot], weight, span);

/** A prefix of one letter would match most of the index. */
const mayComplete = ({ term }: Token): boolean => plainOf(term).length > 1 && !isUnspaced(term);

export function sequenceOf(words: Token[], weight: number, isExact: boolean, isPrefix = false): Pattern {
  const slots = words
    .slice(0, MAX_PHRASE_WORDS)
    .map((word) => slotOf(word.term, isExact, isPrefix && word === words.at(-1) && mayComplete(word)));
  return patternOf(slots, weight, slots.length);
}

function exactConcept(tokens: Token[], { text, isExcluded, prefix }: Clause): Concept {
  const words = tokens.filter(isWord);
  // An option in quotes is that option, and not the bare word.
  const signed = tokens.find(({ span, start }) => span === words.length && start < words[0]!.start);
  const pattern = signed
    ? single(slotOf(signed.term, true), 1, signed.span)
    : sequenceOf(words, 1, true, prefix === 'asked');
  return { text: fold(text), patterns: [pattern], role: isExcluded ? 'excluded' : 'phrase', words };
}

function wordConcept(word: Token, parts: Token[], prefix: Clause['prefix']): Concept {
  const isPrefix = prefix !== undefined && mayComplete(word);
  const patterns = [single(slotOf(word.term, prefix === 'asked', isPrefix))];
  if (parts.length > 1 && prefix !== 'asked') {
    // These are written as in the name, so no other forms of them are tried.
    const slots = parts.map(({ term }) => slotOf(term.slice(PART.length), false, false, true));
    patterns.push(patternOf(slots, WEIGHTS.wordsOfName, 1, true));
  }
  return { text: plainOf(word.term), patterns, role: 'word', words: [word] };
}

function nameConcept(whole: Token, words: Token[], prefix: Clause['prefix']): Concept {
  const text = whole.term.slice(WHOLE.length);
  const hasSigns = /^[^\p{L}\p{N}_]/u.test(text);
  const isPrefix = prefix !== undefined && text.length > 2 - Number(isUnspaced(text));
  const patterns = [
    single(slotOf(whole.term, false, isPrefix), 1, whole.span),
    sequenceOf(words, hasSigns ? WEIGHTS.withoutSigns : WEIGHTS.wordsOfName, isUnspaced(text), isPrefix),
  ];
  // People write both "e-mail" and "email".
  if (/^\p{L}+-\p{L}+$/u.test(text)) patterns.push(single(slotOf(termOf(text.replace('-', ''))), WEIGHTS.wordsOfName));
  return { text, patterns, role: 'word', words };
}

/** `separate` lists the names whose words count on their own, because no page has them together. */
function looseConcepts(
  text: string,
  offset: number,
  prefix: Clause['prefix'],
  separate: ReadonlySet<string>,
): Concept[] {
  const tokens = placed(text, offset);
  const words = tokens.filter(isWord);
  const concepts: Concept[] = [];
  for (let at = 0; at < words.length && concepts.length < MAX_CONCEPTS; ) {
    const here = tokens.filter(({ position }) => position === words[at]!.position);
    const whole = here.findLast(({ term }) => term[0] === WHOLE && !separate.has(term.slice(WHOLE.length)));
    const own = words.slice(at, at + (whole?.span ?? 1));
    at += own.length;
    const ending = at === words.length ? prefix : undefined;
    const written = whole ? text.slice(whole.start - offset, whole.end - offset) : '';
    if (!whole)
      concepts.push(
        wordConcept(
          own[0]!,
          here.filter(({ term }) => term[0] === PART),
          ending,
        ),
      );
    else if (!DOTTED_NAME.test(written)) concepts.push(nameConcept(whole, own, ending));
    else {
      // A manual often has `Class.method` as a page and one of its headings, so the pieces need not be adjacent.
      for (const { 0: piece, index } of written.matchAll(/[^.]+/g))
        concepts.push(
          ...looseConcepts(
            piece,
            whole.start + index,
            index + piece.length === written.length ? ending : undefined,
            separate,
          ),
        );
      const name = nameConcept(whole, own, ending);
      concepts.push({ text: name.text, patterns: name.patterns.slice(0, 1), role: 'bonus', words: own });
    }
  }
  return concepts;
}

const placed = (text: string, offset: number): Token[] =>
  tokensOf(text).map(({ term, position, span, start, end }) => ({
    term,
    position,
    span,
    start: start + offset,
    end: end + offset,
  }));

export const conceptsOf = (clauses: Clause[], separate: ReadonlySet<string>): Concept[] =>
  clauses
    .flatMap((clause) =>
      clause.isPhrase || clause.isExcluded
        ? exactConcept(placed(clause.text, clause.start), clause)
        : looseConcepts(clause.text, clause.start, clause.prefix, separate),
    )
    .slice(0, MAX_CONCEPTS);
