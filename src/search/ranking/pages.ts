// The first stage of ranking gives every matching page a score, from its postings and the nearness of its words.

import type { SlotCursor } from '../matching/cursors.js';
import { intersection, keepWhere, listMatches } from '../matching/document-lists.js';
import type { MatchedConcept, Matcher } from '../matching/matcher.js';
import type { SlotMatches } from '../matching/slots.js';
import type { Reading } from '../reader/reading.js';
import type { Snapshot } from '../reader/snapshot.js';
import { END } from '../segments/postings.js';
import { topOf } from './top.js';
import { rarityOf, WEIGHTS } from './weights.js';

export interface WeightedConcept extends MatchedConcept {
  /** Those of the concepts that are no bonus add up to 1. */
  weight: number;
}

/** Words further apart than this are not near. */
const MAX_DISTANCE = 8;
/** Where no page need have every word, one must have this share of what the best has. */
const MIN_COVERAGE = 0.45;

/** The concepts that rank pages, each weighted by how few pages have it. */
export function weigh(concepts: MatchedConcept[], { liveCount }: Snapshot): WeightedConcept[] {
  const found = concepts.filter(({ role, documents }) => role !== 'excluded' && documents.length);
  const rarities = found.map(({ role, frequency }) => {
    const share =
      role === 'stop' ? WEIGHTS.stopWord : role === 'framing' ? WEIGHTS.framingWord : role === 'bonus' ? 0 : 1;
    return share * rarityOf(frequency, liveCount);
  });
  const total = rarities.reduce((sum, rarity) => sum + rarity, 0);
  return found.map((concept, at) =>
    Object.assign(concept, { weight: concept.role === 'bonus' ? WEIGHTS.wholeName : rarities[at]! / total }),
  );
}

export interface Matches {
  /** They are in order. */
  documents: Int32Array;
  /** No page has every word. */
  partial: boolean;
  /** Where pages may lack words, the share of the query's weight that each has. */
  coverage: Float32Array | undefined;
}

/** The live documents that the query's quotes and exclusions allow, whatever other words they have. */
export function permitted(concepts: MatchedConcept[], { snapshot, scratch }: Reading): Int32Array {
  return concepts
    .filter(({ role }) => role === 'phrase' || role === 'excluded')
    .reduce(
      (kept, { role, strengths }) => keepWhere(kept, strengths, role === 'phrase'),
      listMatches(scratch.zeros().fill(1), snapshot.live, scratch.integers()),
    );
}

export function findMatches(
  concepts: MatchedConcept[],
  weighted: WeightedConcept[],
  isQuestion: boolean,
  { snapshot, scratch }: Reading,
): Matches {
  const having = (...roles: string[]): MatchedConcept[] => concepts.filter(({ role }) => roles.includes(role));
  const withAll = (required: MatchedConcept[]): Int32Array =>
    required.length
      ? intersection(required, scratch.integers())
      : listMatches(scratch.zeros().fill(1), snapshot.live, scratch.integers());
  const allowed = (documents: Int32Array): Int32Array =>
    having('excluded').reduce((kept, { strengths }) => keepWhere(kept, strengths, false), documents);
  const words = weighted.filter(({ role }) => role === 'word' || role === 'phrase');
  // Pages that have every word and are all excluded are no reason to ask for less.
  const complete = withAll(having('word', 'phrase'));
  if ((complete.length && !isQuestion) || !words.length)
    return { documents: allowed(complete), partial: false, coverage: undefined };

  const coverage = scratch.zeros();
  const total = words.reduce((sum, { weight }) => sum + weight, 0);
  for (const { documents, weight } of words) {
    const share = weight / total;
    for (let at = 0; at < documents.length; at++) coverage[documents[at]!]! += share;
  }
  const phrases = having('phrase');
  const candidates = allowed(
    phrases.length ? withAll(phrases) : listMatches(coverage, snapshot.live, scratch.integers()),
  );
  let best = 0;
  for (let at = 0; at < candidates.length; at++)
    if (coverage[candidates[at]!]! > best) best = coverage[candidates[at]!]!;
  const documents = keepWhere(candidates, coverage, true, candidates, best * MIN_COVERAGE);
  return { documents, partial: !complete.length && documents.length > 0, coverage };
}

/** It is 1 where `right` follows `left` or they are parts of one word, and falls to 0 as they part. */
export function nearnessAt(left: number, right: number): number {
  const distance = right >= left ? right - left : left - right + 1;
  return distance <= 1 ? 1 : distance > MAX_DISTANCE ? 0 : 1 / distance;
}

function nearnessIn(left: SlotCursor, right: SlotCursor): number {
  let best = 0;
  for (let a = left.atLeast(0), b = right.atLeast(0); a < END && b < END && best < 1; ) {
    best = Math.max(best, nearnessAt(a, b));
    if (a < b) a = left.atLeast(Math.max(a + 1, b - MAX_DISTANCE));
    else b = right.atLeast(Math.max(b + 1, a - MAX_DISTANCE));
  }
  return best;
}

/** The slots of the concept's words as they were typed. */
const typedSlots = ({ patterns, slots, words }: MatchedConcept): SlotMatches[] =>
  slots[
    Math.max(
      0,
      patterns.findIndex((pattern) => pattern.slots[0]!.term === words[0]!.term),
    )
  ]!;

function addScores(
  scores: Float32Array,
  documents: Int32Array,
  weight: number,
  strengths: Float32Array | undefined,
  factors: Float32Array,
): void {
  for (let at = 0; at < documents.length; at++) {
    const document = documents[at]!;
    scores[document]! += weight * (strengths ? strengths[document]! : 1) * factors[document]!;
  }
}

/** Scores the documents. The scores of the best `depth` are final, and no other could be among those. */
export async function scorePages(
  matcher: Matcher,
  concepts: WeightedConcept[],
  documents: Int32Array,
  factors: Float32Array,
  depth: number,
): Promise<Float32Array> {
  const { snapshot, scratch } = matcher;
  const scores = scratch.zeros();
  if (!concepts.length) addScores(scores, documents, 1, undefined, factors);
  for (const { strengths, weight } of concepts) addScores(scores, documents, weight, strengths, factors);

  const words = concepts.filter(({ role }) => role === 'word' || role === 'phrase');
  if (words.length < 2) return scores;
  // Nearness needs positions, so it is worked out only for the pages that it could lift far enough.
  const least = documents.length > depth ? scores[topOf(documents, depth, scores, snapshot.numbers).at(-1)!]! : 0;
  const share = WEIGHTS.nearness / (words.length - 1);
  const [hopeful, list] = [scratch.zeros(), scratch.integers()];
  for (let pair = 1; pair < words.length; pair++) {
    const [left, right] = [typedSlots(words[pair - 1]!).at(-1)!, typedSlots(words[pair]!)[0]!];
    const reach = share * (words.length - pair);
    hopeful.set(scores);
    addScores(hopeful, documents, reach, undefined, factors);
    const both = keepWhere(
      keepWhere(keepWhere(documents, hopeful, true, list, least), words[pair - 1]!.strengths, true),
      words[pair]!.strengths,
      true,
    );
    await matcher.withCursors([left, right], both, ([first, second], inSegment) => {
      for (let at = 0; at < inSegment.length; at++) {
        const document = inSegment[at]!;
        if (first!.seek(document) && second!.seek(document))
          scores[document]! += share * nearnessIn(first!, second!) * factors[document]!;
      }
    });
  }
  return scores;
}
