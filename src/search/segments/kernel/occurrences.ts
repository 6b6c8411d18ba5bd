// Lists every occurrence of every term in a segment's documents, in the order of the text.

import { IN_URL } from '../format';
import { Chunk, chunkEnd, nextChunk, tokenAt, tokensOf } from './chunks';
import { counts } from './terms';
import { newVector } from './vector';

/** An occurrence is two numbers: its term's id above eight bits of fields, and its position. */
export const occurrences = newVector();
/** Where each document's occurrences start. */
export const documents = newVector();
export const usedTerms = newVector();
/** Eight bytes for each link's target. The position of a link's term is its offset here. */
export const targets = newVector();
/** The position of a word of the URL. */
export const NOWHERE = -1;

export function beginSegment(): void {
  occurrences.length = documents.length = usedTerms.length = targets.length = 0;
}

export function beginDocument(): void {
  documents.push(occurrences.length);
}

export function addOccurrence(term: i32, fields: i32, position: i32): void {
  const place = occurrences.extend(8);
  store<i32>(place, (term << 8) | fields);
  store<i32>(place, position, 4);
  const count = load<i32>(counts.start + term * 4);
  store<i32>(counts.start + term * 4, count + 1);
  if (!count) usedTerms.push(term);
}

/**
 * Adds text whose first word has position `start`, and returns its number of words. The first `heading` words get the
 * fields `ofRest`, except that those of the name get `ofName`.
 */
export function addRegion(
  from: usize,
  to: usize,
  start: i32,
  heading: i32,
  nameStart: i32,
  nameEnd: i32,
  ofName: i32,
  ofRest: i32,
): i32 {
  let words = 0;
  for (let at = nextChunk(from, to); at; at = nextChunk(chunkEnd, to)) {
    const chunk = changetype<Chunk>(at);
    if (chunk.word && words >= heading) {
      addOccurrence(chunk.word, 0, start + words++);
      continue;
    }
    const tokens = tokensOf(chunk);
    for (let index = 0; index < tokens.count; index++) {
      const word = words + load<i32>(tokenAt(tokens, index), 4);
      const fields = word >= heading ? 0 : word >= nameStart && word < nameEnd ? ofName : ofRest;
      addOccurrence(load<i32>(tokenAt(tokens, index)), fields, start + word);
    }
    words += tokens.words;
  }
  return words;
}

/** A word of the URL raises a page that has the word, but makes no match by itself. */
export function markUrl(from: usize, to: usize): void {
  for (let at = nextChunk(from, to); at; at = nextChunk(chunkEnd, to)) {
    const tokens = tokensOf(changetype<Chunk>(at));
    for (let index = 0; index < tokens.count; index++)
      addOccurrence(load<i32>(tokenAt(tokens, index)), IN_URL, NOWHERE);
  }
}

/** Returns the start of the line that is `lines` further on, or `to`. */
export function skipLines(from: usize, to: usize, lines: i32): usize {
  let at = from;
  for (let left = lines; left > 0 && at < to; ) {
    const ends = i8x16.bitmask(i8x16.eq(v128.load(at), i8x16.splat(10)));
    at += usize(ctz(ends | 0x8000) + 1);
    left -= i32(ends !== 0);
  }
  return min(at, to);
}
