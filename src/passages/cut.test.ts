import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { readHtml } from '../extract/html/read-html.js';
import { settingsSchema } from '../settings/schema.js';
import { cutOf, passagesOf, recut } from './cut.js';

const settings = settingsSchema.parse({ content: 'page' });
const url = 'https://site.test/page';
function documentOf(html: string, size = 300) {
  const { content } = readHtml({ url, contentType: 'text/html', bytes: Buffer.from(html) }, settings);
  return { id: 'd', url, ...content, markdown: Buffer.from(content.markdown).toString(), cut: cutOf(size) };
}
const cut = (html: string, size?: number) => passagesOf(documentOf(html, size)).map(({ passage }) => passage);
const prose = (name: string, sentences: number) =>
  Array.from({ length: sentences }, (_, n) => `Sentence ${name}x${n} is here.`).join(' ');

test('passages follow the sections, and a heading stays with the text after it', () => {
  const html = `<title>Guide</title><h1>Guide</h1><h2 id="a">Install</h2><p>First.</p>
    <dl><dt id="j">-j</dt><dt id="jobs">--jobs</dt><dd>Parallel.</dd></dl><p>Then restart.</p><h2>Use</h2><p>Go.</p>`;
  expect(
    cut(html).map(({ link, headings, markdown }) => [link.slice(url.length), headings.join(' > '), markdown]),
  ).toEqual([
    ['#a', 'Guide > Install', '# Guide\n\n## Install\n\nFirst.'],
    ['#j', 'Guide > Install > -j', expect.stringMatching(/-j.*--jobs.*Parallel\.$/s)],
    ['#a', 'Guide > Install', 'Then restart.'],
    ['#:~:text=Use', 'Guide > Use', '## Use\n\nGo.'],
  ]);
});

test('a long table repeats its header, and neither a row nor a code block is cut', () => {
  const rows = Array.from(
    { length: 30 },
    (_, n) => `<tr><td>row${n}</td><td>${prose('r', n === 7 ? 30 : 1)}</td></tr>`,
  );
  const code = Array.from({ length: 60 }, (_, n) => `line ${n}\n\n# not a heading`).join('\n');
  const passages = cut(
    `<table><tr><th>Name</th><th>Use</th></tr>${rows.join('')}</table><ul><li><pre>${code}</pre></li></ul>`,
  );
  const tables = passages.slice(0, -1).map(({ markdown }) => new MarkdownIt().render(markdown));
  expect(tables.length).toBeGreaterThan(4);
  for (const table of tables) expect(table).toMatch(/^<table>\s*<thead>\s*<tr>\s*<th>Name.*<\/table>\s*$/s);
  expect(tables.join().match(/<td>row\d+<\/td>\s*<td>Sentence[^<]*here\.<\/td>/g)).toHaveLength(30);
  expect(new MarkdownIt().render(passages.at(-1).markdown)).toContain(`<code>${code}\n</code>`);
});

test('whatever the markup, the passages hold each word once and in order, within the size, under different ids', () => {
  const tags = 'h1 h2 h3 p ul ol li dl dt dd blockquote b a div'.split(' ');
  const piece = fc.oneof(
    fc.constantFrom(...tags).map((tag) => `<${tag} id="x" href="/y">`),
    fc.constantFrom(...tags).map((tag) => `</${tag}>`),
    fc.constantFrom('<br>', '<p>Same text</p>', '𠮷'.repeat(300), '<pre>a\n```\n\nb</pre>', '| a | b |'),
    fc.nat(40).map((n) => `${prose(`w${n}`, n)} `),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 40, size: 'max' }), (pieces) => {
      const document = documentOf(pieces.join(''));
      const passages = passagesOf(document).map(({ passage }) => passage);
      const squeezed = (text: string) => text.replace(/[\s>]/g, '');
      expect(squeezed(passages.map(({ markdown }) => markdown).join(''))).toBe(squeezed(document.markdown));
      expect(passages.filter(({ markdown }) => markdown.length > 300 || !markdown.isWellFormed())).toEqual([]);
      expect(new Set(passages.map(({ id }) => id)).size).toBe(passages.length);
    }),
    { seed: 9, numRuns: 300 },
  );
});

test('edit after edit, one paragraph changes one or two passages', () => {
  const paragraphs = Array.from({ length: 80 }, (_, n) => prose(`p${n}`, 2 + ((n * 7) % 19)));
  const version = () => documentOf(`<h1>Long</h1>${paragraphs.map((text) => `<p>${text}</p>`).join('')}`, 1500);
  let document = version();
  const edits = fc.sample(
    fc.tuple(fc.nat(60), fc.constantFrom('replace', 'insert', 'delete'), fc.integer({ min: 1, max: 20 })),
    { seed: 2, numRuns: 100 },
  );
  for (const [n, [at, kind, sentences]] of edits.entries()) {
    paragraphs.splice(at, Number(kind !== 'insert'), ...(kind === 'delete' ? [] : [prose(`e${n}`, sentences)]));
    const { cut: next, before, after } = recut(document, version(), 1500);
    const missingFrom = (others, from) =>
      from.filter(({ passage }) => !others.some((other) => other.passage.id === passage.id));
    expect(missingFrom(before, after).length).toBeLessThanOrEqual(2);
    expect(missingFrom(after, before).length).toBeLessThanOrEqual(1);
    document = { ...version(), cut: next };
    expect(passagesOf(document)).toEqual(after);
  }
});
