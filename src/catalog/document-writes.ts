import { sql } from 'kysely';
import type { Db, Tables } from '../db/index.js';
import {
  type Content,
  type CrawlState,
  docId,
  documentIds,
  type PackedContent,
  type SectionedContent,
  type UrlRecord,
  type Utf8Text,
} from '../model/index.js';
import { IndexWriter, indexableOf } from '../search/index.js';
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

/**
 * A transaction's changes to documents. Each id has one row, a document or a tombstone, numbered by its last change.
 * Those rows in order are the change feed, so the feed cannot disagree with the documents and never outgrows them.
 */
export class DocumentWrites {
  /** While set, changes are marked as one atomic group. */
  batch: number | null = null;
  readonly #state: CrawlState;
  readonly #rows = new Map<string, NewRow | Tombstone>();
  readonly #replaced: string[] = [];
  readonly #sections = new Map<string, string | null>();

  constructor(state: CrawlState) {
    this.#state = state;
  }

  /** Makes these the documents of a URL, in place of any that it had. */
  set(record: UrlRecord, contents: PackedContent[], changedAt: number): void {
    const { counts, last, round, session } = this.#state;
    const { url } = record;
    documentIds(record.key, Math.max(record.documents, contents.length)).forEach((id, i) => {
      const content = contents[i];
      const seq = ++last.change;
      if (i < record.documents) this.#replaced.push(id);
      this.#rows.delete(id);
      for (const period of [round, session]) period[content ? 'changed' : 'deleted']++;
      if (!content) {
        this.#rows.set(id, { seq, id, url, batch: this.batch });
        return;
      }
      const { title, text, markdown, description, language, contentType, type, author, publishedAt, data } = content;
      const details = JSON.stringify({ description, language, contentType, type, author, publishedAt, data });
      const size = title.length + details.length + text.length + markdown.length;
      const urlId = record.id;
      this.#rows.set(id, {
        seq,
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
   * Keeps the sections of a URL's unchanged document current. That is no change to the feed, because some sites make
   * up their anchors anew for each request.
   */
  setSections(record: UrlRecord, sections: string | undefined): void {
    this.#sections.set(docId(record.key), sections ?? null);
  }

  /** A document that this transaction has written and not flushed yet. */
  unflushed(id: string): NewRow | undefined {
    const row = this.#rows.get(id);
    return row && 'text' in row ? row : undefined;
  }

  async write(db: Db): Promise<void> {
    await this.#writeSections(db);
    if (!this.#rows.size) return;
    const index = await IndexWriter.open(db);
    const numbers = new Map<string, number>();
    if (this.#replaced.length) {
      const old = await db
        .deleteFrom('documents')
        .where('id', 'in', this.#replaced)
        .returning(['id', 'number'])
        .execute();
      for (const { id, number } of old) numbers.set(id, number);
      await index.remove([...numbers.values()]);
    }
    await db
      .deleteFrom('tombstones')
      .where('id', 'in', [...this.#rows.keys()])
      .execute();
    const rows = [...this.#rows.values()];
    const documents = rows.filter((row) => 'text' in row);
    const tombstones = rows.filter((row) => !('text' in row));
    for (const document of documents) document.number = numbers.get(document.id) ?? ++this.#state.last.document;
    await db.put(TOMBSTONES, tombstones);
    await db.put(DOCUMENTS, documents);
    await index.add(documents.map(indexableOf));
    await index.finish();
    this.#rows.clear();
    this.#replaced.length = 0;
  }

  async #writeSections(db: Db): Promise<void> {
    const wanted = new Map([...this.#sections].filter(([id]) => !this.#rows.has(id)));
    this.#sections.clear();
    if (!wanted.size) return;
    const stored = await db
      .selectFrom('documents')
      .select(['id', 'sections'])
      .where('id', 'in', [...wanted.keys()])
      .execute();
    const ids = stored.filter(({ id, sections }) => sections !== wanted.get(id)).map(({ id }) => id);
    if (!ids.length) return;
    const rows = await db.selectFrom('documents').selectAll().where('id', 'in', ids).execute();
    for (const row of rows) row.sections = wanted.get(row.id) ?? null;
    await db.put(DOCUMENTS, rows);
    const index = await IndexWriter.open(db);
    await index.remove(rows.map(({ number }) => number));
    await index.add(rows.map(indexableOf));
    await index.finish();
  }
}

/** Deletes every document, and leaves a tombstone for each in the change feed. */
export async function deleteAllDocuments(db: Db, { last, counts }: CrawlState): Promise<void> {
  const seq = sql<number>`${sql.lit(last.change)} + ROW_NUMBER() OVER (ORDER BY seq)`.as('position');
  const deletions = db.selectFrom('documents').select([seq, 'id', 'url']);
  await db.insertInto('tombstones').columns(['seq', 'id', 'url']).expression(deletions).execute();
  last.change += counts.documents;
  await db.deleteFrom('documents').execute();
  const index = await IndexWriter.open(db);
  await index.clear();
  await index.finish();
}
