import { type Db, type Tables, WriteConflict } from '../db/index.js';
import {
  batchesOf,
  type Content,
  type CrawlState,
  docId,
  documentIds,
  type PackedContent,
  packBody,
  type SectionedContent,
  type UrlRecord,
  type Utf8Text,
  withBody,
} from '../model/index.js';
import { cutOf, outlineOf, sizeOf } from '../passages/index.js';
import { IndexWriter } from '../search/index.js';
import { ChangeWrites } from './changes/change-writes.js';
import type { LinkWrites } from './links/link-writes.js';
import { forgetDeletedPassages, type Replacement, recordPassageChanges } from './passages/history.js';
import { indexablesOf } from './reindex.js';
import type { SideCommit } from './side-by-side/side-commit.js';
import { DOCUMENTS, type DocumentRow, TOMBSTONES } from './tables.js';

type NewRow = Omit<DocumentRow, 'text' | 'markdown'> & { text: Utf8Text; markdown: Utf8Text };
type Tombstone = Tables['tombstones'];

export const contentOf = ({ title, text, markdown, details }: DocumentRow): Content => ({
  ...(JSON.parse(details) as Content),
  title,
  text,
  markdown,
});

export const sectionedContentOf = (row: DocumentRow): SectionedContent => ({
  ...contentOf(row),
  ...(row.sections && { sections: row.sections }),
});

const PAGE = 200;

export const selectDocuments = async (db: Db, ids: string[]): Promise<DocumentRow[]> =>
  (await db.selectFrom('documents').selectAll().where('id', 'in', ids).execute()).map(withBody);

const putDocuments = (db: Db, rows: NewRow[]): Promise<void> =>
  db.put(
    DOCUMENTS,
    rows.map((row) => Object.assign(row, { body: packBody(row) })),
  );

/** A document's sections without their anchors. */
const shapeOf = (row: DocumentRow): string =>
  JSON.stringify(outlineOf(row).sections.map((section) => ({ ...section, anchor: null })));

/**
 * A transaction's changes to documents. Each id has one row, a document or a tombstone, numbered by its last change.
 * Those rows in order are the change feed, so the feed cannot disagree with the documents. Old tombstones are pruned.
 */
export class DocumentWrites {
  /** While set, changes are marked as one atomic group. */
  batch: number | null = null;
  readonly #state: CrawlState;
  readonly #links: LinkWrites;
  readonly #side: SideCommit | undefined;
  readonly #changes = new ChangeWrites();
  readonly #rows = new Map<string, NewRow | Tombstone>();
  readonly #replaced: string[] = [];
  readonly #sections = new Map<string, string | null>();

  constructor(state: CrawlState, links: LinkWrites, side: SideCommit | undefined) {
    this.#state = state;
    this.#links = links;
    this.#side = side;
  }

  /** Makes these the documents of a URL, in place of any that it had. */
  set(record: UrlRecord, contents: PackedContent[], changedAt: number): void {
    const { counts, last, round, session } = this.#state;
    const { url } = record;
    this.#changes.note(record, contents.length > 0, changedAt);
    if (contents.length) this.#links.outdate(record);
    documentIds(record.key, Math.max(record.documents, contents.length)).forEach((id, i) => {
      const content = contents[i];
      const seq = ++last.change;
      if (i < record.documents && !this.#rows.has(id)) this.#replaced.push(id);
      this.#rows.delete(id);
      for (const period of [round, session]) period[content ? 'changed' : 'deleted']++;
      if (!content) {
        this.#rows.set(id, { seq, firstSeq: seq, id, url, batch: this.batch });
        return;
      }
      const { title, text, markdown, description, language, contentType, type, author, publishedAt, data } = content;
      const details = JSON.stringify({ description, language, contentType, type, author, publishedAt, data });
      const size = title.length + details.length + text.length + markdown.length;
      const urlId = record.id;
      this.#rows.set(id, {
        seq,
        firstSeq: seq,
        number: 0,
        id,
        urlId,
        batch: this.batch,
        changedAt,
        size,
        url,
        title,
        details,
        sections: content.sections ?? null,
        cut: null,
        text,
        markdown,
      });
    });
    if (record.documents && !contents.length) counts.deleted++;
    record.documents = contents.length;
    record.hold = record.heldAt = record.lookupKey = null;
    record.changedAt = changedAt;
    record.language = contents[0]?.language ?? null;
    if (!contents.length) record.contentHash = null;
  }

  /**
   * Keeps the sections of a URL's unchanged document current. New anchors alone are no change to the feed, because some
   * sites make them up anew for each request.
   */
  setSections(record: UrlRecord, sections: string | undefined): void {
    this.#sections.set(docId(record.key), sections ?? null);
  }

  /** Sends the documents of these URLs through the feed again if their passages were cut for another size. */
  async recut(db: Db, records: UrlRecord[], size: number): Promise<void> {
    const ids = records
      .flatMap(({ key, documents }) => documentIds(key, documents))
      .filter((id) => !this.#rows.has(id));
    const cuts = await db.selectFrom('documents').select(['id', 'cut']).where('id', 'in', ids).execute();
    const stale = cuts.filter(({ cut }) => sizeOf(cut) !== size).map(({ id }) => id);
    if (stale.length) for (const row of await selectDocuments(db, stale)) this.#rewrite(row);
  }

  /** Gives a stored document another body although its page has not changed, so `changedAt` and the counters stay. */
  amend(
    row: DocumentRow,
    { text, markdown, sections }: Pick<SectionedContent, 'text' | 'markdown' | 'sections'>,
  ): void {
    const size = row.title.length + row.details.length + text.length + markdown.length;
    this.#rewrite({ ...row, text, markdown, sections: sections ?? null, size });
  }

  /** A document that this transaction has written and not flushed yet. */
  unflushed(id: string): NewRow | undefined {
    const row = this.#rows.get(id);
    return row && 'text' in row ? row : undefined;
  }

  async write(db: Db, passageSize: number): Promise<void> {
    await this.#writeSections(db);
    if (!this.#rows.size) return;
    const rows = [...this.#rows.values()];
    const documents = rows.filter((row) => 'text' in row);
    const tombstones = rows.filter((row) => !('text' in row));
    for (const document of documents) document.cut = cutOf(passageSize);

    const numbers = new Map<string, number>();
    const replaced = [...new Set(this.#replaced)];
    // A commit may replace any number of documents, so they are read a few at a time.
    for (let at = 0; at < replaced.length; at += PAGE) {
      const deleted = await db
        .deleteFrom('documents')
        .where('id', 'in', replaced.slice(at, at + PAGE))
        .returningAll()
        .execute();
      const old = deleted.map(withBody);
      for (const row of old) {
        numbers.set(row.id, row.number);
        this.#succeed(row);
        this.#changes.compare(row, this.unflushed(row.id));
      }
      await recordPassageChanges(
        db,
        old.map((row) => [row, this.#rows.get(row.id)] as Replacement),
        passageSize,
      );
    }
    // Another commit has deleted or replaced one meanwhile.
    if (this.#side && numbers.size < replaced.length) throw new WriteConflict();
    const revived = await db
      .deleteFrom('tombstones')
      .where('id', 'in', [...this.#rows.keys()])
      .returning(['id', 'firstSeq'])
      .execute();
    for (const tombstone of revived) this.#succeed(tombstone);
    await forgetDeletedPassages(
      db,
      revived.flatMap(({ id }) => this.unflushed(id) ?? []),
    );
    for (const document of documents)
      document.number = numbers.get(document.id) ?? this.#side?.ids.document.take() ?? ++this.#state.last.document;
    await db.put(TOMBSTONES, tombstones);
    await putDocuments(db, documents);
    await this.#reindex(db, [...numbers.values()], documents);
    await this.#changes.write(db, this.#state);
    this.#rows.clear();
    this.#replaced.length = 0;
  }

  /** An id's new row takes over from its stored one, because a reader may still hold any earlier version. */
  #succeed({ id, firstSeq }: Pick<Tombstone, 'id' | 'firstSeq'>): void {
    (this.#rows.get(id) as Tombstone).firstSeq = firstSeq;
  }

  /** Gives a stored document a new position in the feed. */
  #rewrite(row: DocumentRow): void {
    this.#replaced.push(row.id);
    this.#rows.set(row.id, { ...row, seq: ++this.#state.last.change, batch: null });
  }

  async #writeSections(db: Db): Promise<void> {
    const wanted = new Map([...this.#sections].filter(([id]) => !this.#rows.has(id)));
    this.#sections.clear();
    if (!wanted.size) return;

    const rows: DocumentRow[] = [];
    for (const old of await selectDocuments(db, [...wanted.keys()])) {
      const row = { ...old, sections: wanted.get(old.id) ?? null };
      if (row.sections === old.sections) continue;
      if (shapeOf(old) === shapeOf(row)) rows.push(row);
      else this.#rewrite(row);
    }
    if (!rows.length) return;
    await putDocuments(db, rows);
    await this.#reindex(
      db,
      rows.map(({ number }) => number),
      rows,
    );
  }

  async #reindex(db: Db, removed: number[], added: NewRow[]): Promise<void> {
    const indexables = await indexablesOf(db, added, this.#links);
    if (this.#side) return this.#side.index.replace(removed, indexables);
    const index = await IndexWriter.open(db);
    await index.remove(removed);
    await index.add(indexables);
    await index.finish();
  }
}

/** Deletes every document, and leaves a tombstone for each in the change feed. */
export async function deleteAllDocuments(db: Db, { last }: CrawlState): Promise<void> {
  const pages = batchesOf<Tables['documents']>((previous) =>
    db
      .selectFrom('documents')
      .selectAll()
      .where('seq', '>', previous?.seq ?? 0)
      .orderBy('seq')
      .limit(PAGE)
      .execute(),
  );
  for await (const page of pages) {
    const deletions = page.map((row): [DocumentRow, Tombstone] => [
      withBody(row),
      { seq: ++last.change, firstSeq: row.firstSeq, id: row.id, url: row.url, batch: null },
    ]);
    await recordPassageChanges(db, deletions, 0);
    await db.put(
      TOMBSTONES,
      deletions.map(([, tombstone]) => tombstone),
    );
  }
  await db.deleteFrom('documents').execute();
  const index = await IndexWriter.open(db);
  await index.clear();
  await index.finish();
}
