import type { Documents } from '../app/store/store.js';
import type { Database, Param } from '../db/database.js';
import type { Change, Document } from '../model/index.js';
import { readFeedPage } from '../replication/feed-pages.js';
import { search } from '../search/search.js';
import type { DocumentRow } from './document-writes.js';

type Stored = DocumentRow & { fetchedAt: number | null };

function toDocument({ id, url, title, text, markdown, details, changedAt, fetchedAt }: Stored): Document {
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

interface Entry extends Pick<DocumentRow, 'seq' | 'id' | 'url' | 'batch'> {
  /** Null for a deletion. */
  size: number | null;
}

export function createDocuments(database: Database): Documents {
  const { sql } = database;
  const select = (condition: string, ...params: Param[]): Promise<Stored[]> =>
    sql.all<Stored>(
      `SELECT d.*, (SELECT fetchedAt FROM urls WHERE urls.id = d.urlId) AS fetchedAt FROM documents d WHERE ${condition}`,
      ...params,
    );
  // One statement, so that both tables are read as of one commit.
  const entries = (after: number, limit: number): Promise<Entry[]> =>
    sql.all<Entry>(
      `SELECT * FROM (SELECT seq, id, url, batch, size FROM documents WHERE seq > ? ORDER BY seq LIMIT ?) AS upserts
       UNION ALL
       SELECT * FROM (SELECT seq, id, url, batch, CAST(NULL AS INTEGER) AS size FROM tombstones WHERE seq > ? ORDER BY seq LIMIT ?) AS deletes
       ORDER BY seq LIMIT ?`,
      ...[after, limit, after, limit, limit],
    );

  async function changes(after: number, limit: number, maxBytes = Number.POSITIVE_INFINITY): Promise<Change[]> {
    const taken: Entry[] = [];
    let bytes = 0;
    reading: for (let more = true; more; ) {
      const page = await entries(taken.at(-1)?.seq ?? after, limit + 1);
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
    const rows = new Map((await select('seq IN ?', upserts)).map((row) => [row.seq, row]));
    // A document that has changed again since is left to its later entry.
    const found = taken.flatMap(({ seq, id, url, size }): Change[] => {
      const row = rows.get(seq);
      if (size === null) return [{ cursor: String(seq), type: 'delete', id, url }];
      return row ? [{ cursor: String(seq), type: 'upsert', id, url, document: toDocument(row) }] : [];
    });
    return found.length || !taken.length ? found : changes(after, limit, maxBytes);
  }

  return {
    page: async (afterId, limit) => (await select('id > ? ORDER BY id LIMIT ?', afterId, limit)).map(toDocument),
    get: async (id) => (await select('id = ?', id)).map(toDocument)[0],
    changes,
    feedPage: (from) => readFeedPage(sql, from),
    async latest(before, limit) {
      const rows = await select('seq < ? ORDER BY seq DESC LIMIT ?', before, limit);
      return { documents: rows.map(toDocument), before: rows.at(-1)?.seq ?? 0 };
    },
    search: (query, limit, offset) => search(database, query, limit, offset),
  };
}
