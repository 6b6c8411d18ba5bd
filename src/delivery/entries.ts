import { sql } from 'kysely';
import type { Db } from '../db/index.js';
import { withBody } from '../model/index.js';
import { passagesOf } from '../passages/index.js';
import type { SinkSettings } from '../settings/index.js';
import type { SinkChange } from './sinks/sink.js';

/** What a collection knows of the entries in one sink's index, which are documents or passages. */
export interface Entries {
  /** The ids of a few of the oldest entries that the sink has taken up to a position, and should still hold. */
  oldest(position: number): Promise<string[]>;
  /**
   * Sorts out those of an index's ids that the change feed does not name. A stray is a passage of one of the
   * collection's pages, and comes as the change that deletes it. The others are foreign.
   */
  unknown(ids: string[]): Promise<{ strays: SinkChange[]; foreign: string[] }>;
}

/** With several, one entry that was deleted by hand or dropped by a pipeline does not pass for an emptied index. */
const OLDEST = 5;
const PASSAGE_ID = /^([\da-f]{24}(?:-\d+)?)_[\da-f]{16}$/;

const notRejected = (consumer: string, table: string) =>
  sql<boolean>`NOT EXISTS (SELECT 1 FROM rejections WHERE id = ${sql.table(table)}.id AND consumer = ${consumer})`;

const oldestIn = (db: Db, table: 'documents' | 'passage_changes', consumer: string, from: number, through: number) =>
  db
    .selectFrom(table)
    .select(['seq', 'id'])
    .where('seq', '>=', from)
    .where('seq', '<=', through)
    .where(notRejected(consumer, table))
    .orderBy('seq')
    .limit(OLDEST);

/** The URLs of those of the ids that are documents of the collection, or still have a tombstone there. */
async function urlsOf(db: Db, ids: string[]): Promise<Map<string, string>> {
  const from = (table: 'documents' | 'tombstones') => db.selectFrom(table).select(['id', 'url']).where('id', 'in', ids);
  return new Map((await from('documents').unionAll(from('tombstones')).execute()).map(({ id, url }) => [id, url]));
}

async function passageIds(db: Db, key: 'id' | 'seq', value: string | number): Promise<string[]> {
  const rows = await db.selectFrom('documents').selectAll().where(key, '=', value).execute();
  return rows.flatMap((row) => passagesOf(withBody(row)).map(({ passage }) => passage.id));
}

const documentEntries = (db: Db, consumer: string): Entries => ({
  oldest: async (position) => (await oldestIn(db, 'documents', consumer, 0, position).execute()).map(({ id }) => id),
  async unknown(ids) {
    const known = await urlsOf(db, ids);
    return { strays: [], foreign: ids.filter((id) => !known.has(id)) };
  },
});

function passageEntries(db: Db, consumer: string): Entries {
  // Only deletions lie before this position, and there may be millions of them to pass over.
  let from = 0;
  return {
    async oldest(position) {
      const found = await oldestIn(db, 'passage_changes', consumer, from, position)
        .where(sql<boolean>`deleted = 0`)
        .execute();
      // The passages of a document that has never changed have no rows.
      for (const { seq } of await oldestIn(db, 'documents', consumer, from, position).execute()) {
        if (found.filter((one) => one.seq <= seq).length >= OLDEST) break;
        // By its id, the document might be read in a newer version, which the sink has not had.
        const ids = await passageIds(db, 'seq', seq);
        const rejected = db
          .selectFrom('rejections')
          .select('id')
          .where('id', 'in', ids)
          .where('consumer', '=', consumer);
        const skipped = new Set([...found, ...(await rejected.execute())].map((one) => one.id));
        for (const own of ids.filter((one) => !skipped.has(one)).slice(0, OLDEST)) found.push({ seq, id: own });
      }
      found.sort((a, b) => a.seq - b.seq);
      from = found[0]?.seq ?? from;
      return found.slice(0, OLDEST).map(({ id }) => id);
    },

    async unknown(ids) {
      const rows = await db.selectFrom('passage_changes').select('id').where('id', 'in', ids).execute();
      const known = new Set(rows.map(({ id }) => id));
      const documentOf = (id: string): string => PASSAGE_ID.exec(id)?.[1] ?? '';
      const urls = await urlsOf(db, ids.filter((id) => !known.has(id)).map(documentOf));
      const asked = new Set(ids);
      for (const documentId of urls.keys())
        for (const id of await passageIds(db, 'id', documentId)) if (asked.has(id)) known.add(id);

      const [strays, foreign]: [SinkChange[], string[]] = [[], []];
      for (const id of ids.filter((one) => !known.has(one))) {
        const url = urls.get(documentOf(id));
        if (url === undefined) foreign.push(id);
        else strays.push({ cursor: '', type: 'delete', id, url });
      }
      return { strays, foreign };
    },
  };
}

export const entriesFor = ({ passages }: Pick<SinkSettings, 'passages'>, db: Db, consumer: string): Entries =>
  (passages ? passageEntries : documentEntries)(db, consumer);
