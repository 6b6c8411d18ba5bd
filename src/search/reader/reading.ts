import { JobError } from '../../model/index.js';
import type { IndexReader } from './index-reader.js';
import { IndexChanged, Lists } from './lists.js';
import { Scratch } from './scratch.js';
import type { Snapshot } from './snapshot.js';

/** What one search reads the index with. */
export interface Reading {
  snapshot: Snapshot;
  lists: Lists;
  scratch: Scratch;
}

const MAX_ATTEMPTS = 20;

/** Runs a search on the index as of the latest commit. No transaction is held, so a commit that gets in the way costs another try. */
export async function withReading<T>(reader: IndexReader, work: (reading: Reading) => Promise<T>): Promise<T> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    try {
      const snapshot = await reader.snapshot();
      const scratch = new Scratch(snapshot.size);
      return await work({ snapshot, scratch, lists: new Lists(reader.db) }).finally(() => scratch.release());
    } catch (error) {
      if (!(error instanceof IndexChanged)) throw error;
    }
  }
  throw new JobError(
    'busy',
    'The index changed faster than this search could read it. Ask for fewer hits, or try again.',
  );
}
