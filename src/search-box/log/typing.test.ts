import { expect, test } from 'vitest';
import { Typing } from './typing.js';

/** Each step is a query, or a pause in milliseconds. Keystrokes are 200 ms apart. */
function counted(...steps: (string | number)[]): string[] {
  const finished: string[] = [];
  const typing = new Typing(({ query }) => finished.push(query));
  let now = 0;
  for (const step of steps) {
    now += typeof step === 'number' ? step : 200;
    if (typeof step === 'string') typing.note('visitor', { query: step, results: 1, partial: false }, now);
  }
  typing.advance(now + 60_000);
  expect(typing.isEmpty).toBe(true);
  return finished.sort();
}

test.each([
  ['typing a word', ['v', 'va', 'vacu', 'vacuum'], ['vacuum']],
  ['mending a typo', ['vacum', 'vacu', 'vacuu', 'vacuum'], ['vacuum']],
  ['deleting a stray letter', ['vacuumm', 'vacuum'], ['vacuum']],
  ['deleting it all, and typing another', ['vacuum', 5000, 'vacuu', 'vac', 'v', 'vi', 'view'], ['vacuum', 'view']],
  ['deleting it all at once', ['vacuum', 'vac', 'v'], ['vacuum']],
  ['filtering the same query', ['vacuum', 5000, 'vacuum', 5000, 'vacuum'], ['vacuum']],
  ['searching again later', ['vacuum', 60_000, 'vacuum'], ['vacuum', 'vacuum']],
  ['two people behind one address', ['va', 'in', 'vacu', 'inde', 'vacuum', 'index'], ['index', 'vacuum']],
])('%s', (_name, steps, expected) => {
  expect(counted(...steps)).toEqual(expected);
});

test('the oldest visitors are counted and forgotten when there are too many', () => {
  let finished = 0;
  const typing = new Typing(() => finished++);
  for (let n = 0; n < 6000; n++) typing.note(`visitor ${n}`, { query: 'vacuum', results: 1, partial: false }, 0);
  expect(finished).toBe(1000);
});
