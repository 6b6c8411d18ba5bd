import fc from 'fast-check';
import { expect, test } from 'vitest';
import { packBody, withBody } from './document-body.js';

const piece = fc.oneof(
  fc.constantFrom('\n', '\n\n', ' ', '\t', '**', '`', '[', '](', ')', '\\', '| ', '- ', '1. ', 'é', '東京', '𠮷'),
  fc.stringMatching(/^[a-c]{1,20}$/),
  fc.integer({ min: 250, max: 2100 }).chain((length) => fc.constantFrom('x'.repeat(length), '-'.repeat(length))),
);

test('any text comes back whole, however little it has in common with its Markdown', () => {
  const parts = fc.array(fc.tuple(piece, fc.constantFrom('both', 'both', 'text', 'markdown')), {
    maxLength: 200,
    size: 'max',
  });
  fc.assert(
    fc.property(parts, fc.option(fc.json()), (pieces, sections) => {
      const without = (side) => pieces.flatMap(([written, only]) => (only === side ? [] : written)).join('');
      const body = { text: without('markdown'), markdown: without('text'), details: '{"author":"Zoë"}', sections };
      expect(withBody({ body: packBody(body) })).toEqual(body);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('the text adds little to its Markdown', () => {
  const words = fc.sample(fc.stringMatching(/^[a-z]{5,9}$/), { seed: 1, numRuns: 3000 });
  const joined = (write) => words.map((word, at) => (at % 10 ? word : write(word))).join(' ');
  const markdown = joined((word) => `[**${word}**](https://site.test/${word}_\\(x\\))`);
  const size = (text) => packBody({ text, markdown, details: '{}', sections: null }).length;
  expect(size(joined((word) => word))).toBeLessThan(size('') * 1.08);
});
