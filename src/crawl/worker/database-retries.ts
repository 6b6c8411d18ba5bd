import { setTimeout as sleep } from 'node:timers/promises';
import { type CrawlEvent, clock, JobError } from '../../model/index.js';

export type WithRetries = <T>(call: () => Promise<T>) => Promise<T>;

const MAX_ONE_OFF_WAIT = 600_000;

/**
 * Makes calls wait for a database that is restarting, so each must be safe to repeat. A worker that stays up waits
 * until it is stopped. An outage is announced once, however many calls meet it.
 */
export function databaseRetries(staysUp: boolean, signal: AbortSignal, emit: (event: CrawlEvent) => void): WithRetries {
  let announced = false;
  return async (call) => {
    for (const began = clock(); ; await sleep(500, undefined, { signal }).catch(() => {})) {
      try {
        const result = await call();
        if (announced) emit({ type: 'notice', message: 'The database answers again.' });
        announced = false;
        return result;
      } catch (error) {
        const hopeless = signal.aborted || (!staysUp && clock() - began > MAX_ONE_OFF_WAIT);
        if (!(error instanceof JobError && error.code === 'unavailable') || hopeless) throw error;
        if (!announced) emit({ type: 'notice', message: `${error.message} Waiting for it.` });
        announced = true;
      }
    }
  };
}
