import { describe, expect, test } from 'vitest';
import { unpack } from '../../model/packed-content.js';
import { settingsSchema } from '../../settings/schema.js';
import { readHtml } from './read-html.js';

const settings = settingsSchema.parse({});
const textOf = (html) =>
  unpack(readHtml({ url: 'https://site.test/', contentType: 'text/html', bytes: Buffer.from(html) }, settings).content)
    .text;

/** Words that start with KEEP must be in the text, and none that starts with DROP. */
function expectMarkedWords(html) {
  const marked = (text, pattern) => text.match(pattern) ?? [];
  expect(marked(textOf(html), /(?:KEEP|DROP)\w*/g)).toEqual(marked(html, /KEEP\w*/g));
}

const prose = (word, sentences = 3) =>
  `<p>${word} ${'The ferry leaves the harbour at nine, and it is back before dark. '.repeat(sentences)}</p>`;
const ARTICLE = '<meta property=og:type content=article>';
const site = (content) => `<header><a href=/>DROPlogo</a></header><div class=mainNav><a href=/a>DROPmenu</a></div>
  ${content}<div id=cookie-banner>DROPcookies</div><div class=footer>DROPrequest 17</div>`;

describe('an article', () => {
  test('loses its byline, captions, teasers and comments, even longer ones', () => {
    expectMarkedWords(
      `${ARTICLE}<title>DROPtitle | News</title>${site(`<div class="page has-sidebar"><article><h1>DROPtitle</h1>
      <div class=byline>DROPbyline</div>${prose('KEEP1')}<figure><figcaption>DROPcaption</figcaption></figure><h2>KEEP2</h2>${prose('KEEP3')}
      <ul><li><a href=/b>DROPteaser</a></ul><div class=social-embed><blockquote>KEEP4 <a href=/t>post</a></blockquote></div>
      <table><tr><td class=date>KEEP5<td>a<tr><td>b<td>c</table></article>
      <div id=comments>${prose('DROPcomment', 20)}</div></div>`)}`,
    );
  });

  test('keeps all its parts when advertisements split it', () => {
    const part = (word) => `<div><div class=text>${prose(word)}${prose('')}</div></div><div class=ad>DROPad</div>`;
    expectMarkedWords(ARTICLE + site(`<div>${part('KEEP1')}${part('KEEP2')}${part('KEEP3')}</div>`));
  });
});

describe.each([
  ['', ''],
  [', though it claims to be an article', ARTICLE],
])('the whole content area is kept%s', (_, head) => {
  test.each([
    [
      'a manual',
      `<div role=main><h1>KEEP1</h1><section id=navigation><h2>KEEP2 navigation</h2>${prose('KEEP3', 12)}
      <pre><span class=comment>KEEP4</span></pre><ul><li><a href=/x>KEEP5</a></ul></section>
      <section id=comments><h2>Comments KEEP6</h2><dl><dt id=menu>KEEP7<dd>KEEP8</dl><aside class=footnote>KEEP9</aside></section></div>`,
    ],
    [
      'a thread',
      `<main><h1>KEEP</h1>${[20, 1, 0].map((length, n) => `<div class="post bg${n}"><b class=author>KEEPname${n}</b><div class=post-body>${prose(`KEEP${n}`, length)}</div></div>`).join('')}</main>`,
    ],
    [
      'a question with short answers as comments',
      `<main><h1>KEEP</h1><div class=comments>${[1, 2].map((n) => `<div class=comment>${prose(`KEEP${n}`)}</div>`).join('')}</div></main>`,
    ],
    [
      'a listing',
      `<main>${[1, 2, 3].map((n) => `<article><header><a href=/${n}>KEEPlink${n}</a> <time>May</time></header>${prose(`KEEP${n}`, 2 * n)}</article>`).join('')}</main>`,
    ],
    [
      'a product',
      `<main><h1>KEEP1</h1><form><b>KEEP2 €19</b></form><div class=description>${prose('KEEP3')}</div>
      <div role=tabpanel hidden>KEEP4</div><ul><li>KEEP5 steel<li>1.5 litres</ul><div style="display: none">DROPhidden</div></main>`,
    ],
  ])('for %s', (_, content) => {
    expectMarkedWords(head + site(content));
  });
});

test.each([
  ['a tiny page', 'KEEP'],
  ['a page of links', site('<a href=/1>KEEP1</a> <a href=/2>KEEP2</a>')],
  ['a page of navigation alone', '<nav><a href=/1>KEEP</a></nav><footer>DROP</footer>'],
  ['a header that holds the heading', `<header><h1>KEEP1</h1></header>${prose('KEEP2')}`],
  [
    'a wrapper named for its sidebar',
    site(`<div class=sidebar-layout>${prose('KEEP', 6)}<div class=sidebar>DROP</div></div>`),
  ],
  ['a page hidden until its script runs', site(`<main></main><div hidden>${prose('KEEP', 6)}</div>`)],
  ['content for readers without scripts', `<div id=app></div><noscript>${prose('KEEP', 8)}</noscript>`],
  [
    'a notice about scripts',
    '<noscript>DROP</noscript><p>KEEP<svg><text>DROP</text></svg><select><option>DROP</select>',
  ],
  ['a footer inside the content area', '<main><div><p>KEEP</p><p class=main-footer>DROP in 0.02 s</p></div></main>'],
  ['a long footer under a short page', `<p>KEEP</p><footer>${prose('DROP', 8)}</footer>`],
])('%s', (_, html) => {
  expectMarkedWords(html);
});
