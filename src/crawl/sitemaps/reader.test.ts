import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MAX_SITEMAP_BYTES, readSitemap } from './reader.js';

const S = 'https://site.example';
const urlset = (...paths) => `<urlset>${paths.map((path) => `<url><loc>${S}${path}</loc></url>`).join('')}</urlset>`;

async function* cut(content, size = 1 << 20) {
  const bytes = Buffer.from(content);
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

async function drain(chunks, batches = []) {
  const reader = readSitemap(chunks, `${S}/maps/all.xml`);
  for (;;) {
    const { done, value } = await reader.next();
    if (!done) batches.push(value);
    else
      return { ...value, batches, entries: batches.flat(), paths: batches.flat().map(({ url }) => url.replace(S, '')) };
  }
}
const read = (content, size) => drain(cut(content, size));

describe.each([
  ['XML', urlset('/a', '/é?x=1&amp;y=2')],
  ['a bare ampersand', urlset('/a', '/é?x=1&y=2')],
  [
    'padding and CDATA',
    `\n\n<?xml version="1.0"?><!-- c --><urlset><url><loc>\n ${S}/a\n</loc></url><url><loc><![CDATA[${S}/é?x=1&y=2]]></loc></url></urlset>`,
  ],
  ['prefixes', urlset('/a', '/é?x=1&amp;y=2').replace(/<(\/?)/g, '<$1sm:')],
  ['PHP warnings', `<br />\n<b>Warning</b>: in <b>map.php</b><br />${urlset('/a', '/é?x=1&amp;y=2')}`],
  ['relative locations', '<urlset><url><loc>/a</loc></url><url><loc>../é?x=1&amp;y=2</loc></url></urlset>'],
  [
    'extensions',
    `<urlset><url><image:image><image:loc>${S}/i.png</image:loc></image:image><video:loc>${S}/v</video:loc><loc>${S}/a</loc></url><url><image><loc>${S}/j.png</loc></image><loc>${S}/é?x=1&amp;y=2</loc></url></urlset>`,
  ],
  ['Latin-1', Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${urlset('/a', '/é?x=1&amp;y=2')}`, 'latin1')],
  ['UTF-16', Buffer.from(`\uFEFF${urlset('/a', '/é?x=1&amp;y=2')}`, 'utf16le')],
  ['text', `\uFEFF# pages\r\n${S}/a\r\n\r\n  ${S}/é?x=1&y=2`],
  [
    'RSS',
    `<rss><channel><link>${S}/</link><item><atom:link href="${S}/self"/><guid>${S}/?p=1</guid><link>${S}/a</link></item><item><guid>${S}/é?x=1&amp;y=2</guid></item></channel></rss>`,
  ],
  [
    'RSS 1.0',
    `<rdf:RDF><channel><link>${S}/</link></channel><item><link>${S}/a</link></item><item><link>${S}/é?x=1&amp;y=2</link></item></rdf:RDF>`,
  ],
  [
    'Atom',
    `<feed><link href="${S}/"/><entry><link rel="edit" href="/edit"/><link href="/a"/></entry><entry><link rel="alternate" href="${S}/é?x=1&amp;y=2"/></entry></feed>`,
  ],
])('%s', (_, content) => {
  test.each([
    ['whole', content, undefined],
    ['byte by byte', content, 1],
    ['gzipped', gzipSync(content), 1],
  ])('%s', async (_, bytes, size) => {
    expect(await read(bytes, size)).toMatchObject({ paths: ['/a', '/%C3%A9?x=1&y=2'], warnings: [], recognised: true });
  });
});

test("an index's children are sitemaps, with or without loc", async () => {
  const { entries } = await read(
    `<sitemapindex><sitemap><loc>${S}/1</loc></sitemap><sitemap> ${S}/2 </sitemap></sitemapindex>`,
  );
  expect(entries).toEqual([1, 2].map((n) => ({ url: `${S}/${n}`, lastmod: null, sitemap: true })));
});

test.each([
  ['2024-03-05', Date.UTC(2024, 2, 5)],
  ['2024-03-05T10:30+02:00', Date.UTC(2024, 2, 5, 8, 30)],
  ['2024-03-05 10:30:00', Date.UTC(2024, 2, 5, 10, 30)],
  ['Tue, 05 Mar 2024 10:30:00 GMT', Date.UTC(2024, 2, 5, 10, 30)],
  ['version 2', null],
  ['2024-13-45', null],
])('lastmod %s', async (written, lastmod) => {
  const { entries } = await read(`<urlset><url><lastmod>${written}</lastmod><loc>${S}/</loc></url></urlset>`);
  expect(entries).toEqual([{ url: `${S}/`, lastmod, sitemap: false }]);
});

test.each(['', 'Not found', `<!doctype html><html><body>${urlset('/a')}\n${S}/b\n</body></html>`, '{"error":404}'])(
  '%j is no sitemap',
  async (content) => {
    expect(await read(content)).toMatchObject({ entries: [], warnings: [], recognised: false });
  },
);

test('unusable entries are counted', async () => {
  const locations = ['mailto:a@site.example', '', `${S}/${'x'.repeat(9000)}`, `${S}/a`];
  const result = await read(`<urlset>${locations.map((loc) => `<url><loc>${loc}</loc></url>`).join('')}</urlset>`);
  expect(result).toMatchObject({ paths: ['/a'], warnings: [expect.stringContaining('3 entries')] });
});

describe('input that ends early gives no half of a URL', () => {
  test('XML', async () => {
    const result = await read(urlset('/a', '/long').split('ng</loc>')[0]);
    expect(result).toMatchObject({ paths: ['/a'], warnings: [expect.stringContaining('closing tag')] });
  });

  test('gzip', async () => {
    const zipped = gzipSync(Array.from({ length: 20_000 }, (_, n) => `${S}/${n}/end\n`).join(''));
    const { paths, warnings } = await read(zipped.subarray(0, zipped.length / 2));
    expect(paths.length).toBeGreaterThan(5000);
    expect(paths.filter((path) => !path.endsWith('/end'))).toEqual([]);
    expect(warnings).toEqual([expect.stringContaining('gzip')]);
  });

  test("a failed download, whose error is the caller's to handle", async () => {
    async function* failing() {
      yield Buffer.from(`${S}/a\n${S}/lo`);
      throw new Error('reset');
    }
    const batches = [];
    await expect(drain(failing(), batches)).rejects.toThrow('reset');
    expect(batches.flat().map(({ url }) => url)).toEqual([`${S}/a`]);
  });
});

describe('limits', () => {
  function endless(start, repeated) {
    const source = { closed: false, sent: 0 };
    source.chunks = (async function* () {
      try {
        yield Buffer.from(start);
        for (const chunk = Buffer.from(repeated); ; source.sent += chunk.length) yield chunk;
      } finally {
        source.closed = true;
      }
    })();
    return source;
  }
  const entry = `<url><loc>${S}/a</loc></url>`;

  test('50,000 URLs are read without a warning, in batches', async () => {
    const { batches, warnings } = await read(`${S}/a\n`.repeat(50_000));
    expect(batches.map((batch) => batch.length)).toEqual(Array(50).fill(1000));
    expect(warnings).toEqual([]);
  });

  test.each([
    ['50,000 URLs', '<urlset>', entry.repeat(500), 50_000],
    ['50 MB', `${S}/a\n`, ' '.repeat(1 << 20), 1],
    ['nests', `<urlset>${entry}`, '<a>'.repeat(9000), 1],
    ['4 MB', `<urlset>${entry}<!--`, 'x'.repeat(1 << 16), 1],
  ])('endless input stops with a warning about "%s"', async (warning, start, repeated, count) => {
    const source = endless(start, repeated);
    const { entries, warnings } = await drain(source.chunks);
    expect([entries.length, warnings]).toEqual([count, [expect.stringContaining(warning)]]);
    await expect.poll(() => source.closed).toBe(true);
  });

  test('the size counts after decompression', async () => {
    const result = await read(gzipSync(`${S}/a${'\n'.repeat(MAX_SITEMAP_BYTES)}${S}/b\n`, { level: 1 }));
    expect(result).toMatchObject({ paths: ['/a'], warnings: [expect.stringContaining('50 MB')] });
  });

  test.each([
    ['plain', (text) => text],
    ['gzipped', (text) => gzipSync(text, { level: 0 })],
  ])('a %s source is read no faster than its batches are taken, and is closed', async (_, pack) => {
    const source = endless(pack('<urlset>'), pack(entry.repeat(500)));
    for await (const _batch of readSitemap(source.chunks, S)) break;
    await expect.poll(() => source.closed).toBe(true);
    expect(source.sent).toBeLessThan(1 << 20);
  });
});

test('any bytes give http(s) URLs or nothing, however they are cut', async () => {
  const words = [
    '<url>',
    '</url>',
    '<loc>',
    '</loc>',
    '<![CDATA[',
    ']]>',
    '<!--',
    '&#',
    '\n',
    `${S}/`,
    urlset('/a').slice(8, -9),
  ];
  const piece = fc.oneof(
    fc.uint8Array(),
    fc.constantFrom(...words).map((word) => Buffer.from(word)),
  );
  const start = fc.constantFrom('', '<urlset>', '<feed><entry>', '\x1f\x8b\x08', `${S}\n`);
  await fc.assert(
    fc.asyncProperty(
      start,
      fc.array(piece, { maxLength: 150, size: 'max' }),
      fc.integer({ min: 1, max: 99 }),
      async (first, pieces, size) => {
        const bytes = Buffer.concat([Buffer.from(first, 'latin1'), ...pieces]);
        const { entries } = await read(bytes);
        expect(entries.filter(({ url }) => !/^https?:\/\//.test(url))).toEqual([]);
        expect((await read(bytes, size)).entries).toEqual(entries);
      },
    ),
    { seed: 3, numRuns: 300 },
  );
});

test('the translations of a page are listed once, and its other links are not', async () => {
  const entry = (path) => `<url><loc>${S}${path}</loc><x:link rel="alternate" hreflang="sv" href="/sv/"/>
    <x:link rel="alternate" hreflang="en" href="${S}${path}"/><x:link rel="alternate" media="print" href="/print"/></url>`;
  expect((await read(`<urlset>${entry('/a')}${entry('/b')}</urlset>`)).paths).toEqual(['/a', '/sv/', '/b']);
});
