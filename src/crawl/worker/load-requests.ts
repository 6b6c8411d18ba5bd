import { type HostRecord, LANE_NAMES, Lane } from '../../model/index.js';
import type { LoadRequest } from '../frontier/sync.js';
import type { HostQueue } from './host-queue.js';

/** The most URLs that one host may load now. */
interface Allowance {
  /** `urgent` limits forced and enqueued URLs together, which may push ordinary ones out of a full queue. */
  urgent: number;
  enqueued: number;
  /** `ordinary` is the free room for any lane, and `pass` the part of it that the round's page limit allows. */
  ordinary: number;
  pass: number;
}

const atMost = (...limits: number[]): number => Math.max(0, Math.min(...limits));

/** Shares a host's allowance among its open lanes. */
export function loadRequests(host: HostQueue, record: HostRecord, lanes: Lane[], max: Allowance): LoadRequest[] {
  if (max.ordinary <= 0 && !record.forced && !record.enqueued) return [];
  const loaded: Record<Lane, number[]> = [[], [], [], []];
  for (const { queued } of host.tasks) loaded[queued.lane].push(queued.id);
  const onDisk = (lane: Lane): number => (lanes.includes(lane) ? record[LANE_NAMES[lane]] - loaded[lane].length : 0);
  const waiting = (lane: Lane): number => Math.min(host.waiting, loaded[lane].length);

  const forced = atMost(onDisk(Lane.forced), max.urgent - waiting(Lane.forced));
  const enqueued = atMost(onDisk(Lane.enqueued), max.enqueued, max.urgent - forced - waiting(Lane.enqueued));
  const rest = atMost(max.ordinary - forced - enqueued);
  const passable = atMost(onDisk(Lane.pass), max.pass - enqueued);
  // With room for only one, the lanes alternate.
  const revisit = atMost(
    onDisk(Lane.revisit),
    Math.max(Math.floor((rest + (host.committed % 2)) / 2), rest - passable),
  );
  const counts: Record<Lane, number> = [forced, enqueued, atMost(passable, rest - revisit), revisit];
  return lanes
    .filter((lane) => counts[lane] > 0)
    .map((lane) => ({ host: host.name, lane, count: counts[lane], except: loaded[lane] }));
}
