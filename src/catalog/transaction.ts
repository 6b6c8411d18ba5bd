import { type Beside, type Database, type Db, META } from '../db/index.js';
import { type CrawlState, JobError } from '../model/index.js';
import type { Rules } from '../policy/index.js';
import { CommitBatch } from './commit-batch.js';
import { rulesCache } from './configuration.js';
import type { StoreFeature } from './feature.js';
import type { Ceiling } from './side-by-side/counters.js';
import { ReservedIds } from './side-by-side/reserved-ids.js';
import { SideCommit } from './side-by-side/side-commit.js';
import { parseState } from './state.js';

type Work<T> = (commit: CommitBatch) => Promise<T>;

export interface Transact {
  /** Runs `work` alone in a write transaction, under the stored rules unless others are given. */
  <T>(work: Work<T>, rules?: Rules): Promise<T>;
  /**
   * Runs it beside other transactions if it can. It may be run several times, and only the last run counts. Afterwards,
   * that run's `state` has what the others have counted too.
   */
  beside<T>(work: Work<T>, options: Beside & { ceilings(rules: Rules): Ceiling[] }): Promise<T>;
}

async function saveState(db: Db, state: CrawlState, stored: string): Promise<void> {
  const value = JSON.stringify(state);
  if (value !== stored) await db.put(META, [{ name: 'state', value }]);
}

/** The one way to write: records, documents, the search index, the change feed and the counters commit together. */
export function transactor(database: Database, features: readonly StoreFeature[]): Transact {
  const storedRules = rulesCache();
  const alone = <T>(work: Work<T>, rules?: Rules): Promise<T> =>
    database.write(async (db, stored, now) => {
      const state = parseState(stored);
      const commit = new CommitBatch(db, features, state, rules ?? (await storedRules(db, state)), now);
      const result = await work(commit);
      await commit.flush();
      await saveState(db, state, stored);
      return result;
    });

  const reserves = new Map<string, SideCommit['ids']>();
  const beside: Transact['beside'] = async (work, options) => {
    // While a transaction has the ids, no other can take them. After a failure, which of them are spent is unknown.
    const ids = reserves.get(options.name) ?? { url: new ReservedIds('url'), document: new ReservedIds('document') };
    reserves.delete(options.name);
    const { result, state, transaction } = await database.write(async (db, stored, now, transaction) => {
      const state = parseState(stored);
      for (const reserved of Object.values(ids)) reserved.begin(state, now);
      const side = transaction && new SideCommit(db, transaction, state, ids);
      const commit = new CommitBatch(db, features, state, await storedRules(db, state), now, side);
      const result = await work(commit);
      await commit.flush();
      for (const reserved of Object.values(ids)) reserved.reserve(state);
      await (side ? side.finish(options.ceilings(commit.rules)) : saveState(db, state, stored));
      return { result, state, transaction };
    }, options);
    if (transaction?.committedState) Object.assign(state, parseState(transaction.committedState));
    for (const reserved of Object.values(ids)) reserved.committed(state);
    reserves.set(options.name, ids);
    return result;
  };
  return Object.assign(alone, { beside });
}

/** Only its source may change a follower's records. `sparesRecords` is for a change that leaves them alone, such as one of settings. */
export function refuseIfReadOnly({ readOnly, following }: CrawlState, sparesRecords = false): void {
  if (following && !sparesRecords)
    throw new JobError('read-only', `The collection follows ${following.url}. Stop following to change or crawl it.`);
  if (readOnly) throw new JobError('read-only', 'The collection is read-only. Turn read-only mode off to change it.');
}
