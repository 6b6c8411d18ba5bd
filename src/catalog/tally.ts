import {
  type CrawlState,
  Flag,
  type HostRecord,
  LANE_NAMES,
  MAX_COUNTED_HOPS,
  OUTCOMES,
  type UrlRecord,
} from '../model/index.js';

export function bump<Key extends string | number>(counts: Partial<Record<Key, number>>, key: Key, by: number): void {
  const count = (counts[key] ?? 0) + by;
  if (count) counts[key] = count;
  else delete counts[key];
}

/**
 * Adds a record to the counters, or takes it out. A changed record is taken out as it was and added as it is, and
 * nothing else touches these counters, so they cannot drift from the records.
 */
export function tally(state: CrawlState, host: HostRecord | undefined, record: UrlRecord, sign: 1 | -1): void {
  const { counts } = state;
  const { lane, status } = record;
  if (lane !== null) state.lanes[lane] += sign;
  if (host && lane !== null) {
    if (host.pending === (sign > 0 ? 0 : 1)) counts.busyHosts += sign;
    host.pending += sign;
    host[LANE_NAMES[lane]] += sign;
  }
  if (record.flags & Flag.sitemap) {
    if (lane !== null) counts.queuedSitemaps += sign;
    return;
  }
  const { group } = OUTCOMES[record.outcome];
  bump(state.outcomes, record.outcome, sign);
  const hop = Math.min(record.hops, MAX_COUNTED_HOPS);
  if (lane !== null) bump(state.hopsIn, hop, sign);
  else if (group !== 'refused') bump(state.hopsOut, hop, sign);
  if (record.documents) {
    counts.urlsWithDocuments += sign;
    counts.documents += sign * record.documents;
    if (host) host.documents += sign;
  }
  if (group === 'failed' && status !== null && status >= 300) counts.httpErrors += sign;
  if (record.outcome === 'redirect' && status !== null && status >= 300) counts.httpRedirects += sign;
  if (record.flags & Flag.shell) counts.shells += sign;
  if (record.flags & Flag.barren) counts.barren += sign;
  if (record.heldAt !== null) counts.held += sign;
}
