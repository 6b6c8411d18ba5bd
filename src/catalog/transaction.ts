import { type Database, META } from '../db/index.js';
import { type CrawlState, JobError } from '../model/index.js';
import type { Rules } from '../policy/index.js';
import { CommitBatch } from './commit-batch.js';
import { rulesCache } from './configuration.js';
import type { StoreFeature } from './feature.js';
import { parseState } from './state.js';

/** Runs `work` in a write transaction, under the stored rules unless others are given. */
export type Transact = <T>(work: (commit: CommitBatch) => Promise<T>, rules?: Rules) => Promise<T>;

/** The one way to write: records, documents, the search index, the change feed and the counters commit together. */
export function transactor(database: Database, features: readonly StoreFeature[]): Transact {
  const storedRules = rulesCache();
  return (work, rules) =>
    database.write(async (db, stored, now) => {
      const state = parseState(stored);
      const commit = new CommitBatch(db, features, state, rules ?? (await storedRules(db, state)), now);
      const result = await work(commit);
      await commit.flush();
      const value = JSON.stringify(state);
      if (value !== stored) await db.put(META, [{ name: 'state', value }]);
      return result;
    });
}

/** Only its source may change a follower's records. `sparesRecords` is for a change that leaves them alone, such as one of settings. */
export function refuseIfReadOnly({ readOnly, following }: CrawlState, sparesRecords = false): void {
  if (following && !sparesRecords)
    throw new JobError('read-only', `The collection follows ${following.url}. Stop following to change or crawl it.`);
  if (readOnly) throw new JobError('read-only', 'The collection is read-only. Turn read-only mode off to change it.');
}
