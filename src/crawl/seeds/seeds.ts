import { sql } from 'kysely';
import { type CommitBatch, type Condition, hasFlag } from '../../catalog/index.js';
import type { Db } from '../../db/index.js';
import { Flag, Lane, type UrlRecord, urlKey } from '../../model/index.js';
import { scopeRoots, siteRoots, trustRoot } from '../../policy/index.js';
import { addRoots, applyRules, noteShorterPath, recordFor } from '../frontier/admission.js';
import { startSweep } from '../frontier/sweep.js';
import { fetchAgain, forgetValidators, refusedByRule } from '../record/settle.js';

/* A seed that the operator gave has no parent. A seed with a parent is the target of another seed's redirect. */

const SEED_COLUMNS = ['id', 'key', 'url', 'flags', 'parentId', 'outcome', 'target', 'fetchedAt', 'lane'] as const;
export type Seed = Pick<UrlRecord, (typeof SEED_COLUMNS)[number]>;

const PAGE = 2000;

/**
 * A waypoint is a URL that a seed's redirects lead to but are not known to end at. It may be a step on the way to a
 * sign-on page.
 */
export const isWaypoint = ({ flags, parentId, outcome, fetchedAt }: Seed): boolean =>
  Boolean(flags & Flag.seed) && parentId !== null && (fetchedAt === null || outcome === 'redirect');

/** A waypoint's folder stays out of the scope. Its site is let in at once, since robots.txt names its sitemaps first. */
export const rootsOf = (seed: Seed): string[] => (isWaypoint(seed) ? siteRoots(seed.key) : scopeRoots(seed.key));

export const IS_SEED = hasFlag(Flag.seed);
export const IS_OPERATORS_SEED: Condition = sql`"parentId" IS NULL`;

export const selectSeeds = (db: Db) => db.selectFrom('urls').select(SEED_COLUMNS);

/** Yields the seeds that meet the conditions in batches, because there may be millions. */
export async function* storedSeeds(db: Db, ...conditions: Condition[]): AsyncGenerator<Seed[]> {
  const query = selectSeeds(db)
    .where((eb) => eb.and([IS_SEED, ...conditions]))
    .orderBy('id')
    .limit(PAGE);
  for (let afterId: number | undefined = 0; afterId !== undefined; ) {
    const seeds: Seed[] = await query.where('id', '>', afterId).execute();
    if (seeds.length) yield seeds;
    afterId = seeds[PAGE - 1]?.id;
  }
}

/**
 * Returns how many of the URLs were not the operator's seeds before, or had been withdrawn. New seeds count as
 * replacements if `replacing` is set, and also while earlier replacements are awaited, because they may correct those.
 */
export async function addSeeds(
  commit: CommitBatch,
  urls: string[],
  trusted: boolean,
  replacing = false,
): Promise<number> {
  const { db, state } = commit;
  const keys = urls.map(urlKey);
  await commit.load(keys);
  const added = new Set<UrlRecord>();
  let restored = 0;
  const records = urls.map((url, i) => {
    const record = recordFor(commit, keys[i] as string, url, 0, null);
    const known = record.flags & Flag.seed && record.parentId === null;
    if (known && record.flags & Flag.withdrawn) restored++;
    record.flags &= ~Flag.withdrawn;
    if (known) return record;
    noteShorterPath(commit, record, 0, null);
    record.flags |= Flag.seed;
    // The patterns may have kept its links from being followed so far.
    forgetValidators(record);
    record.parentId = null;
    if (record.outcome === 'deleted') record.outcome = 'pending';
    // The scope follows a seed's redirect only when the seed is visited.
    if (record.outcome === 'redirect') commit.queue(record, Lane.pass);
    if (replacing || state.awaitedSeeds.length) {
      record.flags |= Flag.replacement;
      // What the URL answered before it became a seed may no longer be true.
      if (record.outcome !== 'pending' && !refusedByRule(record)) fetchAgain(commit, record);
    }
    added.add(record);
    return record;
  });
  const widened = await addRoots(db, [...added].flatMap(rootsOf));
  if (widened && state.outcomes['out-of-scope']) startSweep(commit, false);
  const trust = trusted ? urls.map((url) => trustRoot(new URL(url).hostname)) : [];
  if (await addRoots(db, trust)) {
    for (const record of records) if (record.outcome === 'private-address') commit.queue(record, Lane.pass);
  }
  await applyRules(commit, [...added]);
  return added.size + restored;
}

/** Rebuilds the scope from the stored seeds. Seeds share roots, so the roots of one seed cannot be removed alone. */
export async function rebuildScope({ db }: CommitBatch): Promise<void> {
  await db.deleteFrom('roots').where('root', 'not like', 'trust %').where('root', 'not like', 'list %').execute();
  for await (const seeds of storedSeeds(db)) await addRoots(db, seeds.flatMap(rootsOf));
}
