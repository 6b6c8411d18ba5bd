import type { Sql, Table, TextIndex } from '../db/database.js';
import {
  type Content,
  type CrawlState,
  documentIds,
  type PackedContent,
  type UrlRecord,
  type Utf8Text,
} from '../model/index.js';

export interface DocumentRow {
  seq: number;
  id: string;
  urlId: number;
  batch: number | null;
  changedAt: number;
  size: number;
  url: string;
  title: string;
  /** The rest of its `Content`, as JSON. */
  details: string;
  text: string;
  markdown: string;
}
type NewRow = Omit<DocumentRow, 'text' | 'markdown'> & { text: Utf8Text; markdown: Utf8Text };
type Tombstone = Pick<DocumentRow, 'seq' | 'id' | 'url' | 'batch'>;

export const contentOf = ({ title, text, markdown, details }: DocumentRow): Content => ({
  ...(JSON.parse(details) as Content),
  title,
  text,
  markdown,
});

const DOCUMENTS: Table = {
  name: 'documents',
  columns: ['seq', 'id', 'urlId', 'batch', 'changedAt', 'size', 'url', 'title', 'details', 'text', 'markdown'],
  prose: ['text', 'markdown'],
};
const TOMBSTONES: Table = { name: 'tombstones', columns: ['seq', 'id', 'url', 'batch'] };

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
      this.#rows.set(id, { seq, id, urlId, batch: this.batch, changedAt, size, url, title, details, text, markdown });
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

  async flush(sql: Sql, index: TextIndex): Promise<void> {
    if (!this.#rows.size) return;
    if (this.#replaced.length) {
      const old = await sql.all<{ seq: number }>('DELETE FROM documents WHERE id IN ? RETURNING seq', this.#replaced);
      await index.remove(
        sql,
        old.map(({ seq }) => seq),
      );
    }
    await sql.run('DELETE FROM tombstones WHERE id IN ?', [...this.#rows.keys()]);
    const rows = [...this.#rows.values()];
    const documents = rows.filter((row) => 'text' in row);
    await sql.put(
      TOMBSTONES,
      rows.filter((row) => !('text' in row)),
    );
    await sql.put(DOCUMENTS, documents);
    await index.add(sql, documents);
    this.#rows.clear();
    this.#replaced.length = 0;
  }
}
