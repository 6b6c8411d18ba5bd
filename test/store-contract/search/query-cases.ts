import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { Start } from '../stand-in.js';
import { indexed, marked } from './indexed.js';

export function queryCases(start: Start) {
  it('needs every word, and keeps phrases, prefixes and exclusions exact', async () => {
    const { expectFound } = await indexed(start, {
      a: 'The quick brown fox.',
      b: 'Brown, quick foxes!',
      c: ['Quick', 'Brown bears use -Xmx and java.util.List'],
    });
    await expectFound({
      'QUICK brown': 'a b c',
      'brown bears': 'c',
      'the bears': 'c',
      '"quick brown"': 'a',
      '“quick brown': 'a',
      '"fox"': 'a',
      '"quick brwon"': '',
      'fox*': 'a b',
      'ox*': '',
      the: 'a',
      'brown -fox': 'b c',
      'brown -fox*': 'c',
      'brown -"quick brown"': 'b c',
      'quick -bears -the': 'b',
      'bears -brown': '',
      '-bears': 'a b',
      'java.util.List': 'c',
      'java.ut*': 'c',
      '-Xmx': 'c',
      '': '',
      '"': '',
      "' \\ _ \0": '',
      '(bears)': 'c',
    });
  });

  it('folds case and accents, and prefers the spelling that was typed', async () => {
    const { expectFound, expectRanked } = await indexed(start, {
      a: 'Größe des Cafés',
      b: 'Ελλάδα ｆｕｌｌ ﬁne',
      c: 'हिन्दी भाषा',
      d: 'résumé',
      e: 'resume',
      f: 'Zu\u0308rich',
    });
    await expectFound({
      grosse: 'a',
      CAFÉS: 'a',
      '"des cafes"': 'a',
      ΕΛΛΑΔΑ: 'b',
      'ελλ*': 'b',
      'full fine': 'b',
      भाषा: 'c',
      Zürich: 'f',
    });
    await expectRanked({ 'résumé ': 'd e', 'resume ': 'e d' });
  });

  it('segments Chinese, Japanese and Thai, and ranks a word before the same characters across two words', async () => {
    const { expectFound, expectRanked, search } = await indexed(start, {
      tokyo: { text: '東京都の天気予報', language: 'ja' },
      kyoto: { text: '京都のお寺を見に行きます', language: 'ja' },
      pool: { text: '如何配置数据库的连接数量', language: 'zh' },
      thai: { text: 'ฉันชอบกินข้าวผัดที่กรุงเทพ', language: 'th' },
      korean: { text: '서울에서 만나요', language: 'ko' },
    });
    await expectFound({
      東京: 'tokyo',
      東京の天気: 'tokyo',
      数据库连接: 'pool',
      ข้าวผัด: 'thai',
      กรุงเทพกินข้าว: 'thai',
      서울: 'korean',
      '"京東"': '',
    });
    await expectRanked({ 京都: 'kyoto tokyo' });
    const [hit] = (await search('天気')).hits;
    expect(marked(hit.snippet, hit.highlights)).toEqual(['天気']);
  });

  it("stems by each document's language, and puts the exact form first", async () => {
    const { expectFound, expectRanked } = await indexed(start, {
      plain: 'Run vacuum nightly',
      inflected: 'Try vacuuming nightly',
      french: { text: 'Les chevaux ont été créés', language: 'fr-CA' },
      german: { text: 'Alte Häuser', language: 'de' },
      spanish: { text: 'Más información', language: 'es' },
      russian: { text: 'Полка с книгами', language: 'ru' },
      arabic: { text: 'قرأت الكتاب', language: 'ar' },
      // The English stemmer would take this for a plural.
      finnish: { text: 'Iso kauppa ja kangas', language: 'fi' },
      undeclared: { text: 'Possibilities', language: null },
    });
    await expectRanked({ vacuuming: 'inflected plain', 'vacuum ': 'plain inflected' });
    await expectFound({
      tries: 'inflected',
      running: 'plain',
      cheval: 'french',
      créer: 'french',
      'haus ': 'german',
      informaciones: 'spanish',
      книги: 'russian',
      كتاب: 'arabic',
      possible: 'undeclared',
      kauppaing: '',
      'nightly -vacuum': 'inflected',
    });
  });

  it('matches identifiers whole and by their parts', async () => {
    const { expectFound, expectRanked, search } = await indexed(start, {
      c: 'Written in C for speed',
      cpp: 'Written in C++ for speed',
      sharp: 'Written in C# on .NET',
      setting: 'Raise max_connections first',
      prose: 'At most max connections stay',
      apart: 'The max of all our connections',
      map: 'A ConcurrentHashMap is safe',
      words: 'A hash map is safe',
      gather: 'Call asyncio.gather now',
      module: ['asyncio', 'Call gather now'],
    });
    await expectFound({
      'C++': 'cpp',
      'c#': 'sharp',
      '.net': 'sharp',
      max_conn: 'prose setting',
      concurrenthashmap: 'map',
      HashMap: 'map words',
      'concurrent map': 'map',
      'safe -map': 'map',
      '"hash map"': 'words',
      'connections ': 'apart prose setting',
      'asyncio.gather': 'gather module',
      all_max: 'apart',
    });
    await expectRanked({ C: 'c cpp sharp', max_connections: 'setting prose', 'hash map': 'words map' });
    const [hit] = (await search('max_connections')).hits;
    expect(marked(hit.snippet, hit.highlights)).toEqual(['max_connections']);
  });

  it('finds options and operators, and tells an option from an exclusion', async () => {
    const { expectRanked, expectFound } = await indexed(start, {
      dump: {
        html: '<h1>pg_dump</h1><dl><dt>-j njobs</dt><dt>--jobs=njobs</dt><dd>Run in parallel.</dd><dt>-verbose</dt><dd>Talk.</dd></dl>',
      },
      upper: 'Give pg_dump -J to compress',
      other: 'Run pg_dump with a thread and no verbose log',
      jar: 'Start it with java -jar app',
      java: 'A java thread',
      json: "Use data->>'name' for text",
      arrow: "Use data->'name' for JSON, and a || b to join",
    });
    await expectRanked({ 'pg_dump -j': 'dump upper', '--jobs': 'dump' });
    await expectFound({
      '->>': 'json',
      '->': 'arrow',
      '||': 'arrow',
      '"-J"': 'upper',
      'pg_dump -verbose': 'dump other',
      'pg_dump -"verbose"': 'upper',
      'java -jar': 'jar',
      'java -thread': 'jar',
      'start -jar': '',
    });
  });

  it('forgives typos, and says what it searched for', async () => {
    const { search, crawler } = await indexed(start, {
      a: 'Configure the connection pool with max_connections',
      b: 'A stable release',
      c: 'A stable branch',
      d: 'The staple diet, and a join in build7x',
    });
    const corrections = {
      conection: 'connection',
      'Confgiure the pool': 'configure the pool',
      'konnection pool': 'connection pool',
      'connnectoin ': 'connection',
      max_conections: 'max_connections',
      stacle: 'stable',
      'stacle diet': 'staple diet',
      jion: 'join',
      confgiu: 'configu',
    };
    for (const [typed, corrected] of Object.entries(corrections)) {
      const result = await search(typed);
      expect([typed, result.corrected, result.total > 0]).toEqual([typed, corrected, true]);
    }
    for (const typed of ['staple', 'connec']) expect(await search(typed)).toMatchObject({ corrected: null, total: 1 });
    await crawler.enqueue({ kind: 'delete', url: 'https://site.test/c' });
    for (const typed of ['build8x', 'coin', 'brunch', '"conection"'])
      expect(await search(typed)).toMatchObject({ corrected: null, total: 0 });
  });

  it('completes the last word only, after the pages that have it as it is', async () => {
    const { expectRanked } = await indexed(start, {
      long: 'A catalogue of tools, item10',
      short: 'A cat with no tools, item1',
    });
    await expectRanked({
      cat: 'short long',
      'cat ': 'short',
      'tools catal': 'long',
      to: 'long short',
      item1: 'short',
      'ca ': '',
    });
  });

  it('ranks by the most telling words when no page has them all', async () => {
    const common = Object.fromEntries(
      Array.from({ length: 8 }, (_, n) => [`other${n}`, `How do I use the server, part ${n}`]),
    );
    const { search, ranked } = await indexed(start, {
      ...common,
      answer: 'Certificates are renewed monthly',
      half: 'Certificates of the server',
    });
    expect(await ranked('How do I renew the certificates of my server?')).toEqual(['answer', 'half']);
    expect(await search('renew certificates server')).toMatchObject({ partial: true, total: 2 });
    expect(await search('certificates server')).toMatchObject({ partial: false, total: 1 });
    expect(await ranked('"renewed monthly" server qqqq')).toEqual(['answer']);
    expect(await search('qqqq wwww')).toMatchObject({ partial: false, total: 0 });
  });

  it('finds phrases at any depth, in documents of any vocabulary', async () => {
    const vocabulary = Array.from({ length: 200_000 }, (_, i) => `word${i}`).join(' ');
    const long = 'z'.repeat(5000);
    const { found } = await indexed(start, {
      deep: `${'東 の 京 needle and thread '.repeat(8000)} 東京 needle thread`,
      wide: `${vocabulary} ${long}a`,
      long: `${long}b ${'a𠮷'.repeat(3)} x${'𐐨'.repeat(600)}`,
    });
    const cases = {
      '"東京"': 'deep',
      '"needle thread"': 'deep',
      word199999: 'wide',
      '"word150000 word150001"': 'wide',
    };
    for (const [query, names] of Object.entries(cases)) expect([query, await found(query)]).toEqual([query, names]);
    expect([await found('absent'), await found('zzz*'), await found(`${'z'.repeat(40)} `)]).toEqual([
      '',
      'long wide',
      '',
    ]);
    expect(await found(`x${'𐐨'.repeat(600)}`)).toBe('long');
  });

  it('takes any text as a document and as a query', async () => {
    const pieces = fc.oneof(
      fc.string({ unit: 'binary', maxLength: 5 }),
      fc.constantFrom(...'a -x _ . ++ -- # 東京 Ab é * ( \n'.split(' '), ' '),
    );
    const texts = fc
      .sample(fc.array(pieces, { maxLength: 25, size: 'max' }), { seed: 7, numRuns: 80 })
      .map((parts) => parts.join('').replace(/["“”„\0]/g, ' '));
    const { ranked, search } = await indexed(
      start,
      Object.fromEntries(texts.map((text, i) => [i, { title: text, text: `start ${text} end`, sections: '[]' }])),
    );
    for (const [i, text] of texts.entries()) {
      expect(await ranked(`"start ${text} end"`), text).toContain(String(i));
      for (const { snippet, highlights, title, titleHighlights } of (await search(text, { limit: 5 })).hits) {
        expect(snippet.isWellFormed()).toBe(true);
        for (const [within, offsets] of [
          [snippet, highlights.flat()],
          [title, titleHighlights.flat()],
        ])
          expect([...offsets, within.length]).toEqual([...offsets, within.length].sort((a, b) => a - b));
      }
    }
  });
}
