import { hostname } from 'node:os';
import type { ChangeResult, Configuration, Control, SettingsChange } from '../app/store/store.js';
import type { CommitBatch } from '../catalog/commit-batch.js';
import { readConfiguration, writeConfiguration } from '../catalog/meta.js';
import { refuseIfReadOnly, type Transact, type Transaction } from '../catalog/transaction.js';
import { urlConditions } from '../catalog/url-conditions.js';
import type { UrlAction } from '../catalog/url-filter.js';
import type { Database } from '../db/database.js';
import { emptyTallies, Flag, Lane, type Outcome, type UrlRecord } from '../model/index.js';
import { Rules, trustRoot } from '../policy/index.js';
import { addRoots, judge } from './frontier/admission.js';
import { continueSweep, startSweep } from './frontier/sweep.js';
import { release } from './incidents/holds.js';
import { recountIncidents } from './incidents/reviews.js';
import { fetchAgain, forgetValidators, settle } from './record/settle.js';
import { changeSeeds } from './seeds/change.js';
import { noteListed, openList } from './seeds/lists.js';
import { addSeeds, rebuildScope, storedSeeds } from './seeds/seeds.js';
import { startRound } from './sessions/periods.js';
import { reopenRound } from './sessions/timekeeping.js';
import { queueKnownSitemaps } from './sitemaps/listings.js';

const PAGE = 2000;

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** What was acknowledged and has not been applied yet still will be, from its beginning. */
export async function shelveItems({ sql, state }: CommitBatch): Promise<void> {
  await sql.run(
    `UPDATE items SET stage = 'offline', visit = NULL, result = NULL WHERE stage IN ('gate', 'fetching', 'fetched')`,
  );
  const { gate = 0, fetching = 0, fetched = 0, offline = 0, ...others } = state.items;
  const waiting = gate + fetching + fetched + offline;
  state.items = { ...others, ...(waiting && { offline: waiting }) };
}

async function configure(
  transaction: Transaction,
  configuration: Configuration,
  change: SettingsChange,
): Promise<ChangeResult | 'stale'> {
  const { commit } = transaction;
  const old = await readConfiguration(commit.sql);
  if (!same(old, change.previous)) return 'stale';
  const changed = !same(old, configuration);
  if (changed) {
    refuseIfReadOnly(commit.state, true);
    await writeConfiguration(commit.sql, configuration);
    commit.state.epoch++;
    const { effects } = change;
    const reread =
      effects.includes('reread') ||
      (effects.includes('reread-if-unprocessed') && Boolean(commit.state.outcomes['not-processed']));
    if (reread || effects.includes('rejudge')) startSweep(commit, reread);
    if (old && commit.rules.readsSitemaps && !new Rules(old.settings).readsSitemaps && !commit.state.following)
      await queueKnownSitemaps(commit, transaction.flush);
  }
  if (commit.state.readOnly) return { changed };
  const { added, kept } = await changeSeeds(transaction, configuration.settings.seeds, change);
  if (added || (changed && old)) reopenRound(commit);
  return { changed, kept };
}

async function reset({ commit, flush }: Transaction, database: Database): Promise<void> {
  const { sql, state, now } = commit;
  const seeds: string[][] = [];
  for await (const page of storedSeeds(sql, `parentId IS NULL AND (flags & ${Flag.withdrawn}) = 0`))
    seeds.push(page.map(({ url }) => url));
  await sql.run(
    `INSERT INTO tombstones (seq, id, url) SELECT ${state.last.change} + ROW_NUMBER() OVER (ORDER BY seq), id, url FROM documents`,
  );
  state.last.change += state.counts.documents;
  await database.text.clear(sql);
  for (const table of [
    'documents',
    'urls',
    'visits',
    'history',
    'periods',
    'hosts',
    'robots',
    'rejections',
    'reviews',
    'incidents',
    'families',
  ]) {
    await sql.run(`DELETE FROM ${table}`);
  }
  await rebuildScope(commit);
  await shelveItems(commit);
  Object.assign(state, emptyTallies(now), { epoch: state.epoch + 1 });
  for (const urls of seeds) {
    await addSeeds(commit, urls, false);
    await flush();
  }
}

/** Seine's own judgements of a URL, which the operator overrules for good by fetching it first. */
const FORCIBLE: readonly Outcome[] = ['trap', 'repetitive', 'unsafe-link', 'unconfirmed'];

/** Returns whether the action applied to the record. */
async function act(commit: CommitBatch, action: UrlAction | 'single-out', record: UrlRecord): Promise<boolean> {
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

export function createControl(database: Database, transact: Transact): Control {
  const change: Transact = (work, rules) =>
    transact((transaction) => {
      refuseIfReadOnly(transaction.commit.state);
      return work(transaction);
    }, rules);

  return {
    configure: (configuration, settingsChange) =>
      transact(
        (transaction) => configure(transaction, configuration, settingsChange),
        new Rules(configuration.settings),
      ),

    openList: (name, replacesAll) => change(({ commit }) => openList(commit.sql, name, replacesAll)),

    addSeeds: (urls, trusted, reading) =>
      change(async ({ commit, flush }) => {
        const added = await addSeeds(commit, urls, trusted, reading?.replacing);
        if (reading) await noteListed(commit.sql, reading, urls);
        await flush();
        if (added) reopenRound(commit);
        return added;
      }),

    trust: (hostnames) => change(async ({ commit }) => void (await addRoots(commit.sql, hostnames.map(trustRoot)))),

    startRound: () => change(({ commit }) => startRound(commit)),

    sweep: () =>
      change(async ({ commit, flush }) => {
        if (!commit.state.sweep) return false;
        await continueSweep(commit);
        await flush();
        reopenRound(commit);
        return commit.state.sweep !== null;
      }),

    reset: () => change((transaction) => reset(transaction, database)),

    act: (action, filter, afterId) =>
      change(async ({ commit, flush }) => {
        const [condition, ...params] = urlConditions(action === 'release' ? { ...filter, held: true } : filter);
        const records = await commit.where(`id > ? AND ${condition} ORDER BY id LIMIT ?`, afterId, ...params, PAGE);
        let count = 0;
        for (const record of records) if (await act(commit, action, record)) count++;
        if (records.length < PAGE && commit.state.counts.incidents) await recountIncidents({ commit, flush });
        return { count, afterId: records.length < PAGE ? null : (records.at(-1)?.id ?? null) };
      }),

    patch: (patch) => transact(async ({ commit }) => void Object.assign(commit.state, patch)),

    async vacuum() {
      await transact(async ({ commit }) => {
        refuseIfReadOnly(commit.state, true);
        commit.state.vacuuming = { machine: hostname(), pid: process.pid };
      });
      try {
        await database.vacuum();
      } finally {
        await transact(async ({ commit }) => {
          commit.state.vacuuming = null;
        });
      }
    },
  };
}
