import type { Db } from '../../db/index.js';
import { batchesOf, Flag, keyHash, numbersOf, type UrlRecord } from '../../model/index.js';
import { HAS_DOCUMENT, lacksFlag } from '../conditions.js';
import { pageAfter, selectUrls } from '../url-query.js';
import { linkRows } from './scan.js';
import { sharedIds } from './tables.js';
import { unreadPages } from './targets.js';

/** No other page links to these. A sitemap still lists one that is `sitemap-only`, and nothing names an `orphan`. */
export const UNLINKED_KINDS = ['orphan', 'sitemap-only'] as const;
export type UnlinkedKind = (typeof UNLINKED_KINDS)[number];

const PAGE = 1000;
const NAMED = Flag.seed | Flag.enqueued | Flag.pushed;
const MAX_ALIAS_STEPS = 10;

/** The hashes of what other pages link to and of what sitemaps list. */
async function readTargets(db: Db) {
  const [linked, listed] = [new Set<number>(), new Set<number>()];
  /** The hash of the only page that has a shared run, or null once a second has it. */
  const owners = new Map<string, number | null>();
  for await (const rows of linkRows(db)) {
    const ids = rows.map(({ urlId }) => urlId);
    const records = await db.selectFrom('urls').select(['id', 'key', 'flags']).where('id', 'in', ids).execute();
    const pages = new Map(records.map((record) => [record.id, record]));
    for (const { urlId, shared, targets } of rows) {
      const { key = '', flags = 0 } = pages.get(urlId) ?? {};
      const own = keyHash(key);
      for (const hash of numbersOf(targets)) if (hash !== own) (flags & Flag.sitemap ? listed : linked).add(hash);
      for (const id of sharedIds(shared)) owners.set(id, owners.has(id) ? null : own);
    }
  }
  const runs = db.selectFrom('shared_links').select(['id', 'targets']).orderBy('id').limit(PAGE);
  type Run = { id: string; targets: Uint8Array | null };
  for await (const rows of batchesOf<Run>((last) => runs.where('id', '>', last?.id ?? '').execute()))
    for (const { id, targets } of rows)
      for (const hash of numbersOf(targets)) if (hash !== owners.get(id)) linked.add(hash);
  return { linked, listed };
}

/** The redirects, duplicates and other names that lead to a record. */
async function aliasesOf(db: Db, records: UrlRecord[]): Promise<Map<UrlRecord, UrlRecord[]>> {
  const aliases = new Map(records.map((record) => [record, [record]]));
  let open = new Map(records.map((record) => [record.key, record]));
  for (let step = 0; open.size && step < MAX_ALIAS_STEPS; step++) {
    const sources = await selectUrls(db)
      .where('target', 'in', [...open.keys()])
      .where('documents', '=', 0)
      .execute();
    const ends = sources.map((source) => [source, open.get(source.target ?? '') as UrlRecord] as const);
    for (const [source, end] of ends) aliases.get(end)?.push(source);
    open = new Map(ends.map(([{ key }, end]) => [key, end]));
  }
  return aliases;
}

/** The indexed pages that no other page links to, under any of their names, in order of discovery. */
export async function* listUnlinked(db: Db, kind: UnlinkedKind, afterId = 0): AsyncGenerator<UrlRecord[]> {
  const { linked, listed } = await readTargets(db);
  const pages = selectUrls(db).where(HAS_DOCUMENT).where(lacksFlag(NAMED));
  for await (const batch of batchesOf<UrlRecord>((last) => pageAfter(pages, last?.id ?? afterId, PAGE).execute())) {
    const candidates = batch.filter(({ key }) => !linked.has(keyHash(key)));
    const aliases = await aliasesOf(db, candidates);
    const parentIds = [...aliases.values()].flat().flatMap(({ parentId }) => parentId ?? []);
    const unread = await unreadPages(db, parentIds);
    const trusted = new Map([...unread.values()].map(({ id, flags }) => [id, flags & Flag.sitemap ? listed : linked]));
    const isIn = (set: Set<number>, { key, parentId }: UrlRecord): boolean =>
      set.has(keyHash(key)) || trusted.get(parentId ?? 0) === set;
    const found = candidates.filter((record) => {
      const names = aliases.get(record) ?? [];
      if (names.some((name) => name.flags & NAMED || isIn(linked, name))) return false;
      return names.some((name) => isIn(listed, name)) === (kind === 'sitemap-only');
    });
    if (found.length) yield found;
  }
}
