import { countFields } from '../catalog/index.js';
import type { OpenCollection, Overview, Store } from '../crawl/index.js';
import type { CrawlState } from '../model/index.js';
import type { Settings } from '../settings/index.js';
import { CallQueue } from './call-queue.js';
import { intakeWriter } from './intake.js';
import { groupsMayBeOverdue } from './pipeline/open-groups.js';
import { enqueueState } from './tables.js';

/**
 * Every commit aborts the groups that are overdue, but a stopped collection has no commits. So whoever reads their
 * counters or outcomes calls this first. Returns whether any may have been aborted.
 */
export async function expireOverdueGroups(
  store: Store,
  { state, now }: Overview,
  settings: Settings,
): Promise<boolean> {
  if (!groupsMayBeOverdue(state, settings, now)) return false;
  const intake = store.use(intakeWriter);
  // A reader that may not write is shown the groups as they are.
  await intake.expireGroups().catch(() => {});
  return true;
}

type SharedCounts = Record<'n-pending-internal' | 'n-awaiting-index-input', number>;

/** Enqueue's own fields of the status, and the two counts of the crawl that include enqueued items. */
export function enqueueStatus(collection: OpenCollection, state: CrawlState, crawl: SharedCounts) {
  const { items, counts } = enqueueState(state);
  const { gate = 0, open = 0, fetched = 0, offline = 0 } = items;
  return {
    'n-pending-internal': crawl['n-pending-internal'] + gate + open + fetched,
    'n-awaiting-index-input': crawl['n-awaiting-index-input'] + fetched,
    'n-awaiting-gate': gate,
    'n-awaiting-input': collection.service(CallQueue).load.items + open,
    'n-offline-queue': offline,
    'n-expired-groups': counts.expiredGroups,
  };
}

export const enqueueStatusFields = () =>
  countFields('n-awaiting-gate', 'n-awaiting-input', 'n-offline-queue', 'n-expired-groups');
