import TinyQueue from 'tinyqueue';
import { ByteReader, ByteWriter } from './bytes.js';
import { Postings, PostingsWriter } from './postings.js';
import { assemble, type DocumentFacts, type Segment, termCount } from './segment.js';

interface Source {
  segment: Segment;
  order: number;
  /** The index of each document in the merged segment, or -1 if it is left out. */
  places: Int32Array;
  terms: number;
  /** The current term's index, and its offsets in the dictionary. */
  index: number;
  start: number;
  end: number;
}

function advance(source: Source): boolean {
  source.start = source.end + 1;
  source.end = source.segment.terms.indexOf('\n', source.start);
  return ++source.index < source.terms;
}

/** Compares the current terms where they lie, which is much faster than comparing slices. */
function compareTerms(a: Source, b: Source): number {
  const first = a.segment.terms;
  const second = b.segment.terms;
  const shared = Math.min(a.end - a.start, b.end - b.start);
  for (let at = 0; at < shared; at++) {
    const difference = first.charCodeAt(a.start + at) - second.charCodeAt(b.start + at);
    if (difference) return difference;
  }
  return a.end - a.start - (b.end - b.start);
}

/** Joins neighbouring segments into one, without the documents whose entries are deleted. */
export function mergeSegments(segments: Segment[], deleted: ReadonlySet<number>): Segment {
  const bytesUpTo = (lists: number): number =>
    segments.reduce((sum, one) => sum + one.offsets[lists * termCount(one)]!, 0);
  const out = {
    postings: new ByteWriter(Math.ceil(bytesUpTo(1) * 1.2)),
    positions: new ByteWriter(bytesUpTo(2) - bytesUpTo(1)),
    outlines: new ByteWriter(),
  };
  const ends = { postings: [] as number[], positions: [] as number[], outlines: [] as number[] };
  const kept: DocumentFacts[] = [];
  const dictionary: string[] = [];
  const sources = segments.map((segment, order): Source => {
    const { documents, offsets, lists } = segment;
    const terms = termCount(segment);
    const places = Int32Array.from(documents, (facts, at) => {
      if (deleted.has(facts.entry)) return -1;
      out.outlines.copy(lists, offsets[2 * terms + at]!, offsets[2 * terms + at + 1]!);
      ends.outlines.push(out.outlines.length);
      return kept.push(facts) - 1;
    });
    return { segment, order, places, terms, index: -1, start: 0, end: -1 };
  });

  const queue = new TinyQueue(sources.filter(advance), (a, b) => compareTerms(a, b) || a.order - b.order);
  const postings = new Postings(new ByteReader(new Uint8Array()));
  const merged = new PostingsWriter();
  for (let source = queue.pop(); source; source = queue.pop()) {
    const { segment, places, index, terms, start, end } = source;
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
      merged.add(place, postings.count, postings.positionsEnd - postings.positionsStart, postings.fields);
    }
    out.positions.copy(lists, positions + run, positions + postings.positionsEnd);
    const isLast = !queue.length || compareTerms(source, queue.peek()!) !== 0;
    if (advance(source)) queue.push(source);
    // A term that only deleted documents had is left out.
    if (!isLast || !merged.finish(out.postings)) continue;
    dictionary.push(segment.terms.slice(start, end));
    ends.postings.push(out.postings.length);
    ends.positions.push(out.positions.length);
  }
  const parts = (['postings', 'positions', 'outlines'] as const).map((name): [Uint8Array, number[]] => [
    out[name].written(),
    ends[name],
  ]);
  return assemble([...dictionary, ''].join('\n'), kept, parts);
}
