import { hostname } from 'node:os';
import { emptyTallies } from '../model/crawl-state.js';
import type { Outcome } from '../model/outcome.js';
import { Flag, Lane, type UrlRecord } from '../model/records.js';
import type { UrlAction } from '../model/url-filter.js';
import { Rules } from '../policy/rules.js';
import { trustRoot } from '../policy/scope.js';
import type { Database } from './database.js';
import { release } from './incidents/holds.js';
import { recountIncidents } from './incidents/reviews.js';
import { addRoots, judge } from './ledger/admission.js';
import type { Ledger } from './ledger/ledger.js';
import { startRound } from './ledger/periods.js';
import { noteListed, openList } from './ledger/seed-lists.js';
import { addSeeds, rebuildScope, storedSeeds } from './ledger/seeds.js';
import { fetchAgain, forgetValidators, settle } from './ledger/settle.js';
import { queueKnownSitemaps } from './ledger/sitemaps.js';
import { continueSweep, startSweep } from './ledger/sweep.js';
import { readConfiguration, writeConfiguration } from './meta.js';
import { changeSeeds } from './seed-change.js';
import type { ChangeResult, Configuration, Control, SettingsChange } from './store.js';
import { reopenRound } from './timekeeping.js';
import { refuseIfReadOnly, type Transact, type Transaction } from './transaction.js';
import { urlConditions } from './url-conditions.js';

const PAGE = 2000;

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** What was acknowledged and has not been applied yet still will be, from its beginning. */
export async function shelveItems({ sql, state }: Ledger): Promise<void> {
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
  const { ledger } = transaction;
  const old = await readConfiguration(ledger.sql);
  if (!same(old, change.previous)) return 'stale';
  const changed = !same(old, configuration);
  if (changed) {
    refuseIfReadOnly(ledger.state, true);
    await writeConfiguration(ledger.sql, configuration);
    ledger.state.epoch++;
    const { effects } = change;
    const reread =
      effects.includes('reread') ||
      (effects.includes('reread-if-unprocessed') && Boolean(ledger.state.outcomes['not-processed']));
    if (reread || effects.includes('rejudge')) startSweep(ledger, reread);
    if (old && ledger.rules.readsSitemaps && !new Rules(old.settings).readsSitemaps && !ledger.state.following)
      await queueKnownSitemaps(ledger, transaction.flush);
  }
  if (ledger.state.readOnly) return { changed };
  const { added, kept } = await changeSeeds(transaction, configuration.settings.seeds, change);
  if (added || (changed && old)) reopenRound(ledger);
  return { changed, kept };
}

async function reset({ ledger, flush }: Transaction, database: Database): Promise<void> {
  const { sql, state, now } = ledger;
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
  await rebuildScope(ledger);
  await shelveItems(ledger);
  Object.assign(state, emptyTallies(now), { epoch: state.epoch + 1 });
  for (const urls of seeds) {
    await addSeeds(ledger, urls, false);
    await flush();
  }
}

/** Seine's own judgements of a URL, which the operator overrules for good by fetching it first. */
const FORCIBLE: readonly Outcome[] = ['trap', 'repetitive', 'unsafe-link', 'unconfirmed'];

/** Returns whether the action applied to the record. */
async function act(ledger: Ledger, action: UrlAction | 'single-out', record: UrlRecord): Promise<boolean> {
  if (record.flags & Flag.staged) return false;
  if (action === 'single-out') {
    ledger.queue(record, Lane.enqueued, record.hops);
    return true;
  }
  if (action === 'release') return release(ledger, record);
  if (action === 'delete') {
    await settle(ledger, record, 'deleted', 'it was deleted in the URL browser');
    return true;
  }
  if (action === 'fetch-first' && FORCIBLE.includes(record.outcome)) {
    record.flags |= Flag.wanted;
    forgetValidators(record);
  }
  if (record.outcome === 'deleted' && !(record.flags & Flag.pushed)) record.outcome = 'pending';
  if (!(await judge(ledger, [record])).length) return false;
  if (action === 'mark-unfetched') forgetValidators(record);
  if (action === 'fetch-first') ledger.queue(record, Lane.forced);
  else fetchAgain(ledger, record);
  return true;
}

export function createControl(database: Database, transact: Transact): Control {
  const change: Transact = (work, rules) =>
    transact((transaction) => {
      refuseIfReadOnly(transaction.ledger.state);
      return work(transaction);
    }, rules);

  return {
    configure: (configuration, settingsChange) =>
      transact(
        (transaction) => configure(transaction, configuration, settingsChange),
        new Rules(configuration.settings),
      ),

    openList: (name, replacesAll) => change(({ ledger }) => openList(ledger.sql, name, replacesAll)),

    addSeeds: (urls, trusted, reading) =>
      change(async ({ ledger, flush }) => {
        const added = await addSeeds(ledger, urls, trusted, reading?.replacing);
        if (reading) await noteListed(ledger.sql, reading, urls);
        await flush();
        if (added) reopenRound(ledger);
        return added;
      }),

    trust: (hostnames) => change(async ({ ledger }) => void (await addRoots(ledger.sql, hostnames.map(trustRoot)))),

    startRound: () => change(({ ledger }) => startRound(ledger)),

    sweep: () =>
      change(async ({ ledger, flush }) => {
        if (!ledger.state.sweep) return false;
        await continueSweep(ledger);
        await flush();
        reopenRound(ledger);
        return ledger.state.sweep !== null;
      }),

    reset: () => change((transaction) => reset(transaction, database)),

    act: (action, filter, afterId) =>
      change(async ({ ledger, flush }) => {
        const [condition, ...params] = urlConditions(action === 'release' ? { ...filter, held: true } : filter);
        const records = await ledger.where(`id > ? AND ${condition} ORDER BY id LIMIT ?`, afterId, ...params, PAGE);
        let count = 0;
        for (const record of records) if (await act(ledger, action, record)) count++;
        if (records.length < PAGE && ledger.state.counts.incidents) await recountIncidents({ ledger, flush });
        return { count, afterId: records.length < PAGE ? null : (records.at(-1)?.id ?? null) };
      }),

    patch: (patch) => transact(async ({ ledger }) => void Object.assign(ledger.state, patch)),

    async vacuum() {
      await transact(async ({ ledger }) => {
        refuseIfReadOnly(ledger.state, true);
        ledger.state.vacuuming = { machine: hostname(), pid: process.pid };
      });
      try {
        await database.vacuum();
      } finally {
        await transact(async ({ ledger }) => {
          ledger.state.vacuuming = null;
        });
      }
    },
  };
}
