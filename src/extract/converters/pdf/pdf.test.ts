import { describe, expect, test } from 'vitest';
import { converted, officeFixture } from '../../../../test/support/converted.js';

/** Each page lists what it draws, in order, as `[text, x, distance from the top, size]`. */
function pdfOf(pages, { extra = '', matrix = '1 0 0 1 0 0' } = {}) {
  const font = '<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>';
  const objects = pages.map((drawn, at) => {
    const shown = drawn.map(([text, x, y, size = 10]) => `BT /F ${size} Tf ${x} ${800 - y} Td (${text}) Tj ET`);
    const stream = `${matrix} cm\n${shown.join('\n')}`;
    return `${10 + 2 * at} 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 800 800]/Resources${font}/Contents ${11 + 2 * at} 0 R>> endobj
${11 + 2 * at} 0 obj <</Length ${stream.length}>> stream\n${stream}\nendstream endobj`;
  });
  const kids = pages.map((_, at) => `${10 + 2 * at} 0 R`).join(' ');
  const pdf = `%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[${kids}]/Count ${pages.length}>> endobj\n${objects.join('\n')}\n${extra}\ntrailer <</Root 1 0 R>>\n%%EOF`;
  return Buffer.from(pdf, 'latin1');
}
const column = (lines, x = 50, y = 200) => lines.map((text, at) => [text, x, y + 12 * at]);
const textOf = async (...pages) => (await converted(pdfOf(pages))).text;
const wordsOf = async (...pages) => (await textOf(...pages)).replace(/\s+/g, ' ');
const PICTURE = '3 0 obj <</Subtype/Image/Width 1/Height 1/Length 1>> stream\n0\nendstream endobj';

test('columns from LibreOffice lose their header, footer and hyphens, and the outline gives the headings', async () => {
  const { text, outline, sections } = await converted(officeFixture('columns.pdf'));
  const written = officeFixture('columns.fodt')
    .toString()
    .split('<office:text>')[1]
    .replace(/<[^>]*>/g, '');
  expect(text.split(/\s+/)).toEqual(written.trim().split(/\s+/));
  expect(outline).toEqual(['1 Approach', '2 Moorings', '1 Dredging']);
  expect(sections.find(({ heading }) => heading === 'Dredging').anchor).toBe('page=3');
});

describe('running text', () => {
  const BODIES = [
    'Spring tides run fast.',
    'Neap tides are slow.',
    'Fog comes in May.',
    'Ice is rare.',
    'Gales are not.',
  ];
  const pagesWith = (edge) => BODIES.map((body, at) => [...edge(at + 1), [body, 50, 200]]);

  test.each([
    [
      'a header and a footer',
      (n) => [
        ['Annual report 2024', 50, 40],
        [`Page ${n} of 5`, 300, 770],
      ],
    ],
    ['numbers that do not start at 1', (n) => [[`- ${n + 210} -`, 300, 770]]],
    ['Roman numbers', (n) => [[['i', 'ii', 'iii', 'iv', 'v'][n - 1], 300, 770]]],
    ['facing pages', (n) => [[n % 2 ? 'Tides' : 'Harbour office', n % 2 ? 500 : 50, 40]]],
    [
      'the name of each section',
      (n) => [
        [`On ${'abcde'[n - 1]}`, 50, 40],
        [`${n}`, 550, 40],
      ],
    ],
    [
      'a footer of two lines',
      () => [
        ['Harbour office', 50, 760],
        ['1 Quay Street', 50, 772],
      ],
    ],
  ])('is dropped: %s', async (_, edge) => {
    expect(await textOf(...pagesWith(edge))).toBe(BODIES.join('\n\n'));
  });

  test.each([
    ['numbered headings', (n) => [[`Chapter ${n}`, 50, 60, 18]]],
    ['footnotes', (n) => [[`${n} See part ${'abcde'[n - 1]}.`, 50, 760, 8]]],
    ['sentences', (n) => [[`This is what happens on day ${n}.`, 50, 60]]],
    ['totals', (n) => [[`Total ${n * 70}`, 50, 760]]],
    [
      'the head of a table',
      (n) => ['Berth', `A${n * 7}`, `B${n * 7}`, `C${n * 7}`].map((text, at) => [text, 50, 60 + 20 * at]),
    ],
  ])('is not: %s', async (_, edge) => {
    const text = await textOf(...pagesWith(edge));
    for (const [drawn] of pagesWith(edge).flat()) expect(text).toContain(drawn);
  });

  test('ends at the gap below a header', async () => {
    const pages = pagesWith((n) => [
      ['Annual report', 50, 40],
      [`Question ${n}`, 50, 90],
    ]);
    expect(await textOf(...pages)).toMatch(/^Question 1\n\nSpring tides run fast.\n\nQuestion 2/);
  });

  test('a scan says so even if its pages are stamped, and one that is partly text has a warning', async () => {
    const stamp = [['Scanned with a phone', 50, 780]];
    await expect(converted(pdfOf([stamp, stamp], { extra: PICTURE }))).rejects.toMatchObject({ outcome: 'scanned' });
    const { warnings } = await converted(pdfOf([[['Cover note', 50, 200]], [], []], { extra: PICTURE }));
    expect(warnings).toEqual(['2 pages of the PDF had no text, and may be scanned']);
    expect(await textOf(stamp, stamp)).toContain('Scanned with a phone');
  });
});

describe('reading order', () => {
  const prose = (name) =>
    [
      'begins with a line of words',
      'and goes on for a while in',
      'much the same way until it',
      'comes to its end at last.',
    ].map((line) => `${name} ${line}`);
  const [a, b, c] = ['one', 'two', 'six'].map((name, at) => column(prose(name), 50 + 170 * at));
  const byRows = (...columns) => columns[0].flatMap((_, at) => columns.map((lines) => lines[at]));
  const title = [['A title that is long enough to span the columns', 50, 170, 16]];
  const end = [['A closing line that is also long enough to span the first two columns.', 50, 270]];
  const inOrder = (...parts) =>
    parts
      .flat()
      .map(([text]) => text)
      .join(' ');

  test.each([
    ['in order', [title, a, b, c, end].flat()],
    ['row by row', [title, byRows(a, b, c), end].flat()],
    ['backwards', [end, c, b, a, title].flat()],
  ])('columns that are drawn %s are read one after the other', async (_, page) => {
    expect(await wordsOf(page)).toBe(inOrder(title, a, b, c, end));
  });

  test('so are those of a page that is turned', async () => {
    const { text } = await converted(pdfOf([byRows(a, b)], { matrix: '0 1 -1 0 800 0' }));
    expect(text.replace(/\s+/g, ' ')).toBe(inOrder(a, b));
  });

  test('a title that is drawn last comes first', async () => {
    expect(await wordsOf([...a, ...title])).toBe(inOrder(title, a));
  });

  test('a table is read by rows, even if its cells are prose', async () => {
    const rows = byRows(column(['Outer berth', 'Inner berth', 'Slipway']), column(prose('It').slice(0, 3), 220));
    expect(await textOf(rows)).toMatch(/^Outer berth It begins.*\nInner berth It and.*\nSlipway It much/);
    const cells = [a, b, column(prose('ten'), 50, 260), column(prose('red'), 220, 260)];
    expect(await wordsOf(cells.flat())).toBe(inOrder(...cells));
  });
});

describe('line ends', () => {
  test.each([
    [['the har-', 'bour'], 'the harbour'],
    [['THE HAR-', 'BOUR'], 'THE HARBOUR'],
    [['day-to-', 'day'], 'day-to-day'],
    [['an Anglo-', 'Saxon e-', 'mail on COVID-', '19'], 'an Anglo-Saxon e-mail on COVID-19'],
    [['pre-', 'and post-war'], 'pre- and post-war'],
    [['a co-op is a co-', 'op'], 'a co-op is a co-op'],
    [['the high', 'water'], 'the high water'],
    [['Harbour office', 'Quay Street'], 'Harbour office\nQuay Street'],
  ])('%j read as %j', async (lines, text) => {
    expect(await textOf(column(lines))).toBe(text);
  });

  test('a word is rejoined across columns and pages', async () => {
    const first = [
      ...column(['Enter by the', 'northern side of', 'the outer', 'break-']),
      ...column(['water of the har-'], 300),
    ];
    expect(await textOf([...first, ['1', 300, 770]], column(['bour at dawn.']))).toBe(
      'Enter by the northern side of the outer breakwater of the harbour\n\nat dawn.',
    );
  });
});

test('type sizes give headings, and bullets give items', async () => {
  const page = [
    ['Tides', 50, 100, 20],
    ['Spring', 50, 170, 14],
    ['An area of 4 m', 50, 200],
    ['2', 114.5, 196, 6],
    ['dries out.', 50, 212],
    ['\x95 Wait', 50, 224],
    ['After a gap', 50, 260],
  ];
  const { markdown, title } = await converted(pdfOf([page]));
  expect(markdown).toBe('# Tides\n\n## Spring\n\nAn area of 4 m2 dries out.\n\n- Wait\n\nAfter a gap');
  expect(title).toBe('Tides');
});
