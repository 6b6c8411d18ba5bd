import { clock } from '../model/index.js';
import type { Sender } from './deliveries.js';
import type { Sink } from './sinks/sink.js';

const IDLE_CHECK_INTERVAL = 60_000;
const IDLE_CHECK_TIMEOUT = 3000;

/**
 * Restarts a sink from the beginning of the feed when its index has been removed. The cursor is rewound before the
 * index is created again, so a crash cannot leave a new index that has only the latest changes.
 */
export function withRefill(sender: Sender, sink: Sink): Sender {
  const isMissing = sink.isMissing?.bind(sink);
  if (!isMissing) return sender;
  const rewind = async () => ({ position: 0, error: null });
  let checkAt = 0;
  return {
    name: sender.name,
    async next(position) {
      const send = await sender.next(position);
      if (!position) return send;
      if (send) return async (signal) => ((await isMissing(signal)) ? rewind() : send(signal));
      if (clock() < checkAt) return undefined;
      // A sink that is down while there is nothing to send does not fail the run.
      if (await isMissing(AbortSignal.timeout(IDLE_CHECK_TIMEOUT)).catch(() => false)) return rewind;
      checkAt = clock() + IDLE_CHECK_INTERVAL;
      return undefined;
    },
  };
}
