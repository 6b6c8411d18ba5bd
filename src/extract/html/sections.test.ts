import fc from 'fast-check';
import { expect, test } from 'vitest';
import { unpack } from '../../model/packed-content.js';
import { decodeSections, encodeSections, sectionsAfterEdit, sectionsFromMarkdown } from '../../model/sections.js';
import { settingsSchema } from '../../settings/schema.js';
import { readHtml } from './read-html.js';

const settings = settingsSchema.parse({ content: 'page' });
function read(html) {
  const source = { url: 'https://site.test/', contentType: 'text/html', bytes: Buffer.from(html) };
  const content = unpack(readHtml(source, settings).content);
  return { ...content, sections: decodeSections(content.sections) };
}
const outline = (sections) => sections.map(({ level, heading, anchor }) => `${level} ${heading}#${anchor ?? ''}`);

test.each([
  ['its own id', '<section id="s"><h2 id="a">T</h2></section>'],
  ['a container that it opens', '<section id="a"><span id="old"></span><div><h2>T</h2></div></section>'],
  ['a named link before it', '<a name="a"></a>\n<h2>T</h2>'],
  ['a named link inside it', '<div id="page"><h2><a name="a">T</a></h2></div>'],
  ['a span inside it', '<h2><span id="a">T</span></h2>'],
  ['a permalink after it', '<div><h2>T</h2><a id="a" href="#a"></a></div>'],
])('a heading is anchored by %s', (_, html) => {
  expect(outline(read(`<p id="before">Text</p>${html}<p>More</p>`).sections)).toEqual(['2 T#a']);
});

test('terms and anchored rows are entries, and the text after them returns to the heading', () => {
  const { sections } = read(`<h1>Top</h1>
    <dl><dt id="c">class C</dt><dd><dl><dt id="m">m()</dt><dd><dl><dt>Returns:</dt><dd>x</dd></dl></dd></dl><p>Of C</p></dd></dl>
    <p id="block-1">Plain text with an id</p><div class="note"><h3>Note</h3><p>Careful</p></div>
    <table><tr><th>Name</th><th>Use</th></tr><tr id="r"><td>size</td><td>Bytes</td></tr></table>
    <ul><li id="i"><code>--force</code> overwrites</li></ul><h2><img src="x.png" alt=""></h2><p>End</p>`);
  expect(outline(sections)).toEqual([
    '1 Top#',
    '7 class C#c',
    '8 m()#m',
    '8 #',
    '7 #',
    '7 size#r',
    '7 --force#i',
    '7 #',
  ]);
});

test('whatever the markup, each heading starts its line in the text and in the Markdown', () => {
  const tags = 'h1 h2 h3 p ul li dl dt dd blockquote table tr td pre b a code div sup'.split(' ');
  const piece = fc.oneof(
    fc.constantFrom(...tags).map((tag) => `<${tag} id="x">`),
    fc.constantFrom(...tags).map((tag) => `</${tag}>`),
    fc.constantFrom(
      '<br>',
      '<img src="i.png">',
      ' ',
      '\n',
      '<td rowspan=2>',
      '<div class=note>',
      '<math><mi>x</mi></math>',
    ),
    fc.nat(99).map((n) => `wörd${n} `),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 60, size: 'max' }), (pieces) => {
      const { text, markdown, sections } = read(pieces.join(''));
      for (const { heading, line, markdownLine } of sections) {
        expect((text.split('\n')[line] ?? '').startsWith(heading)).toBe(true);
        expect(
          markdown
            .split('\n')
            .slice(0, markdownLine)
            .join()
            .match(/wörd\d+/g),
        ).toEqual(
          text
            .split('\n')
            .slice(0, line)
            .join()
            .match(/wörd\d+/g),
        );
      }
    }),
    { seed: 5, numRuns: 1000 },
  );
});

test('content without sections gets those of its Markdown, and an edit keeps the anchors', () => {
  const content =
    read(`<ol><li><a href="#b">Set_up (1)</a></li></ol><h2 id="b"><code>Set_up</code> (1)</h2><pre># Use\nUse</pre>
    <h3 id="c"><a href="/x_(y)">Use</a></h3><p>Secret</p>`);
  const { text, markdown, sections } = content;
  expect(sectionsFromMarkdown(text, markdown)).toEqual(sections.map((section) => ({ ...section, anchor: null })));
  const edited = { text: `Added\n\n${text}`, markdown: `Added\n\n${markdown}` };
  expect(decodeSections(sectionsAfterEdit(encodeSections(sections), content, edited))).toEqual(
    sections.map((one) => ({ ...one, line: one.line + 2, markdownLine: one.markdownLine + 2 })),
  );
});

test('any anchor and heading are encoded as encodeSections would encode them', () => {
  const name = fc.string({ unit: fc.constantFrom(...'a"\\\b\t\n\v\f\x01\x1f\x7fé\u2028😀'), minLength: 1 });
  fc.assert(
    fc.property(name, (anchor) => {
      const bytes = Buffer.from(`<p>Text</p><h2 id='${anchor}'>A "b" \\ 😀</h2>`);
      expect(readHtml({ url: 'https://site.test/', contentType: 'text/html', bytes }, settings).content.sections).toBe(
        encodeSections([{ level: 2, heading: 'A "b" \\ 😀', anchor, line: 2, markdownLine: 2 }]),
      );
    }),
    { seed: 1 },
  );
});
