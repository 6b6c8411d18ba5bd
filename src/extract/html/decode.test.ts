import { decodeBuffer } from 'encoding-sniffer';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodePage } from './decode.js';

test('a page is decoded as if the sniffer had read all of its head', () => {
  const piece = fc.constantFrom(
    '\xef\xbb\xbf',
    '\xff\xfe',
    '<\0?\0x\0',
    '<?xml version="1.0" encoding="koi8-r"?>',
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<meta charset=utf-8>',
    '<meta charset="utf-8x">',
    '<META CHARSET = "latin2">',
    '<meta http-equiv=content-type content="text/html; charset=windows-1251">',
    '<!-- charset=utf-8 -->',
    ' '.repeat(500),
  );
  const label = fc.constantFrom(undefined, 'utf-8', 'iso-8859-7', 'unknown');
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 5 }), label, (pieces, label) => {
      const bytes = Buffer.from(`${pieces.join('')}caf\xc3\xa9`, 'latin1');
      const contentType = label && `text/html; charset=${label}`;
      expect(decodePage({ url: 'https://site.test/', contentType, bytes }).html).toBe(
        decodeBuffer(bytes, { transportLayerEncodingLabel: label, defaultEncoding: 'utf-8' }),
      );
    }),
    { seed: 1, numRuns: 1000 },
  );
});
