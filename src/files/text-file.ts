import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { UsageError } from '../model/index.js';
import { unreadable } from './file-errors.js';

const MAX_MIB = 64;

/** The whole of a file that a person wrote, with \n ending its lines. */
export async function readTextFile(path: string, what: string): Promise<string> {
  const most = MAX_MIB * 2 ** 20;
  const bytes = await buffer(createReadStream(path, { end: most })).catch((error) => {
    throw unreadable(error, what, path);
  });
  if (bytes.length > most) throw new UsageError(`${path} is larger than ${MAX_MIB} MiB, the most for a ${what}.`);
  const { decodeBuffer } = await import('encoding-sniffer');
  return decodeBuffer(bytes, { defaultEncoding: 'utf-8' }).replace(/\r\n?/g, '\n');
}
