import { sql } from 'kysely';
import { LRUCache } from 'lru-cache';
import type { Db } from '../../db/index.js';
import { unpackBody } from '../../model/index.js';
import { type Outline, outlineOf, type Passages, passagesOf } from '../../passages/index.js';
import { IndexChanged } from '../reader/lists.js';
import type { Snapshot } from '../reader/snapshot.js';

/** What a hit shows of a document. */
export interface StoredPage extends Outline {
  title: string;
  /** They are cut only for a search that asks for them. */
  passages?: Passages;
}

const cache = new LRUCache<string, StoredPage>({
  maxSize: 64 * 2 ** 20,
  sizeCalculation: ({ text, sections, passages }) => text.length * (passages ? 4 : 1) + 200 * sections.length + 500,
});

/** Reads the documents in the versions that the snapshot has. */
export async function readPages(
  db: Db,
  snapshot: Snapshot,
  documents: number[],
  withPassages = false,
): Promise<StoredPage[]> {
  const wanted = documents.map((document) => {
    const { reader, base } = snapshot.segmentOf(document);
    const entry = reader.entries[document - base]!;
    const key = `${reader.serial} ${entry}`;
    return {
      number: snapshot.numbers[document]!,
      entry,
      key,
      page: withPassages && !cache.get(key)?.passages ? undefined : cache.get(key),
    };
  });
  const missing = new Map(wanted.filter(({ page }) => !page).map((one) => [one.entry, one]));
  const rows = missing.size
    ? await db
        .selectFrom('documents')
        .select(['id', 'url', 'title', 'cut', 'body'])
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
  for (const row of rows) {
    const one = missing.get(row.entry);
    if (!one) continue;
    const document = { ...row, ...unpackBody(row.body) };

    one.page = { ...outlineOf(document), title: row.title, ...(withPassages && { passages: passagesOf(document) }) };
    cache.set(one.key, one.page);
  }
  return wanted.map(({ page }) => {
    if (!page) throw new IndexChanged();
    return page;
  });
}
