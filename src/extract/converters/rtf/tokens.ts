export type Token =
  | { kind: 'open' | 'close' }
  | { kind: 'word'; name: string; value: number | undefined }
  /** Each character stands for one byte in the code page of the current font. */
  | { kind: 'bytes'; bytes: string };

const TOKEN = /\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'([\da-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]+)/gs;

/** Splits RTF, given as Latin-1, into its groups, control words and text. A control symbol is a word of one character. */
export function* tokensOf(rtf: string): Generator<Token> {
  const pattern = new RegExp(TOKEN);
  for (let found = pattern.exec(rtf); found; found = pattern.exec(rtf)) {
    const [, name, digits, hex, symbol, brace, text] = found;
    if (name === 'bin') pattern.lastIndex += Math.max(Number(digits ?? 0), 0);
    else if (name) yield { kind: 'word', name, value: digits ? Number(digits) : undefined };
    else if (brace) yield { kind: brace === '{' ? 'open' : 'close' };
    else if (hex) yield { kind: 'bytes', bytes: String.fromCharCode(Number.parseInt(hex, 16)) };
    else if (symbol === '\n' || symbol === '\r') yield { kind: 'word', name: 'par', value: undefined };
    else if (symbol && !'\\{}'.includes(symbol)) yield { kind: 'word', name: symbol, value: undefined };
    else yield { kind: 'bytes', bytes: symbol ?? text ?? '' };
  }
}
