import { setImmediate } from 'node:timers/promises';
import { sql } from 'kysely';
import { LRUCache } from 'lru-cache';
import type { Db, Tables } from '../../db/index.js';
import { decompress, keyHash, numbersOf, type PageLink, parseLinks, urlKey } from '../../model/index.js';
import { readState } from '../state.js';
import { sharedIds } from './tables.js';

export type KeyedLink = PageLink & { key: string };
export interface LinksOfPage {
  urlId: number;
  links: KeyedLink[];
}

/** One statement reads the rows of so many URLs, so that a scan keeps no other request waiting. */
const WINDOW = 5000;
/** The links of so many pages are unpacked at a time. */
const BATCH = 50;
/** The database looks for up to so many values itself, which is much faster than reading every row. */
const MAX_SOUGHT = 30;

/** Reads pages' links, or only those whose target has one of some hashes. Each shared run is unpacked once. */
export class LinkReader {
  readonly #db: Db;
  readonly #wanted: ReadonlySet<number> | undefined;
  readonly #runs = new LRUCache<string, KeyedLink[]>({ max: 20_000 });

  constructor(db: Db, wanted?: ReadonlySet<number>) {
    this.#db = db;
    this.#wanted = wanted;
  }

  /** A link that a page repeats with the same text is listed once. Pages without a wanted link are left out. */
  async of(urlIds: number[]): Promise<LinksOfPage[]> {
    const rows = await this.#db
      .selectFrom('links')
      .select(['urlId', 'shared', 'targets', 'lines'])
      .where('urlId', 'in', urlIds)
      .orderBy('urlId')
      .execute();
    const runs = await this.#runsOf(rows);
    return rows.flatMap((row) => {
      const all = [...this.#unpack(row), ...sharedIds(row.shared).flatMap((id) => runs.get(id) ?? [])];
      const distinct = new Map(all.map((link) => [`${link.text}\t${link.url}#${link.fragment}`, link]));
      return distinct.size ? { urlId: row.urlId, links: [...distinct.values()] } : [];
    });
  }

  /** Every page from this id on that has a wanted link, in order of discovery. */
  async *scan(fromId = 0): AsyncGenerator<LinksOfPage[]> {
    if (this.#wanted?.size === 0) return;
    const mayMatch = await this.#condition();
    for await (const rows of linkRows(this.#db, fromId, mayMatch)) {
      const runs = await this.#runsOf(rows);
      const ids = rows
        .filter((row) => this.#hasWanted(row) || sharedIds(row.shared).some((id) => runs.get(id)?.length))
        .map(({ urlId }) => urlId);
      for (let at = 0; at < ids.length; at += BATCH) {
        yield await this.of(ids.slice(at, at + BATCH));
        await setImmediate();
      }
    }
  }

  async #condition() {
    const db = this.#db;
    if (!this.#wanted || this.#wanted.size > MAX_SOUGHT) return;
    const own = [...this.#wanted].map((hash) => db.contains('targets', Buffer.from(Int32Array.of(hash).buffer)));
    const anyOf = (conditions: typeof own) => sql<boolean>`(${sql.join(conditions, sql` OR `)})`;
    const runs = await db.selectFrom('shared_links').select('id').where(anyOf(own)).limit(MAX_SOUGHT).execute();
    if (runs.length < MAX_SOUGHT) return anyOf([...own, ...runs.map(({ id }) => db.contains('shared', id))]);
  }

  async #runsOf(rows: { shared: string }[]): Promise<Map<string, KeyedLink[] | undefined>> {
    const runs = new Map(rows.flatMap(({ shared }) => sharedIds(shared)).map((id) => [id, this.#runs.get(id)]));
    const missing = [...runs].flatMap(([id, links]) => (links ? [] : id));
    if (!missing.length) return runs;
    for (const row of await this.#db.selectFrom('shared_links').selectAll().where('id', 'in', missing).execute()) {
      const links = this.#unpack(row);
      runs.set(row.id, links);
      this.#runs.set(row.id, links);
    }
    return runs;
  }

  #hasWanted({ targets }: { targets: Uint8Array | null }): boolean {
    return numbersOf(targets).some((hash) => this.#wanted?.has(hash) ?? true);
  }

  #unpack(row: Pick<Tables['links'], 'targets' | 'lines'>): KeyedLink[] {
    if (!this.#hasWanted(row)) return [];
    return parseLinks(decompress(row.lines)).flatMap((link) => {
      const key = urlKey(link.url);
      return (this.#wanted?.has(keyHash(key)) ?? true) ? Object.assign(link, { key }) : [];
    });
  }
}

/** The short columns of the link table, a window of ids at a time. */
export async function* linkRows(db: Db, fromId = 0, condition = sql<boolean>`true`) {
  const { last } = await readState(db);
  const rows = db.selectFrom('links').select(['urlId', 'shared', 'targets']).where(condition);
  for (let from = fromId; from <= last.url; from += WINDOW) {
    yield await rows
      .where('urlId', '>=', from)
      .where('urlId', '<', from + WINDOW)
      .orderBy('urlId')
      .execute();
    await setImmediate();
  }
}
