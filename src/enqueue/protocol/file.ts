import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { decodeBuffer } from 'encoding-sniffer';
import { unreadable } from '../../files/index.js';
import { UsageError } from '../../model/index.js';
import type { EnqueueDocument } from './response.js';
import { MAX_MIB } from './syntax.js';

/** This is enough for an XML declaration, and too little to reach the `<meta charset>` of a pushed page. */
const SNIFFED_BYTES = 64;

/** The document's first character tells its format, since `curl -d` calls everything a form. */
export function decodeEnqueue(bytes: Buffer, contentType = ''): EnqueueDocument & { garbled: boolean } {
  const text = decodeBuffer(bytes, {
    transportLayerEncodingLabel:
      /charset="?([\w-]+)/i.exec(contentType)?.[1] ?? (/json/i.test(contentType) ? 'utf-8' : ''),
    defaultEncoding: 'utf-8',
    maxBytes: SNIFFED_BYTES,
  }).trimStart();
  const isXml = /^[<{[]/.test(text) ? text.startsWith('<') : /xml/i.test(contentType);
  return { format: isXml ? 'xml' : 'json', text, garbled: text.includes('\ufffd') && !isUtf8(bytes) };
}

/** An enqueue document's text. `-` is standard input. */
export async function readEnqueueFile(path: string): Promise<EnqueueDocument> {
  const name = path === '-' ? 'Standard input' : path;
  const pieces: Buffer[] = [];
  let size = 0;
  try {
    for await (const piece of path === '-' ? process.stdin : createReadStream(path)) {
      size += piece.length;
      if (size > MAX_MIB * 2 ** 20) throw new UsageError(`${name} is larger than ${MAX_MIB} MiB. Split it.`, 'file');
      pieces.push(piece);
    }
  } catch (error) {
    throw unreadable(error, 'enqueue document', path);
  }
  const { format, text, garbled } = decodeEnqueue(Buffer.concat(pieces));
  if (garbled) throw new UsageError(`${name} has characters that cannot be read. Save it as UTF-8.`, 'file');
  if (/^[<{[]/.test(text)) return { format, text };
  throw new UsageError(
    `${name} is ${text ? 'neither XML nor JSON' : 'empty'}. Give a crawl-urls document; a plain list of URLs goes to seine crawl --seeds.`,
    'file',
  );
}
