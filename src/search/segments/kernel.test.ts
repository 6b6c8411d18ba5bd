import { expect, test } from 'vitest';
import { withKernel } from './kernel.js';

const read = (text: string) =>
  withKernel((kernel) => ({ kernel, words: kernel.calls.countWords(...kernel.input(text)) }));

test('the inverting kernel is kept through much text, and replaced after many distinct words', () => {
  const distinct = Array.from({ length: 110_000 }, (_, at) => `w${at}`).join(' ');
  const spent = read(distinct);
  expect(spent.words).toBe(110_000);

  const fresh = read('the same words '.repeat(500_000));
  expect(fresh.words).toBe(1_500_000);
  expect(fresh.kernel === spent.kernel).toBe(false);
  expect(read('w7').kernel === fresh.kernel).toBe(true);
});
