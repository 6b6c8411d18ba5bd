/** A path pattern of robots.txt consists of literal pieces with wildcards between them. */
export interface PathPattern {
  head: string;
  middle: string[];
  /** The path must end with the tail. Only a pattern with both a wildcard and `$` has a tail. */
  tail: string | null;
  /** The pattern has `$` and no wildcard. */
  exact: boolean;
  /** The longer of two matching patterns decides. */
  length: number;
}

const UNRESERVED = /^[\w.~-]$/;

/**
 * Gives each path one spelling, so that rules and URLs compare octet by octet (RFC 9309, 2.2.2). A literal `*` or `$`
 * is escaped, as a rule has to write it. So is `'`, which URL parsers escape in a query but not in a path.
 */
export const normalizePath = (path: string): string =>
  path.replace(/%[\da-f]{2}|[^\w.~:/?@!&()+,;=%-]+/gi, (found) => {
    if (found[0] !== '%') return Buffer.from(found).toString('hex').toUpperCase().replace(/../g, '%$&');
    const character = String.fromCharCode(Number.parseInt(found.slice(1), 16));
    return UNRESERVED.test(character) ? character : found.toUpperCase();
  });

export function parsePattern(written: string): PathPattern {
  const anchored = written.endsWith('$');
  const pieces = (anchored ? written.slice(0, -1) : written).split('*').map(normalizePath);
  const length = pieces.join('*').length + Number(anchored);
  const [head = '', ...middle] = pieces;
  const exact = anchored && middle.length === 0;
  const tail = anchored ? (middle.pop() ?? null) : null;
  return { head, middle: middle.filter(Boolean), tail, exact, length };
}

/** Taking the earliest place for each piece never loses a match, so there is no backtracking. */
export function matchesPath({ head, middle, tail, exact }: PathPattern, path: string): boolean {
  if (exact) return path === head;
  if (!path.startsWith(head)) return false;
  let from = head.length;
  for (const piece of middle) {
    const at = path.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return tail === null || (path.endsWith(tail) && path.length - tail.length >= from);
}
