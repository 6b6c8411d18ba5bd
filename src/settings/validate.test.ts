import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UsageError } from '../model/errors.js';
import { settingsSchema } from './schema.js';
import { resolveSettings } from './validate.js';

test('fills in defaults and reads units', () => {
  expect(resolveSettings({ delay: '2m' })).toMatchObject({
    delay: 120_000,
    timeout: 30_000,
    maxPageSize: 10 * 2 ** 20,
  });
});

test.each([
  [{ maxPgaes: 1 }, 'maxPgaes', 'There is no setting "maxPgaes". Did you mean maxPages?'],
  [{ MAX_PAGES: 1 }, 'MAX_PAGES', 'Did you mean maxPages?'],
  [{ proxy: 'x' }, 'proxy', 'Did you mean proxies?'],
  [{ zzzzzz: 1 }, 'zzzzzz', 'docs/reference/settings.md lists them all.'],
  [
    { scope: 'domian' },
    'scope',
    'scope cannot be "domian": expected one of prefix, host, domain, any. Did you mean domain?',
  ],
  [{ perHost: 0 }, 'perHost', 'perHost cannot be 0: expected at least 1.'],
  [{ perHost: 1.5 }, 'perHost', 'expected a whole number'],
  [{ attempts: 21 }, 'attempts', 'expected at most 20'],
  [{ delay: 'soon' }, 'delay', 'delay cannot be "soon": expected a duration'],
  [{ bulk: 'x' }, 'bulk', 'expected true or false'],
  [{ seeds: ['a', ''] }, 'seeds[1]', 'not empty'],
  [{ sinks: [{ kind: 'webhook' }] }, 'sinks[0].url', 'sinks[0].url is missing'],
  [{ credentials: [{ host: 'a', pasword: 'x' }] }, 'credentials[0].pasword', 'Did you mean password?'],
  [{ highWater: 50 }, 'highWater', 'lowWater (10000) must be below highWater (50)'],
  [{ lowWater: 5, highWater: 5 }, 'lowWater', 'must be below'],
  [{ refetchMin: '2d', refetchMax: '1d' }, 'refetchMin', 'must not be longer'],
  [[], undefined, 'names with values'],
])('explains %j', (input, field, message) => {
  expect(() => resolveSettings(input)).toThrow(
    expect.objectContaining({ name: 'UsageError', field, message: expect.stringContaining(message) }),
  );
});

test.each([
  { proxies: ['ftp://me:hunter2@proxy.example'] },
  { credentials: [{ host: 'a.example', token: 'hunter2\n' }] },
  { credentials: { host: 'a.example', password: 'hunter2' } },
  { roundWebhook: 'me:hunter2@hooks.example' },
])('does not repeat a secret in %j', (input) => {
  expect(() => resolveSettings(input)).toThrow(/^(?!.*hunter2).*is not valid/);
});

test('any JSON gives settings or a UsageError', () => {
  const name = fc.constantFrom(...Object.keys(settingsSchema.shape), '__proto__', 'constructor');
  fc.assert(
    fc.property(fc.dictionary(name, fc.jsonValue(), { maxKeys: 2 }), (input) => {
      let result: unknown;
      try {
        result = resolveSettings(input);
      } catch (error) {
        result = error;
      }
      expect(result instanceof UsageError || 'seeds' in (result as object)).toBe(true);
    }),
    { seed: 1, numRuns: 500 },
  );
});
