import { expect, test } from 'vitest';
import { decodeFingerprint, takeFingerprint } from './fingerprint.js';

const many = Array.from({ length: 80 }, (_, i) => String.fromCharCode(97 + (i % 26), 65 + (i % 7))).join(' ');

// Collections store these values, so a text must keep them in every version.
test.each([
  ['no text', '', 'AAAAALLBlO8AAAAAAAAAAAAAAAA=', []],
  [
    'numbers, URLs and symbols',
    'High tide at 6:40, see https://tides.test/north/bay — Größe ©2020 x86',
    'AAAADrLBlO8AAAAABdLqdpOqDjwRt6AV31mlY+StT6zNobfeatk=',
    [],
  ],
  [
    'scripts without spaces',
    '日本語の文。ภาษาไทย हिन्दी 😀',
    'AAAACbLBlO8AAAAALVAB1C1QAdQSP+wezEgzA6hMM9tRMb9We3JrWY1yofh7UfGZZCWg2puhrGbZ/OHhBQHlJJU=',
    [],
  ],
  [
    'a paragraph, a long list and more words than the sample holds',
    `${many}.\n${many}\nEnd`,
    'AAAAobLBlO9Ogx0y1ZLnR9WS50cAq44ByQ0CNkwE574H7YsK83QNUiQPxgQRSV0SWpUU1REXvKoetG4iFXoogWoo8vUrEAcu/14xVjwyBqM00PQ64m88mWk+x8VAoqpBglZPDDBPXC9Pj1VQGnFd46pk7d4=',
    [896683333],
  ],
])('the fingerprint of %s is as it was released', (_, text, fingerprint, paragraphs) => {
  expect(takeFingerprint('Tides', Buffer.from(text))).toEqual({ fingerprint, paragraphs });
});

test('a very long text is read whole, and leaves nothing behind for the next', () => {
  const short = takeFingerprint('Tides', Buffer.from('low water'));
  const long = takeFingerprint('Tides', Buffer.from(`${many}.\n`.repeat(20_000)));
  expect(decodeFingerprint(long.fingerprint).words).toBe(80 * 20_000);
  expect(long.paragraphs).toHaveLength(16);
  expect(takeFingerprint('Tides', Buffer.from('low water'))).toEqual(short);
});
