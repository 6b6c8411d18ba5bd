import type { Caller, OpenCollection } from '../crawl/index.js';
import { addressRefusal, bareHost, privateKind, rangeMatcher } from '../policy/index.js';
import type { Settings } from '../settings/index.js';
import type { RequestedItem } from './protocol/request.js';

const IP_ADDRESS = /^(\[|[\d.]+$)/;

/**
 * Trusts the hosts that the operator names, and marks the URLs of other callers that the address guard would refuse.
 * Only literal addresses can be checked here. A name is checked when it is resolved for its fetch.
 */
export async function checkAddresses(
  collection: OpenCollection,
  items: RequestedItem[],
  settings: Settings,
  caller: Caller,
) {
  const { store, allowPrivate } = collection;
  const fetches = items.filter((item) => item.kind === 'fetch');
  if (!fetches.length) return;
  const hostnames = fetches.map(({ url }) => url.split('/', 3)[2]?.replace(/:\d+$/, '') ?? '');
  const distinct = [...new Set(hostnames)];
  if (caller === 'operator') return store.control.trust(distinct);
  const allowed = rangeMatcher([...settings.allowPrivate, ...allowPrivate]);
  const refusals = new Map<string, string>();
  for (const hostname of distinct.filter((name) => IP_ADDRESS.test(name))) {
    const address = bareHost(hostname);
    if (!privateKind(address) || allowed(address) || (await store.reports.trusts(hostname))) continue;
    refusals.set(hostname, addressRefusal(address, address));
  }
  if (refusals.size) for (const [i, item] of fetches.entries()) item.refused = refusals.get(hostnames[i] ?? '');
}
