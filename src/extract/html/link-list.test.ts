import fc from 'fast-check';
import { expect, test } from 'vitest';
import { anchorHashes, numbersOf, openLinkList, parseLinks, targetHash } from '../../model/index.js';
import { settingsSchema } from '../../settings/schema.js';
import { readHtml } from './read-html.js';

const settings = settingsSchema.parse({});
const PROSE = '<p>The harbour office keeps the timetable of every ferry that leaves the north quay.</p>';

function listOf(body, url = 'http://a.test/docs/page') {
  const list = openLinkList(readHtml({ url, contentType: 'text/html', bytes: Buffer.from(body) }, settings).linkList);
  const [around, content] = [list.lines(0, list.around), list.lines(list.around, list.count)].map(parseLinks);
  return { ...list, around, content };
}

test('lists each link once with its text, rel and fragment, and tells the content from what is around it', () => {
  const { around, content, linkedLength, targetOf } = listOf(`<link rel=next href=2><link rel=stylesheet href=s.css>
    <nav><a href=/><img alt="Home page"></a><a href="mailto:a@a.test">Mail</a><iframe src=/map></iframe></nav>
    <main>${PROSE}<p><a href="a|b(1)?x=&amp;y#é&#35;" rel="nofollow  ugc"> Two<br>lines&nbsp;&lt;<script>x</script>\t</a>
    and <a href=b>B</a> or <a href=b>B</a> or <a href=#here id=here>here</a>.</p></main>`);
  expect(around).toEqual([
    { url: 'http://a.test/docs/2', text: '', rel: 'next', fragment: '' },
    { url: 'http://a.test/', text: 'Home page', rel: '', fragment: '' },
    { url: 'http://a.test/map', text: '', rel: '', fragment: '' },
  ]);
  expect(content).toEqual([
    { url: 'http://a.test/docs/a|b(1)?x=&y', text: 'Two lines <', rel: 'nofollow ugc', fragment: 'é#' },
    { url: 'http://a.test/docs/b', text: 'B', rel: '', fragment: '' },
  ]);
  expect([linkedLength, targetOf(4)]).toEqual([13, targetHash('http://a.test/docs/b?utm_source=x')]);
});

test('any text and id come back as the page has them', () => {
  const escaped = (text) => text.replace(/[&<"]/g, (character) => `&#${character.charCodeAt(0)};`);
  const words = fc.array(fc.constantFrom('a', 'Ü', '語', '😀', ' ', '\n', '\t', '&', '<', '"', '%41', '\\'), {
    minLength: 1,
    maxLength: 60,
  });
  fc.assert(
    fc.property(
      words.map((parts) => parts.join('')),
      (text) => {
        const { around, content, anchors } = listOf(`<a href=/x id="${escaped(text)}">${escaped(text)}</a>`);
        expect([...around, ...content].map((link) => link.text)).toEqual([text.replace(/\s+/g, ' ').trim()]);
        expect([...numbersOf(anchors)]).toEqual([anchorHashes(text)[0]]);
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});

test('cuts long text', () => {
  expect(
    listOf(`<nav><a href=/x>${'<b>word</b> '.repeat(5000)}</a></nav><main>${PROSE}</main>`).around[0].text.length,
  ).toBeLessThanOrEqual(200);
});

test('a link that many pages repeat leads where each of them means it to', () => {
  const hrefs = ['a.html', '../b/c.html', '../../../../d', '../e?x=1&amp;y=2', '?q&amp;r', '&period;./f', 'g?h&#38;i'];
  const meant = ['a.html', '../b/c.html', '../../../../d', '../e?x=1&y=2', '?q&r', '../f', 'g?h&i'];
  for (const path of ['/', '/one/p', '/one/q', '/one/two/p', '/one/three/p?s=/t', '/p']) {
    const url = `http://repeated.test${path}`;
    const { content } = listOf(hrefs.map((href) => `<p>To <a href="${href}">there</a></p>`).join(''), url);
    expect(content.map((link) => link.url)).toEqual(meant.map((href) => new URL(href, url).href));
  }
});
