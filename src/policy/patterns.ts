import { createRequire } from 'node:module';
import { messageOf, percentEncode } from '../model/index.js';
import { matchesPath } from './robots-pattern.js';

type Matcher = (url: string) => boolean;

function wildcards(pattern: string): Matcher {
  const [head = '', ...middle] = pattern.split('*');
  const tail = middle.pop() ?? null;
  const parsed = { head, middle, tail, exact: tail === null, length: pattern.length };
  return (url) => matchesPath(parsed, url);
}

/** RE2 runs users' expressions in linear time. The library is large, so it loads only when a pattern needs it. */
function expression(source: string): Matcher {
  const { RE2JS } = createRequire(import.meta.url)('re2js') as typeof import('re2js');
  const compiled = RE2JS.compile(source);
  return (url) => compiled.matcher(url).find();
}

/** A pattern must match the whole URL, with `*` as its only wildcard. A `re:` expression may match anywhere. */
export function compilePattern(pattern: string): Matcher {
  if (pattern.startsWith('re:')) return expression(pattern.slice(3));
  return wildcards(percentEncode(pattern));
}

export function patternProblem(pattern: string): string | undefined {
  if (!pattern.startsWith('re:')) {
    const scheme = /^(\*|https?\*|[a-z][a-z\d+.-]*:)/.test(pattern);
    return scheme ? undefined : `a pattern must match the whole URL, so write *${pattern.replace(/\*$/, '')}*`;
  }
  try {
    expression(pattern.slice(3));
  } catch (error) {
    return /\(\?<?[=!]|\\[1-9]/.test(pattern)
      ? 'lookahead, lookbehind and back-references are not supported; use an exclude pattern for what must not match'
      : messageOf(error);
  }
}

export function firstMatch(patterns: string[]): (url: string) => string | undefined {
  const matchers = patterns.map(compilePattern);
  return (url) => patterns[matchers.findIndex((matches) => matches(url))];
}

/** A URL passes if it matches no pattern that starts with `!`, and matches one of the others if there are any. */
export function patternList(patterns: string[]): Matcher {
  const plain = patterns.filter((pattern) => !pattern.startsWith('!'));
  const wanted = firstMatch(plain);
  const excluded = firstMatch(patterns.filter((pattern) => pattern.startsWith('!')).map((pattern) => pattern.slice(1)));
  return (url) => !excluded(url) && (!plain.length || wanted(url) !== undefined);
}
