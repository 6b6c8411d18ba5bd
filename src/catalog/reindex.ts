import type { Db } from '../db/index.js';
import { type DocumentBody, decodeSections, type Utf8Text, unpackBody } from '../model/index.js';
import { type Indexable, IndexWriter, liveDocuments, type Manifest } from '../search/index.js';
import { LinkWrites } from './links/link-writes.js';

export const MAX_REINDEXED = 2000;
const MAX_BYTES = 16 * 2 ** 20;

interface StoredDocument extends Pick<Indexable, 'number' | 'url' | 'title'>, DocumentBody<Utf8Text> {
  id: string;
  urlId: number;
}

/** Joins documents with their links. One whose links are not stored gets those of its Markdown. */
export async function indexablesOf(db: Db, documents: StoredDocument[], writes: LinkWrites): Promise<Indexable[]> {
  const links = await writes.ofContents(db, documents);
  return documents.map(({ number, url, title, text, markdown, details, sections }, at) => ({
    number,
    url,
    title,
    text,
    markdown,
    details: JSON.parse(details),
    sections: sections ? decodeSections(sections) : undefined,
    links: links[at] as Indexable['links'],
  }));
}

/** The numbers of as many of the first documents as one commit indexes. */
export function firstToIndex(documents: { number: number; size: number }[]): number[] {
  let bytes = 0;
  const numbers: number[] = [];
  for (const { number, size } of documents) {
    if (bytes >= MAX_BYTES) break;
    numbers.push(number);
    bytes += size;
  }
  return numbers;
}

/** How many documents an unfinished index has, or null if it is whole. */
export const rebuiltSoFar = (manifest: Manifest): number | null =>
  manifest.builtThrough === null ? null : liveDocuments(manifest);

/**
 * Indexes the next stored documents of a collection whose index is being built, and returns how many are done, or null
 * once all are. Each call is meant for a transaction of its own, so that a kill costs one batch at most.
 */
export async function continueRebuild(db: Db): Promise<number | null> {
  const index = await IndexWriter.open(db);
  const { manifest } = index;
  if (manifest.builtThrough === null) return null;
  const next = await db
    .selectFrom('documents')
    .select(['number', 'size'])
    .where('number', '>', manifest.builtThrough)
    .orderBy('number')
    .limit(MAX_REINDEXED)
    .execute();
  const numbers = firstToIndex(next);
  const rows = await db
    .selectFrom('documents')
    .select(['id', 'urlId', 'number', 'url', 'title', 'body'])
    .where('number', 'in', numbers)
    .orderBy('number')
    .execute();
  // A process that was already running may have written some of them, and indexed them as usual.
  await index.remove(numbers);
  const documents = rows.map((row) => ({ ...row, ...unpackBody(row.body) }));
  const links = new LinkWrites();
  await index.add(await indexablesOf(db, documents, links));
  await links.write(db);
  manifest.builtThrough = numbers.at(-1) ?? null;
  await index.finish();
  return rebuiltSoFar(manifest);
}
