import { sql } from 'kysely';
import { LRUCache } from 'lru-cache';
import type { Db } from '../../db/index.js';
import { decodeSections, parentsOf, type Section, sectionsFromMarkdown, textOf } from '../../model/index.js';
import { IndexChanged } from '../reader/lists.js';
import type { Snapshot } from '../reader/snapshot.js';
import { sectionOffsets } from './lines.js';

/** What a hit shows of a document. */
export interface StoredPage {
  url: string;
  title: string;
  text: Uint8Array;
  sections: Section[];
  parents: number[];
  /** Where each section starts in the text. */
  offsets: number[];
}

const cache = new LRUCache<string, StoredPage>({
  maxSize: 64 * 2 ** 20,
  sizeCalculation: ({ text, sections }) => text.length + 200 * sections.length + 500,
});

/** Reads the documents in the versions that the snapshot has. */
export async function readPages(db: Db, snapshot: Snapshot, documents: number[]): Promise<StoredPage[]> {
  const wanted = documents.map((document) => {
    const { reader, base } = snapshot.segmentOf(document);
    const entry = reader.entries[document - base]!;
    const key = `${reader.serial} ${entry}`;
    return { number: snapshot.numbers[document]!, entry, key, page: cache.get(key) };
  });
  const missing = new Map(wanted.filter(({ page }) => !page).map((one) => [one.entry, one]));
  const rows = missing.size
    ? await db
        .selectFrom('documents')
        .select(['url', 'title', 'sections', db.bytesOf('text').as('text')])
        .select(sql<string | null>`CASE WHEN sections IS NULL THEN markdown END`.as('markdown'))
        .select(
          sql<number>`(SELECT entry FROM search_entries WHERE search_entries.number = documents.number)`.as('entry'),
        )
        .where(
          'number',
          'in',
          [...missing.values()].map(({ number }) => number),
        )
        .execute()
    : [];
  for (const { entry, url, title, markdown, ...row } of rows) {
    const one = missing.get(entry);
    if (!one) continue;
    const text = row.text ?? new Uint8Array();
    const sections = row.sections ? decodeSections(row.sections) : sectionsFromMarkdown(textOf(text), markdown ?? '');
    one.page = { url, title, text, sections, parents: parentsOf(sections), offsets: sectionOffsets(text, sections) };
    cache.set(one.key, one.page);
  }
  return wanted.map(({ page }) => {
    if (!page) throw new IndexChanged();
    return page;
  });
}
