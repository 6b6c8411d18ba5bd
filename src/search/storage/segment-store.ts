/* Segments as rows of `search_blocks`. */

import type { Db } from '../../db/index.js';
import type { Indexable } from '../segments/builder.js';
import { mergeSegments } from '../segments/merge.js';
import { blockStarts, decodeHead, encodeHead, type Segment, type SegmentHead } from '../segments/segment.js';
import { BLOCKS, blockId, headId, type SegmentInfo } from './tables.js';

/** Documents are inverted in memory, this much text at a time. */
const MAX_BATCH_BYTES = 4 * 2 ** 20;

export function* segmentSized(documents: Indexable[]): Generator<Indexable[]> {
  for (let first = 0, end = 0; first < documents.length; first = end) {
    for (let bytes = 0; end < documents.length && bytes < MAX_BATCH_BYTES; end++)
      bytes += documents[end]!.text.length + 500;
    yield documents.slice(first, end);
  }
}

export async function storeSegment(db: Db, id: number, segment: Segment): Promise<SegmentInfo> {
  const { offsets, lists, documents } = segment;
  const head = encodeHead(segment);
  const starts = blockStarts(offsets);
  const blocks = starts
    .slice(1)
    .map((end, block) => ({ id: blockId(id, block), bytes: lists.subarray(offsets[starts[block]!], offsets[end]) }));
  await db.put(BLOCKS, [{ id: headId(id), bytes: head }, ...blocks]);
  return {
    id,
    firstEntry: documents[0]!.entry,
    lastEntry: documents.at(-1)!.entry,
    documents: documents.length,
    deleted: 0,
    bytes: head.length + lists.length,
  };
}

/** A segment may be stored before its place in the index is known, so only the manifest says where its entries begin. */
export function placedHead(stored: Uint8Array, { firstEntry }: SegmentInfo): SegmentHead {
  const head = decodeHead(stored);
  const shift = firstEntry - head.documents[0]!.entry;
  if (shift) for (const document of head.documents) document.entry += shift;
  return head;
}

async function loadSegment(db: Db, info: SegmentInfo): Promise<Segment> {
  const [head, ...blocks] = await db
    .selectFrom('search_blocks')
    .select('bytes')
    .where('id', '>=', headId(info.id))
    .where('id', '<', headId(info.id + 1))
    .orderBy('id')
    .execute();
  const lists = Buffer.concat(blocks.map(({ bytes }) => bytes));
  return { ...placedHead(head!.bytes, info), lists: new Uint8Array(lists.buffer, lists.byteOffset, lists.length) };
}

async function deleteSegment(db: Db, { id }: SegmentInfo): Promise<void> {
  await db
    .deleteFrom('search_blocks')
    .where('id', '>=', headId(id))
    .where('id', '<', headId(id + 1))
    .execute();
}

/** Takes neighbouring segments and their deletions out of the tables, and returns what is live in them as one segment. */
export async function takeMerged(db: Db, merged: SegmentInfo[]): Promise<Segment | undefined> {
  const deletions = db
    .deleteFrom('search_deletions')
    .where('entry', '>=', merged[0]!.firstEntry)
    .where('entry', '<=', merged.at(-1)!.lastEntry)
    .returning('entry');
  const live = merged.filter(({ documents, deleted }) => deleted < documents);
  const [deleted, ...segments] = await Promise.all([deletions.execute(), ...live.map((info) => loadSegment(db, info))]);
  // The old segments go first, so that the new one can take their space.
  for (const info of merged) await deleteSegment(db, info);
  if (deleted.length === merged.reduce((sum, { documents }) => sum + documents, 0)) return;
  return mergeSegments(segments, new Set(deleted.map(({ entry }) => entry)));
}
