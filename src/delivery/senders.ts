import type { Documents } from '../catalog/index.js';
import type { Period } from '../model/index.js';
import type { Sender } from './deliveries.js';
import type { DeliveryReports } from './reports.js';
import type { Sink } from './sinks/sink.js';
import type { Hook } from './tables.js';

const BATCH = 1000;

export const sinkSender = (
  name: string,
  sink: Pick<Sink, 'deliver' | 'maxBatchBytes'>,
  documents: Documents,
): Sender => ({
  name,
  async next(position) {
    // Sizes are counted in characters, and JSON in UTF-8 is often larger.
    const changes = await documents.changes(position, BATCH, sink.maxBatchBytes / 1.5);
    const last = changes.at(-1);
    if (!last) return;
    return async (signal) => {
      const latest = new Map(changes.map((change) => [change.id, change]));
      const rejections = await sink.deliver([...latest.values()], signal);
      const rejected = rejections.map(({ id, reason }) => ({ id, reason, url: latest.get(id)?.url ?? '' }));
      return { position: Number(last.cursor), error: null, sent: [...latest.keys()], rejected };
    };
  },
});

/** `notify` throws to have the event retried, and returns an error message to give the event up. */
export const hookSender = (
  name: Hook,
  reports: DeliveryReports,
  notify: (id: number, period: Period, signal: AbortSignal) => Promise<string | null>,
): Sender => ({
  name,
  async next() {
    const event = await reports.nextHook(name);
    return event && (async (signal) => ({ position: event.id, error: await notify(event.id, event.period, signal) }));
  },
});
