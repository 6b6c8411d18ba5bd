import { type HostRecord, LANE_NAMES, Lane } from '../../model/index.js';
import type { LoadRequest } from '../frontier/sync.js';
import type { HostQueue } from './host-queue.js';

/** The most URLs that one host may load now. */
interface Allowance {
  /** Forced and enqueued ones, which may push ordinary ones out of a full window; and of those, enqueued ones. */
  urgent: number;
  enqueued: number;
  /** Of any lane, into the room that there is; and of those, ones that count against the round's limit. */
  ordinary: number;
  pass: number;
}

const atMost = (...limits: number[]): number => Math.max(0, Math.min(...limits));

/** Shares a host's allowance among its open lanes. */
export function loadRequests(host: HostQueue, record: HostRecord, lanes: Lane[], may: Allowance): LoadRequest[] {
  if (may.ordinary <= 0 && !record.forced && !record.enqueued) return [];
  const held: Record<Lane, number[]> = [[], [], [], []];
  for (const { queued } of host.held) held[queued.lane].push(queued.id);
  const onDisk = (lane: Lane): number => (lanes.includes(lane) ? record[LANE_NAMES[lane]] - held[lane].length : 0);
  const waiting = (lane: Lane): number => Math.min(host.waiting, held[lane].length);

  const forced = atMost(onDisk(Lane.forced), may.urgent - waiting(Lane.forced));
  const enqueued = atMost(onDisk(Lane.enqueued), may.enqueued, may.urgent - forced - waiting(Lane.enqueued));
  const rest = atMost(may.ordinary - forced - enqueued);
  const passable = atMost(onDisk(Lane.pass), may.pass - enqueued);
  // With room for only one, the lanes alternate.
  const revisit = atMost(onDisk(Lane.revisit), Math.max(Math.floor((rest + (host.served % 2)) / 2), rest - passable));
  const counts: Record<Lane, number> = [forced, enqueued, atMost(passable, rest - revisit), revisit];
  return lanes
    .filter((lane) => counts[lane] > 0)
    .map((lane) => ({ host: host.name, lane, count: counts[lane], except: held[lane] }));
}
