import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../../../test/support/scratch-files.js';
import { JobError } from '../../model/errors.js';
import { Connection } from './connection.js';
import { crawlLock } from './crawl-lock.js';

test('a lock that cannot be taken for a full disk says so', () => {
  const full = new JobError('disk-full', 'The disk is full.');
  const exec = vi.spyOn(Connection.prototype, 'exec').mockImplementation(() => {
    throw full;
  });
  onTestFinished(() => exec.mockRestore());
  expect(() => crawlLock(join(scratchFolder(), 'collection.sqlite')).take()).toThrow(full);
});
