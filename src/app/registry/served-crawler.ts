import type { EventEmitter } from 'node:events';
import type { Collection, Recrawl } from '../collection.js';
import type { RunResult } from '../crawler.js';

export const START_MODES = [
  'resume',
  'new',
  'resume-and-idle',
  'refresh-inplace',
  'refresh-new',
  'apply-changes',
] as const;
export type StartMode = (typeof START_MODES)[number];

const RECRAWLS: Partial<Record<StartMode, Recrawl>> = {
  'refresh-inplace': 'refresh',
  'refresh-new': 'afresh',
  'apply-changes': 'rejudge',
};

export interface RegistryEvents {
  opened: [collection: Collection];
  upgrading: [name: string];
  started: [name: string, mode: StartMode];
  ended: [name: string, end: RunResult['end']];
  failed: [name: string, error: unknown];
  removed: [name: string];
}

/**
 * The crawler that a server runs for one collection. It records its mode as `serving`, so that the next server can start
 * it again. The registry makes one call at a time.
 */
export class ServedCrawler {
  readonly collection: Collection;
  readonly #events: EventEmitter<RegistryEvents>;
  #run: { enqueuedOnly: boolean; ended: Promise<void> } | undefined;
  #suspended = false;

  constructor(collection: Collection, events: EventEmitter<RegistryEvents>) {
    this.collection = collection;
    this.#events = events;
  }

  /** Resolves once the crawler has started. One that is already running switches to the mode. */
  async start(mode: StartMode): Promise<void> {
    const { collection } = this;
    const run = collection.running ? this.#run : undefined;
    const recrawl = RECRAWLS[mode];
    if (recrawl && !run?.enqueuedOnly && (await collection.isCrawled()) && !collection.woken)
      await collection.refresh(recrawl);
    else if (!run || mode === 'new' || run.enqueuedOnly !== (mode === 'resume-and-idle')) {
      await this.stop();
      await this.#launch(mode);
    }
  }

  /** Stops the crawler in this process, and waits until its end has been recorded. */
  async stop(): Promise<void> {
    const run = this.#run;
    await this.collection.stop();
    await run?.ended;
  }

  /** Stops the crawler but keeps `serving`, so that the next server resumes it. */
  async suspend(): Promise<void> {
    this.#suspended = true;
    await this.stop();
  }

  async #launch(mode: StartMode): Promise<void> {
    const { name, store } = this.collection;
    const enqueuedOnly = mode === 'resume-and-idle';
    const begin = mode === 'new' ? 'new' : RECRAWLS[mode];
    const { done } = await this.collection.start({ served: true, enqueuedOnly, begin });
    const recorded = store.control.patch({ serving: enqueuedOnly ? mode : 'resume' });
    const ended = done
      .then(async ({ end }) => {
        await recorded;
        if (!this.#suspended && !store.orphaned) await store.control.patch({ serving: null });
        this.#events.emit('ended', name, end);
      })
      .catch((error: unknown) => void this.#events.emit('failed', name, error))
      .finally(() => {
        this.#run = undefined;
      });
    this.#run = { enqueuedOnly, ended };
    await recorded;
    this.#events.emit('started', name, mode);
  }
}
