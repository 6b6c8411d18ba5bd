import { expect, test } from 'vitest';
import { isOpaque } from './words.js';

test.each([
  ['9f86d081884c7d65', true],
  ['k3j9x0q7m2z8w5b1n6v4', true],
  ['page100ofsite', false],
  ['iphone13promax256gb', false],
  ['4006381333931', false],
  ['internationalisation', false],
])('%s is opaque: %s', (word, opaque) => {
  expect(isOpaque(word)).toBe(opaque);
});
