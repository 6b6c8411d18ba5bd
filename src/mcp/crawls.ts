import type { Collection } from '../app/index.js';
import { messageOf } from '../model/index.js';

/**
 * The crawls that tools have started. Unlike a server's, each ends once nothing is due: an assistant may stay open for
 * days, and must neither hold the collection's lock nor go on fetching for all that time.
 */
export class Crawls {
  readonly #runs = new Map<Collection, { again: boolean; ended: Promise<void> }>();
  #closing = false;

  /** Settles once what is queued now has been crawled. */
  run(collection: Collection): Promise<void> {
    const running = this.#runs.get(collection);
    if (running) {
      // It may have decided to end just before the new work was stored.
      running.again = true;
      return running.ended;
    }
    const run = { again: true, ended: Promise.resolve() };
    this.#runs.set(collection, run);
    run.ended = this.#repeat(collection, run);
    run.ended.catch((error: unknown) => console.error(`seine: ${collection.name}: ${messageOf(error)}`));
    return run.ended;
  }

  has(collection: Collection): boolean {
    return this.#runs.has(collection);
  }

  /** Starts no more crawls. The running ones stop when their collections are closed. */
  close(): void {
    this.#closing = true;
  }

  async #repeat(collection: Collection, run: { again: boolean }): Promise<void> {
    try {
      while (run.again && !this.#closing) {
        run.again = false;
        const { end } = await (await collection.start()).done;
        if (end !== 'finished') return;
      }
    } finally {
      this.#runs.delete(collection);
    }
  }
}
