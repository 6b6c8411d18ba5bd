import { docId, Flag, OUTCOMES, type Outcome, type UrlRecord } from '../../model/index.js';

export const isoTime = (ms: number | null): string | null => (ms === null ? null : new Date(ms).toISOString());

/** An outcome and its cause in one phrase. */
export const reasonOf = ({ outcome, detail }: { outcome: Outcome; detail: string | null }): string =>
  detail
    ? `${OUTCOMES[outcome].label}: ${detail}`
    : outcome === 'duplicate'
      ? 'Same bytes as another page'
      : OUTCOMES[outcome].label;

/** A row of the URL browser. */
export const urlView = (record: UrlRecord) => ({
  cursor: String(record.id),
  id: docId(record.key),
  url: record.url,
  host: record.host,
  outcome: record.outcome,
  group: OUTCOMES[record.outcome].group,
  reason: reasonOf(record),
  indexed: record.documents > 0,
  queued: record.lane !== null,
  held: record.heldAt !== null,
  status: record.status,
  contentType: record.contentType,
  language: record.language,
  size: record.bytes,
  hops: record.hops,
  discoveredAt: isoTime(record.discoveredAt),
  fetchedAt: isoTime(record.flags & Flag.skipped ? record.fetchedAt : record.visitedAt),
  changedAt: isoTime(record.changedAt),
});

export type UrlView = ReturnType<typeof urlView>;
