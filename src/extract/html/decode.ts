import { TextDecoder } from '@exodus/bytes/encoding.js';
import { getEncoding } from 'encoding-sniffer/sniffer';
import { asBuffer } from '../../model/index.js';
import type { Source } from '../extraction.js';

/** A browser looks for a declaration in this many bytes. */
const HEAD_BYTES = 1024;
/** A byte order mark, or the start of an XML declaration in UTF-16, lies within this many. */
const MARK_BYTES = 8;
const OTHER_DECLARATION = /(?:charset|encoding)(?!=["']?utf-8)/i;
const UTF_8 = new TextDecoder();

/** Decodes a page as a browser does, except that the default is UTF-8. Throws if browsers refuse its encoding. */
export function decodePage({ bytes, contentType }: Source): { html: string; encoding: string } {
  // The sniffer is slow, so it reads the markup only if that could overrule the default.
  const mayDeclareOther = OTHER_DECLARATION.test(asBuffer(bytes).toString('latin1', 0, HEAD_BYTES));
  const encoding = getEncoding(bytes, {
    transportLayerEncodingLabel: /;\s*charset\s*=\s*["']?([^\s"';,]+)/i.exec(contentType ?? '')?.[1],
    defaultEncoding: 'utf-8',
    maxBytes: mayDeclareOther ? HEAD_BYTES : MARK_BYTES,
  });
  return { html: (encoding === 'UTF-8' ? UTF_8 : new TextDecoder(encoding)).decode(bytes), encoding };
}
