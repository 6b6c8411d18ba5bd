import { setTimeout as sleep } from 'node:timers/promises';
import type { Collection } from '../app/index.js';
import { JobError, UsageError } from '../model/index.js';
import { type LocationFlags, withCollection } from './location.js';
import { Progress } from './progress.js';
import { interruption } from './terminal.js';

async function untilStarted(collection: Collection, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const state = await collection.state().catch((error: unknown) => {
      if (!(error instanceof JobError && error.code === 'unavailable')) throw error;
    });
    if (state && state.stoppingAt === null && !state.readOnly && !state.following) return;
    await sleep(500, undefined, { signal }).catch(() => {});
  }
}

export async function worker(flags: LocationFlags & { quiet?: boolean }): Promise<void> {
  if (!flags.database)
    throw new UsageError(
      'A worker joins a PostgreSQL collection. Give --database POSTGRES_URL, or set SEINE_DATABASE and give no --data.',
      'database',
    );
  await withCollection(flags, async (collection) => {
    const progress = new Progress(collection, flags.quiet ?? false);
    const signal = interruption();
    await progress.begin();
    try {
      while (!signal.aborted) {
        const { end } = await (await collection.start({ forever: true, signal })).done;
        if (end !== 'asked') return;
        progress.say('The collection has been stopped. Waiting for it to be started again.');
        await untilStarted(collection, signal);
      }
    } finally {
      progress.end();
    }
  });
}
