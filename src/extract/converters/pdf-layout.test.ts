import { expect, test } from 'vitest';
import { headingLevels, paragraphsOf } from './pdf-layout.js';

const run = (str, y, height = 10, hasEOL = true) => ({ str, transform: [1, 0, 0, 1, 0, y], height, hasEOL });

test.each([
  ['the har-', 'bour', 'the harbour'],
  ['day-to-', 'day', 'day-to-day'],
  ['the high', 'water', 'the high\nwater'],
  ['潮の満ち', '引き', '潮の満ち引き'],
])('the lines "%s" and "%s" read as %j', (first, second, text) => {
  expect(paragraphsOf([run(first, 700), run(second, 688)])).toEqual([{ text, size: 10 }]);
});

test('a gap, a new column or another type size starts a paragraph, and a superscript does not', () => {
  const runs = [
    run('Tides', 760, 20),
    run('Spring', 730, 14),
    run('An area of 4 m', 700, 10, false),
    run('2', 704, 6),
    run('dries out.', 688),
    run('After a gap', 660),
    run('Second column', 700),
  ];
  const paragraphs = paragraphsOf(runs);
  expect(paragraphs.map(({ text }) => text)).toEqual([
    'Tides',
    'Spring',
    'An area of 4 m2\ndries out.',
    'After a gap',
    'Second column',
  ]);
  expect(headingLevels(paragraphs)).toEqual([1, 2, 0, 0, 0]);
});
