import { pathStart } from '../model/index.js';

const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{1,2}|(?:(?![\u0e00-\u0e7f\u3040-\u9fff])[\p{L}\p{M}\p{N}])+/gu;

/** Splits a text into lower-case words. Scripts without spaces are cut into pairs of characters. */
export const wordsOf = (text: string): string[] => text.toLowerCase().match(WORD) ?? [];

/** Returns a URL's path and query decoded, as a page would quote them. */
export function pathAndQuery(url: string): string {
  const written = url.slice(pathStart(url));
  try {
    return decodeURIComponent(written);
  } catch {
    return written;
  }
}

export const wordsInUrl = (url: string): Set<string> => new Set(wordsOf(pathAndQuery(url)));

export const hasDigit = (text: string): boolean => /\d/.test(text);

/** Tells whether a machine made the word, as with a request id or a session id. */
export function isOpaque(word: string): boolean {
  if (word.length < 12) return false;
  const changes = word.match(/[a-z](?=\d)|\d(?=[a-z])/g)?.length ?? 0;
  return /^[\da-f]+$/.test(word) ? changes > 0 : word.length >= 20 && changes >= word.length / 4;
}

/** Returns the items of `list` that `other` lacks, counting repeats. */
export function missingFrom(other: string[], list: string[]): string[] {
  const counts = new Map<string, number>();
  for (const item of other) counts.set(item, (counts.get(item) ?? 0) + 1);
  return list.filter((item) => {
    const count = counts.get(item) ?? 0;
    counts.set(item, count - 1);
    return count <= 0;
  });
}

/** The only group captures the link's label. */
export const MARKDOWN_LINK = /\[([^[\]]*)\]\((?:\\.|[^\s\\)])*\)/g;
