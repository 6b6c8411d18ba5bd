import { asBuffer } from '../model/index.js';
import type { Source } from './extraction.js';
import { DOCX_TYPE, FORMATS, type Format } from './formats.js';

interface MediaType {
  /** The name has no parameters. */
  name: string;
  format: Format | undefined;
}

const HTML = 'text/html';
const XHTML = 'application/xhtml+xml';
const PDF = 'application/pdf';
const TEXT = 'text/plain';
const MARKDOWN = 'text/markdown';
const BINARY = 'application/octet-stream';

const BY_MEDIA_TYPE = new Map<string, Format>();
const BY_EXTENSION = new Map([['xhtml', XHTML]]);
for (const [format, { mediaTypes, extensions }] of Object.entries(FORMATS)) {
  for (const name of mediaTypes) BY_MEDIA_TYPE.set(name, format as Format);
  for (const extension of extensions) BY_EXTENSION.set(extension, mediaTypes[0] ?? BINARY);
}

const GENERIC =
  /^(|\*\/\*|unknown\/unknown|\w+\/octet-?stream|application\/(unknown|binary|(x-|force-)?download|x-unknown))$/;

const NOT_DOCUMENTS = new Set(
  `7z aac apk avi avif bin bmp bz2 class css db deb dll dmg doc dylib eot epub exe flac flv gif gz heic ico img iso jar jpeg
  jpg js json m4a m4v map mjs mkv mov mp3 mp4 mpeg mpg msi odp ods odt ogg ogv otf parquet pkg png ppt pptx ps psd rar rpm
  rtf so sqlite svg swf tar tgz tif tiff ttf war wasm wav webm webp whl wmv woff woff2 xls xlsx xz zip zst`.split(
    /\s+/,
  ),
);

/** Browsers recognise HTML by most of these tags, and old or hand-written pages start with the others. */
const HTML_START =
  /^<(!doctype\s+html|html|head|script|iframe|h[1-6]|div|font|table|a|style|title|b|body|br|p|meta|link|main|article|section|ul|center|frameset)[\s>/]|^<!--/i;

/** These signatures, in hex, identify compressed data that a server has labelled wrongly or not at all. */
const COMPRESSED: [start: string, name: string][] = [
  ['1f8b08', 'application/gzip'],
  ['28b52ffd', 'application/zstd'],
  ['1f9d', 'application/x-compress'],
  ['fd377a585a00', 'application/x-xz'],
];

/** Returns '' if the header holds no media type. The last of repeated headers counts, as in browsers. */
function declaredType(contentType = ''): string {
  const names = contentType.toLowerCase().match(/(?<=^|,)\s*[\w*.+-]+\/[\w*.+-]+/g);
  return names?.at(-1)?.trim() ?? '';
}

const extensionOf = (url: string): string =>
  /\.(\w{1,8})$/.exec(URL.parse(url)?.pathname ?? '')?.[1]?.toLowerCase() ?? '';

/** Tells whether a reply with this header is worth downloading. XML is read only when it is pushed or a local file. */
export function wantsType(contentType: string | undefined, url: string): boolean {
  const declared = declaredType(contentType);
  if (!GENERIC.test(declared)) return (BY_MEDIA_TYPE.get(declared) ?? 'xml') !== 'xml';
  const extension = extensionOf(url);
  return extension !== 'xml' && !NOT_DOCUMENTS.has(extension);
}

/** Applies the WHATWG test for binary data. UTF-16 would fail the test, so its byte order marks are checked first. */
function isBinary(head: Buffer): boolean {
  if (/^(fffe|feff)/.test(head.toString('hex', 0, 2))) return false;
  return head.some((byte) => byte < 0x20 && ![0x09, 0x0a, 0x0c, 0x0d, 0x1b].includes(byte));
}

function sniff(bytes: Buffer, url: string): string {
  const extension = extensionOf(url);
  const hinted = BY_EXTENSION.get(extension);
  const head = bytes.subarray(0, 1445);
  const start = head
    .toString('latin1')
    .replaceAll('\0', '')
    .replace(/^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*/, '');
  if (start.startsWith('PK\x03\x04'))
    return hinted === DOCX_TYPE || bytes.includes('word/document') ? DOCX_TYPE : 'application/zip';
  if (hinted === HTML || hinted === XHTML) return /^[^<]/.test(start) && isBinary(head) ? BINARY : hinted;
  if (hinted === MARKDOWN || hinted === TEXT) return isBinary(head) ? BINARY : hinted;
  if (extension !== 'xml' && HTML_START.test(start)) return HTML;
  if (start.startsWith('<?xml') && /<(!doctype\s+)?html[\s>]/i.test(start)) return XHTML;
  if (hinted) return hinted;
  if (isBinary(head) || NOT_DOCUMENTS.has(extension)) return BINARY;
  return start.startsWith('<?xml') ? 'application/xml' : TEXT;
}

function nameOf({ url, contentType, bytes }: Source): string {
  const buffer = asBuffer(bytes);
  const declared = declaredType(contentType);
  // Download scripts often leave their platform's default type on a PDF.
  if (buffer.toString('latin1', 0, 5) === '%PDF-') return PDF;
  const start = buffer.toString('hex', 0, 6);
  for (const [magic, name] of COMPRESSED) if (start.startsWith(magic)) return name;
  if (GENERIC.test(declared)) return sniff(buffer, url);
  if (declared !== TEXT) return declared;
  // Servers send text/plain for any unknown type. It is never taken for HTML, because the author may be showing source.
  const sniffed = sniff(buffer, url);
  if (sniffed === MARKDOWN || (sniffed === DOCX_TYPE && isBinary(buffer.subarray(0, 512)))) return sniffed;
  return isBinary(buffer.subarray(0, 512)) && !/charset="?utf-16/i.test(contentType ?? '') ? BINARY : TEXT;
}

export function mediaTypeOf(source: Source): MediaType {
  const name = nameOf(source);
  return { name, format: BY_MEDIA_TYPE.get(name) };
}

/** Tells whether a source that starts with these bytes has a format that cannot be read once it is truncated. */
export function isFile(start: Source): boolean {
  const { name, format } = mediaTypeOf(start);
  if (format && FORMATS[format].binary) return true;
  // The entry that identifies a zip archive as a DOCX may come at its very end.
  const zip = Buffer.from(start.bytes.subarray(0, 4)).toString('latin1') === 'PK\x03\x04';
  return zip && (name === 'application/zip' || name === BINARY);
}
