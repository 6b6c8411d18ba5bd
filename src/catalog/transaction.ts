import { noteChangedHolds } from '../crawl/incidents/review-table.js';
import { settleDependants } from '../crawl/record/settle.js';
import type { Database, Sql } from '../db/database.js';
import { Pipeline } from '../enqueue/pipeline/pipeline.js';
import { type CrawlState, JobError, pipelineSize } from '../model/index.js';
import { Rules } from '../policy/index.js';
import { CommitBatch } from './commit-batch.js';
import { parseState, readConfiguration } from './meta.js';

export interface Transaction {
  commit: CommitBatch;
  pipeline: Pipeline;
  /** Follows up and writes what has been done so far. It also runs at the end. */
  flush(): Promise<void>;
}

export type Transact = <T>(work: (transaction: Transaction) => Promise<T>, rules?: Rules) => Promise<T>;

/** Compiles the stored rules once for each epoch. */
export function rulesCache(): (sql: Sql, state: CrawlState) => Promise<Rules> {
  let cached: { epoch: number; rules: Rules } | undefined;
  return async (sql, { epoch }) => {
    if (cached?.epoch !== epoch) {
      const configuration = await readConfiguration(sql);
      if (!configuration)
        throw new JobError('not-found', 'The collection has no settings yet. Create it with seine crawl URL.');
      cached = { epoch, rules: new Rules(configuration.settings) };
    }
    return cached.rules;
  };
}

function watchWater(state: CrawlState, { settings }: Rules): void {
  const size = pipelineSize(state);
  if (size <= settings.lowWater) state.throttle.on = false;
  else if (size >= settings.highWater && !state.throttle.on) state.throttle = { id: state.throttle.id + 1, on: true };
}

/** The one way to write: records, documents, the search index, the change feed and the counters commit together. */
export function transactor(database: Database): Transact {
  const storedRules = rulesCache();
  return (work, rules) =>
    database.write(async (sql, stored, now) => {
      const state = parseState(stored);
      const commit = new CommitBatch(sql, database.text, state, rules ?? (await storedRules(sql, state)), now);
      const pipeline = new Pipeline(commit);
      const flush = async (): Promise<void> => {
        await pipeline.advance();
        await settleDependants(commit);
        await noteChangedHolds(commit);
        await pipeline.flush();
        await commit.flush();
        watchWater(state, commit.rules);
      };
      const result = await work({ commit, pipeline, flush });
      await flush();
      const updated = JSON.stringify(state);
      if (updated !== stored) await sql.run(`UPDATE meta SET value = ? WHERE name = 'state'`, updated);
      return result;
    });
}

/** A follower's records are its source's to change. `ownAffair` is for what leaves them alone, such as its settings. */
export function refuseIfReadOnly({ readOnly, following }: CrawlState, ownAffair = false): void {
  if (following && !ownAffair)
    throw new JobError('read-only', `The collection follows ${following.url}. Stop following to change or crawl it.`);
  if (readOnly) throw new JobError('read-only', 'The collection is read-only. Turn read-only mode off to change it.');
}
