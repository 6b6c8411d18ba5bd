import { Crawler, type CrawlerContext, type RunOptions, type RunResult } from './crawler.js';

/** A crawler in this process, from the call that asks for it to its end. Its code loads only then. */
export class LocalRun {
  /** Resolves once nothing can refuse the run any more. */
  readonly started: Promise<void>;
  readonly done: Promise<RunResult>;
  /** Undefined while it loads. */
  crawler: Crawler | undefined;
  readonly #loaded: Promise<Crawler>;

  /** `onEnd` is called before `done` settles. */
  constructor(context: CrawlerContext, options: RunOptions, onEnd: () => void) {
    this.#loaded = Promise.all([import('./crawler.js'), context.store.ready]).then(([{ Crawler }]) => {
      this.crawler = new Crawler(context, options);
      return this.crawler;
    });
    let onStart = (): void => {};
    this.done = this.#loaded.then((crawler) => crawler.run(onStart)).finally(onEnd);
    this.started = new Promise((resolve, reject) => {
      onStart = resolve;
      this.done.catch(reject);
    });
  }

  /** Its failure, if any, goes to whoever started it. */
  async stop(): Promise<void> {
    (await this.#loaded.catch(() => undefined))?.stop();
    await this.done.catch(() => {});
  }
}
