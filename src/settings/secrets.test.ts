import { expect, test } from 'vitest';
import type { SettingsInput } from './schema.js';
import { expandSecrets, mentionsEnvironment, redactSecrets, restoreSecrets } from './secrets.js';
import { resolveSettings } from './validate.js';

const MASK = '********';
const stored = {
  credentials: [
    { host: 'a.example', username: 'me', password: 'secret-a', headers: { 'X-Key': 'secret-h', 'X-Env': '${KEY}' } },
    { host: 'b.example', token: 'secret-b' },
  ],
  proxies: ['http://me:secret@p@proxy.example:3128', 'http://me:${PASS}@other.example'],
  sinks: [{ kind: 'webhook', url: 'https://me:secret-u@hooks.example/a', secret: 'secret-s' }],
  roundWebhook: 'https://me:secret-r@hooks.example/round',
  webhookSecret: 'secret-w',
  maxPages: 5,
} satisfies SettingsInput;

test('expands variables in secret settings, and nowhere else', () => {
  const settings = resolveSettings({
    credentials: [{ host: 'a.example', headers: { Authorization: 'Key ${A}' } }],
    proxies: ['http://me:${PASS}@proxy.example:3128'],
    sinks: [{ kind: 'opensearch', url: '${SINK}' }],
    webhookSecret: '${A}',
    sessionCommand: 'echo ${A}',
  });
  expect(expandSecrets(settings, { A: '$&${B}', PASS: 'p@ss/#', SINK: 'http://u:p@db.example/x' })).toMatchObject({
    credentials: [{ headers: { Authorization: 'Key $&${B}' } }],
    proxies: ['http://me:p%40ss%2F%23@proxy.example:3128'],
    sinks: [{ url: 'http://u:p@db.example/x' }],
    webhookSecret: '$&${B}',
    sessionCommand: 'echo ${A}',
  });
  expect(settings.webhookSecret).toBe('${A}');
});

test('names a variable that is unset or unusable, and never its value', () => {
  const settings = resolveSettings({ credentials: [{ host: 'a.example', token: '${TOKEN}' }] });
  expect(() => expandSecrets(settings, {})).toThrow(
    'credentials needs the environment variable TOKEN, which is not set.',
  );
  expect(() => expandSecrets(settings, { TOKEN: '' })).toThrow('which is empty');
  expect(() => expandSecrets(settings, { TOKEN: 'hunter2\r\nX: y' })).toThrow(/^(?!.*hunter2).*value of TOKEN/);
});

test('finds a variable at any depth', () => {
  expect(mentionsEnvironment({ a: [{ b: 'x${Y}' }] })).toBe(true);
  expect(mentionsEnvironment({ a: [null, 1, '$Y {Y}'] })).toBe(false);
});

test('masks literal secrets and keeps the rest', () => {
  expect(redactSecrets(stored)).toEqual({
    credentials: [
      { host: 'a.example', username: 'me', password: MASK, headers: { 'X-Key': MASK, 'X-Env': '${KEY}' } },
      { host: 'b.example', token: MASK },
    ],
    proxies: [`http://me:${MASK}@proxy.example:3128`, 'http://me:${PASS}@other.example'],
    sinks: [{ kind: 'webhook', url: `https://me:${MASK}@hooks.example/a`, secret: MASK }],
    roundWebhook: `https://me:${MASK}@hooks.example/round`,
    webhookSecret: MASK,
    maxPages: 5,
  });
});

test('restores masked settings, also when entries move or change', () => {
  const shown = redactSecrets(stored);
  expect(restoreSecrets(shown, stored)).toEqual(stored);
  const credentials = [
    { host: 'b.example', token: MASK },
    { host: 'a.example', password: 'new' },
  ];
  expect(restoreSecrets({ credentials }, stored)).toEqual({ credentials: [stored.credentials[1], credentials[1]] });
});

test.each<[SettingsInput, string]>([
  [{ credentials: [{ host: 'c.example', token: MASK }] }, 'credentials[0].token'],
  [{ credentials: [{ host: 'b.example', password: MASK }] }, 'credentials[0].password'],
  [{ proxies: [`http://me:${MASK}@elsewhere.example:3128`] }, 'proxies[0]'],
  [{ sinks: [{ kind: 'webhook', url: 'https://elsewhere.example/a', secret: MASK }] }, 'sinks[0].secret'],
  [{ roundWebhook: `https://me:${MASK}@elsewhere.example/round` }, 'roundWebhook'],
  [{ sessionWebhook: 'https://elsewhere.example/', webhookSecret: MASK }, 'webhookSecret'],
])('a secret does not follow %j', (next, field) => {
  expect(() => restoreSecrets(next, stored)).toThrow(expect.objectContaining({ name: 'UsageError', field }));
});

test.each([
  ['webhook', 'https://h.example/hooks/crawl-has-ended', 'https://h.example/hooks/crawl-has-ended'],
  ['webhook', 'https://h.example/services/T01/k3yK3yK3yK3y', 'https://h.example/services/T01/*'],
  ['webhook', 'https://h.example/?token=abc&bare&empty=&env=${KEY}', 'https://h.example/?token=*&*&empty=&env=${KEY}'],
  ['webhook', 'https://abc@h.example/', 'https://*@h.example/'],
  ['webhook', 'https://abc:@h.example/', 'https://*:@h.example/'],
  ['opensearch', 'https://h.example/k3yK3yK3yK3y/pages-2025-01-01/', 'https://h.example/*/pages-2025-01-01/'],
] as const)('masks the keys in the %s URL %s', (kind, url, expected) => {
  const shown = redactSecrets({ sinks: [{ kind, url }] });
  expect(shown.sinks?.[0]?.url.replace(/\*{8}[\da-f]{6}/g, '*')).toBe(expected);
  expect(redactSecrets(shown)).toEqual(shown);
  expect(restoreSecrets(shown, { sinks: [{ kind, url }] })).toEqual({ sinks: [{ kind, url }] });
});

test('tells apart URLs that differ only in a key, and takes no mask for a secret', () => {
  const sinks = ['one', 'two'].map((key) => ({ kind: 'webhook' as const, url: `https://h.example/?key=${key}` }));
  const second = redactSecrets({ sinks }).sinks?.[1] ?? { kind: 'webhook', url: '' };
  expect(restoreSecrets({ sinks: [second] }, { sinks })).toEqual({ sinks: [sinks[1]] });
  expect(() => restoreSecrets({ sinks: [{ ...second, url: `${second.url}&more=1` }] }, { sinks })).toThrow('is masked');
});
