import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { unreadable } from '../files/index.js';
import { UsageError } from '../model/index.js';

const MAX_MIB = 64;

/** Reads a hand-written file, whose encoding and line ends may be of any common kind. */
export async function readTextFile(path: string, what: string): Promise<string> {
  const maxBytes = MAX_MIB * 2 ** 20;
  const bytes = await buffer(createReadStream(path, { end: maxBytes })).catch((error) => {
    throw unreadable(error, what, path);
  });
  if (bytes.length > maxBytes) throw new UsageError(`${path} is larger than ${MAX_MIB} MiB, the most for a ${what}.`);
  const { decodeBuffer } = await import('encoding-sniffer');
  return decodeBuffer(bytes, { defaultEncoding: 'utf-8' }).replace(/\r\n?/g, '\n');
}
