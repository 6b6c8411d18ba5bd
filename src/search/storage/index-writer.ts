import type { Db } from '../../db/index.js';
import { buildSegment, type Indexable } from '../segments/builder.js';
import type { Segment } from '../segments/segment.js';
import { nextFullMerge, nextMerge } from './merge-policy.js';
import { segmentSized, storeSegment, takeMerged } from './segment-store.js';
import { BLOCKS, DELETIONS, ENTRIES, type Manifest, readManifest, type SegmentInfo, writeManifest } from './tables.js';

/** Changes the index within a write transaction that runs alone. Readers see none of it until `finish` and the commit. */
export class IndexWriter {
  readonly manifest: Manifest;
  readonly #db: Db;

  private constructor(db: Db, manifest: Manifest) {
    this.#db = db;
    this.manifest = manifest;
  }

  static async open(db: Db): Promise<IndexWriter> {
    return new IndexWriter(db, await readManifest(db));
  }

  async remove(numbers: number[]): Promise<void> {
    if (!numbers.length) return;
    const { manifest } = this;
    const removed = await this.#db
      .deleteFrom('search_entries')
      .where('number', 'in', numbers)
      .returning('entry')
      .execute();
    await this.#db.put(
      DELETIONS,
      removed.map(({ entry }) => ({ entry, version: manifest.version + 1 })),
    );
    for (const { entry } of removed) manifest.segments.find(({ lastEntry }) => entry <= lastEntry)!.deleted++;
    for (const empty of manifest.segments.filter(({ documents, deleted }) => deleted === documents))
      await this.#merge([empty]);
  }

  /** The index must not hold these documents already. */
  async add(documents: Indexable[]): Promise<void> {
    const { manifest } = this;
    for (const batch of segmentSized(documents)) {
      const segment = buildSegment(batch, manifest.lastEntry + 1);
      manifest.lastEntry += batch.length;
      manifest.segments.push(await this.#store(segment));
      await this.#db.put(ENTRIES, segment.documents);
    }
  }

  async clear(): Promise<void> {
    for (const { name } of [BLOCKS, ENTRIES, DELETIONS]) await this.#db.deleteFrom(name).execute();
    this.manifest.segments = [];
  }

  /** Makes one of the merges that a vacuum needs, and returns whether there was one. */
  async compact(): Promise<boolean> {
    return this.#merge(nextFullMerge(this.manifest.segments));
  }

  async finish(): Promise<void> {
    while (await this.#merge(nextMerge(this.manifest.segments)));
    await writeManifest(this.#db, this.manifest);
  }

  async #merge(merged: SegmentInfo[]): Promise<boolean> {
    if (!merged.length) return false;
    const { segments } = this.manifest;
    const segment = await takeMerged(this.#db, merged);
    segments.splice(segments.indexOf(merged[0]!), merged.length, ...(segment ? [await this.#store(segment)] : []));
    return true;
  }

  #store(segment: Segment): Promise<SegmentInfo> {
    return storeSegment(this.#db, ++this.manifest.lastSegment, segment);
  }
}
