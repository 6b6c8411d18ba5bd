import { LRUCache } from 'lru-cache';
import type { Db } from '../../db/index.js';
import { ByteReader } from '../segments/bytes.js';
import { blockId } from '../storage/tables.js';
import { lastAtMost, type SegmentReader } from './segment-reader.js';

/** A commit has removed something that the search was about to read, so it must start again on the newer index. */
export class IndexChanged extends Error {}

/** Blocks never change, so the thread keeps those that it has read last, for all collections. */
const cache = new LRUCache<number, Uint8Array>({
  maxSize: 256 * 2 ** 20,
  sizeCalculation: ({ length }) => length + 200,
});

/** The lists that one search reads. It first names those that it needs, so that one statement fetches them all. */
export class Lists {
  readonly #db: Db;
  readonly #blocks = new Map<number, Uint8Array>();
  /** Maps the stored ids of the missing blocks to their keys in the cache. */
  readonly #missing = new Map<number, number>();

  constructor(db: Db) {
    this.#db = db;
  }

  need(segment: SegmentReader, from: number, to = from + 1): void {
    const starts = segment.blockStarts;
    for (let block = lastAtMost(starts, from); from < to && starts[block]! < to; block++) {
      const key = blockId(segment.serial, block);
      const bytes = this.#blocks.get(key) ?? cache.get(key);
      if (bytes) this.#blocks.set(key, bytes);
      else this.#missing.set(blockId(segment.id, block), key);
    }
  }

  async fetch(): Promise<void> {
    if (!this.#missing.size) return;
    const rows = await this.#db
      .selectFrom('search_blocks')
      .selectAll()
      .where('id', 'in', [...this.#missing.keys()])
      .execute();
    if (rows.length < this.#missing.size) throw new IndexChanged();
    for (const { id, bytes } of rows) {
      const key = this.#missing.get(id)!;
      // Code that meets only one class of array runs faster, and one driver returns Buffers.
      const plain = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
      this.#blocks.set(key, plain);
      cache.set(key, plain);
    }
    this.#missing.clear();
  }

  /** Calls `use` with each list of a range that has been fetched. */
  each(
    segment: SegmentReader,
    from: number,
    to: number,
    use: (bytes: Uint8Array, start: number, end: number, list: number) => void,
  ): void {
    const { blockStarts: starts, offsets } = segment;
    for (let block = lastAtMost(starts, from), list = from; list < to; block++) {
      const bytes = this.#blocks.get(blockId(segment.serial, block))!;
      const base = offsets[starts[block]!]!;
      for (const end = Math.min(to, starts[block + 1]!); list < end; list++)
        use(bytes, offsets[list]! - base, offsets[list + 1]! - base, list);
    }
  }

  reader(segment: SegmentReader, list: number): ByteReader {
    const { blockStarts: starts, offsets } = segment;
    const block = lastAtMost(starts, list);
    const base = offsets[starts[block]!]!;
    return new ByteReader(
      this.#blocks.get(blockId(segment.serial, block))!,
      offsets[list]! - base,
      offsets[list + 1]! - base,
    );
  }
}
