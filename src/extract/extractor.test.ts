import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { deflateSync } from 'node:zlib';
import fc from 'fast-check';

import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { edited } from '../../test/support/converted.js';
import { settingsSchema } from '../settings/schema.js';
import { Extractor } from './extractor.js';

const S = 'https://harbour.example';
const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url));
const source = (name, content = fixture(name), contentType = undefined) => ({
  url: `${S}/${name}`,
  contentType,
  bytes: Buffer.from(content),
});
const page = (title) => source('', `<title>${title}</title><p>Words`, 'text/html');
const settingsWith = (changes) => settingsSchema.parse({ extractThreads: 1, convertTimeout: '100s', ...changes });

function extractorWith(changes) {
  const extractor = new Extractor(settingsWith(changes));
  onTestFinished(() => extractor.close());
  return extractor;
}
const shared = new Extractor(settingsWith());
afterAll(() => shared.close());
const extract = async (...what) => (await shared.extract(source(...what))).extraction;

test('there is no room for another large file until those in hand have been converted', async () => {
  const extractor = extractorWith();
  const order = [];
  const converted = extractor.extract(source('large.pdf', Buffer.alloc(65 * 2 ** 20))).catch(() => {});
  const room = extractor.waitForFileCapacity().then(() => order.push('room'));
  await extractor.extract(page('Small')).then(() => order.push('page'));
  await extractor.close();
  await Promise.all([converted, room]);
  expect(order).toEqual(['page', 'room']);
});

/** A PDF of one page, whose content is object 4. Readers rebuild the missing cross-reference table. */
function pdfOf(...streams) {
  const parts = streams.flatMap(([entries, data], at) => [
    `${at + 4} 0 obj <<${entries} /Length ${data.length}>> stream\n`,
    data,
    '\nendstream endobj\n',
  ]);
  const start = `%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R /Resources <</XObject <</X 5 0 R>>>>>> endobj\n`;
  return Buffer.concat([start, ...parts, 'trailer <</Root 1 0 R>>\n%%EOF'].map((part) => Buffer.from(part)));
}

/** Twelve forms that each draw the next ten times. */
const endlessPdf = pdfOf(
  ['', '/X Do'],
  ...Array.from({ length: 12 }, (_, at) => [
    `/Subtype /Form /BBox [0 0 1 1] /Resources <</XObject <</X ${at + 6} 0 R>>>>`,
    '/X Do '.repeat(10),
  ]),
  [
    '/Subtype /Form /BBox [0 0 1 1] /Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>',
    `${'q Q '.repeat(5000)}BT /F 9 Tf 9 9 Td (a) Tj ET`,
  ],
);

describe('files', () => {
  test.each([
    ['tides.md', 'markdown', 'text/markdown'],
    ['pandoc.docx', 'docx', 'wordprocessingml'],
    ['libreoffice.docx', 'docx', 'wordprocessingml'],
    ['libreoffice.pdf', 'pdf', 'application/pdf'],
    ['chromium.pdf', 'pdf', 'application/pdf'],
    ['no-printing.pdf', 'pdf', 'application/pdf'],
  ])('%s gives its text, structure, links and properties', async (name, converter, contentType) => {
    const { extraction, conversion } = await shared.extract(source(name));
    const { content, links } = extraction;
    expect(content).toMatchObject({ title: 'Tide tables for the north harbour', language: 'en-GB' });
    expect(content.contentType).toContain(contentType);
    expect(content.author).toBe(name === 'chromium.pdf' ? null : 'Harbour office');
    expect(content.publishedAt).toMatch(/^20\d\d-.*Z$/);
    expect(content.text.replace(/\s+/g, ' ')).toMatch(/The café on the quay posts the official figures.*4\.5 m/);
    expect(content.markdown).toMatch(/^#+ Depths$/m);
    expect(links).toEqual(['https://tides.example/north?day=1', `${S}/moorings.html`]);
    expect(conversion).toMatchObject({
      converter,
      bytesIn: fixture(name).length,
      bytesOut: Buffer.byteLength(content.text),
    });
  });

  test.each([
    ['password.pdf', undefined, 'encrypted'],
    ['password.docx', undefined, 'encrypted'],
    ['office/password.odt', undefined, 'encrypted'],
    ['office/password.doc', undefined, 'encrypted'],
    ['password.xlsx', fixture('password.docx'), 'encrypted'],
    ['password', fixture('password.docx'), 'encrypted'],
    ...['talk.pptx', 'fees.ods', 'guide.epub', 'guide.rtf', 'guide.doc'].map((name) => [
      `cut-${name}`,
      fixture(`office/${name}`).subarray(0, 2000),
      'corrupt',
    ]),
    ['scanned.rtf', '{\\rtf1{\\pict 00ff}}', 'scanned'],
    ['scanned.pdf', undefined, 'scanned'],
    ['scanned.docx', undefined, 'scanned'],
    ['cut.pdf', fixture('chromium.pdf').subarray(0, 300), 'corrupt'],
    ['cut.docx', fixture('pandoc.docx').subarray(0, 5000), 'corrupt'],
    ['empty.pdf', '', 'corrupt'],
    ['picture', Buffer.from('89504e470d0a1a0a', 'hex'), 'unwanted-type'],
  ])('%s fails by name', async (name, content, outcome) => {
    expect((await shared.extract(source(name, content))).failure.outcome).toBe(outcome);
  });

  test('plain text keeps its words, and none becomes markup', async () => {
    const text = `Notes\n\n# 1 *a* <b> snake_case (see ${S}/wiki/Bar_(sea)), or ${S}/b#top.\n1. café`;
    const { content, links } = await extract(
      '',
      Buffer.from(text.replaceAll('\n', '\r\n'), 'latin1'),
      'text/plain; charset=latin1',
    );
    expect(content).toMatchObject({ title: 'Notes', text, contentType: 'text/plain' });
    expect(content.markdown).toMatch(/^\\# 1 \\\*a\\\* \\<b> snake_case .*\n1\\\. café$/m);
    expect(links).toEqual([`${S}/wiki/Bar_(sea)`, `${S}/b`]);
  });

  test('only the first 50,000 links of a text are read', async () => {
    const { links, warnings } = await extract(
      'a.txt',
      Array.from({ length: 50_001 }, (_, n) => `${S}/${n}`).join('\n'),
    );
    expect([links.length, warnings.length]).toEqual([50_000, 1]);
  });

  test('Markdown without front matter keeps what is between its rules, and takes no file name for a link', async () => {
    const { content, links } = await extract(
      'a.md',
      `---\n*Draft*\n\n---\n# Setting up\n\nRun setup.py or see ${S}/help`,
    );
    expect(content).toMatchObject({ title: 'Setting up', text: expect.stringContaining('Draft') });
    expect(links).toEqual([`${S}/help`]);
  });

  test('XML gives its text content', async () => {
    const xml = '<note><id>7</id><title>Fog &amp; ice</title><body>Go <b>slow</b>ly <![CDATA[<now>]]></body></note>';
    const { content } = await extract('', xml, 'text/xml');
    expect(content).toMatchObject({ title: 'Fog & ice', text: '7\nFog & ice\nGo slowly <now>' });
  });

  test.each([
    [['airport', 'slipway'], true],
    [['airport'], false],
  ])('the pagePatterns %j apply to every type of file', async (pagePatterns, matches) => {
    const extractor = extractorWith({ pagePatterns });
    const files = [['tides.md'], ['pandoc.docx'], ['chromium.pdf'], ['a.txt', 'slipway'], ['a.xml', '<a>slipway</a>']];
    for (const file of files)
      expect((await extractor.extract(source(...file))).extraction.matchesPagePatterns, file[0]).toBe(matches);
  });

  test('contentHash follows the content, and sourceHash the bytes', async () => {
    const pages = ['<p>One<!-- 1 -->', '<p>One<!-- 2 -->', '<p>Two', '<title>T</title><p>Two', '<p>Two'];
    const results = await Promise.all(pages.map((html) => extract('', html, 'text/html')));
    const firstEqual = (key) => results.map((one) => results.findIndex((other) => other[key] === one[key]));
    expect([firstEqual('contentHash'), firstEqual('sourceHash')]).toEqual([
      [0, 0, 2, 3, 2],
      [0, 1, 2, 3, 2],
    ]);
  });

  test('any bytes, and any damage to a real file, give a document or a named failure', async () => {
    const office = ['talk.odp', 'pandoc.pptx', 'fees.xlsx', 'guide.rtf', 'guide.epub'].map((name) => `office/${name}`);
    const names = ['chromium.pdf', 'libreoffice.pdf', 'pandoc.docx', 'tides.md', ...office];
    const damaged = fc
      .tuple(fc.constantFrom(...names), fc.array(fc.tuple(fc.nat(), fc.nat(255))))
      .map(([name, edits]) => {
        const bytes = fixture(name);
        for (const [at, byte] of edits) bytes[at % bytes.length] = byte;
        return source(name, bytes);
      });
    const types = [undefined, 'text/html', 'text/plain', 'text/markdown', 'text/xml', 'application/pdf'];
    const random = fc
      .tuple(fc.oneof(fc.uint8Array({ size: 'medium' }), fc.string({ size: 'medium' })), fc.constantFrom(...types))
      .map(([bytes, type]) => source('a', bytes, type));
    await fc.assert(
      fc.asyncProperty(fc.oneof(damaged, random), async (input) => {
        const { extraction, failure } = await shared.extract(input);
        expect(extraction ? 'read' : failure.outcome).toMatch(/^(read|corrupt|scanned|encrypted|unwanted-type)$/);
      }),
      { seed: 4, numRuns: 200 },
    );
  });
});

describe('limits', () => {
  const titles = async (results) => (await Promise.all(results)).map(({ extraction }) => extraction.content.title);

  test('a PDF that never ends costs only itself', async () => {
    const extractor = extractorWith({ convertTimeout: '5s' });
    const endless = extractor.extract(source('a.pdf', endlessPdf));
    const next = extractor.extract(source('chromium.pdf'));
    const { failure, conversion } = await endless;
    expect(failure).toEqual({ outcome: 'conversion-limit', detail: expect.stringContaining('convertTimeout') });
    expect(conversion.ms).toBeGreaterThan(4900);
    expect(await titles([next])).toEqual(['Tide tables for the north harbour']);
  });

  test('pages pass a slow PDF, and closing abandons it', async () => {
    const extractor = extractorWith({ convertTimeout: '1d' });
    const endless = extractor.extract(source('a.pdf', endlessPdf)).catch((error) => error.name);
    const large = source('large.html', `<title>Large</title>${' '.repeat(3 * 2 ** 20)}`);
    expect(await titles([page('A'), large].map((each) => extractor.extract(each)))).toEqual(['A', 'Large']);
    await extractor.close();
    expect(await endless).toBe('JobError');
    await expect(extractor.extract(page('B'))).rejects.toThrow('stopped');
  });

  test('XML that nests too deep is refused', async () => {
    const { failure } = await shared.extract(source('a.xml', '<a>'.repeat(513)));
    expect(failure).toEqual({ outcome: 'conversion-limit', detail: expect.stringContaining('512') });
  });

  const spaces = () => Buffer.alloc(120 * 2 ** 20, ' ');
  const zipBomb = (name, part) => () => edited(fixture(name), { [part]: spaces() });

  test.each([
    ['bomb.pdf', () => pdfOf(['/Filter /FlateDecode', deflateSync(spaces(), { level: 1 })])],
    ['bomb.docx', zipBomb('pandoc.docx', 'word/document.xml')],
    ['bomb.odt', zipBomb('office/guide.odt', 'content.xml')],
    ['references.md', () => `[a]: /${'x'.repeat(50_000)}\n\n${'[a] '.repeat(5000)}`],
    ['large.html', () => '<p>a'.repeat(5_000_000)],
    ['long.txt', () => 'word '.repeat(400_000)],
  ])('%s passes the memory limit, and costs only itself', async (name, make) => {
    const extractor = extractorWith({ convertMemoryMb: 48 });
    const before = extractor.extract(page('A'));
    const greedy = extractor.extract(source(name, await make()));
    const after = [page('B'), source('pandoc.docx')].map((each) => extractor.extract(each));
    expect((await greedy).failure).toEqual({ outcome: 'conversion-limit', detail: expect.stringContaining('48 MB') });
    expect(await titles([before, ...after])).toEqual(['A', 'B', 'Tide tables for the north harbour']);
  });
});

describe('a program that uses an extractor', () => {
  const program = (bytes, rest) => [
    '--input-type=module',
    '-e',
    `import { Extractor } from '${new URL('../../dist/extract/index.js', import.meta.url)}';
     const extractor = new Extractor(${JSON.stringify(settingsWith({ convertTimeout: '1d' }))});
     const convert = async (bytes) => (await extractor.extract({ url: '${S}/', bytes })).conversion.converter;
     const pdf = Buffer.from('${bytes.toString('base64')}', 'base64');
     ${rest}`,
  ];

  test('stays alive for its work and ends when idle, without closing it', async () => {
    const args = program(pdfOf(['', '']), "console.log(await convert(Buffer.from('<p>')), await convert(pdf));");
    expect((await promisify(execFile)(process.execPath, args)).stdout).toBe('html pdf\n');
  });

  test.runIf(process.platform === 'linux')('leaves no process behind when it is killed', async () => {
    const args = program(endlessPdf, "await convert(Buffer.from('%PDF-')); convert(pdf); console.log('busy');");
    const parent = spawn(process.execPath, args);
    onTestFinished(() => parent.kill('SIGKILL'));
    await once(parent.stdout, 'data');
    const { stdout } = await promisify(execFile)('sh', [
      '-c',
      `grep -l "^PPid:.${parent.pid}$" /proc/[0-9]*/status; true`,
    ]);
    function running() {
      try {
        return !/^State:\tZ/m.test(readFileSync(stdout.trim(), 'utf8'));
      } catch {
        return false;
      }
    }
    expect(running()).toBe(true);
    parent.kill('SIGKILL');
    await expect.poll(running).toBe(false);
  });
});
