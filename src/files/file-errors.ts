import { resolve } from 'node:path';
import { errorCode, JobError, messageOf, UsageError } from '../model/index.js';

/** `what` is the file's role, such as "seed list". */
export function unreadable(error: unknown, what: string, path: string): UsageError {
  if (error instanceof UsageError) return error;
  const code = errorCode(error);
  if (code === 'ENOENT') return new UsageError(`There is no ${what} at ${resolve(path)}.`);
  if (code === 'EISDIR') return new UsageError(`${path} is a folder. Name the ${what} itself.`);
  return new UsageError(`The ${what} ${path} cannot be read: ${messageOf(error)}`);
}

/** `what` is what was being written, such as "WARC files". */
export function unwritable(cause: unknown, what: string, folder: string): Error {
  const code = errorCode(cause);
  if (code === 'EEXIST' || code === 'ENOTDIR') {
    return new UsageError(`${folder} is a file, or lies within one. Name a folder for the ${what}.`);
  }
  if (code === 'ENOSPC' || code === 'EDQUOT') {
    return new JobError('disk-full', `The disk that holds ${folder} is full. Free some space and run again.`, {
      cause,
    });
  }
  return new JobError('failed', `The ${what} in ${folder} cannot be written: ${messageOf(cause)}`, { cause });
}
