import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { unpack } from '../../model/packed-content.js';
import { typedFieldsShape } from '../../model/typed-fields-schema.js';
import { settingsSchema } from '../../settings/schema.js';
import { readHtml } from './read-html.js';

const settings = settingsSchema.parse({});
const read = (html) =>
  unpack(
    readHtml({ url: 'https://harbour.test/', contentType: 'text/html', bytes: Buffer.from(html) }, settings).content,
  );
const jsonLd = (value) => `<script type=application/ld+json>${JSON.stringify(value)}</script>`;
const PROSE = `<p>${'The ferry leaves the harbour at nine, and it is back before dark with all of the mail that was sent. '.repeat(3)}</p>`;

test.each([
  ['<title>Ferry times - Port of Oslo</title><h1>Ferry times<a href=#t>¶</a></h1>', 'Ferry times'],
  ['<title>Ferry times - Port of Oslo</title><h1>Port of Oslo</h1>', 'Ferry times - Port of Oslo'],
  ['<title>Port of Oslo: Ferry</title><h1><a href=/>Port of Oslo</a></h1>', 'Port of Oslo: Ferry'],
  ['<title>Ferry times – Harbour</title><h1>Welcome</h1>', 'Ferry times'],
  ['<title>Harbour | Ferry times</title>', 'Ferry times'],
  ['<title>Oslo - Kiel</title>', 'Oslo - Kiel'],
])('the title of %s', (html, title) => {
  expect(read(html).title).toBe(title);
});

test.each([
  ['<p>By <b>Ada Berg</b> · 3rd March 2021</p>', 'Ada Berg', '2021-03-03T00:00:00.000Z'],
  [
    '<a href=/author/ada>Ada Berg</a><time datetime=2021-03-03T09:00Z>3 days ago</time>',
    'Ada Berg',
    '2021-03-03T09:00:00.000Z',
  ],
  ['<p>By default the gate is shut</p><p>Generated on March 3, 2021</p>', null, null],
])('the byline %s', (html, author, publishedAt) => {
  expect(read(`<h1>Ferry</h1>${html}${PROSE}`)).toMatchObject({ author, publishedAt });
});

test('a date that ends the page is not taken for its publication', () => {
  expect(read('<h1>Ferry</h1><p>Open</p><p>March 3, 2021</p>').publishedAt).toBe(null);
});

const GERMAN =
  'Die Fähre ist nicht mit dem Zug zu erreichen, und sie wird auch im Winter für eine Woche von der Werft geprüft.';
test.each([
  [PROSE, 'en'],
  [GERMAN, 'de'],
  [`<html lang=en>${GERMAN}`, 'de'],
  [`<html lang=de-AT>${GERMAN}`, 'de-AT'],
  [`<html lang=lb>${GERMAN}`, 'lb'],
  ['<html lang=en>図書館は九時に開きます。日曜日はお休みですので、ご注意ください。', 'ja'],
  ['Ferry 12, pier 4', null],
])('the language of %s', (html, language) => {
  expect(read(html).language).toBe(language);
});

test.each([
  jsonLd({
    '@graph': [
      { '@type': 'Brand', '@id': '#b', name: 'Acme' },
      {
        '@type': 'Product',
        sku: 12,
        image: [{ url: '/k.png' }],
        brand: { '@id': '#b' },
        offers: [{ price: '1299.50', priceCurrency: 'EUR', availability: 'https://schema.org/InStock' }],
      },
    ],
  }),
  `<div itemscope itemtype=https://schema.org/Product><img itemprop=image src=/k.png><b itemprop=sku>12</b>
  <p itemprop=brand itemscope itemtype=https://schema.org/Brand><b itemprop=name>Acme</b></p>
  <p itemprop=offers itemscope itemtype=https://schema.org/Offer><b itemprop=price>1.299,50 €</b>
  <meta itemprop=priceCurrency content=EUR><link itemprop=availability href=https://schema.org/InStock></div>`,
  Object.entries({
    'og:image': '/k.png',
    'product:price:amount': '1,299.50',
    'product:price:currency': 'eur',
    'product:brand': 'Acme',
    'product:retailer_item_id': 12,
    'product:availability': 'in stock',
  })
    .map(([name, value]) => `<meta property=${name} content="${value}">`)
    .join(''),
])('a product has the same fields in every notation (%#)', (html) => {
  const { image, product } = read(html).data;
  expect(image).toBe('https://harbour.test/k.png');
  expect(product).toEqual({ price: 1299.5, currency: 'EUR', sku: '12', brand: 'Acme', availability: 'InStock' });
});

test.each([
  [
    { '@type': 'NewsArticle', keywords: 'a, b', articleSection: ['Sea'] },
    { article: { section: 'Sea', keywords: ['a', 'b'] } },
  ],
  [
    { '@type': 'MusicEvent', startDate: '2025-06-01T20:00+02:00', location: { name: 'Pier' } },
    { event: { startsAt: '2025-06-01T18:00:00.000Z', location: 'Pier' } },
  ],
  [
    { '@type': 'FAQPage', mainEntity: [{ name: 'When?', acceptedAnswer: { text: '<p>At <b>nine</b>.' } }] },
    { faq: [{ question: 'When?', answer: 'At nine.' }] },
  ],
  [
    { '@type': 'QAPage', mainEntity: { name: 'When?', acceptedAnswer: { text: 'Nine', author: { name: 'Ada' } } } },
    { posts: [{ text: 'When?' }, { text: 'Nine', author: 'Ada' }] },
  ],
  [
    {
      '@type': 'BreadcrumbList',
      itemListElement: [
        { position: 2, item: { name: 'B' } },
        { position: 1, name: 'A' },
      ],
    },
    { breadcrumbs: ['A', 'B'] },
  ],
])('the typed fields of %j', (thing, fields) => {
  expect(read(jsonLd(thing)).data).toEqual({ jsonLd: [thing], ...fields });
});

test('whatever the JSON-LD holds, the typed fields have their types', () => {
  const key = fc.constantFrom(
    ...'@id name text offers price image url author mainEntity acceptedAnswer itemListElement position keywords location toString'.split(
      ' ',
    ),
  );
  const { thing } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 1, '', 'a', true),
      fc.array(tie('value'), { maxLength: 2 }),
      tie('thing'),
    ),
    thing: fc.dictionary(key, tie('value'), { maxKeys: 6 }),
  }));
  const type = fc.constantFrom('Product', 'Article', 'Event', 'FAQPage', 'QAPage', 'BreadcrumbList');
  const schema = z.object(typedFieldsShape);
  fc.assert(
    fc.property(type, thing, (name, members) => {
      expect(schema.safeParse(read(jsonLd({ ...members, '@type': name })).data).error).toBeUndefined();
    }),
    { seed: 2, numRuns: 300 },
  );
});
