import { hostname } from 'node:os';
import {
  type CommitBatch,
  type Configuration,
  defineWriter,
  deleteAllDocuments,
  filterUrls,
  lacksFlag,
  pageAfter,
  refuseIfReadOnly,
  type UrlFilter,
} from '../catalog/index.js';
import { type Db, tablesOf } from '../db/index.js';
import { type CrawlState, Flag, initialCounters } from '../model/index.js';
import { Rules, trustRoot } from '../policy/index.js';
import { IndexWriter } from '../search/index.js';
import { configure, type SettingsChange } from './configure.js';
import { writeCredentialHistory } from './credential-history.js';
import { addRoots } from './frontier/admission.js';
import { reviveDeadHosts } from './frontier/leases.js';
import { queueShells } from './frontier/shells.js';
import { continueSweep, startSweep } from './frontier/sweep.js';
import { incidentCounts } from './incidents/incident-table.js';
import { recountIncidents } from './incidents/reviews.js';
import { type ListReading, noteListed, openList } from './seeds/lists.js';
import { addSeeds, IS_OPERATORS_SEED, rebuildScope, storedSeeds } from './seeds/seeds.js';
import { startRound } from './sessions/periods.js';
import { reopenRound } from './sessions/rounds.js';
import { applyAction, type StoreAction } from './url-actions.js';

type StatePatch = Partial<Pick<CrawlState, 'readOnly' | 'serving' | 'stoppingAt' | 'error'>>;

const PAGE = 2000;

async function reset(commit: CommitBatch): Promise<void> {
  const { db, state, now } = commit;
  const seeds: string[][] = [];
  for await (const page of storedSeeds(db, IS_OPERATORS_SEED, lacksFlag(Flag.withdrawn)))
    seeds.push(page.map(({ url }) => url));
  await deleteAllDocuments(db, state);
  await writeCredentialHistory(db);
  for (const { name, clearedOnReset } of tablesOf(commit.features))
    if (clearedOnReset) await db.deleteFrom(name).execute();
  await rebuildScope(commit);
  for (const { recordsReplaced } of commit.features) await recordsReplaced?.(commit);
  Object.assign(state, initialCounters(now), { settingsVersion: state.settingsVersion + 1 });
  for (const urls of seeds) {
    await addSeeds(commit, urls, false);
    await commit.flush();
  }
}

/** Makes one merge, so that no commit is long. Returns whether there may be another. */
async function compactIndex(db: Db): Promise<boolean> {
  const index = await IndexWriter.open(db);
  const merged = await index.compact();
  await index.finish();
  return merged;
}

export type Control = ReturnType<typeof controlWriter.create>;

/** What the operator can do to a collection. */
export const controlWriter = defineWriter('control', ({ transact, database }) => {
  const change = <T>(work: (commit: CommitBatch) => Promise<T>) =>
    transact((commit) => {
      refuseIfReadOnly(commit.state);
      return work(commit);
    });

  return {
    /**
     * Stores the settings and their seeds in one commit. If they change what is wanted, that begins a sweep. Returns
     * `stale`, and changes nothing, if the stored settings are no longer `previous`.
     */
    configure: (configuration: Configuration, settingsChange: SettingsChange) =>
      transact((commit) => configure(commit, configuration, settingsChange), new Rules(configuration.settings)),

    /** Begins a reading of a seed list, which `configure` ends. `replacesAll` says that it will withdraw the other seeds. */
    openList: (name: string, replacesAll: boolean) => change((commit) => openList(commit.db, name, replacesAll)),

    /** Returns how many were not seeds before. `trusted` seeds may be at private addresses. */
    addSeeds: (urls: string[], trusted: boolean, reading?: ListReading) =>
      change(async (commit) => {
        const added = await addSeeds(commit, urls, trusted, reading?.replacing);
        if (reading) await noteListed(commit.db, reading, urls);
        await commit.flush();
        if (added) reopenRound(commit);
        return added;
      }),

    /** Lets the crawler reach these hosts at private addresses, because the operator named them. */
    trust: (hostnames: string[]) =>
      change(async (commit) => void (await addRoots(commit.db, hostnames.map(trustRoot)))),

    /** A round that crawls `afresh` starts from the seeds alone, and ends by dropping the pages that it has not found. */
    startRound: (afresh = false) =>
      change(async (commit) => {
        // The operator asks for a round now, so it does not wait out the backoff of a host that was down.
        await reviveDeadHosts(commit);
        await startRound(commit);
        if (!afresh) return;
        commit.state.afresh = { stage: 'marking', afterId: 0, kept: false };
        // Workers leave out the links that they have sent before, so they must start over.
        commit.state.settingsVersion++;
      }),
    queueShells: (afterId: number) => change((commit) => queueShells(commit, afterId)),

    /** Begins a sweep, as a change of the rules does. */
    rejudge: () => change(async (commit) => startSweep(commit, false)),

    /** Takes the sweep one page further, and returns whether there is more of it. */
    sweep: () =>
      change(async (commit) => {
        if (!commit.state.sweep) return false;
        await continueSweep(commit);
        await commit.flush();
        reopenRound(commit);
        return commit.state.sweep !== null;
      }),

    /** Forgets everything but the settings and the seeds. Sinks are told of every document's deletion. */
    reset: () => change(reset),

    /** Acts on one page of matches. The returned `afterId` is where the next page starts, or null after the last. */
    act: (action: StoreAction, filter: UrlFilter, afterId: number) =>
      change(async (commit) => {
        const wanted = action === 'release' ? { ...filter, held: true } : filter;
        const records = await commit.select((urls) => pageAfter(filterUrls(urls, wanted), afterId, PAGE));
        if (records.length && (action === 'fetch-first' || action === 'mark-unfetched'))
          await reviveDeadHosts(commit, [...new Set(records.map(({ host }) => host))]);
        let count = 0;
        for (const record of records) if (await applyAction(commit, action, record)) count++;
        if (records.length < PAGE && incidentCounts(commit.state).incidents) await recountIncidents(commit);
        return { count, afterId: records.length < PAGE ? null : (records.at(-1)?.id ?? null) };
      }),

    patch: (patch: StatePatch) => transact(async (commit) => void Object.assign(commit.state, patch)),

    async vacuum() {
      await transact(async (commit) => {
        refuseIfReadOnly(commit.state, true);
        commit.state.vacuuming = { machine: hostname(), pid: process.pid };
      });
      try {
        while (await database.write(compactIndex));
        await database.vacuum();
      } finally {
        await transact(async (commit) => {
          commit.state.vacuuming = null;
        });
      }
    },
  };
});
