import { sql } from 'kysely';
import type { Db, SideTransaction, Tables } from '../../db/index.js';
import {
  decompress,
  type LinkList,
  linksOfMarkdown,
  type Outcome,
  openLinkList,
  textOf,
  type UrlRecord,
  type Utf8Text,
} from '../../model/index.js';
import { isHostFault } from '../../policy/index.js';
import type { Indexable } from '../../search/index.js';
import { digestOf, linkRowOf } from './link-row.js';
import { LINKS, SHARED_LINKS, sharedIds } from './tables.js';

const PAGES_WITHOUT_DOCUMENT: readonly Outcome[] = [
  'pending',
  'sitemap',
  'duplicate',
  'canonical',
  'repetitive',
  'sign-in',
  'empty',
  'needs-javascript',
  'unconfirmed',
  'noindex',
  'not-processed',
];

type Runs = ReturnType<typeof linkRowOf>['runs'];

/** A URL has links while it is a page. A failure that may pass keeps them, as it keeps a document. */
export const hasLinks = ({ documents, outcome }: UrlRecord): boolean =>
  documents > 0 || PAGES_WITHOUT_DOCUMENT.includes(outcome) || isHostFault(outcome);

function contentOf(list: LinkList): Indexable['links'] {
  const { lines, around, count, linkedLength } = openLinkList(list);
  return { lines: lines(around, count), linkedLength };
}

/** A transaction's changes to the link table. */
export class LinkWrites {
  /** Null removes a page's links. */
  readonly #lists = new Map<number, { list: LinkList; partial: boolean } | null>();
  readonly #side: SideTransaction | undefined;

  constructor(side?: SideTransaction) {
    this.#side = side;
  }

  set({ id }: UrlRecord, list: LinkList): void {
    this.#lists.set(id, { list, partial: false });
  }

  remove({ id }: UrlRecord): void {
    this.#lists.set(id, null);
  }

  /**
   * The links within each document's content, for the search index. A document that no visit has given links gets those
   * of its Markdown, which are stored if it is its URL's first.
   */
  async ofContents(db: Db, documents: { id: string; urlId: number; markdown: Utf8Text }[]) {
    const unvisited = documents.map(({ urlId }) => urlId).filter((urlId) => !this.#lists.has(urlId));
    const rows = unvisited.length
      ? await db.selectFrom('links').selectAll().where('urlId', 'in', unvisited).where('partial', '=', 0).execute()
      : [];
    const stored = new Map(rows.map((row) => [row.urlId, row]));
    return documents.map(({ id, urlId, markdown }): Indexable['links'] => {
      const isFirst = !id.includes('-');
      const [given, row] = isFirst ? [this.#lists.get(urlId), stored.get(urlId)] : [];
      if (row) return { lines: decompress(row.lines).subarray(row.contentAt), linkedLength: row.linkedLength };
      const list = given?.list ?? linksOfMarkdown(textOf(markdown));
      if (isFirst && !given) this.#lists.set(urlId, { list, partial: true });
      return contentOf(list);
    });
  }

  /** The links of a URL's last visit no longer go with its document. */
  outdate({ id }: UrlRecord): void {
    if (!this.#lists.get(id)) this.#lists.set(id, null);
  }

  /** Undoes `outdate` for a document that was edited while its page stayed the same. */
  keep({ id }: UrlRecord): void {
    this.#lists.delete(id);
  }

  async write(db: Db): Promise<void> {
    if (!this.#lists.size) return;
    const found = await db
      .selectFrom('links')
      .select(['urlId', 'digest', 'shared'])
      .where('urlId', 'in', [...this.#lists.keys()])
      .execute();
    const stored = new Map(found.map((row) => [row.urlId, row]));
    const rows: Tables['links'][] = [];
    const removed: number[] = [];
    const runs: Runs = new Map();
    const gains = new Map<string, number>();
    const count = (shared: string, by: number): void => {
      for (const id of sharedIds(shared)) gains.set(id, (gains.get(id) ?? 0) + by);
    };
    for (const [urlId, links] of this.#lists) {
      const old = stored.get(urlId);
      const digest = links ? digestOf(links.list) : undefined;
      if (digest === old?.digest) continue;
      if (old) count(old.shared, -1);
      if (!links || !digest) {
        removed.push(urlId);
        continue;
      }
      const made = linkRowOf(urlId, links.list, digest, links.partial);
      rows.push(made.row);
      count(made.row.shared, 1);
      for (const [id, pack] of made.runs) runs.set(id, pack);
    }
    this.#lists.clear();
    await db.put(LINKS, rows);
    if (removed.length) await db.deleteFrom('links').where('urlId', 'in', removed).execute();
    await (this.#side ? countSharedAtCommit(db, this.#side, gains, runs) : countShared(db, gains, runs));
  }
}

/** A shared run is stored for as long as some page has it. */
async function countShared(db: Db, gains: Map<string, number>, runs: Runs) {
  const ids = [...gains].flatMap(([id, gain]) => (gain ? id : []));
  if (!ids.length) return;
  const found = await db.selectFrom('shared_links').selectAll().where('id', 'in', ids).execute();
  const stored = new Map(found.map((row) => [row.id, row]));
  const rows = ids.map((id) => {
    const row = stored.get(id) ?? { id, pages: 0, targets: null, lines: null, ...runs.get(id)?.() };
    return { ...row, pages: row.pages + (gains.get(id) ?? 0) };
  });
  await db.put(
    SHARED_LINKS,
    rows.filter(({ pages }) => pages > 0),
  );
  const unused = rows.flatMap(({ id, pages }) => (pages > 0 ? [] : id));
  if (unused.length) await db.deleteFrom('shared_links').where('id', 'in', unused).execute();
}

/** Pages of many hosts may share a run, so beside other commits its count changes in the tail, where none conflicts. */
async function countSharedAtCommit(db: Db, side: SideTransaction, gains: Map<string, number>, runs: Runs) {
  const ids = [...gains].flatMap(([id, gain]) => (gain ? id : []));
  if (!ids.length) return;
  const found = await db.selectFrom('shared_links').select('id').where('id', 'in', ids).execute();
  const stored = new Set(found.map(({ id }) => id));
  await db.put(
    SHARED_LINKS,
    [...runs].flatMap(([id, pack]) => (stored.has(id) || !gains.get(id) ? [] : { id, pages: 0, ...pack() })),
  );
  side.requireAtCommit(sql`(SELECT count(*) FROM shared_links WHERE id = ANY(${ids})) = ${ids.length}`);
  side.atCommit(sql`UPDATE shared_links SET pages = pages + gain
    FROM unnest(${ids}::text[], ${ids.map((id) => gains.get(id))}::bigint[]) AS gains (run, gain) WHERE id = run`);
  side.atCommit(sql`DELETE FROM shared_links WHERE id = ANY(${ids}) AND pages <= 0`);
}
