import type { Collection } from '../app/collection.js';
import { enqueueNode } from '../enqueue/service.js';
import { JobError, UsageError } from '../model/index.js';
import { isRecord } from '../settings/index.js';
import { textOf } from './arguments.js';
import type { EnqueueResult } from './types.js';

/** A call of which nothing was taken throws, since a program that ignored the answer would lose its items. */
export async function enqueueOrThrow(collection: Collection, given: unknown): Promise<EnqueueResult> {
  const request =
    isRecord(given) && !(given instanceof URL)
      ? given
      : { items: [given].flat().map((url) => ({ node: 'crawl-url', url: textOf(url, 'url') })) };
  const { node: _, error, message = '', ...result } = await enqueueNode(collection, request, { caller: 'operator' });
  if (!error) return { 'n-success': 0, 'n-failed': 0, ...result };
  if (error === 'read-only' || error === 'database') throw new JobError(error, message);
  throw error === 'terminating' ? new JobError('failed', message) : new UsageError(message);
}
