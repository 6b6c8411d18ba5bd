import { MAX_URL_LENGTH } from '../model/index.js';

const MAX_REPEATS = 3;

function repeatedRun(segments: string[]): string | undefined {
  for (let period = 1; period * (MAX_REPEATS + 1) <= segments.length; period++) {
    let alike = 0;
    for (let i = period; i < segments.length; i++) {
      alike = segments[i] === segments[i - period] ? alike + 1 : 0;
      if (alike >= period * MAX_REPEATS) return segments.slice(i - period + 1, i + 1).join('/');
    }
  }
}

function repeatedPair(query: string): string | undefined {
  const counts = new Map<string, number>();
  return query.split('&').find((pair) => {
    const count = (counts.get(pair) ?? 0) + 1;
    counts.set(pair, count);
    return pair && count > MAX_REPEATS;
  });
}

/** Names the trap that a URL has fallen into, if any. Depth and page numbers alone never count as a trap. */
export function findTrap(url: string): string | undefined {
  if (url.length > MAX_URL_LENGTH) return `the URL is longer than ${MAX_URL_LENGTH.toLocaleString('en-US')} characters`;
  const mark = url.indexOf('?');
  const run = repeatedRun((mark < 0 ? url : url.slice(0, mark)).split('/').slice(3));
  if (run !== undefined) return `the path repeats \`/${run}\` more than ${MAX_REPEATS} times`;
  const pair = mark < 0 ? undefined : repeatedPair(url.slice(mark + 1));
  if (pair) return `the query repeats \`${pair}\` more than ${MAX_REPEATS} times`;
}
