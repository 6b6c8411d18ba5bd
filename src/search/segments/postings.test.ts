import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteReader, ByteWriter } from './bytes.js';
import { Postings, PostingsWriter, unpackPostings } from './postings.js';

test('a list reads back whole, and by seeks over its skips', () => {
  const number = fc.oneof(
    { weight: 9, arbitrary: fc.integer({ min: 1, max: 5 }) },
    fc.integer({ min: 1, max: 40_000 }),
  );
  const posting = fc.record({ gap: number, count: number, length: number, fields: fc.constantFrom(0, 0, 3, 255) });
  const writer = new PostingsWriter();
  fc.assert(
    fc.property(
      fc.array(posting, { minLength: 1, maxLength: 700, size: 'max' }),
      fc.integer({ min: 1, max: 150 }),
      (written, stride) => {
        let [document, positionsEnd] = [-1, 0];
        const expected = written.map(({ gap, count, length, fields }) => {
          writer.add((document += gap), count, length, fields);
          return { document, count, fields, positionsStart: positionsEnd, positionsEnd: (positionsEnd += length) };
        });
        const out = new ByteWriter();
        writer.finish(out);
        const all = new Int32Array(2 * written.length);
        expect(unpackPostings(out.bytes, 0, out.length, all)).toBe(all.length);
        expect([...all]).toEqual(expected.flatMap(({ document, count, fields }) => [document, (count << 8) | fields]));
        const postings = new Postings(new ByteReader(out.written()));
        const sought = expected.filter((_, at) => at % stride === stride - 1);
        expect(sought.map(({ document }) => postings.seek(document) && { ...postings })).toEqual(sought);
        expect(postings.seek(document + 1)).toBe(false);
      },
    ),
    { seed: 1, numRuns: 60 },
  );
});
