import { sql } from 'kysely';
import { type CommitBatch, type Condition, hasOutcome } from '../../catalog/index.js';
import { type Db, defineTable } from '../../db/index.js';
import { Flag, hostOf, isWebUrl, Lane, MAX_URL_LENGTH, type UrlRecord, urlKey } from '../../model/index.js';
import { isLinkCheck, type Rules, scopeProbes, siteOf } from '../../policy/index.js';
import { markFound } from '../afresh/marks.js';
import { forgetValidators, refusedByRule, settle } from '../record/settle.js';
import { hostInputCounter } from './host-limits.js';

declare module '../../db/index.js' {
  interface Tables {
    roots: { root: string };
  }
}

/** The scope's roots, which are URL prefixes and sites. Trusted hosts and each list's seeds share the table, under marks of their own. */
export const ROOTS = defineTable('roots', { root: 'text' }, { key: ['root'], clustered: true });

export async function knownRoots(db: Db, roots: Iterable<string>): Promise<Set<string>> {
  const asked = [...new Set(roots)];
  const rows = asked.length ? await db.selectFrom('roots').select('root').where('root', 'in', asked).execute() : [];
  return new Set(rows.map(({ root }) => root));
}

/** Returns those of the keys that are in scope. */
export async function inScope(db: Db, { settings: { scope } }: Rules, keys: string[]): Promise<Set<string>> {
  if (scope === 'any') return new Set(keys);
  const probes = keys.map((key) => (isWebUrl(key) ? scopeProbes(key, scope) : []));
  const roots = await knownRoots(db, probes.flat());
  return new Set(keys.filter((_, i) => probes[i]?.some((probe) => roots.has(probe))));
}

/** Returns whether any of the roots was new. */
export async function addRoots(db: Db, roots: string[]): Promise<boolean> {
  const known = await knownRoots(db, roots);
  const fresh = [...new Set(roots)].filter((root) => !known.has(root));
  await db.put(
    ROOTS,
    fresh.map((root) => ({ root })),
  );
  return fresh.length > 0;
}

/**
 * Applies the rules to records. A refused record gets the refusal as its outcome, and an allowed one that was waiting
 * for this joins the queue. Returns the allowed records.
 */
export async function applyRules(
  commit: CommitBatch,
  records: UrlRecord[],
  lane: Lane = Lane.pass,
): Promise<UrlRecord[]> {
  const { rules } = commit;
  const open = records.filter(
    ({ flags, outcome }) => !(flags & (Flag.staged | Flag.pushed)) && outcome !== 'deleted' && outcome !== 'unlinked',
  );
  const unnamed = open.filter(({ flags }) => !(flags & (Flag.seed | Flag.enqueued | Flag.sitemap)));
  const within = await inScope(
    commit.db,
    rules,
    unnamed.map(({ key }) => key),
  );
  const countOnHost = await hostInputCounter(commit, open, lane);
  const passed: UrlRecord[] = [];
  for (const record of open) {
    const waits = refusedByRule(record) || (record.outcome === 'pending' && record.lane === null);
    const refusal =
      rules.refusal(record, within.has(record.key)) ??
      (waits ? (countOnHost?.(record) ?? commit.countInput(record, lane)) : undefined);
    if (refusal?.outcome === 'out-of-scope' && rules.settings.checkLinks && isLinkCheck(record)) continue;
    if (refusal) {
      await settle(commit, record, refusal.outcome, refusal.detail);
      continue;
    }
    passed.push(record);
    if (!waits) continue;
    Object.assign(record, { outcome: 'pending', detail: null, round: commit.state.round.number });
    commit.queue(record, lane);
  }
  return passed;
}

/**
 * Returns the record of a loaded key, and creates it if there is none. If a URL has two spellings, the plain one is
 * requested. `unlinkedAt` is that of the parent, because URLs that only lead to each other must be pruned together.
 */
export function recordFor(
  commit: CommitBatch,
  key: string,
  url: string,
  hops: number,
  parentId: number | null,
  unlinkedAt: number | null = null,
): UrlRecord {
  const known = commit.get(key);
  if (known && known.unlinkedAt !== null && unlinkedAt === null) {
    known.unlinkedAt = null;
    // What it links to may have been pruned, and only reading it in full would find that again.
    forgetValidators(known);
  }
  if (known && url === key && known.outcome === 'pending') known.url = url;
  if (known && known.flags & Flag.unfound) {
    // Its former path from a seed may be gone.
    Object.assign(known, { hops, parentId });
    markFound(commit, known);
  }
  if (known) return known;
  const record = commit.create(key, url.slice(0, MAX_URL_LENGTH + 1));
  record.hops = hops;
  record.parentId = parentId;
  record.unlinkedAt = unlinkedAt;
  return record;
}

/** Under a hop limit, the links of a page that has come closer may now be within reach, so it is read again. */
export function passOnShorterPath(commit: CommitBatch, record: UrlRecord): void {
  if (commit.rules.settings.maxHops === null || !(record.flags & Flag.cameCloser)) return;
  record.flags &= ~Flag.cameCloser;
  if (refusedByRule(record) || record.outcome === 'deleted') return;
  forgetValidators(record);
  commit.queue(record, Lane.pass);
}

/** Returns whether this path to a URL is shorter than the known one. */
export function noteShorterPath(
  commit: CommitBatch,
  record: UrlRecord,
  hops: number,
  parentId: number | null,
): boolean {
  if (hops >= record.hops) return false;
  record.hops = hops;
  record.parentId = parentId;
  if (record.lane === Lane.pass) record.queueOrder = Math.min(record.queueOrder, hops);
  if (record.visitedAt !== null) record.flags |= Flag.cameCloser;
  passOnShorterPath(commit, record);
  return true;
}

export interface Link {
  url: string;
  hops: number;
  parentId: number;
  /** The parent's. */
  unlinkedAt: number | null;
  /** Its text or attributes say that following it performs an action. */
  isAction?: boolean;
}

/** Gives each link a record, and queues those that the rules allow. Returns the records in the links' order. */
export async function discover(commit: CommitBatch, links: Link[], from: 'pages' | 'sitemap'): Promise<UrlRecord[]> {
  const keys = links.map(({ url }) => urlKey(url));
  await commit.load(keys);
  const unjudged = new Set<UrlRecord>();
  const records = links.map(({ url, hops, parentId, unlinkedAt }, i) => {
    const key = keys[i] as string;
    const known = commit.get(key);
    const isNew = !known || known.outcome === 'unlinked';
    const record = recordFor(commit, key, url, hops, parentId, unlinkedAt);
    if (isNew || (noteShorterPath(commit, record, hops, parentId) && record.outcome === 'too-many-hops'))
      unjudged.add(record);
    if (hops === 1 && from === 'pages' && !(record.flags & Flag.seedLink)) {
      record.flags |= Flag.seedLink;
      if (record.outcome === 'out-of-scope') unjudged.add(record);
    }
    if (record.chain && record.outcome === 'too-many-redirects') {
      // The URL failed as the end of a long redirect chain, and a link now makes it the start of a shorter one.
      record.chain = 0;
      commit.queue(record, Lane.pass);
    }
    return record;
  });
  await applyRules(commit, [...unjudged]);
  return records;
}

/** Widens the scope around a URL that a seed redirected to, and admits what was refused on that site before. */
export async function extendScope(commit: CommitBatch, seed: UrlRecord, roots: string[]): Promise<void> {
  if (!(await addRoots(commit.db, roots)) || !commit.state.outcomes['out-of-scope']) return;
  const site = siteOf(seed.key);
  for (const host of new Set([site, `www.${site}`, hostOf(seed.key)])) {
    for (const origin of [`http://${host}`, `https://${host}`]) {
      const onSite: Condition = sql`key > ${origin} AND key < ${`${origin}0`}`;
      await applyRules(commit, await commit.select((urls) => urls.where(onSite).where(hasOutcome('out-of-scope'))));
    }
  }
}
