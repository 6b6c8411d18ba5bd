/*
 * Meaning adds to the score that words give. Models differ in the range of their similarities, so those of one query
 * are scaled: the nearest passage gains the full weight, and the one at `DEPTH` nothing. Words are not scaled, so a
 * heading that the query names stays ahead of whatever is merely similar.
 */

import type { Passage } from '../../model/index.js';
import type { Passages } from '../../passages/index.js';
import type { Snapshot } from '../reader/snapshot.js';
import { FIRST_SECTION } from '../segments/outline.js';
import type { ScoredPassage } from './passages.js';
import type { RankedPage } from './rank.js';
import type { ScoredRegion } from './sections.js';

export interface Neighbour {
  document: number;
  /** It stands for the passage's text. */
  key: number;
  similarity: number;
}

/** What one query means, as an index of vectors knows it. */
export interface Meaning {
  /** The passages of these documents that are nearest to the query, nearest first. */
  nearest(snapshot: Pick<Snapshot, 'numbers' | 'live' | 'liveCount'>, documents: Int32Array): Promise<Neighbour[]>;
  keyOf(passage: Passage): number;
}

/** What a page gains by meaning, which is what its nearest passage does. */
export interface NearPage {
  gain: number;
  gainOf(passage: Passage): number;
  /** It is near enough to be a hit without the query's words. */
  isMatch: boolean;
}

const DEPTH = 100;
/** A page needs this share of the nearest one's gain to match by meaning alone. */
const MIN_STRENGTH = 0.4;

export async function nearPages(
  meaning: Meaning,
  snapshot: Snapshot,
  documents: Int32Array,
  weight: number,
  boosts: Float32Array,
): Promise<Map<number, NearPage>> {
  const neighbours = (await meaning.nearest(snapshot, documents)).slice(0, DEPTH);
  const [most, least] = [neighbours[0]?.similarity ?? 0, neighbours.at(-1)?.similarity ?? 0];
  const strengths = new Map<number, number>();
  const pages = new Map<number, NearPage>();
  for (const { document, key, similarity } of neighbours) {
    const strength = most > least ? (similarity - least) / (most - least) : 1;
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
