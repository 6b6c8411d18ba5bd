import { expect, test } from 'vitest';
import { sampleDocument } from '../../test/support/sample-document.js';
import { markupOf } from './markup.js';
import { objectOf } from './object.js';

test.each([
  ['<img src=x onerror=run()>', '<p>&lt;img src=x onerror=run()&gt;</p>'],
  ['[a](javascript:run())', '<p>[a](javascript:run())</p>'],
  ['$a_*\\{b\\}_*$ and $$c \\\\ d<e$$', '<p>$a_*\\{b\\}_*$ and $$c \\\\ d&lt;e$$</p>'],
  ['From $5 **or** a\\_b $6', '<p>From $5 <strong>or</strong> a_b $6</p>'],
  ['5$, [a](http://a.test/a_b) or 6$', '<p>5$, <a href="http://a.test/a_b">a</a> or 6$</p>'],
  ['$$ [a](http://a.test/a_b) $$', '<p>$$ <a href="http://a.test/a_b">a</a> $$</p>'],
  ['Set $HOME to `a_b$c`', '<p>Set $HOME to <code>a_b$c</code></p>'],
  ['```sh\na < b\n```', '<pre><code class="language-sh">a &lt; b\n</code></pre>'],
])('the HTML of %j', (markdown, html) => {
  expect(markupOf(markdown).html).toBe(html);
});

test.each([
  [{ price: 0, currency: 'EUR', availability: 'PreOrder' }, '€0.00', true],
  [{ price: 1200, currency: 'JPY', availability: 'SoldOut' }, '¥1,200', false],
  [{ price: 0.125, currency: 'CHF' }, 'CHF 0.125', undefined],
  [{ price: 7, currency: 'US DOLLARS' }, '7.00', undefined],
  [{ sku: 'A' }, undefined, undefined],
])('the offer of %j', (product, offerPrice, availability) => {
  const url = 'https://a.example/';
  const page = { document: sampleDocument(url, { data: { product } }), pageUrl: url, resolvedUrl: url };
  expect(objectOf(page, { name: 'product', fields: [] }, 'job')).toMatchObject({ offerPrice, availability });
});

function articleWith(fields) {
  const url = 'https://a.example/';
  const page = { document: sampleDocument(url, fields), pageUrl: url, resolvedUrl: url };
  return objectOf(page, { name: 'article', fields: [] }, 'job');
}

test('the main image is listed once, though HTML escapes more of its URL', () => {
  const image = 'https://a.example/net[1].png';
  const { images } = articleWith({ markdown: `![A net](${image})`, data: { image } });
  expect(images).toEqual([{ url: image, title: 'A net', primary: true }]);
});

test('a step of a breadcrumb keeps its link if the JSON-LD writes its name with entities or spaces', () => {
  const jsonLd = [{ itemListElement: [{ name: ' Nets &amp;\n ropes', item: '/nets' }] }];
  const { breadcrumb } = articleWith({ data: { breadcrumbs: ['Nets & ropes'], jsonLd } });
  expect(breadcrumb).toEqual([{ name: 'Nets & ropes', link: 'https://a.example/nets' }]);
});
