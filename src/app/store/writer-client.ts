import { Worker } from 'node:worker_threads';
import type { SyncRequest } from '../../crawl/index.js';
import { buffersOf, builtFile, JobError } from '../../model/index.js';
import type { Answer, Call } from './writer-thread.js';

/** A server has hundreds of stopped collections, so a thread with no call and no crawl for this long ends. */
const IDLE = 3000;

/** Calls into the writer thread, which starts when it is needed and keeps the process alive only while it has a call. */
export class WriterClient {
  readonly #file: string;
  readonly #waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  #thread: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;
  #resting: Promise<unknown> | undefined;
  #lastId = 0;
  #closed = false;

  constructor(file: string) {
    this.#file = file;
  }

  /** An object whose methods are those of the role of that name in the thread. */
  role<Role extends object>(role: string): Role {
    return new Proxy({} as Role, {
      get:
        (_, method: string) =>
        (...args: unknown[]) =>
          this.call(role, method, args),
    });
  }

  call(role: string, method: string, args: unknown[] = []): Promise<unknown> {
    if (this.#closed) return Promise.reject(new JobError('database', 'The collection has been closed.'));
    if (this.#resting) return this.#resting.then(() => this.call(role, method, args));
    clearTimeout(this.#idle);
    const thread = this.#thread ?? this.#start();
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      const visits = method === 'sync' ? (args[0] as SyncRequest).visits : [];
      const buffers = visits.flatMap(({ page, linkList }) => buffersOf(page?.content, linkList));
      thread.postMessage({ id, role, method, args } satisfies Call, buffers);
      this.#waiting.set(id, { resolve, reject });
      thread.ref();
    });
  }

  async close(): Promise<void> {
    if (this.#resting) await this.#resting;
    const ended = this.#closed ? undefined : this.#end();
    this.#closed = true;
    await ended;
  }

  async #end(): Promise<void> {
    const thread = this.#thread;
    if (!thread) return;
    await this.call('thread', 'close').catch(() => {});
    clearTimeout(this.#idle);
    this.#thread = undefined;
    thread.ref();
    await thread.terminate();
  }

  /** Calls that come meanwhile wait, in their order, for the next thread. */
  #rest(): void {
    this.#resting = this.#end().finally(() => {
      this.#resting = undefined;
    });
  }

  #start(): Worker {
    const thread = new Worker(builtFile('app/store/writer-thread.js'), {
      workerData: this.#file,
      execArgv: [],
      // More would spare the collector some work, but add to the peak of a large crawl.
      resourceLimits: { maxYoungGenerationSizeMb: 24 },
    });
    thread.on('message', ({ id, locked, result, error }: Answer) => {
      const waiting = this.#waiting.get(id);
      this.#waiting.delete(id);
      if (!this.#waiting.size) thread.unref();
      if (!this.#waiting.size && !locked) this.#idle = setTimeout(() => this.#rest(), IDLE).unref();
      if (!error) waiting?.resolve(result);
      else
        waiting?.reject(
          error.code ? new JobError(error.code, error.message) : Object.assign(new Error(error.message), error),
        );
    });
    thread.on('error', (error) => {
      this.#thread = undefined;
      for (const { reject } of this.#waiting.values()) reject(error);
      this.#waiting.clear();
    });
    this.#thread = thread;
    return thread;
  }
}
