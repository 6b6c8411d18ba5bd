import { ByteWriter } from './bytes.js';
import { kernelLender } from './kernel.js';
import { type DocumentFacts, type Segment, termCount } from './segment.js';

/** This is enough for any merge during a crawl. The memory of a vacuum's larger ones is given back. */
const MAX_KEPT_BYTES = 64 << 20;
const withMergingKernel = kernelLender(({ bytes }) => bytes.length <= MAX_KEPT_BYTES);

/** Joins neighbouring segments into one, without the documents whose entries are deleted. */
export const mergeSegments = (segments: Segment[], deleted: ReadonlySet<number>): Segment =>
  withMergingKernel((kernel) => {
    const outlines = new ByteWriter();
    const outlineEnds: number[] = [];
    const kept: DocumentFacts[] = [];
    let [termBytes, postingBytes, positionBytes] = [0, 0, 0];
    kernel.calls.beginMerge();
    for (const segment of segments) {
      const { documents, offsets, lists } = segment;
      const terms = termCount(segment);
      const places = documents.map((facts, at) => {
        if (deleted.has(facts.entry)) return -1;
        outlines.copy(lists, offsets[2 * terms + at]!, offsets[2 * terms + at + 1]!);
        outlineEnds.push(outlines.length);
        return kept.push(facts) - 1;
      });
      const listBytes = offsets[2 * terms]!;
      const source = kernel.calls.addSource(terms, 2 * segment.terms.length, listBytes, documents.length);
      const { bytes } = kernel;
      const field = (index: number): number => bytes.readUInt32LE(source + 4 * index);
      bytes.write(segment.terms, field(0), 'utf16le');
      new Uint32Array(bytes.buffer, field(1)).set(offsets.subarray(0, 2 * terms + 1));
      bytes.set(lists.subarray(0, listBytes), field(2));
      new Int32Array(bytes.buffer, field(3)).set(places);
      termBytes += 2 * segment.terms.length;
      postingBytes += offsets[terms]!;
      positionBytes += listBytes - offsets[terms]!;
    }
    const lists = kernel.calls.finishMerge(termBytes, postingBytes, positionBytes);
    return kernel.segmentAt(lists, kept, [outlines.written(), outlineEnds]);
  });
