import type { CrawlState } from '../model/index.js';
import { ITEM_NODES } from './items.js';
import type { RequestedItem, RequestedOperation } from './protocol/request.js';
import type { EnqueuedNode, EnqueueResponse } from './protocol/response.js';
import { enqueueState, pipelineSize } from './tables.js';
import type { ItemProgress } from './wait.js';

const failed = ({ result, awaits }: ItemProgress): boolean => result.state === 'error' || awaits !== null;

function nodeOf(item: RequestedItem, { result, awaits, level }: ItemProgress): EnqueuedNode {
  const node = { node: ITEM_NODES[item.kind] } as EnqueuedNode;
  if ('url' in item && item.url) node.url = item.url;
  if (item.kind === 'delete' && item.vseKey) node['vse-key'] = item.vseKey;
  if (item.kind === 'delete' && item.vertex) node.vertex = item.vertex;
  if (item.kind === 'state') node.name = item.name;
  if (item.originator) node.originator = item.originator;
  if (item.enqueueId) node['enqueue-id'] = item.enqueueId;
  node.state = awaits ? 'pending' : result.state;
  if (awaits) node.message = `it has not reached ${level} yet, and carries on; it waits for ${awaits}`;
  else {
    if (result.siphoned) node.siphoned = result.siphoned;
    if (result.detail) node.message = result.detail;
  }
  return node;
}

function groupOf(members: EnqueuedNode[], enqueueId: string | undefined): EnqueuedNode {
  // The placeholder of an empty part is already an index-atomic node.
  if (members[0]?.node === 'index-atomic') return members[0];
  const state = (['error', 'pending', 'warning'] as const).find((one) => members.some(({ state }) => state === one));
  return {
    node: 'index-atomic',
    ...(enqueueId && { 'enqueue-id': enqueueId }),
    state: state ?? 'success',
    items: members,
  };
}

/** A pending node counts as a failure if it has a message, which it gets only by missing its level. */
export function firstFailure({ items: [first] }: EnqueueResponse): EnqueuedNode | undefined {
  const node = first?.items?.[0] ?? first;
  return node?.state === 'error' || (node?.state === 'pending' && node.message) ? node : undefined;
}

/**
 * The first `n-failed` crawl-urls and crawl-deletes must be the failures, so a group that partly failed is listed twice.
 * A crawl-state is not counted, and is listed only if it failed.
 */
export function buildResponse(
  requested: RequestedOperation[],
  progress: ItemProgress[][],
  state: CrawlState,
  offlineQueue: boolean,
): EnqueueResponse {
  const failures: EnqueuedNode[] = [];
  const others: EnqueuedNode[] = [];
  const counts = { success: 0, failed: 0, offline: 0 };
  for (const [n, { items, atomic }] of requested.entries()) {
    const [bad, good] = atomic ? [[], []] : [failures, others];
    for (const [i, item] of items.entries()) {
      const one = progress[n]?.[i] as ItemProgress;
      if (failed(one)) bad.push(nodeOf(item, one));
      else if (item.kind !== 'state') good.push(nodeOf(item, one));
      if (item.kind === 'state' || item.kind === 'mark') continue;
      counts[failed(one) ? 'failed' : 'success']++;
      if (one.result.offline) counts.offline++;
    }
    if (atomic && bad.length) failures.push(groupOf(bad, atomic.enqueueId));
    if (atomic && good.length) others.push(groupOf(good, atomic.enqueueId));
  }
  const { items, throttle } = enqueueState(state);
  const offline = items.offline ?? 0;
  return {
    node: 'crawler-service-enqueue-response',
    'n-success': counts.success,
    'n-failed': counts.failed,
    ...(counts.offline > 0 && { 'n-offline': counts.offline }),
    ...((offlineQueue || offline > 0) && { 'offline-queue-size': offline }),
    'pipeline-size': pipelineSize(state),
    ...(throttle.on && { 'throttle-id': throttle.id }),
    items: failures.concat(others),
  };
}
