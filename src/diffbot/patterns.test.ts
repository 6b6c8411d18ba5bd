import fc from 'fast-check';
import { expect, test } from 'vitest';
import { patternList, patternProblem } from '../policy/patterns.js';
import { readPatterns, writePatterns } from './patterns.js';

const passes = (pattern, url) => patternList(writePatterns([], pattern, undefined))(url);

test.each([
  ['/a/||/b/', 'https://x.test/b/1', true],
  ['/a/||!draft', 'https://x.test/a/draft', false],
  ['!draft', 'https://x.test/final', true],
  ['^https://x.test/a', 'https://y.test/?to=https://x.test/a', false],
  ['^http', 'https://x.test/', true],
  ['.html$', 'https://x.test/a.html?b', false],
  ['a*b', 'https://x.test/a-and-b', false],
  ['a*b', 'https://x.test/a*b', true],
  ['städte*', 'https://x.test/st%C3%A4dte*', true],
  [' /a/ || /b/ ||', 'https://x.test/c/', false],
])('%s on %s is %s', (pattern, url, wanted) => {
  expect(passes(pattern, url)).toBe(wanted);
});

test('any text is matched literally, and reads back as it was written', () => {
  const text = (least) => fc.string({ unit: fc.constantFrom(...'a*.(\\EQ?:', 're:'), minLength: least, maxLength: 5 });
  fc.assert(
    fc.property(
      text(1),
      text(0),
      text(0),
      fc.boolean(),
      fc.boolean(),
      fc.boolean(),
      (part, a, b, start, end, whole) => {
        const written = `${start ? '^' : ''}${part}${end ? '$' : ''}`;
        const stored = writePatterns([], written, undefined);
        const url = a + (whole ? part : part.slice(1)) + b;
        const holds =
          start && end ? url === part : start ? url.startsWith(part) : end ? url.endsWith(part) : url.includes(part);
        expect(stored.map(patternProblem)).toEqual([undefined]);
        expect(patternList(stored)(url)).toBe(holds);
        expect(readPatterns(stored)).toEqual({ pattern: written, regex: '' });
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});

test('an expression overrides a pattern, and an empty argument clears only its own kind', () => {
  expect(writePatterns([], '/a/', 'b$')).toEqual(['re:b$']);
  expect(writePatterns(['re:b$'], '', undefined)).toEqual(['re:b$']);
  expect(writePatterns(['re:b$'], undefined, '')).toEqual([]);
  expect(writePatterns(['*/a/*'], undefined, '')).toEqual(['*/a/*']);
  expect(writePatterns(['*/a/*'], '', undefined)).toEqual([]);
});
