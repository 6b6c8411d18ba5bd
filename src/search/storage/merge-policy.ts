import type { SegmentInfo } from './tables.js';

/** This many segments of like size are merged, so a posting is written about once for each eightfold growth. */
const FACTOR = 8;
/** Segments below this size all count as alike. */
const MIN_BYTES = 2 ** 15;
/** A merge takes about five times this in memory, and is done within a commit. */
export const MAX_MERGED_BYTES = 8 * 2 ** 20;
const FULL_BYTES = MAX_MERGED_BYTES / 2;
/** Fewer segments are searched faster, and a vacuum need not share its memory with a crawl. */
const MAX_VACUUMED_BYTES = 48 * 2 ** 20;
/** A segment with this share of deleted documents is written again without them. */
const MAX_DELETED_SHARE = 0.35;

const liveBytes = ({ bytes, documents, deleted }: SegmentInfo): number => bytes * (1 - deleted / documents);
const totalBytes = (segments: SegmentInfo[]): number => segments.reduce((sum, { bytes }) => sum + bytes, 0);

/** Returns the neighbouring segments to merge next, or none. */
export function nextMerge(segments: SegmentInfo[]): SegmentInfo[] {
  for (let last = segments.length - 1; last > 0; last--) {
    let [bytes, largest] = [0, 0];
    for (let first = last; first >= 0 && bytes + segments[first]!.bytes <= MAX_MERGED_BYTES; first--) {
      bytes += segments[first]!.bytes;
      largest = Math.max(largest, liveBytes(segments[first]!));
      const count = last - first + 1;
      // A merge must grow its largest segment by much, or that one would be copied again and again.
      const isDue = count >= FACTOR && (largest <= MIN_BYTES || bytes >= (largest * FACTOR) / 2);
      // All that follows the last full segment is merged once it makes another, so that no small one is left between.
      const isFinal =
        count > 1 && bytes > FULL_BYTES && largest <= FULL_BYTES && (segments[first - 1]?.bytes ?? bytes) > FULL_BYTES;
      if (isDue || isFinal) return segments.slice(first, last + 1);
    }
  }
  return segments.filter(({ documents, deleted }) => deleted > documents * MAX_DELETED_SHARE).slice(0, 1);
}

/** Like `nextMerge`, for a vacuum, which leaves as few segments as possible and no deleted documents. */
export function nextFullMerge(segments: SegmentInfo[]): SegmentInfo[] {
  for (let first = 0; first < segments.length; first++) {
    let end = first + 1;
    while (end < segments.length && totalBytes(segments.slice(first, end + 1)) <= MAX_VACUUMED_BYTES) end++;
    if (end > first + 1 || segments[first]!.deleted) return segments.slice(first, end);
  }
  return [];
}
