import { nextSequence } from '../matching/cursors.js';
import type { MatchedConcept, Matcher } from '../matching/matcher.js';
import { type Outline, readOutline } from '../segments/outline.js';
import { END } from '../segments/postings.js';

/** Where a concept stands in a document, in order. The three arrays run side by side. */
export interface Occurrences {
  positions: number[];
  spans: number[];
  weights: number[];
}

export interface PageEvidence {
  document: number;
  outline: Outline;
  /** For each concept. */
  occurrences: Occurrences[];
  /** For each concept, the weight of the links that have it in their text, by the hash of the anchor that they lead to. */
  anchorLinks: Map<number, number>[];
}

/** Reads the positions and outlines of a few documents. */
export async function gatherEvidence(
  matcher: Matcher,
  concepts: MatchedConcept[],
  wanted: number[],
): Promise<Map<number, PageEvidence>> {
  const { snapshot, lists } = matcher;
  const documents = Int32Array.from(wanted).sort();
  const pages = new Map<number, PageEvidence>();
  for (const document of documents) {
    const { reader, base } = snapshot.segmentOf(document);
    lists.need(reader, reader.outlineList(document - base));
  }
  await matcher.withCursors(
    concepts.flatMap(({ slots }) => slots.flat()),
    documents,
    (all, inSegment, index) => {
      const { reader, base } = snapshot.segments[index]!;
      const cursors = concepts.map(({ slots }) => slots.map(({ length }) => all.splice(0, length)));
      for (const document of inSegment) {
        const occurrences = concepts.map(({ patterns }, concept) => {
          const found: Occurrences = { positions: [], spans: [], weights: [] };
          const own = cursors[concept]!;
          const next = (at: number, from: number): number => nextSequence(own[at]!, from, patterns[at]!.mayShareWord);
          const heads = own.map((slots, at) => (slots.every((slot) => slot.seek(document)) ? next(at, 0) : END));
          for (let position = Math.min(...heads); position < END; ) {
            let [span, weight, following] = [1, 0, END];
            for (let at = 0; at < heads.length; at++) {
              if (heads[at] === position) {
                let ofForms = 1;
                for (const slot of own[at]!) ofForms = Math.min(ofForms, slot.weight);
                span = Math.max(span, patterns[at]!.span);
                weight = Math.max(weight, patterns[at]!.weight * ofForms);
                heads[at] = next(at, position + 1);
              }
              following = Math.min(following, heads[at]!);
            }
            found.positions.push(position);
            found.spans.push(span);
            found.weights.push(weight);
            position = following;
          }
          return found;
        });
        const outline = readOutline(lists.reader(reader, reader.outlineList(document - base)));
        pages.set(document, { document, outline, occurrences, anchorLinks: concepts.map(() => new Map()) });
      }
    },
  );

  concepts.forEach(({ slots }, concept) => {
    for (const { anchorLinks: links } of slots.flat()) {
      for (let at = 0; at < links.length; at += 3) {
        const weights = pages.get(links[at]!)?.anchorLinks[concept];
        weights?.set(links[at + 1]!, (weights.get(links[at + 1]!) ?? 0) + links[at + 2]!);
      }
    }
  });
  return pages;
}
