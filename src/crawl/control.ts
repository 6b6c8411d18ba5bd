import { hostname } from 'node:os';
import type { CommitBatch } from '../catalog/commit-batch.js';
import { lacksFlag } from '../catalog/conditions.js';
import { type Configuration, readConfiguration, writeConfiguration } from '../catalog/configuration.js';
import { deleteAllDocuments } from '../catalog/document-writes.js';
import { defineWriter } from '../catalog/feature.js';
import { refuseIfReadOnly, type Transact } from '../catalog/transaction.js';
import type { UrlAction, UrlFilter } from '../catalog/url-filter.js';
import { filterUrls, pageAfter } from '../catalog/url-query.js';
import { tablesOf } from '../db/index.js';
import { type CrawlState, emptyTallies, Flag, Lane, type Outcome, type UrlRecord } from '../model/index.js';
import { Rules, trustRoot } from '../policy/index.js';
import { textIndexOf } from '../search/schema.js';
import type { SettingEffect } from '../settings/index.js';
import { addRoots, judge } from './frontier/admission.js';
import { continueSweep, startSweep } from './frontier/sweep.js';
import { release } from './incidents/holds.js';
import { incidentCounts } from './incidents/incident-table.js';
import { recountIncidents } from './incidents/reviews.js';
import { fetchAgain, forgetValidators, settle } from './record/settle.js';
import { changeSeeds } from './seeds/change.js';
import { type ListFlaws, type ListReading, noteListed, openList } from './seeds/lists.js';
import { addSeeds, IS_OPERATORS_SEED, rebuildScope, storedSeeds } from './seeds/seeds.js';
import { startRound } from './sessions/periods.js';
import { reopenRound } from './sessions/timekeeping.js';
import { queueKnownSitemaps } from './sitemaps/listings.js';

export interface SettingsChange {
  /** The stored configuration from which the new one was made. */
  previous: Configuration | undefined;
  /** The caller works these out from `previous`, so that the writer thread need not load the schema. */
  effects: SettingEffect[];
  /** Seeds that the operator named, which may be at private addresses. */
  trusted: string[];
  /** The seeds to withdraw. `others` is all that neither the new settings nor `list` name. */
  withdrawn: string[] | 'others';
  list?: (ListReading & ListFlaws) | undefined;
}

export interface ChangeResult {
  changed: boolean;
  /** The seeds that are missing from the list but were kept, because the list seems damaged. */
  kept?: { count: number; reason: string } | undefined;
}

type StatePatch = Partial<Pick<CrawlState, 'readOnly' | 'serving' | 'stoppingAt' | 'error'>>;

const PAGE = 2000;

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

async function configure(
  commit: CommitBatch,
  configuration: Configuration,
  change: SettingsChange,
): Promise<ChangeResult | 'stale'> {
  const old = await readConfiguration(commit.db);
  if (!same(old, change.previous)) return 'stale';
  const changed = !same(old, configuration);
  if (changed) {
    refuseIfReadOnly(commit.state, true);
    await writeConfiguration(commit.db, configuration);
    commit.state.epoch++;
    const { effects } = change;
    const reread =
      effects.includes('reread') ||
      (effects.includes('reread-if-unprocessed') && Boolean(commit.state.outcomes['not-processed']));
    if (reread || effects.includes('rejudge')) startSweep(commit, reread);
    if (old && commit.rules.readsSitemaps && !new Rules(old.settings).readsSitemaps && !commit.state.following)
      await queueKnownSitemaps(commit);
  }
  if (commit.state.readOnly) return { changed };
  const { added, kept } = await changeSeeds(commit, configuration.settings.seeds, change);
  if (added || (changed && old)) reopenRound(commit);
  return { changed, kept };
}

async function reset(commit: CommitBatch): Promise<void> {
  const { db, state, now } = commit;
  const seeds: string[][] = [];
  for await (const page of storedSeeds(db, IS_OPERATORS_SEED, lacksFlag(Flag.withdrawn)))
    seeds.push(page.map(({ url }) => url));
  await deleteAllDocuments(db, state);
  for (const { name, clearedOnReset } of tablesOf(commit.features))
    if (clearedOnReset) await db.deleteFrom(name).execute();
  await rebuildScope(commit);
  for (const { recordsReplaced } of commit.features) await recordsReplaced?.(commit);
  Object.assign(state, emptyTallies(now), { epoch: state.epoch + 1 });
  for (const urls of seeds) {
    await addSeeds(commit, urls, false);
    await commit.flush();
  }
}

/** `single-out` queues URLs as if they were enqueued, apart from whatever their links will add. */
export type StoreAction = UrlAction | 'single-out';

/** These outcomes are Seine's own judgements, which the operator overrules for good with the action `fetch-first`. */
const FORCIBLE: readonly Outcome[] = ['trap', 'repetitive', 'unsafe-link', 'unconfirmed'];

/** Returns whether the action applied to the record. */
async function act(commit: CommitBatch, action: StoreAction, record: UrlRecord): Promise<boolean> {
  if (record.flags & Flag.staged) return false;
  if (action === 'single-out') {
    commit.queue(record, Lane.enqueued, record.hops);
    return true;
  }
  if (action === 'release') return release(commit, record);
  if (action === 'delete') {
    await settle(commit, record, 'deleted', 'it was deleted in the URL browser');
    return true;
  }
  if (action === 'fetch-first' && FORCIBLE.includes(record.outcome)) {
    record.flags |= Flag.wanted;
    forgetValidators(record);
  }
  if (record.outcome === 'deleted' && !(record.flags & Flag.pushed)) record.outcome = 'pending';
  if (!(await judge(commit, [record])).length) return false;
  if (action === 'mark-unfetched') forgetValidators(record);
  if (action === 'fetch-first') commit.queue(record, Lane.forced);
  else fetchAgain(commit, record);
  return true;
}

export type Control = ReturnType<typeof controlWriter.create>;

/** What the operator can do to a collection. */
export const controlWriter = defineWriter('control', ({ transact, database }) => {
  const change: Transact = (work, rules) =>
    transact((commit) => {
      refuseIfReadOnly(commit.state);
      return work(commit);
    }, rules);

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

    startRound: () => change((commit) => startRound(commit)),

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
        let count = 0;
        for (const record of records) if (await act(commit, action, record)) count++;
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
        await textIndexOf(database.db).optimize?.(database.db);
        await database.vacuum();
      } finally {
        await transact(async (commit) => {
          commit.state.vacuuming = null;
        });
      }
    },
  };
});
