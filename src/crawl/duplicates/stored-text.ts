import { type CommitBatch, selectDocuments } from '../../catalog/index.js';
import {
  docId,
  Flag,
  type PackedContent,
  type PageTraits,
  takeFingerprint,
  textOf,
  type UrlRecord,
  unpackBody,
} from '../../model/index.js';
import type { PageVersion } from '../../policy/index.js';
import { PageWrites } from '../templates/page-writes.js';

/** Documents may be large, so no more than this many are read at once. */
const BATCH_SIZE = 50;

export const traitsOfStored = ({ title, text }: PackedContent): PageTraits => ({
  ...takeFingerprint(title, Buffer.from(text)),
  blank: false,
  shell: false,
  passwordField: false,
  phrase: null,
  likeMadeUpUrl: false,
});

/** A URL's document as it now stands in the transaction, with its site's template, like a page that was just read. */
export async function storedVersion(commit: CommitBatch, record: UrlRecord): Promise<PageVersion | undefined> {
  const { key, url } = record;
  const id = docId(key);
  const row = commit.documents.unflushed(id) ?? (await selectDocuments(commit.db, [id]))[0];
  if (!row) return;
  const { title, details, changedAt } = row;
  const { text, markdown } = await PageWrites.of(commit).whole(record, {
    text: textOf(row.text),
    markdown: textOf(row.markdown),
  });
  return {
    url,
    title,
    text,
    markdown,
    data: JSON.parse(details).data,
    fetchedAt: changedAt,
  };
}

/**
 * Takes the fingerprint of each fetched document that has none, from its stored text. Those are the documents of an
 * older format, and those that were copied from another collection. Returns the records that got one.
 */
export async function addFingerprints({ db }: CommitBatch, records: UrlRecord[]): Promise<UrlRecord[]> {
  const lacking = [
    ...new Set(records.filter((one) => one.documents && one.fingerprint === null && !(one.flags & Flag.pushed))),
  ];
  for (let at = 0; at < lacking.length; at += BATCH_SIZE) {
    const byId = new Map(lacking.slice(at, at + BATCH_SIZE).map((record) => [docId(record.key), record]));
    const rows = await db
      .selectFrom('documents')
      .select(['id', 'title', 'body'])
      .where('id', 'in', [...byId.keys()])
      .execute();
    for (const { id, title, body } of rows)
      (byId.get(id) as UrlRecord).fingerprint = takeFingerprint(title, unpackBody(body).text).fingerprint;
  }
  return lacking;
}
