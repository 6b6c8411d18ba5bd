import { type CommitBatch, lacksFlag } from '../../catalog/index.js';
import { refusedByRule } from '../../crawl/index.js';
import type { Tables } from '../../db/index.js';
import { docId, Flag, type UrlRecord, urlKey } from '../../model/index.js';
import type { Item } from '../items.js';
import { PARENTAGE } from '../tables.js';

/** A URL that is itself a parent keeps its row, so that a recursive delete still reaches its children. */
export async function forgetParents({ db }: CommitBatch, records: UrlRecord[]): Promise<void> {
  const ids = records.map(({ key }) => docId(key));
  const parents = db.selectFrom('parentage').select('parent').where('parent', 'in', ids);
  await db.deleteFrom('parentage').where('id', 'in', ids).where('id', 'not in', parents).execute();
}

/**
 * What a recursive delete reaches: the URLs that name a URL as their `parent-url`, those that were found by its links,
 * and so on. A parent is noted when its child arrives, so a delete knows of every earlier child, even one that is still
 * waiting, and of no later one.
 */
export class Descendants {
  readonly #commit: CommitBatch;
  /** By the child's Doc ID. Null removes a row. */
  readonly #unwritten = new Map<string, Tables['parentage'] | null>();

  constructor(commit: CommitBatch) {
    this.#commit = commit;
  }

  /** A push replaces all that a URL had, so one without a parent takes the parent away. */
  note(item: Item, key: string): void {
    const parentUrl = 'parentUrl' in item ? item.parentUrl : undefined;
    if (!parentUrl && item.kind !== 'push') return;
    const id = docId(key);
    this.#unwritten.set(id, parentUrl ? { id, key, parent: docId(urlKey(parentUrl)) } : null);
  }

  async flush(): Promise<void> {
    const { db } = this.#commit;
    const changes = [...this.#unwritten];
    this.#unwritten.clear();
    const removed = changes.flatMap(([id, row]) => (row ? [] : id));
    if (removed.length) await db.deleteFrom('parentage').where('id', 'in', removed).execute();
    await db.put(
      PARENTAGE,
      changes.flatMap(([, row]) => row ?? []),
    );
  }

  /** Returns their keys. Parents may form a ring. */
  async of(root: string): Promise<string[]> {
    await this.flush();
    const found = new Set([root]);
    for (let level = [root]; level.length; ) {
      const children = new Set([...(await this.#named(level)), ...(await this.#linked(level))]);
      level = [...children].filter((key) => !found.has(key));
      for (const key of level) found.add(key);
    }
    return [...found].slice(1);
  }

  async #named(parents: string[]): Promise<string[]> {
    const children = this.#commit.db.selectFrom('parentage').select('key');
    return (await children.where('parent', 'in', parents.map(docId)).execute()).map(({ key }) => key);
  }

  /** An index on the parent would slow every crawl, so this reads all URLs, but only for parents that were fetched. */
  async #linked(parents: string[]): Promise<string[]> {
    const commit = this.#commit;
    await commit.load(parents);
    const records = parents.flatMap((key) => commit.get(key) ?? []);
    const ids = records.filter(({ status }) => status !== null).map(({ id }) => id);
    if (!ids.length) return [];
    const children = await commit.select((urls) =>
      urls.where('parentId', 'in', ids).where(lacksFlag(Flag.pushed | Flag.sitemap)),
    );
    return children.filter((child) => !refusedByRule(child)).map(({ key }) => key);
  }
}
