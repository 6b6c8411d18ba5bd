import TinyQueue from 'tinyqueue';
import { Postings, writePosting } from './postings.js';
import { type Segment, SegmentWriter, termCount } from './segment.js';

interface Source {
  segment: Segment;
  order: number;
  /** The index of each document in the merged segment, or -1 if it is left out. */
  places: Int32Array;
  terms: number;
  /** The current term, its index, and where the next one starts in the dictionary. */
  term: string;
  index: number;
  nextAt: number;
}

function advance(source: Source): boolean {
  const { terms } = source.segment;
  const end = terms.indexOf('\n', source.nextAt);
  source.term = terms.slice(source.nextAt, end);
  source.nextAt = end + 1;
  return ++source.index < source.terms;
}

/** Joins neighbouring segments into one, without the documents whose entries are deleted. */
export function mergeSegments(segments: Segment[], deleted: ReadonlySet<number>): Segment {
  const bytesUpTo = (lists: number): number =>
    segments.reduce((sum, one) => sum + one.offsets[lists * termCount(one)]!, 0);
  const out = new SegmentWriter(Math.ceil(bytesUpTo(1) * 1.2), bytesUpTo(2) - bytesUpTo(1));
  const sources = segments.map((segment, order): Source => {
    const { documents, offsets, lists } = segment;
    const terms = termCount(segment);
    const places = Int32Array.from(documents, (facts, at) => {
      if (deleted.has(facts.entry)) return -1;
      out.outlines.copy(lists, offsets[2 * terms + at]!, offsets[2 * terms + at + 1]!);
      out.endDocument(facts);
      return out.documents.length - 1;
    });
    return { segment, order, places, terms, term: '', index: -1, nextAt: 0 };
  });

  const queue = new TinyQueue(sources.filter(advance), (a, b) =>
    a.term === b.term ? a.order - b.order : a.term < b.term ? -1 : 1,
  );
  const postings = new Postings(new Uint8Array());
  let previous = -1;
  for (let source = queue.pop(); source; source = queue.pop()) {
    const { segment, places, term, index, terms } = source;
    const { lists, offsets } = segment;
    const positions = offsets[terms + index]!;
    postings.open(lists, offsets[index]!, offsets[index + 1]!);
    // Positions are copied in runs, which only a deleted document interrupts.
    let run = 0;
    while (postings.next()) {
      const place = places[postings.document]!;
      if (place < 0) {
        out.positions.copy(lists, positions + run, positions + postings.positionsStart);
        run = postings.positionsEnd;
        continue;
      }
      writePosting(
        out.postings,
        place - previous,
        postings.count,
        postings.positionsEnd - postings.positionsStart,
        postings.fields,
      );
      previous = place;
    }
    out.positions.copy(lists, positions + run, positions + postings.positionsEnd);
    if (advance(source)) queue.push(source);
    if (queue.peek()?.term === term) continue;
    out.endTerm(term);
    previous = -1;
  }
  return out.finish();
}
