import { afterAll, expect, test } from 'vitest';
import { CJK_FONTS, cidFont, madePdf } from '../../test/support/made-pdf.js';
import { settingsSchema } from '../settings/schema.js';
import { Extractor } from './extractor.js';

const extractor = new Extractor(settingsSchema.parse({ extractThreads: 1 }));
afterAll(() => extractor.close());

async function textOf(contentType, ...parts) {
  const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { extraction, failure } = await extractor.extract({ url: 'https://a.example/', contentType, bytes });
  return extraction?.content.text ?? failure;
}

/** Node decodes these encodings but cannot write them, so each character's bytes are looked up. */
function encoded(text, encoding) {
  const decoder = new TextDecoder(encoding);
  const codes = new Map();
  for (let code = 0xfefe; code >= 0; code--) {
    const bytes = code > 0xff ? [code >> 8, code & 0xff] : [code];
    codes.set(decoder.decode(Uint8Array.from(bytes)), bytes);
  }
  return Buffer.from([...text].flatMap((character) => codes.get(character)));
}

test.each(CJK_FONTS)('a PDF whose font uses the CMap $cmap gives its text', async ({ cmap, ordering, hex, text }) => {
  expect(await textOf('application/pdf', madePdf(`<${hex}>`, { font: cidFont(cmap, ordering) }))).toBe(text);
});

test.each([
  ['windows-1252', '© 2004 Café'],
  ['windows-1252', 'The fee is £5, or less in the café.'],
  ['windows-1252', 'Die Fähre fährt täglich über den Fluss, außer wenn das Wasser zu hoch ist.'],
  ['windows-1252', 'La marée est très forte à côté du château, où les élèves vont en été.'],
  ['windows-1251', 'Паром ходит через реку каждый день, если вода не стоит слишком высоко.'],
  ['shift_jis', 'フェリーは毎日川を渡りますが、水位が高いときは運休します。'],
  ['gbk', '渡船每天都在这条河上来往，但是水位太高的时候就不开了。'],
  ['euc-kr', '나룻배는 매일 강을 건너지만 물이 너무 높을 때에는 운행하지 않습니다.'],
])('undeclared %s is recognised: %s', async (encoding, text) => {
  const bytes = encoded(text, encoding);
  expect(await textOf('text/plain', bytes)).toBe(text);
  expect(await textOf('text/markdown', bytes)).toBe(text);
  expect(await textOf('text/html', '<!doctype html><html><body><p class="lead">', bytes, '</p>')).toBe(text);
});

test('a declaration wins over a guess, even a late one', async () => {
  const late = `<!--${' '.repeat(2000)}--><meta charset=iso-8859-7><p>`;
  expect(await textOf('text/html', late, [0xe9])).toBe('ι');
  expect(await textOf('text/plain; charset=iso-8859-7', [0xe9])).toBe('ι');
  expect(await textOf('text/plain', Buffer.from('\ufeffwide é', 'utf16le'))).toBe('wide é');
});

test('UTF-8 stays UTF-8 with a stray byte, a cut end, or words about another encoding', async () => {
  expect(await textOf('text/html', '<p>é à ü', [0xff])).toContain('é à ü');
  expect(await textOf('text/plain', 'é', [0xe2, 0x82])).toContain('é');
  const advice = 'Écrivez <meta charset="windows-1251">';
  expect(await textOf('text/plain', advice)).toBe(advice);
});
