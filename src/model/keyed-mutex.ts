import { Semaphore } from './semaphore.js';

/** Provides a mutex for each key. Keys come from requests, so a mutex is kept only while it has tasks. */
export class KeyedMutex {
  readonly #inUse = new Map<string, { mutex: Semaphore; tasks: number }>();

  async run<T>(key: string, task: () => Promise<T>): Promise<T> {
    const entry = this.#inUse.get(key) ?? { mutex: new Semaphore(1), tasks: 0 };
    this.#inUse.set(key, entry);
    entry.tasks++;
    try {
      return await entry.mutex.run(task);
    } finally {
      if (--entry.tasks === 0) this.#inUse.delete(key);
    }
  }

  /** Resolves once every task that has arrived so far has ended. */
  async drain(): Promise<void> {
    await Promise.all([...this.#inUse.keys()].map((key) => this.run(key, async () => {})));
  }
}
