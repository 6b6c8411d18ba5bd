import { expect, test } from 'vitest';
import { effectsOfChange, settingsSchema, settingsWith } from './schema.js';

const effects = (before, after) => effectsOfChange(settingsSchema.parse(before), settingsSchema.parse(after));

test('a change has the effects of the settings that differ, each once', () => {
  expect(effects({ exclude: ['*/a'] }, { exclude: ['*/a'], delay: 3 })).toEqual([]);
  expect(effects({}, { exclude: ['*/a'], maxHops: 2 })).toEqual(['rejudge']);
  expect(effects({ content: 'page' }, {})).toEqual(['reread']);
  expect(effects({}, { include: ['*/a'] })).toEqual(['rejudge', 'reread-if-unprocessed']);
});

test('the same value in other units is no change, and neither are the first settings', () => {
  expect(effects({ refetchInterval: '1d' }, { refetchInterval: '24h' })).toEqual([]);
  expect(effectsOfChange(undefined, settingsSchema.parse({ content: 'page' }))).toEqual([]);
});

test('only the operator may set a path', () => {
  expect(settingsWith('path')).toContain('warc');
  expect(settingsWith('operator-only')).toEqual(expect.arrayContaining(settingsWith('path')));
});
