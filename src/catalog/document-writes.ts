import { sql } from 'kysely';
import type { Db, Tables } from '../db/index.js';
import {
  type Content,
  type CrawlState,
  documentIds,
  type PackedContent,
  type UrlRecord,
  type Utf8Text,
} from '../model/index.js';
import { textIndexOf } from '../search/index.js';
import { DOCUMENTS, type DocumentRow, TOMBSTONES } from './tables.js';

type NewRow = Omit<DocumentRow, 'text' | 'markdown'> & { text: Utf8Text; markdown: Utf8Text };
type Tombstone = Tables['tombstones'];

export const contentOf = ({ title, text, markdown, details }: DocumentRow): Content => ({
  ...(JSON.parse(details) as Content),
  title,
  text,
  markdown,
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

  /** A document that this transaction has written and not flushed yet. */
  unflushed(id: string): NewRow | undefined {
    const row = this.#rows.get(id);
    return row && 'text' in row ? row : undefined;
  }

  async write(db: Db): Promise<void> {
    if (!this.#rows.size) return;
    const index = textIndexOf(db);
    const numbers = new Map<string, number>();
    if (this.#replaced.length) {
      const old = await db
        .deleteFrom('documents')
        .where('id', 'in', this.#replaced)
        .returning(['id', 'number'])
        .execute();
      for (const { id, number } of old) numbers.set(id, number);
      await index.remove(db, [...numbers.values()]);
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
    await index.add(db, documents);
    this.#rows.clear();
    this.#replaced.length = 0;
  }
}

/** Deletes every document, and leaves a tombstone for each in the change feed. */
export async function deleteAllDocuments(db: Db, { last, counts }: CrawlState): Promise<void> {
  const seq = sql<number>`${sql.lit(last.change)} + ROW_NUMBER() OVER (ORDER BY seq)`.as('position');
  const deletions = db.selectFrom('documents').select([seq, 'id', 'url']);
  await db.insertInto('tombstones').columns(['seq', 'id', 'url']).expression(deletions).execute();
  last.change += counts.documents;
  await db.deleteFrom('documents').execute();
  await textIndexOf(db).clear(db);
}
