import { isWord, tokensOf } from '../text/tokenizer.js';

/** One part of a query as it was typed: a run without spaces, or a phrase in quotes. */
export interface Clause {
  /** It has neither the quotes nor the minus of an exclusion, nor the asterisk of a prefix. */
  text: string;
  /** The offset of `text` in the query. */
  start: number;
  isPhrase: boolean;
  isExcluded: boolean;
  /** `typing` marks the last word, which may not be finished. */
  prefix: 'asked' | 'typing' | undefined;
}

export const MAX_QUERY_LENGTH = 2000;
const MAX_CLAUSES = 32;

/** Any text is a query. "Quotes" keep words together, -word leaves a word out, and word* matches its beginning. */
export function parseQuery(query: string): Clause[] {
  const clauses: Clause[] = [];
  const parts = query.replace(/[“”„]/g, '"').matchAll(/(-(?=["\p{L}\p{N}_]))?(?:"([^"]*)"?|([^\s"]+))/gu);
  for (const { 0: whole, 1: minus = '', 2: quoted, 3: bare = '', index } of parts) {
    const isAsked = /[\p{L}\p{N}_]{2}\*$/u.test(bare);
    const text = quoted ?? (isAsked ? bare.slice(0, -1) : bare);
    if (!tokensOf(text).some(isWord) || clauses.length === MAX_CLAUSES) continue;
    // A number is seldom the start of a longer one that was meant.
    const isTyping = index + whole.length === query.length && !minus && /[\p{L}\p{M}_]$/u.test(bare);
    clauses.push({
      text,
      start: index + minus.length + (quoted === undefined ? 0 : 1),
      isPhrase: quoted !== undefined,
      isExcluded: Boolean(minus),
      prefix: isAsked ? 'asked' : isTyping ? 'typing' : undefined,
    });
  }
  return clauses;
}
