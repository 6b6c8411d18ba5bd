import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { SAVED_AS, scratchFile, scratchFolder } from '../../../test/support/scratch-files.js';
import { readSeedList, type SeedBatch } from './list-reader.js';

async function batchesAt(path: string) {
  const batches: SeedBatch[] = [];
  for await (const batch of readSeedList(path)) batches.push(batch);
  return batches;
}

async function read(content: string | Buffer) {
  const batches = await batchesAt(scratchFile('seeds', content));
  return { urls: batches.flatMap(({ urls }) => urls), problems: batches.flatMap(({ problems }) => problems) };
}

const [A, B] = ['https://a.example/caf%C3%A9', 'https://b.example/'];
const LISTS = {
  'a plain list': '# Seeds, "all\n\n  https://a.example/café  # why, and more\n// old\nb.example\n',
  "Nutch's list": 'https://a.example/café\tnutch.score=10\tkind=x\nhttps://b.example/\n',
  'one column': 'My sites\n\nURL\n"https://a.example/café"\nb.example\n',
  'one column with a heading of its own': 'Competitor websites\nhttps://a.example/café\nb.example\n',
  commas: 'Title,Url,Hits\n"Home, ""sweet""\nhome",https://a.example/café,1\n,,\n5" disk,b.example,2\n',
  'semicolons under a title':
    'sep=;\nExport, May;;\n;;\nNr;Adresse;Wert\n1;https://a.example/café;1,5\n2;b.example;2,5\n',
  'a title that holds a URL':
    'Site,https://c.example/,,\n\nId,URL,Hits,Day\n1,https://a.example/café,1,Mon\n2,b.example,2,Tue\n',
  tabs: 'Note\tURL\nx, y; z\thttps://a.example/café\n\tb.example\n',
  'a numbered table': '#,URL\n1,https://a.example/café\n2,b.example\n',
  'several columns of URLs':
    'Referrer,Image URL,URL\nhttps://c.example/,https://c.example/i,https://a.example/café\n,,b.example\n',
  'a column of host names beside': 'Domain,Link\na.example,https://a.example/café\nb.example,https://b.example/\n',
  'unknown headings': 'Nom,Cible\nUn,https://a.example/café\nDeux,b.example\n',
  'no header': '1,a.example/café\n2,b.example\n',
  'no header, with titles': 'https://a.example/café,The café\nhttps://b.example/,Home\n',
  'empty further columns': 'https://a.example/café;;\nhttps://b.example/;;\n',
  'two exports joined': 'url,n\nhttps://a.example/café,1\nurl,n\nb.example,2\n',
  'a long preamble': `${'#comment\n'.repeat(300)}url,n\nhttps://a.example/café,1\nb.example,2\n`,
};

describe.each(Object.entries(LISTS))('%s', (_, text) => {
  test.each(Object.entries(SAVED_AS))('saved as %s', async (_, save) => {
    expect(await read(save(text))).toEqual({ urls: [A, B], problems: [] });
  });
});

test.each(['', 'url\n', 'Pages, as of May\n'])(
  'commas and semicolons stay in the URLs of a plain list under %j',
  async (top) => {
    const urls = ['https://a.example/@1.5,2.5,9z', 'https://a.example/a,b;v=1', 'https://a.example/?ids=1,2,3'];
    expect((await read(top + urls.join('\n'))).urls).toEqual(urls);
  },
);

test.each([
  'https://a.example/?u=https://b.example/,https://c.example/',
  'https://a.example/a;',
  'https://a.example/wiki/Paris,_Texas',
])('%s stays whole', async (url) => {
  expect((await read(`${url}\n${B}`)).urls).toEqual([url, B]);
  if (!url.endsWith(';')) expect((await read(url)).urls).toEqual([url]);
});

test('reports unusable lines by number and goes on', async () => {
  const text = `oops\n${A}\n\nftp://c.example/\nhttps://me:hunter2@c.example/\n${B}${'x'.repeat(200_000)}\n${B}`;
  const { urls, problems } = await read(text);
  expect(urls).toEqual([A, B]);
  expect(problems).toMatchObject([
    { line: 1, text: 'oops' },
    { line: 4, problem: expect.stringContaining('not ftp') },
    { line: 5, text: 'https://me:********@c.example/' },
    { line: 6, problem: expect.stringContaining('2,048') },
  ]);
});

test('a quote that is never closed costs no other row', async () => {
  const { urls, problems } = await read(`name,url\nbad,\n"two\nlines",nope\n"open,${A}\nnext,${B}\n"last",${B}\n`);
  expect(urls).toEqual([A, B, B]);
  expect(problems.map(({ line }) => line)).toEqual([2, 3]);
});

test('a long list comes in batches, with true line numbers', async () => {
  const rows = Array.from({ length: 12_000 }, (_, i) => `"a\r\nb",${B}${i}\r\n`);
  const batches = await batchesAt(scratchFile('seeds', `note,url\r\n${rows.join('')}x,y`));
  expect(batches.map(({ urls }) => urls.length)).toEqual([5000, 5000, 2000]);
  expect(batches.flatMap(({ urls }) => urls)).toEqual(rows.map((_, i) => B + i));
  expect(batches[2]?.problems).toMatchObject([{ line: 24_002 }]);
});

test('standard input yields a batch before it ends', async () => {
  const script = `const { readSeedList } = await import('./dist/crawl/seeds/list-reader.js');
    for await (const { urls } of readSeedList('-')) console.log(urls.length);`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', script]);
  onTestFinished(() => void child.kill());
  child.stdin.write(`${B}\n`.repeat(6000));
  expect(String(await once(child.stdout, 'data'))).toBe('5000\n');
  child.stdin.end();
  expect(String(await once(child.stdout, 'data'))).toBe('1000\n');
});

test('finds the URLs in any table that a CSV writer makes', async () => {
  const note = fc.string({ unit: fc.constantFrom('a', '1', ' ', ',', ';', '\t', '"', '\n', '|') });
  const table = fc.array(fc.tuple(note, fc.constantFrom(A, `${B}a,b;c`), note), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(table, fc.constantFrom(',', ';', '\t'), fc.boolean(), async (rows, delimiter, quoted) => {
      const text = stringify([['Name', 'URL', 'Note'], ...rows], { delimiter, quoted });
      expect(await read(text)).toEqual({ urls: rows.map(([, url]) => url), problems: [] });
    }),
    { seed: 1, numRuns: 200 },
  );
});

test.each([
  [Buffer.from('504b030414000000', 'hex'), 'Save the sheet as CSV'],
  [Buffer.from('d0cf11e0a1b11ae1', 'hex'), 'Save the sheet as CSV'],
  [gzipSync(B), 'compressed'],
  [Buffer.from('<?xml version="1.0"?><urlset/>'), 'not a list of URLs'],
])('refuses another format, case %#', async (bytes, message) => {
  await expect(read(bytes)).rejects.toMatchObject({ name: 'UsageError', message: expect.stringContaining(message) });
});

test('an empty file has no seeds; a missing one or a folder is an error', async () => {
  expect(await batchesAt(scratchFile('seeds', ''))).toEqual([]);
  await expect(batchesAt(join(scratchFolder(), 'seeds'))).rejects.toThrow('There is no seed list at');
  await expect(batchesAt(scratchFolder())).rejects.toThrow('is a folder');
});
