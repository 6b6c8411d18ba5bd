import ipaddr from 'ipaddr.js';
import { privateKind } from '../policy/index.js';

const isLocal = (address: string): boolean => (privateKind(address) ?? 'reserved') !== 'reserved';

/** Some proxies add the port. */
const withoutPort = (entry: string): string => entry.trim().replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2');

/**
 * Names the visitor behind a request. A peer at a private address is taken for the operator's own proxy, so the entry
 * that it added to X-Forwarded-For is believed. Entries before the last public address are the visitor's own words,
 * and are ignored. An IPv6 visitor is its /64, since one machine can use any address in that.
 */
export function visitorOf(peer: string, forwardedFor = ''): string {
  let address = peer;
  for (const entry of forwardedFor.split(',').slice(-10).map(withoutPort).reverse()) {
    if (!isLocal(address) || !ipaddr.isValid(entry)) break;
    address = entry;
  }
  if (!ipaddr.isValid(address)) return '';
  const bytes = ipaddr.process(address).toByteArray();
  return bytes.slice(0, 8).join('.');
}
