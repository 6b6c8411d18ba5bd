// Tells a file's type from its bytes, which are right more often than its Content-Type or its name.

import { inflateRawSync } from 'node:zlib';
import { type Format, formatOf, mainTypeOf } from './formats.js';

/** These are the types of containers whose contents are unknown. */
export const ZIP = 'application/zip';
export const COMPOUND_FILE = 'application/x-ole-storage';

const MAIN_PARTS: [RegExp, Format][] = [
  [/^word\/document\d*\.xml$/, 'docx'],
  [/^ppt\/presentation\.xml$/, 'pptx'],
  [/^xl\/workbook\.xml$/, 'xlsx'],
  [/^meta-inf\/container\.xml$/, 'epub'],
];
/** Listing an archive takes the main thread's time, so a huge one is not listed to its end. */
const MAX_ENTRIES = 50_000;

/** Lists the entries of a zip archive's central directory, each with the offset of its record. */
function* zipEntries(zip: Buffer): Generator<{ name: string; at: number }> {
  const end = zip.lastIndexOf('PK\x05\x06', undefined, 'latin1');
  if (end < 0) return;
  let at = zip.readUInt32LE(end + 16);
  // Zip64 has the offset in a record of its own.
  if (at === 0xffffffff) at = zip.readUInt32LE(zip.lastIndexOf('PK\x06\x06', end, 'latin1') + 48);
  for (let count = 0; count < MAX_ENTRIES && zip.readUInt32BE(at) === 0x504b0102; count++) {
    const nameEnd = at + 46 + zip.readUInt16LE(at + 28);
    const name = zip.toString('latin1', at + 46, nameEnd);
    yield { name: name.toLowerCase().replaceAll('\\', '/'), at };
    at = nameEnd + zip.readUInt16LE(at + 30) + zip.readUInt16LE(at + 32);
  }
}

/** OpenDocument and EPUB name their type in an entry, which is compressed if the archive was packed again by hand. */
function typeInEntry(zip: Buffer, at: number): string | undefined {
  const header = zip.readUInt32LE(at + 42);
  const start = header + 30 + zip.readUInt16LE(header + 26) + zip.readUInt16LE(header + 28);
  const data = zip.subarray(start, start + Math.min(zip.readUInt32LE(at + 20), 200));
  const text = (zip.readUInt16LE(at + 10) ? inflateRawSync(data, { maxOutputLength: 200 }) : data).toString();
  return /application\/[\w.+-]+/.exec(text)?.[0].replace(/-template$/, '');
}

function zipType(zip: Buffer): string {
  let type = ZIP;
  try {
    for (const { name, at } of zipEntries(zip)) {
      const format = MAIN_PARTS.find(([part]) => part.test(name))?.[1];
      if (name === 'mimetype') type = typeInEntry(zip, at) ?? type;
      else if (format) return mainTypeOf(format);
      if (formatOf(type)) break;
    }
  } catch {
    // An offset that points outside the file means that it is damaged, and its type stays unknown.
  }
  // An archive is never read as a format that is not one, whatever it claims.
  return /^application\/(epub\+zip|vnd\.oasis\.opendocument\.)/.test(type) ? type : ZIP;
}

const MAIN_STREAMS = Object.entries({
  WordDocument: mainTypeOf('doc'),
  Workbook: 'application/vnd.ms-excel',
  'PowerPoint Document': 'application/vnd.ms-powerpoint',
}).map(([name, type]) => ({ name: Buffer.from(`${name}\0`, 'utf16le'), type }));

/** A file that embeds a document of another program has the main streams of both, and its type stays unknown. */
function compoundType(file: Buffer): string {
  const [only, other] = MAIN_STREAMS.filter(({ name }) => file.includes(name));
  return only && !other ? only.type : COMPOUND_FILE;
}

/** A script that sends a file may first print a byte order mark or an empty line. */
const SIGNATURES: [start: RegExp, type: string][] = [
  [/^(efbbbf|0a|0d|20|09)*255044462d/, mainTypeOf('pdf')],
  [/^(efbbbf|0a|0d|20|09)*7b5c727466/, mainTypeOf('rtf')],
  [/^504b0304/, ZIP],
  [/^d0cf11e0a1b11ae1/, COMPOUND_FILE],
  [/^1f8b08/, 'application/gzip'],
  [/^28b52ffd/, 'application/zstd'],
  [/^1f9d/, 'application/x-compress'],
  [/^fd377a585a00/, 'application/x-xz'],
];

export function typeBySignature(bytes: Buffer): string | undefined {
  const start = bytes.toString('hex', 0, 24);
  const type = SIGNATURES.find(([signature]) => signature.test(start))?.[1];
  if (type === ZIP) return zipType(bytes);
  return type === COMPOUND_FILE ? compoundType(bytes) : type;
}
