import type { CommitBatch } from '../../catalog/commit-batch.js';
import type { Sql } from '../../db/database.js';
import { Flag, type Outcome } from '../../model/index.js';
import { scopeProbes, scopeRoots } from '../../policy/index.js';
import { startSweep } from '../frontier/sweep.js';
import { IS_SEED, rebuildScope, SEED_COLUMNS, type Seed, storedSeeds } from './seeds.js';

/*
 * A withdrawn seed stays a seed, with its scope, until every seed that replaces it has given a page. Nothing says which
 * new seed stands for which old one, so all wait for all. There may be millions of either, so these functions work on
 * the stored rows, and the commit batch must have been flushed.
 */

const AWAITED_KEPT = 5;
const PAGES: readonly Outcome[] = ['indexed', 'duplicate', 'canonical'];
/** A sign-in page may have these outcomes too, so they count only within the seed's own folder. */
const UNINDEXED_PAGES: readonly Outcome[] = ['noindex', 'not-processed'];

const IS_WITHDRAWN = `${IS_SEED} AND (flags & ${Flag.withdrawn}) > 0`;
const IS_REPLACEMENT = `(flags & ${Flag.replacement | Flag.withdrawn}) = ${Flag.replacement}`;

const byKeys = (sql: Sql, keys: string[]): Promise<Seed[]> =>
  sql.all(`SELECT ${SEED_COLUMNS} FROM urls WHERE key IN ?`, keys);

const anyWithdrawn = async (sql: Sql, condition = 'TRUE'): Promise<boolean> =>
  (await sql.all(`SELECT id FROM urls WHERE ${IS_WITHDRAWN} AND ${condition} LIMIT 1`)).length > 0;

export async function markWithdrawn(sql: Sql, keys: string[]): Promise<void> {
  if (!keys.length) return;
  await sql.run(
    `UPDATE urls SET flags = flags | ${Flag.withdrawn} WHERE key IN ? AND (flags & ${Flag.seed}) <> 0 AND parentId IS NULL`,
    keys,
  );
}

function isPage(seed: Seed, end: Seed): boolean {
  if (!UNINDEXED_PAGES.includes(end.outcome)) return PAGES.includes(end.outcome);
  const roots = scopeRoots(seed.key);
  return scopeProbes(end.key, 'prefix').some((probe) => roots.includes(probe));
}

/** Those of the seeds that have not given a page, themselves or at the end of their redirects. */
async function withoutPage({ sql, rules: { settings } }: CommitBatch, seeds: Seed[]): Promise<Seed[]> {
  const crawled = new Set<Seed>();
  let walks = seeds.map((seed) => ({ seed, at: seed }));
  for (let step = 0; walks.length && step <= settings.maxRedirects; step++) {
    // A page that the seed did not take its scope to would go with the old seeds.
    const visited = walks.filter(({ at }) => at.lane === null && (at.flags & Flag.seed || settings.scope === 'any'));
    for (const { seed, at } of visited) if (isPage(seed, at)) crawled.add(seed);
    const redirected = visited.filter(({ at }) => at.outcome === 'redirect');
    const keys = redirected.flatMap(({ at }) => at.target ?? []);
    const targets = new Map(keys.length ? (await byKeys(sql, keys)).map((target) => [target.key, target]) : []);
    walks = redirected.flatMap(({ seed, at }) => {
      const target = targets.get(at.target ?? '');
      return target ? { seed, at: target } : [];
    });
  }
  return seeds.filter((seed) => !crawled.has(seed));
}

/** Drops the withdrawn seeds, and the ends of their redirects unless a remaining seed leads there too. */
async function dropWithdrawn(commit: CommitBatch): Promise<void> {
  const { sql } = commit;
  const both = Flag.seed | Flag.withdrawn;
  await sql.run(`UPDATE urls SET flags = flags | ${Flag.withdrawn} WHERE ${IS_SEED} AND parentId IS NOT NULL`);
  const remaining = (link: string): string =>
    `(SELECT MIN(source.id) FROM urls AS source WHERE ${link} AND (source.flags & ${both}) = ${Flag.seed})`;
  // A seed that is failing has no target, but is still the parent of the page that it led to.
  const parent = `COALESCE(${remaining('source.id = urls.parentId')},
    ${remaining(`source.target = urls.key AND source.outcome || '' = 'redirect'`)})`;
  while (await anyWithdrawn(sql, `${parent} IS NOT NULL`)) {
    await sql.run(
      `UPDATE urls SET flags = flags - ${Flag.withdrawn}, parentId = ${parent} WHERE ${IS_WITHDRAWN} AND ${parent} IS NOT NULL`,
    );
  }
  // A bulk job's other seeds may keep the URL in scope, so there the mark stays for the rules to refuse it by.
  await sql.run(
    `UPDATE urls SET flags = flags - ${commit.rules.settings.bulk ? Flag.seed : both} WHERE ${IS_WITHDRAWN}`,
  );
  await rebuildScope(commit);
  startSweep(commit, false);
}

/** Drops the withdrawn seeds if no replacement is still to give a page, and otherwise notes which are. */
export async function settleWithdrawals(commit: CommitBatch): Promise<void> {
  const { sql, state } = commit;
  state.awaitedSeeds = [];
  if (await anyWithdrawn(sql)) {
    for await (const seeds of storedSeeds(sql, IS_REPLACEMENT)) {
      const awaited = [...state.awaitedSeeds, ...(await withoutPage(commit, seeds)).map(({ key }) => key)];
      state.awaitedSeeds = awaited.slice(0, AWAITED_KEPT);
      if (awaited.length >= AWAITED_KEPT) break;
    }
    if (state.awaitedSeeds.length) return;
  }
  await sql.run(
    `UPDATE urls SET flags = flags - ${Flag.replacement} WHERE ${IS_SEED} AND (flags & ${Flag.replacement}) > 0`,
  );
  if (await anyWithdrawn(sql)) await dropWithdrawn(commit);
}

/** Looks at all the seeds only once an awaited one has given a page. Returns whether that began a sweep. */
export async function reviewReplacements(commit: CommitBatch): Promise<boolean> {
  const { sql, state } = commit;
  if (!state.awaitedSeeds.length) return false;
  const waiting = await withoutPage(commit, await byKeys(sql, state.awaitedSeeds));
  if (waiting.length < state.awaitedSeeds.length) await settleWithdrawals(commit);
  return state.sweep !== null;
}
