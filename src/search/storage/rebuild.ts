import type { Db } from '../../db/index.js';
import { decodeSections, type Utf8Text } from '../../model/index.js';
import type { Indexable } from '../segments/builder.js';
import { IndexWriter } from './index-writer.js';
import { liveDocuments, type Manifest } from './tables.js';

const MAX_DOCUMENTS = 2000;
const MAX_BYTES = 16 * 2 ** 20;

export interface StoredDocument extends Pick<Indexable, 'number' | 'url' | 'title'> {
  text: Utf8Text;
  markdown: Utf8Text;
  details: string;
  sections: string | null;
}

export const indexableOf = ({ number, url, title, text, markdown, details, sections }: StoredDocument): Indexable => ({
  number,
  url,
  title,
  text,
  markdown,
  details: JSON.parse(details),
  sections: sections ? decodeSections(sections) : undefined,
});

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
    .limit(MAX_DOCUMENTS)
    .execute();
  let bytes = 0;
  const numbers = next.filter(({ size }) => (bytes += size) - size < MAX_BYTES).map(({ number }) => number);
  const rows = await db
    .selectFrom('documents')
    .select([
      'number',
      'url',
      'title',
      'details',
      'sections',
      db.bytesOf('text').as('text'),
      db.bytesOf('markdown').as('markdown'),
    ])
    .where('number', 'in', numbers)
    .orderBy('number')
    .execute();
  // Another process may have written some of them meanwhile, and indexed them as usual.
  await index.remove(numbers);
  await index.add(rows.map((row) => indexableOf({ ...row, text: row.text ?? '', markdown: row.markdown ?? '' })));
  manifest.builtThrough = numbers.at(-1) ?? null;
  await index.finish();
  return rebuiltSoFar(manifest);
}
