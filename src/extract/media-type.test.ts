import { expect, test } from 'vitest';
import { mediaTypeOf, wantsType } from './media-type.js';

const GENERIC = 'application/octet-stream';

test.each([
  ['Text/HTML; charset=utf-8', '/a.zip', true],
  ['application/xhtml+xml', '/', true],
  ['application/pdf', '/', true],
  ['text/markdown', '/', true],
  ['image/png, text/html', '/', true],
  ['image/png', '/a.html', false],
  ['text/xml', '/', false],
  ['application/xml', '/', false],
  ['text/css', '/', false],
  [undefined, '/', true],
  ['nonsense', '/', true],
  [GENERIC, '/report.pdf', true],
  [GENERIC, '/get?file=a.zip', true],
  [GENERIC, '/release.tar.GZ?v=1', false],
  [undefined, '/photo.jpg', false],
  [GENERIC, '/talk.pptx', true],
  [GENERIC, '/old.xls', false],
  ['application/zip', '/fees.XLSX', true],
  ['application/x-zip-compressed', '/download?id=4', true],
  ['application/zip', '/source.zip', false],
  ['application/zip', '/get?file=source.zip', false],
  ['application/gzip', '/download', false],
  ['application/vnd.ms-excel', '/export', true],
  ['application/vnd.ms-excel', '/export.csv', false],
  ['application/vnd.ms-excel.sheet.macroEnabled.12', '/export', true],
  ['application/json', '/get?file=report.pdf', true],
])('wantsType(%s, %s) is %s', (contentType, path, wanted) => {
  expect(wantsType(contentType, `https://site.example${path}`)).toBe(wanted);
});

test.each([
  [undefined, '/', '\xef\xbb\xbf\n<!DOCTYPE html>', 'html'],
  [undefined, '/', '\xff\xfe<\0p\0>\0', 'html'],
  [undefined, '/', '<?xml version="1.0"?><html xmlns="x">', 'html'],
  [undefined, '/a.html', 'Words before any tag', 'html'],
  [undefined, '/a.md', '<p align="center">', 'markdown'],
  [undefined, '/a.txt', '<html>', 'text'],
  [undefined, '/LICENSE', 'Words', 'text'],
  [undefined, '/', '<?xml version="1.0"?><note>', 'xml'],
  [undefined, '/a.pdf', '<html>Please sign in', 'html'],
  [undefined, '/a.pdf', '\0\0junk', 'pdf'],
  [undefined, '/a.xml', '<article>', 'xml'],
  [undefined, '/a.json', '{}', undefined],
  [GENERIC, '/', '%PDF-1.7', 'pdf'],
  [GENERIC, '/a.xlsx', 'PK\x03\x04 cut short', 'xlsx'],
  [GENERIC, '/', 'PK\x03\x04 cut short', undefined],
  ['text/html', '/', '\xef\xbb\xbf\r\n%PDF-1.7', 'pdf'],
  ['application/msword', '/a.doc', '{\\rtf1', 'rtf'],
  ['application/msword', '/a.doc', '<html xmlns:w="word">', 'html'],
  [GENERIC, '/', '\x89PNG\r\n\x1a\n', undefined],
  ['text/html', '/', '%PDF-1.7', 'pdf'],
  ['text/html', '/', '\x1f\x8b\x08\0', undefined],
  ['text/markdown', '/', '\x28\xb5\x2f\xfd', undefined],
  ['text/html', '/a.md', '# Words', 'html'],
  ['text/plain', '/', '<html>', 'text'],
  ['text/plain', '/README.md', '# Words', 'markdown'],
  ['text/plain', '/', '\x7fELF\x02\x01', undefined],
  ['text/plain; charset=utf-16le', '/', 'a\0b\0', 'text'],
])('%s at %s holding %j is read as %s', (contentType, path, content, format) => {
  const source = { url: `https://site.example${path}`, contentType, bytes: Buffer.from(content, 'latin1') };
  expect(mediaTypeOf(source).format).toBe(format);
});
