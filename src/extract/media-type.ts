import { asBuffer } from '../model/index.js';
import { isEncryptedPackage } from './converters/office/encryption.js';
import type { Source } from './extraction.js';
import { FORMATS, type Format, mainTypeOf } from './formats.js';
import { COMPOUND_FILE, typeBySignature, ZIP } from './signatures.js';

interface MediaType {
  /** The name has no parameters. */
  name: string;
  format: Format | undefined;
}

const HTML = 'text/html';
const XHTML = 'application/xhtml+xml';
const TEXT = 'text/plain';
const MARKDOWN = 'text/markdown';
const BINARY = 'application/octet-stream';
const DOC = mainTypeOf('doc');

const BY_MEDIA_TYPE = new Map<string, Format>();
const BY_EXTENSION = new Map([['xhtml', XHTML]]);
for (const [format, { mediaTypes, extensions }] of Object.entries(FORMATS)) {
  for (const name of mediaTypes) BY_MEDIA_TYPE.set(name, format as Format);
  for (const extension of extensions) BY_EXTENSION.set(extension, mediaTypes[0] ?? BINARY);
}

const GENERIC =
  /^(|\*\/\*|unknown\/unknown|\w+\/octet-?stream|application\/(unknown|binary|(x-|force-)?download|x-unknown))$/;

/** Servers give documents these types: that of their container, that of an older format, or one that is made up. */
const MAYBE_FILE =
  /^(application|text)\/(x-)?(zip|ole-storage|cdfv2|msdownload|acrobat|richtext|(vnd\.)?(pdf|rtf|epub|docx?|xlsx?|pptx?|(ms-?)?(word|excel|powerpoint|office)|openxmlformats|oasis\.opendocument))\b/;

const NOT_DOCUMENTS = new Set(
  `7z aac apk avi avif bin bmp bz2 class css db deb dll dmg dylib eot exe flac flv gif gz heic ico img iso jar jpeg jpg
  js json m4a m4v map mjs mkv mov mp3 mp4 mpeg mpg msi odg ogg ogv otf parquet pkg png pps ppt ps psd rar rpm so sqlite svg
  swf tar tgz tif tiff ttf war wasm wav webm webp whl wmv woff woff2 xls xz zip zst`.split(/\s+/),
);

/** Browsers recognise HTML by most of these tags, and old or hand-written pages start with the others. */
const HTML_START =
  /^<(!doctype\s+html|html|head|script|iframe|h[1-6]|div|font|table|a|style|title|b|body|br|p|meta|link|main|article|section|ul|center|frameset)[\s>/]|^<!--/i;

/** Returns '' if the header holds no media type. The last of repeated headers counts, as in browsers. */
function declaredType(contentType = ''): string {
  const names = contentType.toLowerCase().match(/(?<=^|,)\s*[\w*.+-]+\/[\w*.+-]+/g);
  return names?.at(-1)?.trim() ?? '';
}

const extensionOf = (url: string): string =>
  /\.(\w{1,8})$/.exec(URL.parse(url)?.pathname ?? '')?.[1]?.toLowerCase() ?? '';

function isFileType(name = ''): boolean {
  const format = BY_MEDIA_TYPE.get(name);
  return Boolean(format && FORMATS[format].binary);
}

/** Tells whether a reply with this header is worth downloading. XML is read only when it is pushed or a local file. */
export function wantsType(contentType: string | undefined, url: string): boolean {
  const declared = declaredType(contentType);
  if ((BY_MEDIA_TYPE.get(declared) ?? 'xml') !== 'xml') return true;
  const extension = extensionOf(url);
  if (GENERIC.test(declared)) return extension !== 'xml' && !NOT_DOCUMENTS.has(extension);
  // A download script often has the file's name at the end of its query.
  const named = [extension, /\.(\w{1,8})$/.exec(url)?.[1]?.toLowerCase() ?? ''];
  if (named.some((one) => isFileType(BY_EXTENSION.get(one)))) return true;
  return MAYBE_FILE.test(declared) && !named.some((one) => one === 'csv' || NOT_DOCUMENTS.has(one));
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
  const signed = typeBySignature(buffer);
  if (signed === ZIP || signed === COMPOUND_FILE) {
    // The container is damaged or locked, and the converter of the type that it claims will say which.
    const claimed = [BY_EXTENSION.get(extensionOf(url)), declared].find(isFileType);
    if (claimed) return claimed;
    if (isEncryptedPackage(buffer)) return mainTypeOf('docx');
    return GENERIC.test(declared) || BY_MEDIA_TYPE.has(declared) ? signed : declared;
  }
  if (signed) return signed;
  if (GENERIC.test(declared)) return sniff(buffer, url);
  // Many programs "export to Word" by giving a page Word's type.
  if (declared === DOC && sniff(buffer, '') === HTML) return HTML;
  if (declared !== TEXT) return declared;
  // Servers send text/plain for any unknown type. It is never taken for HTML, because the author may be showing source.
  if (sniff(buffer, url) === MARKDOWN) return MARKDOWN;
  return isBinary(buffer.subarray(0, 512)) && !/charset="?utf-16/i.test(contentType ?? '') ? BINARY : TEXT;
}

export function mediaTypeOf(source: Source): MediaType {
  const name = nameOf(source);
  return { name, format: BY_MEDIA_TYPE.get(name) };
}

/** Tells whether a source that starts with these bytes has a format that cannot be read once it is truncated. */
export function isFile(start: Source): boolean {
  // What identifies the document in a container may come at its very end.
  const signed = typeBySignature(asBuffer(start.bytes));
  return signed === ZIP || signed === COMPOUND_FILE || isFileType(nameOf(start));
}
