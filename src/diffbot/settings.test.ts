import { expect, test } from 'vitest';
import { settingsSchema } from '../settings/schema.js';
import { jobSettings } from './settings.js';

const change = (given, added = [], stored = {}) => jobSettings(given, added, settingsSchema.parse(stored));

test.each([
  [['https://example.com/docs/', 'https://www.example.org/'], {}, 'domain'],
  [['https://blog.example.com/'], {}, 'host'],
  [['https://someone.github.io/', 'https://blog.example.com/'], {}, 'host'],
  [['https://blog.example.com/'], { urlCrawlPattern: '!/tag/' }, 'host'],
  [['https://blog.example.com/'], { urlCrawlPattern: '/posts/' }, 'any'],
])('the scope of %j with %j is %s', (seeds, given, scope) => {
  expect(change(given, seeds).scope).toBe(scope);
});

test('a later seed never narrows the scope, and the end of a crawl pattern does', () => {
  const stored = { seeds: ['https://example.com/'], scope: 'domain' };
  expect(change({ urlCrawlPattern: '' }, ['https://wwww.example.com/'], stored).scope).toBeUndefined();
  const patterned = { ...stored, scope: 'any', crawlPatterns: ['*/posts/*'] };
  expect(change({ urlCrawlPattern: '' }, [], patterned).scope).toBe('domain');
});

test("headers replace their own kind, leave the operator's alone, and never follow a later seed", () => {
  const operators = { host: 'a.test', token: '${TOKEN}' };
  const stored = { seeds: ['https://a.test/'], credentials: [operators, { host: 'a.test', headers: { Old: '1' } }] };
  expect(change({ customHeaders: ['Referer: https://b.test/'] }, [], stored).credentials).toEqual([
    operators,
    { host: 'a.test', headers: { Referer: 'https://b.test/' } },
  ]);
  expect(change({ customHeaders: [''] }, [], stored).credentials).toEqual([operators]);
  expect(change({}, ['https://c.test/'], stored).credentials).toBeUndefined();
});
