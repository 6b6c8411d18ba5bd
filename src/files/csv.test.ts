import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { sampleDocument } from '../../test/support/sample-document.js';
import { documentCsv } from '../export/document-csv.js';
import { csvLines } from './csv.js';

test('gives the header, then a chunk for each batch', async () => {
  const batches = Readable.from([
    [
      ['x,"y"', -1.5],
      ['a\rb', null],
    ],
    [],
    [['a;=1', 0]],
  ]);
  expect(await Readable.from(csvLines(['A', 'B'], batches)).toArray()).toEqual([
    'A,B\n',
    '"x,""y""",-1.5\n"a\rb",\n',
    '"a;=1",0\n',
  ]);
});

test.each(['=1+1', '+1', '-1', '@SUM(A1)', '\tx', ' \n=1', '＝1'])('%j stays text', async (cell) => {
  expect(parse(await text(csvLines(['A'], Readable.from([[[cell]]]))))).toEqual([['A'], [`'${cell}`]]);
});

test('a row holds every field of a document', async () => {
  const document = sampleDocument('https://a.example/', { text: 'é,\n"x"', data: { fields: { a: 'b' } } });
  expect(parse(await text(documentCsv(Readable.from([[document]]))), { columns: true })).toEqual([
    { ...document, description: '', author: '', publishedAt: '', data: '{"fields":{"a":"b"}}' },
  ]);
});
