import type { HostRecord } from '../model/index.js';
import type { Settings } from '../settings/index.js';

export interface Backlog {
  pending: number;
  hosts: number;
  /** At least the hosts with the most URLs and with the longest backlog in time. */
  slowest: Pick<HostRecord, 'pending' | 'gap' | 'nextAt' | 'abandoned'>[];
  /** Pages a second as measured, or 0. */
  rate: number;
  /** Pages that the round's limit still allows. */
  budget: number;
}

/** Milliseconds until the URLs now queued are done. Hosts run side by side, so the slowest one sets the time. */
export function timeLeft(backlog: Backlog, settings: Pick<Settings, 'delay' | 'sessionHosts'>, now: number): number {
  const { pending, hosts, slowest, rate, budget } = backlog;
  if (!pending) return 0;
  const perHost = slowest
    .filter((host) => !host.abandoned)
    .map((host) => Math.max(0, host.nextAt - now) + host.pending * Math.max(host.gap ?? 0, settings.delay));
  const withHostLimit = (pending * settings.delay) / Math.max(1, Math.min(hosts, settings.sessionHosts ?? hosts));
  // A round stops at its limit. Once it has, the time is that of carrying on with a higher one.
  const share = budget ? Math.min(1, budget / pending) : 1;
  return Math.round(share * Math.max(...perHost, withHostLimit, rate ? (pending / rate) * 1000 : 0));
}
