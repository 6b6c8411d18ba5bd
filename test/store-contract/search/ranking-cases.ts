import { expect, it } from 'vitest';
import { at, type Start } from '../stand-in.js';
import { indexed, marked, pushOf } from './indexed.js';

const FILLER = 'and so on '.repeat(20);
const many = (count: number, page) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`other${n}`, page(n)]));

export function rankingCases(start: Start) {
  it('ranks by title, heading, URL, frequency, length and rarity', async () => {
    const { expectRanked } = await indexed(start, {
      ...many(12, (n) => `${FILLER} ${n < 6 ? 'moon' : n}`),
      long: `tide ${FILLER.repeat(20)}`,
      once: `tide ${FILLER}`,
      often: `tide and tide and tide ${FILLER}`,
      headed: { html: `<title>Sea</title><p>${FILLER}</p><h2>Tide</h2><p>${FILLER}</p>` },
      titled: ['Tide', FILLER],
      plain: `harbour ${FILLER}`,
      'harbour-map': `harbour ${FILLER}`,
      'harbour-old': FILLER,
      common: `moon and moon and neap ${FILLER}`,
      rare: `neap and neap and moon ${FILLER}`,
    });
    await expectRanked({
      tide: 'titled headed often once long',
      harbour: 'harbour-map plain',
      'neap moon': 'rare common',
    });
  });

  it('ranks by the text of links, for as long as they exist', async () => {
    const link = (to: string, text: string) => ({ html: `<p>${FILLER} <a href="${to}">${text}</a></p>` });
    const { expectRanked, ranked, search, crawler } = await indexed(start, {
      a: `Leave rules ${FILLER}`,
      'b/': {
        html: `<p>Leave rules ${FILLER}</p><h2 id="one">One</h2><p>First</p><h2 id="tw ö">Two</h2><p>Second</p>`,
      },
      x: link('/b/index.html', '<b>leave</b> form'),
      y: link('/b/#tw%20%C3%B6', 'sabbatical_days'),
    });
    await expectRanked({ 'leave rules': 'b/ a', '"sabbatical_days"': 'y' });
    expect((await search('sabbatical_days')).hits.map((hit) => hit.link)).toContain(at('/b/#tw%20%C3%B6'));
    await crawler.enqueue(pushOf('x', 'Nothing'), { kind: 'delete', url: at('/y') });
    expect([await ranked('leave rules'), await ranked('sabbatical_days')]).toEqual([['a', 'b/'], []]);
  });

  it('ranks a page that only lists others below them', async () => {
    const topics = ['Vacuum basics', 'Vacuum tuning', 'Vacuum errors'];
    const { ranked } = await indexed(start, {
      list: {
        html: `<title>Vacuum topics</title>${topics.map((topic, n) => `<h2><a href="/${n}">${topic}</a></h2>`).join('')}`,
      },
      ...topics.map((topic) => [topic, FILLER]),
    });
    expect((await ranked('vacuum')).indexOf('list')).toBe(3);
  });

  it('finds the best of thousands of matches, though it was stored last', async () => {
    const { search, crawler } = await indexed(
      start,
      many(3000, (n) => `pool ${'and so on '.repeat(4)} size ${n}`),
    );
    await crawler.enqueue(
      pushOf('near', `${'and so on '.repeat(5)} pool size`),
      pushOf('often', 'pool and pool and pool'),
    );
    expect(await search('pool size', { limit: 1 })).toMatchObject({ total: 3001, hits: [{ url: at('/near') }] });
    expect(await search('size 1234 -often')).toMatchObject({
      total: 1,
      partial: false,
      hits: [{ url: at('/other1234') }],
    });
    expect(await search('1234 size -pool')).toMatchObject({ total: 0 });
    expect(await search('1234 size 4321')).toMatchObject({ total: 1, partial: true });
    expect(await search('pool', { limit: 1 })).toMatchObject({ total: 3002, hits: [{ url: at('/often') }] });
  });

  it('gives the same order however the hits are paged', async () => {
    const { ranked } = await indexed(
      start,
      many(250, (n) => [n % 7 ? '' : 'Shared', `shared ${'word '.repeat(n % 13)} ${'shared '.repeat(n % 3)} thing`]),
    );
    const pages = await Promise.all(
      [0, 20, 110, 200].map((offset) => ranked('shared thing', { offset, limit: offset ? 90 : 20 })),
    );
    expect(pages.flat()).toEqual(await ranked('shared thing', { limit: 1000 }));
    expect(new Set(pages.flat()).size).toBe(250);
  });

  it('describes a page by its best section, with the others beneath', async () => {
    const html = `<title>Server settings</title><h1>Server settings</h1><p>${FILLER}</p>
      <h2 id="memory">Memory</h2><p>${FILLER} A larger cache needs more buffers. ${FILLER}</p>
      <dl><dt id="shared">shared_buffers (integer)</dt><dd>Sets the <b>size</b> of the cache.</dd></dl><p>Restart afterwards.</p>
      <h2>Disk layout</h2><p>Spindles matter.</p>`;
    const { search } = await indexed(start, { page: { html } });
    const [hit] = (await search('buffers')).hits;
    expect(hit).toMatchObject({
      url: at('/page'),
      link: at('/page#shared'),
      headings: ['Server settings', 'Memory', 'shared_buffers (integer)'],
      snippet: 'shared_buffers (integer) Sets the size of the cache.',
      sections: [
        {
          link: at('/page#memory'),
          headings: ['Server settings', 'Memory'],
          snippet: expect.stringMatching(/^….{30,50}buffers\. .*…$/),
        },
      ],
    });
    expect(marked(hit.sections[0].snippet, hit.sections[0].highlights)).toEqual(['buffers']);
    expect((await search('restart')).hits).toMatchObject([
      { link: at('/page#memory'), snippet: 'Restart afterwards.' },
    ]);
    expect((await search('spindle')).hits).toMatchObject([
      { link: at('/page#:~:text=Disk%20layout'), snippet: 'Spindles matter.', highlights: [[0, 8]] },
    ]);
    expect((await search('setting')).hits).toMatchObject([{ link: at('/page'), titleHighlights: [[7, 15]] }]);
    const [phrase] = (await search('"of the cache"')).hits;
    expect(marked(phrase.snippet, phrase.highlights)).toEqual(['of the cache']);
  });

  it('applies synonyms, boosts and pins as soon as they are set', async () => {
    const { crawler, expectRanked, ranked } = await indexed(start, {
      'old/guide': ['Kubernetes', 'Deploy on kubernetes'],
      'new/guide': 'Deploy on kubernetes',
      short: 'Deploy on k8s',
      leave: 'Ask for leave',
      pricing: 'What it costs',
    });
    await expectRanked({ k8s: 'short', 'time off': '' });
    await crawler.configure({
      synonyms: [
        ['K8s', 'kubernetes'],
        ['time off', 'leave'],
      ],
    });
    await expectRanked({ 'deploy k8s': 'old/guide short new/guide', 'time off': 'leave', '"k8s"': 'short' });
    await crawler.configure({ boosts: [{ pattern: '*/old/*', factor: 0.1 }] });
    await expectRanked({ kubernetes: 'new/guide old/guide' });
    await crawler.configure({
      pins: [{ query: 'Kubernetes!', urls: [at('/pricing'), at('/gone'), at('/new/guide')] }],
    });
    await expectRanked({
      kubernetes: 'pricing new/guide old/guide',
      kubernetse: 'pricing new/guide old/guide',
      'kubernetes deploy': 'old/guide new/guide',
    });
    expect(await ranked('kubernetes', { filter: ['folder=old'] })).toEqual(['old/guide']);
  });

  it('filters, counts facets and sorts by date', async () => {
    const note = (more) => ({ text: 'A release note', ...more });
    const { search, found, ranked } = await indexed(start, {
      'blog/2023/a': note({
        publishedAt: '2023-05-01T10:00:00.000Z',
        type: 'article',
        data: { fields: { tag: ['db', 'ops'] } },
      }),
      'blog/2024/b': note({
        publishedAt: '2024-02-29T23:59:59.000Z',
        type: 'article',
        language: 'de-AT',
        data: { fields: { tag: 'db', type: 'news' } },
      }),
      'docs/c.pdf': note({ contentType: 'application/pdf' }),
      'https://other.test/caf%C3%A9/d': note({ publishedAt: '2024-03-01T00:00:00.000Z' }),
      'docs/e': 'Something else',
    });
    const counts = async (filter: string[]) =>
      Object.fromEntries(
        Object.entries((await search('release', { filter })).facets).map(([field, values]) => [
          field,
          values.map(({ value, count }) => `${value} ${count}`).join(', '),
        ]),
      );
    expect(await counts([])).toEqual({
      folder: '/blog/ 2, /café/ 1, /docs/ 1',
      host: 'site.test 3, other.test 1',
      language: 'en 3, de 1',
      type: 'article 2, other 1, pdf 1',
      date: '2024 2, 2023 1',
      tag: 'db 2, ops 1',
      'fields.type': 'news 1',
    });
    expect(await counts(['folder=/blog/', 'language=en'])).toMatchObject({
      folder: '/blog/ 1, /blog/2023/ 1, /café/ 1, /docs/ 1',
      language: 'de 1, en 1',
      tag: 'db 1, ops 1',
    });
    const filters = {
      'folder=blog/2024': 'blog/2024/b',
      'folder=/blo': '',
      'folder=/caf%C3%A9': 'https://other.test/caf%C3%A9/d',
      'language=DE-de': 'blog/2024/b',
      'type=application/pdf': 'docs/c.pdf',
      'tag=ops&tag=none': 'blog/2023/a',
      'tag=db&date=2024': 'blog/2024/b',
      'date=..2024-02': 'blog/2023/a blog/2024/b',
      'date=2024-02-29..&host=Site.test': 'blog/2024/b',
    };
    for (const [filter, names] of Object.entries(filters))
      expect([filter, await found('release', { filter: filter.split('&') })]).toEqual([filter, names]);
    expect(await found('', { filter: ['folder=docs'] })).toBe('docs/c.pdf docs/e');
    expect(await ranked('release', { sort: 'date' })).toEqual([
      'https://other.test/caf%C3%A9/d',
      'blog/2024/b',
      'blog/2023/a',
      'docs/c.pdf',
    ]);
    for (const [filter, problem] of [
      ['colour=red', 'There are folder, host'],
      ['docs', 'expected FIELD=VALUE'],
      ['date=2023-02-30', 'is not a date'],
    ])
      await expect(search('release', { filter: [filter] })).rejects.toMatchObject({
        name: 'UsageError',
        field: 'filter',
        message: expect.stringContaining(problem),
      });
  });
}
