import type { OpenCollection } from '../crawl/index.js';
import type { Crawler, RunOptions, RunResult } from './crawler.js';

/** A crawler's run in this process. The crawler's code is loaded only here, so that commands which only read start quickly. */
export class LocalRun {
  /** Resolves once nothing can refuse the run any more. */
  readonly started: Promise<void>;
  readonly done: Promise<RunResult>;
  readonly woken: boolean;
  /** Undefined until its code has loaded. */
  crawler: Crawler | undefined;
  readonly #loaded: Promise<Crawler>;

  /** `onEnd` is called before `done` settles. */
  constructor(collection: OpenCollection, options: RunOptions, onEnd: () => void) {
    this.woken = options.woken ?? false;
    collection.store.warmUp();
    this.#loaded = Promise.all([import('./crawler.js'), collection.store.ready]).then(([{ Crawler }]) => {
      this.crawler = new Crawler(collection, options);
      return this.crawler;
    });
    let onStart = (): void => {};
    this.done = this.#loaded.then((crawler) => crawler.run(onStart)).finally(onEnd);
    this.started = new Promise((resolve, reject) => {
      onStart = resolve;
      this.done.catch(reject);
    });
  }

  /** Never rejects, because a failure of the run is reported through `done`. */
  async stop(): Promise<void> {
    (await this.#loaded.catch(() => undefined))?.stop();
    await this.done.catch(() => {});
  }
}
