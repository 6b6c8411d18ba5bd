// The index knows sections, and a long section has several passages. Which of them has the query is read from their text.

import type { Passage } from '../../model/index.js';
import type { Passages } from '../../passages/index.js';
import type { SlotMatches } from '../matching/slots.js';
import type { Snapshot } from '../reader/snapshot.js';
import { FIRST_SECTION } from '../segments/outline.js';
import { tokensOf } from '../text/tokenizer.js';
import type { WeightedConcept } from './pages.js';
import type { RankedPage } from './rank.js';

export interface ScoredPassage {
  passage: Passage;
  score: number;
  page: RankedPage;
  region: number;
}

/** This many of a page's sections are considered. */
const MAX_SECTIONS = 6;

/** Returns a function that says how well a passage of the page matches the concepts, from 0 to about 1. */
function matcherFor(document: number, concepts: WeightedConcept[], snapshot: Snapshot): (passage: Passage) => number {
  const index = snapshot.segmentIndexOf(document);
  const { dictionary } = snapshot.segments[index]!.reader;
  const termsOf = (slot: SlotMatches): string[] =>
    [...slot.forms[index]!.text.map(({ term }) => term), slot.completionIn(document)]
      .filter((term) => term >= 0)
      .map((term) => dictionary.at(term));
  const terms = concepts.map(({ slots }) => slots.map((pattern) => pattern.map(termsOf)));
  return ({ markdown }) => {
    const positions = new Map<string, number[]>();
    for (const { term, position } of tokensOf(markdown.replace(/\]\(\S*\)|[\\*`]/g, '')))
      positions.get(term)?.push(position) ?? positions.set(term, [position]);
    const placesOf = (forms: string[]): number[] => forms.flatMap((term) => positions.get(term) ?? []);
    const matchesOf = (slots: string[][]): number =>
      slots
        .map(placesOf)
        .reduce((ends, next) => next.filter((position) => ends.includes(position - 1) || ends.includes(position)))
        .length;
    return concepts.reduce((sum, { weight }, at) => {
      const count = Math.max(...terms[at]!.map(matchesOf));
      return sum + (weight * count) / (count + 0.5);
    }, 0);
  };
}

/** Scores the passages of a page's best sections. The best one gets what words gave the page, and the others less. */
export function scorePassages(
  page: RankedPage,
  passages: Passages,
  concepts: WeightedConcept[],
  snapshot: Snapshot,
): ScoredPassage[] {
  const best = page.regions[0]!;
  const scored = new Map<Passage, ScoredPassage>();
  let match: ((passage: Passage) => number) | undefined;
  for (const { region, score: ofSection, coverage } of page.regions.slice(0, MAX_SECTIONS)) {
    if (region !== best.region && !coverage) continue;
    const section = region - FIRST_SECTION;
    const own = passages
      .filter(({ sections: [first, last] }) => first <= section && section <= last)
      .map(({ passage }) => passage);
    const matches = own.length > 1 ? own.map((match ??= matcherFor(page.document, concepts, snapshot))) : [1];
    const most = Math.max(...matches);
    own.forEach((passage, at) => {
      // A section that matches only by its links or the page's title is represented by its start.
      const share = most ? matches[at]! / most : Number(at === 0);
      const score = page.wordScore * share * (best.score ? ofSection / best.score : 1);
      if (share && score > (scored.get(passage)?.score ?? -1)) scored.set(passage, { passage, score, page, region });
    });
  }
  return [...scored.values()];
}
