import type { CommitBatch } from '../../catalog/index.js';
import {
  applyRules,
  countConversions,
  forgetValidators,
  recordFor,
  refusedByRule,
  schedule,
  settle,
} from '../../crawl/index.js';
import { Flag, hostOf, Lane, OUTCOMES, type Outcome, type UrlRecord } from '../../model/index.js';
import type { Item, ItemOf, ItemResult, Siphoned } from '../items.js';
import { CHECKPOINTS } from '../tables.js';

/* What each kind of enqueued item does to the records, once no earlier operation blocks it. */

export const failure = (siphoned: Siphoned, detail: string): ItemResult => ({ state: 'error', siphoned, detail });
const warning = (siphoned: Siphoned, detail: string): ItemResult => ({ state: 'warning', siphoned, detail });
export const duplicate = (detail: string): ItemResult => warning('duplicate', detail);

const flagsOf = (item: ItemOf<'fetch' | 'push'>): number => Flag.enqueued | (item.forceAllow ? Flag.allowed : 0);

/** The failure of an item, if it is known before the item is applied. */
export function earlyFailure({ rules }: CommitBatch, item: Item, key: string | null): ItemResult | null {
  if (key === null || (item.kind !== 'fetch' && item.kind !== 'push')) return null;
  const refusal = rules.refusal({ url: item.url, host: hostOf(key), hops: 0, flags: flagsOf(item) }, true);
  if (refusal) return failure('filtered', refusal.detail);
  if (item.kind === 'fetch') return item.refused ? failure('filtered', item.refused) : null;
  return item.problem ? failure('error', item.problem) : null;
}

export type UrlSnapshot = Pick<UrlRecord, 'flags' | 'outcome' | 'detail' | 'lane'>;

export const snapshotOf = (record: UrlRecord | undefined): UrlSnapshot | undefined =>
  record && { flags: record.flags, outcome: record.outcome, detail: record.detail, lane: record.lane };

const laneOf = ({ type }: ItemOf<'fetch'>): Lane => (type === 'none' ? Lane.enqueued : Lane.forced);

export function noteNewWork({ state }: CommitBatch): void {
  if (state.complete === 'complete') state.complete = 'unexpected';
}

/** Queues a URL that has no record and that nothing refuses. For any other it does nothing, and returns false. */
export function queueNew(commit: CommitBatch, item: ItemOf<'fetch'>, key: string): boolean {
  if (commit.get(key) || earlyFailure(commit, item, key) || commit.countInput({ flags: 0 }, laneOf(item))) return false;
  const record = recordFor(commit, key, item.url, 0, null);
  record.flags = flagsOf(item);
  commit.queue(record, laneOf(item));
  noteNewWork(commit);
  return true;
}

/** Queues a URL. Returns a result if there is to be no fetch. */
export async function beginFetch(commit: CommitBatch, item: ItemOf<'fetch'>, key: string): Promise<ItemResult | null> {
  const record = recordFor(commit, key, item.url, 0, null);
  const lane = laneOf(item);
  const unfetched = record.outcome === 'deleted' || (record.outcome === 'pending' && record.lane === null);
  const seen = !unfetched && !record.failures && OUTCOMES[record.outcome].group !== 'refused';
  // A URL that a link has queued is not fetched yet, so it moves to an earlier lane.
  if (seen && item.type === 'none' && !(record.outcome === 'pending' && record.lane === Lane.pass)) {
    return duplicate('it is already known; enqueue-type="forced" fetches it again');
  }
  record.flags = (record.flags & ~Flag.pushed) | flagsOf(item);
  if (unfetched) record.outcome = 'pending';
  if (item.type === 'reenqueued') {
    forgetValidators(record);
    record.contentHash = null;
  }
  await applyRules(commit, [record], lane);
  if (refusedByRule(record)) return failure('filtered', record.detail ?? OUTCOMES[record.outcome].label);
  record.chain = 0;
  commit.queue(record, lane);
  return null;
}

/** Gives a URL the item's flags and vse-key, just before its visit is recorded. */
export function markEnqueued(record: UrlRecord, item: ItemOf<'fetch'>): UrlRecord {
  record.flags = (record.flags & ~Flag.pushed) | flagsOf(item);
  record.vseKey = item.vseKey ?? record.vseKey;
  return record;
}

/** Restores a URL to its snapshot. Its visit is dropped, since even a 404 would delete a document. */
export async function undoFetch(
  commit: CommitBatch,
  record: UrlRecord,
  before: UrlSnapshot | undefined,
): Promise<void> {
  if (!before) return settle(commit, record, 'deleted', 'its atomic group was aborted');
  const { lane, flags, ...rest } = before;
  Object.assign(record, rest, { flags: (flags & ~Flag.staged) | (record.flags & Flag.seed) });
  commit.unqueue(record);
  if (lane !== null) commit.queue(record, lane);
  schedule(commit, record);
}

export function fetchResult(outcome: Outcome | 'unchanged', detail: string | null, changed: boolean): ItemResult {
  if (outcome === 'indexed' && changed) return { state: 'success' };
  if (outcome === 'indexed' || outcome === 'unchanged') return { state: 'success', siphoned: 'unchanged' };
  const { group, label } = OUTCOMES[outcome];
  const text = detail ? `${label}: ${detail}` : label;
  if (group === 'failed' || outcome === 'unwanted-type') return failure('error', text);
  if (group === 'refused' || outcome === 'noindex' || outcome === 'not-processed') return failure('filtered', text);
  return outcome === 'duplicate' || outcome === 'canonical'
    ? warning('duplicate', text)
    : { state: 'warning', detail: text };
}

/** Counts a new URL against the limit before its group is applied, so that a refusal can still abort the group. */
export function reservePush(commit: CommitBatch, key: string): ItemResult | null {
  const known = commit.get(key);
  const refusal = known && !refusedByRule(known) ? undefined : commit.countInput({ flags: 0 }, Lane.enqueued);
  return refusal ? failure('filtered', refusal.detail) : null;
}

export async function applyPush(commit: CommitBatch, item: ItemOf<'push'>, key: string): Promise<UrlRecord> {
  const { now, state } = commit;
  const record = recordFor(commit, key, item.url, 0, null);
  const contents = item.pages.map(({ content }) => content);
  const bytes = item.conversions.reduce((sum, { bytesIn }) => sum + bytesIn, 0);
  commit.documents.set(record, contents, now);
  forgetValidators(record);
  Object.assign(record, {
    flags: (record.flags & Flag.seed) | flagsOf(item) | Flag.pushed | Flag.processed,
    vseKey: item.vseKey ?? null,
    contentType: contents[0]?.contentType ?? null,
    contentHash: item.pages[0]?.contentHash ?? null,
    characters: bytes,
    bytes,
    visitedAt: now,
    fetchedAt: now,
    status: null,
    sourceHash: null,
    target: null,
    redirects: 0,
    failures: 0,
    tries: 0,
  } satisfies Partial<UrlRecord>);
  if (contents.length) await settle(commit, record, 'indexed', null);
  else await settle(commit, record, 'deleted', 'it was pushed with no content');
  commit.logVisit(record, true);
  for (const conversion of item.conversions) countConversions(state, [conversion], false);
  state.counts.bytes += bytes;
  return record;
}

export async function applyDelete(commit: CommitBatch, records: UrlRecord[]): Promise<ItemResult> {
  const present = records.some(({ documents, lane }) => documents > 0 || lane !== null);
  // A URL with no document is marked too, or a duplicate would replace its original, and a 404 could be indexed later.
  for (const record of records) {
    if (record.outcome === 'deleted' || (refusedByRule(record) && !record.documents)) continue;
    await settle(commit, record, 'deleted', 'a crawl-delete removed it');
  }
  return present ? { state: 'success' } : warning('nonexistent', 'there is no such document');
}

export async function saveCheckpoint({ db }: CommitBatch, { name, value }: ItemOf<'state'>): Promise<ItemResult> {
  await db.deleteFrom('checkpoints').where('name', '=', name).execute();
  await db.put(CHECKPOINTS, [{ name, value }]);
  return { state: 'success' };
}
