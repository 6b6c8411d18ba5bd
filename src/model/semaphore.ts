import { abortWatchers } from './abort-watchers.js';

/**
 * Lets a fixed number of tasks run at once, in order of arrival. With one permit it is a mutex. A task's failure
 * reaches only its own caller. It is not reentrant, so a task that waits for another task of the same mutex never ends.
 */
export class Semaphore {
  #free: number;
  readonly #waiting = new Set<() => void>();

  constructor(permits: number) {
    this.#free = permits;
  }

  /** A task whose signal aborts while it waits is never started. */
  async run<T>(task: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    if (this.#free > 0) this.#free--;
    else await this.#waitForPermit(signal);
    try {
      return await task();
    } finally {
      // The permit passes straight to the next task, so that a newcomer cannot overtake it.
      const [next] = this.#waiting;
      if (next) next();
      else this.#free++;
    }
  }

  #waitForPermit(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = () => {
        this.#waiting.delete(enter);
        reject(signal?.reason);
      };
      const enter = () => {
        this.#waiting.delete(enter);
        watchers?.delete(leave);
        resolve();
      };
      const watchers = signal && abortWatchers(signal).add(leave);
      this.#waiting.add(enter);
    });
  }
}
