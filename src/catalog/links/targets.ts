import { sql } from 'kysely';
import type { Db } from '../../db/index.js';
import { keyHash, numbersOf, type UrlRecord } from '../../model/index.js';
import { selectUrls } from '../url-query.js';
import { hasLinks } from './link-writes.js';
import { sharedIds } from './tables.js';

/** A sitemap may list 50,000 URLs, so a batch is bounded by its bytes of hashes. */
const MAX_HASH_BYTES = 400_000;

/**
 * The hashes of all that some URLs lead to: by their links, as redirects or copies, or in the answer of a link check.
 * The ids must be in order. `read` is as many of the first as one batch takes, and always at least one.
 */
export async function targetsOf(db: Db, ids: number[]): Promise<{ hashes: number[]; read: number[] }> {
  const sizes = db.selectFrom('links').select(['urlId', sql<number | null>`length(targets)`.as('bytes')]);
  let total = 0;
  const last = (await sizes.where('urlId', 'in', ids).orderBy('urlId').execute()).find(({ bytes }) => {
    total += bytes ?? 0;
    return total > MAX_HASH_BYTES;
  });
  const read = last ? ids.filter((id) => id <= last.urlId) : ids;

  const pages = await db.selectFrom('links').select(['shared', 'targets']).where('urlId', 'in', read).execute();
  const runIds = [...new Set(pages.flatMap(({ shared }) => sharedIds(shared)))];
  const runs = await db.selectFrom('shared_links').select('targets').where('id', 'in', runIds).execute();
  const named = await db
    .selectFrom('urls')
    .select('target')
    .where('id', 'in', read)
    .unionAll(db.selectFrom('link_checks').select('target').where('urlId', 'in', read))
    .execute();
  const hashes = new Set(named.flatMap(({ target }) => (target === null ? [] : keyHash(target))));
  for (const { targets } of [...pages, ...runs]) for (const hash of numbersOf(targets)) hashes.add(hash);
  return { hashes: [...hashes], read };
}

/**
 * Those of the URLs whose links are not on record, by id. After an upgrade, a page or sitemap that has not been read
 * again is taken to lead where it once did.
 */
export async function unreadPages(db: Db, ids: number[]): Promise<Map<number, UrlRecord>> {
  const whole = db
    .selectFrom('links')
    .select('urlId')
    .whereRef('urlId', '=', sql.ref('urls.id'))
    .where('partial', '=', 0);
  const unread = selectUrls(db)
    .where('id', 'in', [...new Set(ids)])
    .where((eb) => eb.not(eb.exists(whole)));
  return new Map((await unread.execute()).filter(hasLinks).map((record) => [record.id, record]));
}
