import { type RawBuilder, sql } from 'kysely';
import { type Db, PROVISIONAL_NUMBERS, type SideTransaction } from '../../db/index.js';
import { buildSegment, type Indexable } from '../segments/builder.js';
import type { Segment } from '../segments/segment.js';
import { nextMerge } from './merge-policy.js';
import { segmentSized, storeSegment, takeMerged } from './segment-store.js';
import { headId, type Manifest, readManifest, type SegmentInfo } from './tables.js';

const SEGMENT_COLUMNS = sql`id bigint, "firstEntry" bigint, "lastEntry" bigint, documents bigint, bytes bigint, deleted bigint`;

/** A new segment. Until the tail, its id counts from 1, and so do its entries if its documents were added. */
type Made = SegmentInfo & { isAdded: boolean };

/**
 * Changes the index within a transaction that runs beside others. Documents are inverted and segments merged while the
 * others go on. The tail then gives the new segments their ids and entries, and puts them in the manifest.
 */
export class SideIndexWriter {
  readonly #db: Db;
  readonly #side: SideTransaction;
  readonly #added = new Map<number, Indexable>();
  readonly #removed: number[] = [];
  #manifest: Promise<Manifest> | undefined;

  constructor(db: Db, side: SideTransaction) {
    this.#db = db;
    this.#side = side;
  }

  replace(removed: number[], added: Indexable[]): void {
    // It is asked for now, so that it shares a round trip. A failure surfaces at the transaction's next read.
    this.#manifest ??= readManifest(this.#db);
    this.#manifest.catch(() => {});
    for (const number of removed) if (!this.#added.delete(number)) this.#removed.push(number);
    for (const document of added) this.#added.set(document.number, document);
  }

  /** Call it once, at the end of the transaction. */
  async publish(): Promise<void> {
    const manifest = await this.#manifest;
    if (!manifest) return;
    const db = this.#db;
    const made: Made[] = [];
    const provisionalId = this.#side.provisional / headId(1);
    const store = async (segment: Segment, isAdded: boolean): Promise<void> => {
      const id = made.length + 1;
      made.push({ ...(await storeSegment(db, provisionalId + id, segment)), id, isAdded });
    };
    if (!manifest.version)
      this.#side.atCommit(sql`INSERT INTO meta VALUES ('search', ${JSON.stringify(manifest)}) ON CONFLICT DO NOTHING`);
    const merged = await this.#claimMerge(manifest.segments);
    const joined = merged.length ? await takeMerged(db, merged) : undefined;
    if (joined) await store(joined, false);
    let entries = 0;
    for (const batch of segmentSized([...this.#added.values()])) {
      await store(buildSegment(batch, entries + 1), true);
      entries += batch.length;
    }
    this.#side.atCommit(this.#publication(merged, made));
  }

  /** Finds a merge that is due and that no other transaction is making. Locking the segments' heads keeps the others off. */
  async #claimMerge(all: SegmentInfo[]): Promise<SegmentInfo[]> {
    let segments = all;
    for (let merge = nextMerge(segments); merge.length; merge = nextMerge(segments)) {
      const ids = merge.map(({ id }) => headId(id));
      const heads = this.#db.selectFrom('search_blocks').select('id').where('id', 'in', ids);
      if ((await heads.forUpdate().skipLocked().execute()).length === merge.length) return merge;
      segments = segments.slice(0, segments.indexOf(merge[0]!));
    }
    return [];
  }

  /** It is one statement, so that the manifest is parsed once. Its parts all see the tables as they were before it. */
  #publication(merged: SegmentInfo[], made: Made[]): RawBuilder<unknown> {
    const { provisional } = this.#side;
    const gone = this.#removed.filter((number) => !this.#added.has(number));
    return sql`WITH
      stored AS MATERIALIZED (SELECT value::jsonb AS manifest FROM meta WHERE name = 'search'),
      old AS MATERIALIZED (SELECT version + 1 AS "nextVersion", "lastSegment", "lastEntry" AS "entryBase"
        FROM stored, jsonb_to_record(manifest) AS (version bigint, "lastSegment" bigint, "lastEntry" bigint)),
      blocks AS (UPDATE search_blocks SET id = id - ${provisional} + "lastSegment" * ${headId(1)} FROM old
        WHERE id >= ${provisional} AND id < ${provisional + PROVISIONAL_NUMBERS}),
      added AS (INSERT INTO search_entries (number, entry) SELECT number, "entryBase" + place
        FROM old, unnest(${[...this.#added.keys()]}::bigint[]) WITH ORDINALITY AS numbers (number, place)
        ON CONFLICT (number) DO UPDATE SET entry = excluded.entry),
      gone AS (DELETE FROM search_entries WHERE number = ANY(${gone})),
      removed AS (INSERT INTO search_deletions (entry, version) SELECT entry, "nextVersion" FROM old, search_entries
        WHERE number = ANY(${this.#removed}) RETURNING entry),
      -- What others have deleted during the merge is still in the merged segment, so readers must hear of it again.
      carried AS (UPDATE search_deletions SET version = "nextVersion" FROM old
        WHERE entry BETWEEN ${merged[0]?.firstEntry ?? 0} AND ${merged.at(-1)?.lastEntry ?? 0} RETURNING entry),
      deletions AS MATERIALIZED (TABLE removed UNION ALL TABLE carried),
      placed AS (
        SELECT kept.* FROM stored, jsonb_to_recordset(manifest -> 'segments') AS kept (${SEGMENT_COLUMNS})
          WHERE id <> ALL(${merged.map(({ id }) => id)})
        UNION ALL
        SELECT id + "lastSegment", "firstEntry" + "isAdded"::integer * "entryBase",
            "lastEntry" + "isAdded"::integer * "entryBase", documents, bytes, deleted
          FROM old, jsonb_to_recordset(${JSON.stringify(made)}) AS (${SEGMENT_COLUMNS}, "isAdded" boolean)),
      counted AS (SELECT id, "firstEntry", "lastEntry", documents, bytes,
        deleted + (SELECT count(*) FROM deletions WHERE entry BETWEEN "firstEntry" AND "lastEntry") AS deleted FROM placed)
      UPDATE meta SET value = (manifest || jsonb_build_object('version', "nextVersion",
        'lastSegment', "lastSegment" + ${made.length}, 'lastEntry', "entryBase" + ${this.#added.size},
        'segments', COALESCE((SELECT jsonb_agg(counted ORDER BY "firstEntry") FROM counted), '[]')))::text
      FROM stored, old WHERE name = 'search'`;
  }
}
