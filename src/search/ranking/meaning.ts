/*
 * Meaning adds to the score that words give. Models differ in the range of their similarities, so those of one query are
 * scaled from the nearest passage down to the one at `DEPTH`. What the nearest gains grows with how far it stands out, by
 * the square of its standard score as in a likelihood ratio, so a model that is sure counts for more than one that is
 * guessing. The gain is bounded, so a heading that the query names stays ahead of whatever is merely similar.
 */

import type { Passage } from '../../model/index.js';
import type { Passages } from '../../passages/index.js';
import type { Snapshot } from '../reader/snapshot.js';
import { FIRST_SECTION } from '../segments/outline.js';
import type { ScoredPassage } from './passages.js';
import type { RankedPage } from './rank.js';
import type { ScoredRegion } from './sections.js';
import { WEIGHTS } from './weights.js';

interface Neighbour {
  document: number;
  /** It stands for the passage's text. */
  key: number;
  /** How many standard deviations nearer to the query it is than the mean passage. */
  nearness: number;
}

/** What one query means, as an index of vectors knows it. */
export interface Meaning {
  /** The passages of these documents that are nearest to the query, nearest first. */
  nearest(snapshot: Pick<Snapshot, 'numbers'>, documents: Int32Array): Promise<Neighbour[]>;
  keyOf(passage: Passage): number;
}

/** What a page gains by meaning, which is what its nearest passage does. */
export interface NearPage {
  gain: number;
  gainOf(passage: Passage): number;
  /** It is near enough to be a hit without the query's words. */
  isMatch: boolean;
}

const DEPTH = 250;
/** A page needs this share of the nearest one's gain to match by meaning alone. */
const MIN_STRENGTH = 0.5;
/** Among a few passages none can stand out, and the nearest still gains this. */
const MIN_GAIN = 0.05;
/** Passages that differ by less than this are equally near. */
const TIE = 0.01;

export async function nearPages(
  meaning: Meaning,
  snapshot: Snapshot,
  documents: Int32Array,
  maxGain: number,
  boosts: Float32Array,
): Promise<Map<number, NearPage>> {
  const neighbours = (await meaning.nearest(snapshot, documents)).slice(0, DEPTH);
  // Even among unrelated passages some are nearest, so only what lies beyond a good many others counts.
  const least = neighbours.length === DEPTH ? Math.max(0, neighbours.at(-1)!.nearness) : 0;
  const most = Math.max(least, neighbours[0]?.nearness ?? 0);
  const weight = Math.min(maxGain, Math.max(MIN_GAIN, WEIGHTS.meaning * (most ** 2 - least ** 2)));
  const strengths = new Map<number, number>();
  const pages = new Map<number, NearPage>();
  for (const { document, key, nearness } of neighbours) {
    const strength = most - least > TIE ? Math.max(0, nearness - least) / (most - least) : 1;
    const factor = weight * boosts[document]!;
    strengths.set(key, strength);
    if (!pages.has(document))
      pages.set(document, {
        gain: factor * strength,
        gainOf: (passage) => factor * (strengths.get(meaning.keyOf(passage)) ?? 0),
        isMatch: strength >= MIN_STRENGTH,
      });
  }
  return pages;
}

/** A page's passages by words and meaning. One whose text has gone since it was embedded is not among them. */
export function passagesWithMeaning(page: RankedPage, passages: Passages, byWords: ScoredPassage[]): ScoredPassage[] {
  const { near } = page;
  if (!near) return byWords;
  return passages.flatMap(({ passage, sections: [, last] }) => {
    const own = byWords.find((one) => one.passage === passage);
    const score = (own?.score ?? 0) + near.gainOf(passage);
    return score || (own && page.isPinned) ? { passage, page, region: own?.region ?? last + FIRST_SECTION, score } : [];
  });
}

/** A page's regions by words and meaning, best first. */
export function regionsWithMeaning({ regions, wordScore, near }: RankedPage, passages: Passages): ScoredRegion[] {
  if (!near) return regions;
  const best = regions[0]!.score;
  const all = new Map(regions.map((one) => [one.region, { ...one, score: best && (wordScore * one.score) / best }]));
  const gains = new Map<number, number>();
  for (const { passage, sections } of passages) {
    // The sections before a passage's last are only headings.
    const region = sections[1] + FIRST_SECTION;
    gains.set(region, Math.max(gains.get(region) ?? 0, near.gainOf(passage)));
  }
  for (const [region, gain] of gains) {
    const { score = 0, coverage = 0 } = all.get(region) ?? {};
    if (gain) all.set(region, { region, coverage, score: score + gain });
  }
  return [...all.values()].sort((a, b) => b.score - a.score);
}
