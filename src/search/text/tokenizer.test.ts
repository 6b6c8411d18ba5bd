import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withKernel } from '../segments/kernel.js';
import { ChunkReader } from './chunk-reader.js';
import { PART, WHOLE } from './terms.js';
import { tokensOf, wordsOf } from './tokenizer.js';

const shown = (text: string) =>
  tokensOf(text)
    .map(({ term, position }) => `${term.replace(PART, '~').replace(WHOLE, '=')}@${position}`)
    .join(' ');

test.each([
  ["It's done.", 'it@0 s@1 done@2'],
  ['XMLHttpRequest', 'xmlhttprequest@0 ~xml@0 ~http@0 ~request@0'],
  ['C++, URLs', 'c++@0 ~c@0 urls@1'],
  ['self.max_size', 'self@0 max@1 size@2 =max_size@1 =self.max_size@0'],
  ['__init__()', 'init@0 =__init__@0'],
  ['--no-owner -J', 'no@0 owner@1 =no-owner@0 =--no-owner@0 j@2 =-J@2'],
  ["data->>'a' % b/c ------", 'data@0 ->>@1 a@2 %@3 b@4 c@5'],
  ['京都へ', '京@0 都@1 =京都@0 へ@2'],
])('%s', (text, tokens) => {
  expect(shown(text)).toBe(tokens);
});

test('the kernel and the reader of snippets count words as the tokenizer does', () => {
  const piece = fc.oneof(
    fc.string({ maxLength: 20 }),
    fc.string({ unit: 'binary', maxLength: 3 }),
    fc.constantFrom(' ', 'C++', '--', '東京', 'x'.repeat(15)),
  );
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const text = pieces.join('');
      const bytes = Buffer.from(text);
      let read = 0;
      for (const chunks = new ChunkReader(bytes, 0, bytes.length); chunks.next(); ) read += chunks.words;
      const counted = withKernel((kernel) => kernel.calls.countWords(...kernel.input(text)));
      expect([read, counted]).toEqual([wordsOf(text).length, wordsOf(text).length]);
    }),
    { seed: 11, numRuns: 2000 },
  );
});
