import { isDeepStrictEqual } from 'node:util';
import { type CommitBatch, contentOf, type StoreFeature, selectDocuments } from '../../catalog/index.js';
import {
  decodeEdges,
  docId,
  type EdgeBlock,
  type ExtractedPage,
  Flag,
  type PackedContent,
  type UrlRecord,
  unpack,
} from '../../model/index.js';
import { templateBlocks } from '../../policy/index.js';
import { type Body, cut, restore } from './cuts.js';
import {
  Due,
  hashesIn,
  newTemplate,
  PAGES,
  type PageRow,
  rankOf,
  TEMPLATES,
  type TemplateRow,
  templateState,
} from './tables.js';

/*
 * A document is its extracted page less the blocks of its host's template. Only the document is affected. A record's
 * hashes and fingerprint are those of the whole extracted page, so duplicates, traps and incidents are judged alike
 * before and after a template is known.
 */

export const droppedLines = (blocks: EdgeBlock[]): string => blocks.map(({ markdownLine }) => markdownLine).join();

const byCommit = new WeakMap<CommitBatch, PageWrites>();

/** Drops the template from the pages of one transaction, and keeps each host's sample in step with its documents. */
export class PageWrites {
  readonly #commit: CommitBatch;
  readonly #templates = new Map<string, { row: TemplateRow; hashes: Set<number> }>();
  /** By URL id. Null marks a URL that is known to have no row. */
  readonly #pages = new Map<number, PageRow | null>();
  readonly #changedPages = new Set<number>();
  readonly #changedHosts = new Set<TemplateRow>();
  /** The content hash of the page that each record was last given here. */
  readonly #written = new Map<UrlRecord, string>();

  private constructor(commit: CommitBatch) {
    this.#commit = commit;
  }

  static of(commit: CommitBatch): PageWrites {
    const writes = byCommit.get(commit) ?? new PageWrites(commit);
    byCommit.set(commit, writes);
    return writes;
  }

  /** Reads in two queries what the other methods would read for each of these records. */
  async load(records: UrlRecord[]): Promise<void> {
    const { db } = this.#commit;
    const hosts = [...new Set(records.map(({ host }) => host))].filter((host) => !this.#templates.has(host));
    if (hosts.length) {
      const stored = await db.selectFrom('templates').selectAll().where('host', 'in', hosts).execute();
      for (const row of [...hosts.map(newTemplate), ...stored])
        this.#templates.set(row.host, { row, hashes: hashesIn(row.blocks) });
    }
    await this.#loadPages(records.filter(({ documents }) => documents));
  }

  /**
   * Returns the content of a page's document, and whether it differs from the stored one. Call it before the record
   * takes the page's content hash.
   */
  async documentOf(record: UrlRecord, page: ExtractedPage): Promise<{ content: PackedContent; changed: boolean }> {
    const { id, host, documents } = record;
    if (!this.#templates.has(host) || (documents && !this.#pages.has(id))) await this.load([record]);
    const old = this.#pages.get(id) ?? null;
    const { content, row } = this.#withoutTemplate(record, page);
    this.#written.set(record, page.contentHash);
    this.#setPage(record, old, row);
    if (!documents) return { content, changed: true };
    const isSamePage = record.contentHash === page.contentHash;
    // A document without a row may have come from another collection, and so lack a template that is not known here.
    const hashDecides = old || !row ? (old?.removed ?? null) === (row?.removed ?? null) : !isSamePage;
    return { content, changed: hashDecides ? !isSamePage : await this.#differsFromStored(record, content) };
  }

  /** Returns a stored document's body as it was extracted. */
  async whole(record: UrlRecord, body: Body): Promise<Body> {
    if (!templateState(this.#commit.state).anyDropped || record.flags & Flag.pushed) return body;
    await this.#loadPages([record]);
    return restore(body, this.#pages.get(record.id)?.removed ?? null);
  }

  async write(): Promise<void> {
    const { db, state } = this.#commit;
    await this.#forgetReplaced();
    const ids = [...this.#changedPages];
    const gone = ids.filter((id) => !this.#pages.get(id));
    if (gone.length) await db.deleteFrom('template_pages').where('urlId', 'in', gone).execute();
    await db.put(
      PAGES,
      ids.flatMap((id) => this.#pages.get(id) ?? []),
    );
    await db.put(TEMPLATES, [...this.#changedHosts]);
    for (const { due } of this.#changedHosts) templateState(state).due = Math.max(templateState(state).due, due ?? 0);
    for (const held of [this.#templates, this.#pages, this.#changedPages, this.#changedHosts, this.#written])
      held.clear();
  }

  async #loadPages(records: UrlRecord[]): Promise<void> {
    const ids = records.map(({ id }) => id).filter((id) => !this.#pages.has(id));
    if (!ids.length) return;
    const stored = await this.#commit.db.selectFrom('template_pages').selectAll().where('urlId', 'in', ids).execute();
    for (const id of ids) this.#pages.set(id, null);
    for (const row of stored) this.#pages.set(row.urlId, row);
  }

  #withoutTemplate(
    record: UrlRecord,
    { content, edges }: ExtractedPage,
  ): { content: PackedContent; row: PageRow | null } {
    if (edges === undefined) return { content, row: null };
    const row: PageRow = {
      urlId: record.id,
      host: record.host,
      rank: rankOf(record),
      edges,
      removed: null,
      dropped: '',
    };
    const hashes = this.#templates.get(record.host)?.hashes;
    if (!hashes?.size) return { content, row };
    const blocks = decodeEdges(edges);
    const dropped = templateBlocks(blocks, hashes);
    if (!dropped.length) return { content, row };
    const { body, removed } = cut(unpack(content), blocks, dropped);
    return { content: { ...content, ...body }, row: { ...row, removed, dropped: droppedLines(dropped) } };
  }

  #setPage({ id, host }: UrlRecord, old: PageRow | null, row: PageRow | null): void {
    if (old?.edges === row?.edges && old?.removed === row?.removed && old?.dropped === row?.dropped) return;
    this.#pages.set(id, row);
    this.#changedPages.add(id);
    const template = this.#templates.get(host)?.row;
    const { rank } = (row ?? old) as PageRow;
    if (!template || old?.edges === row?.edges || rank > (template.lastRank ?? rank)) return;
    template.isFinal = 0;
    template.due = --template.changesLeft > 0 ? (template.due ?? Due.whenQuiet) : Due.now;
    this.#changedHosts.add(template);
  }

  async #differsFromStored({ key }: UrlRecord, content: PackedContent): Promise<boolean> {
    const { db, documents } = this.#commit;
    const id = docId(key);
    if (documents.unflushed(id)) return true;
    const [row] = await selectDocuments(db, [id]);
    const { sections, ...fresh } = unpack(content);
    return !row || !isDeepStrictEqual(contentOf(row), JSON.parse(JSON.stringify(fresh)));
  }

  /** Removes the pages whose documents were deleted, or were replaced by other means than a visit. */
  async #forgetReplaced(): Promise<void> {
    const replaced: UrlRecord[] = [];
    for (const { row, before } of this.#commit.tracked()) {
      const hash = this.#written.get(row) ?? before?.contentHash;
      if (hash && (row.contentHash !== hash || row.flags & Flag.pushed)) replaced.push(row);
    }
    await this.load(replaced);
    await this.#loadPages(replaced);
    for (const record of replaced) this.#setPage(record, this.#pages.get(record.id) ?? null, null);
  }
}

export const templateFeature: StoreFeature = {
  tables: [PAGES, TEMPLATES],
  beforeWrite: (commit) => PageWrites.of(commit).write(),
  async recordsReplaced({ db, state }) {
    for (const { name } of [PAGES, TEMPLATES]) await db.deleteFrom(name).execute();
    Object.assign(templateState(state), { due: 0, anyDropped: false });
  },
};
