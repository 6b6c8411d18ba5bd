import { patternProblem } from '../policy/index.js';

/*
 * Diffbot's URL patterns are substrings joined by `||`, where `!` negates and `^` and `$` anchor. They are stored as
 * ordinary patterns, in forms that can be read back, so the settings are the only record of a job.
 */

export const splitStrings = (joined: string): string[] => joined.split('||').filter((part) => part.trim());

function toPattern(part: string): string {
  const [, not = '', start, text = '', end] = /^(!?)(\^)?(.*?)(\$)?$/s.exec(part.trim()) ?? [];
  const wild = `${start ? '' : '*'}${text}${end ? '' : '*'}`;
  if (!text.includes('*') && !wild.startsWith('re:') && !patternProblem(wild)) return not + wild;
  // A wildcard pattern cannot hold a literal *, or start with less than a scheme.
  const encoded = text.replace(/[^!-~]+/gu, encodeURI);
  return `${not}re:${start ?? ''}\\Q${encoded.replaceAll('\\E', '\\E\\\\E\\Q')}\\E${end ?? ''}`;
}

function fromPattern(pattern: string): string | undefined {
  const [, not = '', body = ''] = /^(!?)(.*)$/s.exec(pattern) ?? [];
  const quoted = /^re:(\^?)\\Q((?:(?!\\E).|\\E\\\\E\\Q)*)\\E(\$?)$/s.exec(body);
  if (quoted) return `${not}${quoted[1]}${quoted[2]?.replaceAll('\\E\\\\E\\Q', '\\E')}${quoted[3]}`;
  const wild = body.startsWith('re:') ? null : /^(\*?)([^*]*)(\*?)$/.exec(body);
  return wild ? `${not}${wild[1] ? '' : '^'}${wild[2]}${wild[3] ? '' : '$'}` : undefined;
}

/** A list of patterns as Diffbot's two arguments. What neither can express is left out. */
export function readPatterns(patterns: string[]): { pattern: string; regex: string } {
  const expressions = patterns.filter((one) => one.startsWith('re:') && fromPattern(one) === undefined);
  return {
    pattern: patterns.flatMap((one) => fromPattern(one) ?? []).join('||'),
    regex: expressions.map((one) => one.slice(3)).join('|'),
  };
}

/** The list after a call. An expression overrides a pattern, and an empty argument clears only its own kind. */
export function writePatterns(stored: string[], pattern: string | undefined, regex: string | undefined): string[] {
  if (regex) return [`re:${regex}`];
  const parts = splitStrings(pattern ?? '');
  if (parts.length) return parts.map(toPattern);
  return stored.filter((one) => (fromPattern(one) === undefined ? regex : pattern) === undefined);
}
