import fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildSegment } from './builder.js';
import { ByteReader } from './bytes.js';
import { mergeSegments } from './merge.js';
import { Postings, unpackPostings } from './postings.js';
import { termCount } from './segment.js';

const WORDS = [
  'cafe',
  'café',
  'cafes',
  'a',
  'HashMap',
  'max_size',
  '東京',
  '𠮷',
  'ｚ',
  'unconditionally',
  'x '.repeat(200),
];
const text = fc.array(fc.constantFrom(...WORDS), { maxLength: 12 }).map((words) => words.join(' '));
const page = fc.record({ title: text, text, kept: fc.constantFrom(true, true, true, false) });

const indexable = ({ title, text }, number) => ({
  number,
  url: `https://site.test/${number}`,
  title,
  text,
  markdown: text,
  sections: [],
  links: { lines: Buffer.from(`${title}\t\t\thttps://site.test/\n`), linkedLength: 0 },
  details: { language: null, contentType: 'text/html', type: 'other', publishedAt: null, data: {} },
});

const listOf = ({ lists, offsets }, list) => lists.subarray(offsets[list], offsets[list + 1]);

function postingsOf(segment, term) {
  const postings = new Postings(new ByteReader(listOf(segment, term)));
  const all = [];
  while (postings.next()) all.push({ ...postings });
  return all;
}

test('a merge gives what inverting the kept documents together gives, and its skips lead to the same postings', () => {
  fc.assert(
    fc.property(
      fc.array(page, { minLength: 1, maxLength: 700, size: 'max' }),
      fc.integer({ min: 20, max: 400 }),
      fc.integer({ min: 1, max: 150 }),
      (pages, size, stride) => {
        const documents = pages.map(indexable);
        const parts = [];
        for (let at = 0; at < documents.length; at += size)
          parts.push(buildSegment(documents.slice(at, at + size), at));
        const deleted = new Set(pages.flatMap(({ kept }, entry) => (kept ? [] : entry)));
        // The first merge writes skips, which the second must pass over.
        const merged = mergeSegments([mergeSegments(parts, new Set())], deleted);
        const whole = buildSegment(
          documents.filter(({ number }) => !deleted.has(number)),
          0,
        );

        expect(merged.terms).toBe(whole.terms);
        expect(merged.documents.map(({ url }) => url)).toEqual(whole.documents.map(({ url }) => url));
        const terms = termCount(whole);
        const rest = ({ lists, offsets }) => [
          Buffer.from(lists.subarray(offsets[terms])).toString('hex'),
          offsets.length,
        ];
        expect(rest(merged)).toEqual(rest(whole));
        for (let term = 0; term < terms; term++) {
          const expected = postingsOf(whole, term);
          const list = listOf(merged, term);
          const all = new Int32Array(2 * expected.length);
          expect(unpackPostings(list, 0, list.length, all)).toBe(all.length);
          expect([...all].join()).toBe(
            expected.map(({ document, count, fields }) => [document, (count << 8) | fields]).join(),
          );
          const postings = new Postings(new ByteReader(list));
          const sought = expected.filter((_, at) => at % stride === stride - 1);
          expect(sought.map(({ document }) => postings.seek(document) && { ...postings })).toEqual(sought);
          expect(postings.seek(expected.at(-1).document + 1)).toBe(false);
          expect(list[0] === 0).toBe(expected.length >= 192);
        }
      },
    ),
    { seed: 1, numRuns: 25 },
  );
});
