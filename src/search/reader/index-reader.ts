import type { Db } from '../../db/index.js';
import { ValueTable } from '../facets/value-table.js';
import { placedHead } from '../storage/segment-store.js';
import { headId, liveDocuments, type Manifest, readManifest, type SegmentInfo } from '../storage/tables.js';
import { IndexChanged } from './lists.js';
import { lastAtMost, SegmentReader } from './segment-reader.js';
import { Snapshot } from './snapshot.js';

/** Keeps the heads of a collection's segments in memory, and follows its commits. It serves one search at a time. */
export class IndexReader {
  readonly db: Db;
  #readers = new Map<number, SegmentReader>();
  #values = new ValueTable();
  #latest: { manifest: Manifest; snapshot: Snapshot } | undefined;

  constructor(db: Db) {
    this.db = db;
  }

  /** Reads what has been committed since the last call. */
  async snapshot(): Promise<Snapshot> {
    const manifest = await readManifest(this.db);
    const known = this.#latest?.manifest;
    if (known?.id === manifest.id && known.version === manifest.version) return this.#latest!.snapshot;
    if (known && (known.id !== manifest.id || known.version > manifest.version || this.#hasStaleValues())) {
      this.#readers = new Map();
      this.#values = new ValueTable();
      this.#latest = undefined;
    }

    const readers: SegmentReader[] = [];
    for (const info of manifest.segments) readers.push(this.#readers.get(info.id) ?? (await this.#open(info)));
    if (manifest.segments.some(({ deleted }) => deleted)) {
      const firsts = manifest.segments.map(({ firstEntry }) => firstEntry);
      const deletions = await this.db
        .selectFrom('search_deletions')
        .select('entry')
        .where('version', '>', this.#latest?.manifest.version ?? 0)
        .where('version', '<=', manifest.version)
        .execute();
      for (const { entry } of deletions) readers[lastAtMost(firsts, entry)]?.markDeleted(entry);
    }
    this.#readers = new Map(readers.map((reader) => [reader.id, reader]));
    this.#latest = { manifest, snapshot: new Snapshot(readers, liveDocuments(manifest), this.#values) };
    return this.#latest.snapshot;
  }

  async #open(info: SegmentInfo): Promise<SegmentReader> {
    const { id } = info;
    const row = await this.db
      .selectFrom('search_blocks')
      .select('bytes')
      .where('id', '=', headId(id))
      .executeTakeFirst();
    if (!row) throw new IndexChanged();
    const reader = new SegmentReader(id, placedHead(row.bytes, info), this.#values);
    this.#readers.set(id, reader);
    return reader;
  }

  /** The table only grows, so it is made anew once most of its sets belong to documents that have gone. */
  #hasStaleValues(): boolean {
    const inUse = [...this.#readers.values()].reduce((sum, { live }) => sum + 2 * live.length, 0);
    return this.#values.sets.length > 2 * inUse + 10_000;
  }
}
