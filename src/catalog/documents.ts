import { sql } from 'kysely';
import type { Db, Tables } from '../db/index.js';
import { type Change, type Document, withBody } from '../model/index.js';

const MAX_CHARACTERS = 4_000_000;

type Stored = Tables['documents'] & { fetchedAt: number | null };

function toDocument(row: Stored): Document {
  const { id, url, title, text, markdown, details, changedAt, fetchedAt } = withBody(row);
  const { description, language, contentType, type, author, publishedAt, data } = JSON.parse(details) as Document;
  return {
    id,
    url,
    title,
    text,
    markdown,
    description,
    language,
    contentType,
    type,
    author,
    publishedAt,
    data,
    fetchedAt: new Date(fetchedAt ?? changedAt).toISOString(),
    changedAt: new Date(changedAt).toISOString(),
  };
}

/** An entry of the change feed, without its document. `size` and `changedAt` are null for a deletion. */
export type FeedRow = Omit<Tables['tombstones'], 'firstSeq'> & { size: number | null; changedAt: number | null };

/** The entries after a position. It is one statement, so that both tables are read as of the same commit. */
export function selectFeed(db: Db, after: number, limit: number) {
  const none = sql<number | null>`CAST(NULL AS INTEGER)`;
  const from = (table: 'documents' | 'tombstones') => {
    const facts =
      table === 'documents'
        ? ([sql.ref<number | null>('size'), sql.ref<number | null>('changedAt')] as const)
        : ([none, none] as const);
    const entries = db
      .selectFrom(table)
      .select(['seq', 'id', 'url', 'batch', facts[0].as('size'), facts[1].as('changedAt')]);
    return db.selectFrom(entries.where('seq', '>', after).orderBy('seq').limit(limit).as('entries')).selectAll();
  };
  return from('documents').unionAll(from('tombstones')).orderBy('seq').limit(limit);
}

/** As many of the first rows as may be held in memory at once, and always at least one. */
export function withinSize<Row extends { size: number | null }>(rows: Row[]): Row[] {
  let characters = 0;
  return rows.filter(({ size }, i) => {
    characters += size ?? 0;
    return i === 0 || characters <= MAX_CHARACTERS;
  });
}

/** Documents with their URL records. With a cross join, SQLite keeps the order of the tables. */
export const withUrls = (db: Db) => db.selectFrom('documents').crossJoin('urls').whereRef('urls.id', '=', 'urlId');

export type Documents = ReturnType<typeof createDocuments>;

export function createDocuments(db: Db) {
  const documents = db
    .selectFrom('documents')
    .selectAll()
    .select(sql<number | null>`(SELECT "fetchedAt" FROM urls WHERE urls.id = documents."urlId")`.as('fetchedAt'));

  /** The latest change of each document, oldest first. It goes past the limits to reach the end of an atomic group. */
  async function changes(after: number, limit: number, maxBytes = Number.POSITIVE_INFINITY): Promise<Change[]> {
    const taken: FeedRow[] = [];
    let bytes = 0;
    reading: for (let more = true; more; ) {
      const page = await selectFeed(db, taken.at(-1)?.seq ?? after, limit + 1).execute();
      more = page.length > limit;
      for (const entry of page) {
        const last = taken.at(-1);
        bytes += (entry.size ?? 0) + entry.url.length + 300;
        const joined = entry.batch !== null && entry.batch === last?.batch;
        if (last && !joined && (taken.length >= limit || bytes > maxBytes)) break reading;
        taken.push(entry);
      }
    }
    const upserts = taken.filter(({ size }) => size !== null).map(({ seq }) => seq);
    const rows = new Map((await documents.where('seq', 'in', upserts).execute()).map((row) => [row.seq, row]));
    // A document that has changed again since is left to its later entry.
    const found = taken.flatMap(({ seq, id, url, size }): Change[] => {
      const row = rows.get(seq);
      if (size === null) return [{ cursor: String(seq), type: 'delete', id, url }];
      return row ? [{ cursor: String(seq), type: 'upsert', id, url, document: toDocument(row) }] : [];
    });
    return found.length || !taken.length ? found : changes(after, limit, maxBytes);
  }

  return {
    /** Documents come in order of their id, so that one pass meets each of them once, even during a crawl. */
    page: async (afterId: string, limit: number): Promise<Document[]> =>
      (await documents.where('id', '>', afterId).orderBy('id').limit(limit).execute()).map(toDocument),
    get: async (id: string): Promise<Document | undefined> =>
      (await documents.where('id', '=', id).execute()).map(toDocument)[0],
    /** Those of the ids that have a document, in no order. */
    getAll: async (ids: string[]): Promise<Document[]> =>
      (await documents.where('id', 'in', ids).execute()).map(toDocument),
    changes,
    /** The last changed come first. The returned `before` is where the next batch starts. */
    async latest(before: number, limit: number) {
      const rows = await documents.where('seq', '<', before).orderBy('seq', 'desc').limit(limit).execute();
      return { documents: rows.map(toDocument), before: rows.at(-1)?.seq ?? 0 };
    },
  };
}
