import type { HostRecord } from '../model/index.js';
import type { Settings } from '../settings/index.js';

export interface Backlog {
  pending: number;
  hosts: number;
  /** The list includes at least the hosts with the most URLs and those with the longest backlog in time. */
  slowest: Pick<HostRecord, 'pending' | 'gap' | 'nextAt' | 'abandoned'>[];
  /** The rate is in pages a second, and is 0 until it has been measured. */
  rate: number;
  /** The round's limit allows this many more pages. */
  budget: number;
}

/** Estimates the milliseconds until the queued URLs are done. Hosts run in parallel, so the slowest sets the time. */
export function timeLeft(backlog: Backlog, settings: Pick<Settings, 'delay' | 'sessionHosts'>, now: number): number {
  const { pending, hosts, slowest, rate, budget } = backlog;
  if (!pending) return 0;
  const perHost = slowest
    .filter((host) => !host.abandoned)
    .map((host) => Math.max(0, host.nextAt - now) + host.pending * Math.max(host.gap ?? 0, settings.delay));
  const withHostLimit = (pending * settings.delay) / Math.max(1, Math.min(hosts, settings.sessionHosts ?? hosts));
  // A round stops at its page limit. Once the limit is reached, the estimate assumes that it will be raised.
  const share = budget ? Math.min(1, budget / pending) : 1;
  return Math.round(share * Math.max(...perHost, withHostLimit, rate ? (pending / rate) * 1000 : 0));
}
