import { getEncoding } from 'encoding-sniffer/sniffer';

/** Only this much of a text is searched for a late declaration or used for a guess. */
const SAMPLE_BYTES = 64 * 1024;
/** Fewer non-ASCII bytes than this, such as a lone copyright sign, say nothing about the language. */
const MIN_NON_ASCII_BYTES = 4;
const WESTERN = 'windows-1252';

export const charsetLabel = (contentType = ''): string | undefined =>
  /charset\s*=\s*["']?([\w:.-]+)/i.exec(contentType)?.[1];

/**
 * Finds the encoding that a byte order mark, the label or the markup declares. The sniffer cannot say that it found
 * none, so it runs with two different defaults.
 */
function declaredEncoding(
  bytes: Uint8Array,
  transportLayerEncodingLabel: string | undefined,
  maxBytes: number,
): string | undefined {
  const [first, second] = ['utf-8', 'koi8-r'].map((defaultEncoding) =>
    getEncoding(bytes, { transportLayerEncodingLabel, maxBytes, defaultEncoding }),
  );
  return first === second ? first : undefined;
}

/** UTF-8 with a few stray bytes, or cut within a character, is still UTF-8. Other encodings rarely resemble it. */
function isMostlyUtf8(bytes: Uint8Array): boolean {
  try {
    new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    return true;
  } catch {
    const text = new TextDecoder().decode(bytes);
    let balance = 0;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code > 0x7f) balance += code === 0xfffd ? -1 : 1;
    }
    return balance >= 0;
  }
}

async function guess(bytes: Uint8Array): Promise<string> {
  // Tags and scripts say nothing about the language.
  const start = Math.max(0, bytes.findIndex((byte) => byte > 0x7f) - 1024);
  const source = Buffer.from(bytes.subarray(start, start + SAMPLE_BYTES)).toString('latin1');
  const sample = Buffer.from(source.replace(/<[\0-;=?-\x7f]*>/g, ' '), 'latin1');
  if (sample.filter((byte) => byte > 0x7f).length < MIN_NON_ASCII_BYTES) return WESTERN;
  const { analyse } = await import('chardet');
  const encodings = analyse(sample).map(({ name }) => declaredEncoding(new Uint8Array(0), name, 0));
  return encodings.find((name) => name && !name.startsWith('UTF')) ?? WESTERN;
}

/**
 * Returns a text's declared encoding, or else guesses from its bytes as a browser does. Only `markup` can declare its
 * own encoding, because in plain text a meta element is just words.
 */
export async function charsetOf(bytes: Uint8Array, contentType: string | undefined, markup: boolean): Promise<string> {
  const declared = declaredEncoding(bytes, charsetLabel(contentType), markup ? 1024 : 3);
  if (declared || isMostlyUtf8(bytes)) return declared ?? 'UTF-8';
  return (markup && declaredEncoding(bytes, undefined, SAMPLE_BYTES)) || guess(bytes);
}
