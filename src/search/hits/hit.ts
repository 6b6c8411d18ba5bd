import type { SearchHit, SectionHit } from '../../model/index.js';
import { linkTo, pathOf } from '../../passages/index.js';
import type { WeightedConcept } from '../ranking/pages.js';
import type { RankedPage } from '../ranking/rank.js';
import type { ScoredRegion } from '../ranking/sections.js';
import { FIRST_SECTION, TITLE_REGION } from '../segments/outline.js';
import { highlightsIn, type Mark, marksIn, snippetOf } from './snippet.js';
import type { StoredPage } from './stored-pages.js';

const MAX_OTHER_SECTIONS = 3;

/** Words that say little are not marked, and a bonus only repeats the words of other concepts. */
const marksOf = ({ outline, occurrences }: RankedPage, region: number, concepts: WeightedConcept[]): Mark[] =>
  marksIn(
    outline.regions[region]!,
    occurrences,
    concepts.map(({ role, weight }) => (role === 'word' || role === 'phrase' ? weight : role === 'bonus' ? 0.001 : 0)),
  );

export function sectionHitOf(
  page: StoredPage,
  ranked: RankedPage,
  region: number,
  concepts: WeightedConcept[],
): SectionHit {
  const { text, sections, offsets } = page;
  const { regions } = ranked.outline;
  const section = region - FIRST_SECTION;
  // A heading with no text of its own, such as one of two names of an option, is shown with the text that follows.
  let last = region;
  while (last + 1 < regions.length && last < region + 4 && regions[last]!.words <= regions[last]!.heading) last++;
  const bounds: [number, number] = [offsets[section] ?? 0, offsets[last - FIRST_SECTION + 1] ?? text.length];
  const { snippet, highlights } = snippetOf(text, bounds, marksOf(ranked, region, concepts), regions[region]!.heading);
  return {
    link: linkTo(page, section),
    headings: pathOf(page, section).map((at) => sections[at]!.heading),
    snippet,
    highlights,
  };
}

export function hitOf(page: StoredPage, ranked: RankedPage, date: number, concepts: WeightedConcept[]): SearchHit {
  const { url, title } = page;
  const { regions: scored, score } = ranked;
  const sectionHit = (region: number): SectionHit => sectionHitOf(page, ranked, region, concepts);
  const [best, ...others] = scored as [ScoredRegion, ...ScoredRegion[]];
  const shown = [sectionHit(best.region)];
  for (const { region, coverage } of others) {
    if (shown.length > MAX_OTHER_SECTIONS) break;
    if (coverage < best.coverage * 0.7 || !marksOf(ranked, region, concepts).length) continue;
    const link = linkTo(page, region - FIRST_SECTION);
    if (!shown.some((hit) => hit.link === link)) shown.push(sectionHit(region));
  }
  const { link, headings, snippet, highlights } = shown[0]!;
  return {
    url,
    link,
    title,
    titleHighlights: highlightsIn(title, marksOf(ranked, TITLE_REGION, concepts)),
    headings,
    snippet,
    highlights,
    score: Number(score.toPrecision(6)),
    date: Number.isNaN(date) ? null : new Date(date).toISOString(),
    sections: shown.slice(1),
  };
}
