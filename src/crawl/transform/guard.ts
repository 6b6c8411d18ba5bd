import { type CrawlState, JobError } from '../../model/index.js';
import type { Store } from '../store.js';
import type { Transform } from '../visit/page-reader.js';
import type { WithRetries } from '../worker/database-retries.js';
import { transformState } from './transforms.js';

/** `digest` tells one transform from another between runs. */
export interface RunTransform {
  apply: Transform;
  digest: string;
}

/** Keeps one run from storing a page that has not passed through its collection's transform. */
export class TransformGuard {
  readonly #store: Store;
  readonly #collection: string;
  readonly #transform: RunTransform | null | undefined;
  readonly #withRetries: WithRetries;

  /** A null `transform` says that the collection is to have no transform from now on. */
  constructor(store: Store, collection: string, transform: RunTransform | null | undefined, withRetries: WithRetries) {
    this.#store = store;
    this.#collection = collection;
    this.#transform = transform;
    this.#withRetries = withRetries;
  }

  /** Call this before the run joins, so that a refused run changes nothing. */
  async admit(state: CrawlState): Promise<void> {
    const checked =
      transformState(state).transformChecked || state.following ? state : await this.#store.transforms.detect();
    if (transformState(checked).transform && !checked.following && this.#transform === undefined) throw this.#refusal();
  }

  /** Call this only once in a run. Otherwise workers with different transforms would replace each other's for ever. */
  async declare(): Promise<void> {
    const { transforms } = this.#store;
    if (this.#transform) await transforms.adopt(this.#transform.digest);
    else if (this.#transform === null) await transforms.drop();
  }

  /**
   * Returns the version of the settings under which the run may crawl and deliver. A new mark raises that version,
   * which brings a running crawler back here. Returns null if the run was stopped before all stored documents were
   * transformed.
   */
  async settingsVersion(signal: AbortSignal): Promise<number | null> {
    const { reports, transforms } = this.#store;
    const own = this.#transform;
    for (;;) {
      const state = await this.#withRetries(() => reports.state());
      const mark = transformState(state).transform;
      if (mark && !own) throw this.#refusal();
      if (!own || (mark && !mark.backlog)) return state.settingsVersion;
      if (signal.aborted) return null;
      if (mark) await this.#transformStored(own.apply);
      else await this.#withRetries(() => transforms.adopt(own.digest));
    }
  }

  async #transformStored(apply: Transform): Promise<void> {
    const { transforms } = this.#store;
    const next = await this.#withRetries(() => transforms.backlog());
    if (!next) return;
    const results: Parameters<typeof transforms.rewrite>[0] = [];
    for (const { seq, url, content } of next.pages) results.push({ seq, content: await apply(content, url) });
    await this.#withRetries(() => transforms.rewrite(results, next.position));
  }

  #refusal(): JobError {
    return new JobError(
      'needs-transform',
      `The pages of "${this.#collection}" pass through a program's transform, and this process has none, so it would ` +
        'store what that transform removes. Crawl it with that program. To do without the transform from now on, run ' +
        'seine crawl --drop-transform, or give the library transform: null.',
    );
  }
}
