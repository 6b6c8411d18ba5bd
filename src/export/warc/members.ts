import type { FileHandle } from 'node:fs/promises';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';

/** This gzip header has the extra field "sl", which holds the member's length and the record's in four bytes each. */
const HEADER = Buffer.from('1f8b08040000000000ff0c00736c0800', 'hex');
const HEADER_BYTES = HEADER.length + 8;
const PLAIN_HEADER_BYTES = 10;
/** A power cut can spoil more than the last record, so this much of a file's end is decompressed as a check. */
const CHECKED_TAIL = 64 * 2 ** 20;

/** Each member states its length, so that recovery need not decompress a whole file. */
export async function gzipMember(record: Buffer): Promise<Buffer> {
  const plain = await promisify(gzip)(record, { chunkSize: 65_536 });
  const member = Buffer.concat([HEADER, Buffer.alloc(8), plain.subarray(PLAIN_HEADER_BYTES)]);
  member.writeUInt32LE(member.length, HEADER.length);
  member.writeUInt32LE(record.length, HEADER.length + 4);
  return member;
}

export async function intactLength(file: FileHandle): Promise<number> {
  const { size } = await file.stat();
  const bytesAt = async (at: number, length: number): Promise<Buffer> =>
    (await file.read(Buffer.alloc(length), 0, length, at)).buffer;
  let at = 0;
  while (at + HEADER_BYTES <= size) {
    const header = await bytesAt(at, HEADER_BYTES);
    const length = header.readUInt32LE(HEADER.length);
    if (!header.subarray(0, HEADER.length).equals(HEADER) || length <= HEADER_BYTES || at + length > size) break;
    const trusted = at + length < size - CHECKED_TAIL;
    if (!trusted && !(await promisify(gunzip)(await bytesAt(at, length)).catch(() => false))) break;
    at += length;
  }
  return at;
}
