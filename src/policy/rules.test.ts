import { expect, test } from 'vitest';
import { Flag } from '../model/url-record.js';
import { settingsSchema } from '../settings/schema.js';
import { compilePattern, patternProblem } from './patterns.js';
import { Rules } from './rules.js';
import { findTrap } from './traps.js';

const A = 'https://a.test';

test.each([
  ['*/tag/*', '/tag/x', true],
  ['*/tag', '/tag/x', false],
  ['*.pdf', '/apdf', false],
  ['*?page=*', '/xpage=1', false],
  [`${A}/a*a`, '/a', false],
  [`${A}/`, '/', true],
  ['*/städte/*', '/st%C3%A4dte/1', true],
  ['re:/\\d{4}/', '/blog/2020/x', true],
  ['re:(a+)+$', `/${'a'.repeat(2000)}!`, false],
])('the pattern %s', (pattern, path, matches) => expect(compilePattern(pattern)(A + path)).toBe(matches));

test.each([
  ['/tag/', '*/tag/*'],
  ['re:a(?!b)', 'lookahead'],
  ['re:(', 'missing closing'],
])('%s is refused with its mend', (pattern, advice) => expect(patternProblem(pattern)).toContain(advice));

test.each([
  ['/a/a/a/a', '`/a`'],
  ['/x/a/b/a/b/a/b/a/b/y', '`/a/b`'],
  ['/?s=1&t=2&s=1&s=1&s=1', '`s=1`'],
  [`/${'x'.repeat(2034)}`, '2,048'],
])('a trap is named: %#', (path, name) => expect(findTrap(A + path)).toContain(name));

test.each(['/a/a/a', '/a/b/a/b/a/b/a', '/a/1/a/2/a/3/a/4', '/?s=1&s=2&s=3&s=4', '/?page=9999', `/${'x'.repeat(2033)}`])(
  'no trap: %#',
  (path) => expect(findTrap(A + path)).toBeUndefined(),
);

test.each([
  [{ include: ['*/a'], exclude: ['*/a'] }, {}, 'excluded'],
  [{ include: ['*/b'] }, {}, 'excluded'],
  [{ include: ['*/b'] }, { flags: Flag.seed }, undefined],
  [{ exclude: ['*/a'] }, { flags: Flag.seed }, 'excluded'],
  [{ exclude: ['*/a'] }, { flags: Flag.allowed }, undefined],
  [{ exclude: ['*/a'] }, { flags: Flag.sitemap }, undefined],
  [{ maxHops: 1 }, { hops: 1 }, undefined],
  [{ maxHops: 1 }, { hops: 2 }, 'too-many-hops'],
  [{ crawlPatterns: ['*/b'] }, {}, 'excluded'],
  [{ crawlPatterns: ['*/b'], processPatterns: ['*/a'] }, {}, undefined],
  [{ excludedHosts: ['ample.com'] }, { host: 'example.com' }, undefined],
  [{ excludedHosts: ['example.com'] }, { host: 'www.example.com:8080' }, 'excluded-host'],
  [{ excludedHosts: ['example.com'] }, { host: 'example.com.' }, 'excluded-host'],
])('under %j, %j is %s', (settings, candidate, outcome) => {
  const rules = new Rules(settingsSchema.parse(settings));
  expect(rules.refusal({ url: `${A}/a`, host: 'a.test', hops: 0, flags: 0, ...candidate }, true)?.outcome).toBe(
    outcome,
  );
});
