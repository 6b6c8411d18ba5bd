import type { Documents } from '../catalog/index.js';
import type { Period } from '../model/index.js';
import type { Sender } from './deliveries.js';
import type { DeliveryReports } from './reports.js';
import type { Sink, SinkChange } from './sinks/sink.js';
import type { Hook } from './tables.js';

const BATCH = 1000;

/** Reads the changes after a position, and returns nothing at the end of the feed. */
export type FeedReader = (
  after: number,
  limit: number,
  maxBytes: number,
) => Promise<{ changes: SinkChange[]; through: number } | undefined>;

export const documentFeed =
  (documents: Documents): FeedReader =>
  async (after, limit, maxBytes) => {
    const changes = await documents.changes(after, limit, maxBytes);
    const last = changes.at(-1);
    return last && { changes, through: Number(last.cursor) };
  };

export const sinkSender = (name: string, sink: Pick<Sink, 'deliver' | 'maxBatchBytes'>, read: FeedReader): Sender => ({
  name,
  async next(position) {
    // Sizes are counted in characters, and JSON in UTF-8 is often larger.
    const batch = await read(position, BATCH, sink.maxBatchBytes / 1.5);
    if (!batch) return;
    return async (signal) => {
      const latest = new Map(batch.changes.map((change) => [change.id, change]));
      const rejections = latest.size ? await sink.deliver([...latest.values()], signal) : [];
      const rejected = rejections.map(({ id, reason }) => ({ id, reason, url: latest.get(id)?.url ?? '' }));
      return { position: batch.through, error: null, sent: [...latest.keys()], rejected };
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
