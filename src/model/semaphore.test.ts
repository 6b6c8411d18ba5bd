import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { KeyedMutex } from './keyed-mutex.js';
import { Semaphore } from './semaphore.js';

/** Tasks that note their start, and run until the test ends them. */
function tasks() {
  const started: string[] = [];
  const ends = new Map<string, () => void>();
  const task = (name: string) => () => {
    started.push(name);
    return new Promise<void>((resolve) => ends.set(name, resolve));
  };
  async function end(name: string) {
    ends.get(name)?.();
    await setImmediate();
  }
  return { started, task, end };
}

test('runs as many tasks as it has permits, in the order of arrival', async () => {
  const { started, task, end } = tasks();
  const semaphore = new Semaphore(2);
  const all = Promise.all(['a', 'b', 'c', 'd'].map((name) => semaphore.run(task(name))));
  expect(started).toEqual(['a', 'b']);
  await end('b');
  expect(started).toEqual(['a', 'b', 'c']);
  for (const name of ['a', 'c', 'd']) await end(name);
  await all;
});

test('a failure reaches only its own caller, and frees the permit', async () => {
  const mutex = new Semaphore(1);
  const failed = mutex.run(() => Promise.reject(new Error('broken')));
  const next = mutex.run(async () => 'ran');
  await expect(failed).rejects.toThrow('broken');
  expect(await next).toBe('ran');
});

test('a task that is aborted while it waits never starts, and takes no permit', async () => {
  const { started, task, end } = tasks();
  const mutex = new Semaphore(1);
  const controller = new AbortController();
  const first = mutex.run(task('first'));
  const aborted = mutex.run(task('aborted'), controller.signal);
  controller.abort(new Error('stopped'));
  await expect(aborted).rejects.toThrow('stopped');
  await end('first');
  await first;
  expect(await mutex.run(async () => started)).toEqual(['first']);
});

test('a keyed mutex holds up only tasks of the same key, and drains them all', async () => {
  const { started, task, end } = tasks();
  const mutex = new KeyedMutex();
  const all = Promise.all([mutex.run('a', task('a1')), mutex.run('a', task('a2')), mutex.run('b', task('b1'))]);
  const drained = mutex.drain().then(() => started.push('drained'));
  expect(started).toEqual(['a1', 'b1']);
  await end('a1');
  await end('b1');
  expect(started).toEqual(['a1', 'b1', 'a2']);
  await end('a2');
  await Promise.all([all, drained]);
  expect(started.at(-1)).toBe('drained');
});
