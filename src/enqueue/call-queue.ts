import type { CollectionService, OpenCollection } from '../crawl/index.js';
import type { CrawlState } from '../model/index.js';
import { type Intake, intakeWriter } from './intake.js';
import type { ItemResult, Operation } from './items.js';

export interface Load {
  items: number;
  bytes: number;
}

export interface Committed {
  state: CrawlState;
  results: ItemResult[][] | 'read-only' | 'terminating';
}

interface Call extends Load {
  /** Undefined until the call has been prepared, and null if that failed. */
  operations?: Operation[] | null;
  resolve(committed: Committed): void;
  reject(error: unknown): void;
}

/** Calls are added to a commit until it is this large. */
const MAX_COMMIT: Load = { items: 5000, bytes: 16 * 2 ** 20 };
/** Past this, no caller is answered before its commit, so callers cannot run ahead of the disk. */
const MAX_BACKLOG: Load = { items: 100_000, bytes: 64 * 2 ** 20 };

const within = (load: Load, max: Load): boolean => load.items <= max.items && load.bytes <= max.bytes;

/**
 * The calls that have been received and are not on disk yet. They commit in the order of their arrival, however long
 * each takes to prepare, and those that arrive during one commit share the next.
 */
export class CallQueue implements CollectionService {
  readonly load: Load = { items: 0, bytes: 0 };
  readonly #intake: Intake;
  readonly #calls: Call[] = [];
  readonly #unsettled = new Set<Promise<unknown>>();
  #committing = false;

  constructor({ store }: OpenCollection) {
    this.#intake = store.use(intakeWriter);
  }

  get hasRoom(): boolean {
    return within(this.load, MAX_BACKLOG);
  }

  add({ items, bytes }: Load, prepared: Promise<Operation[]>): Promise<Committed> {
    this.load.items += items;
    this.load.bytes += bytes;
    const committed = new Promise<Committed>((resolve, reject) => {
      const call: Call = { items, bytes, resolve, reject };
      this.#calls.push(call);
      const ready = (operations: Operation[] | null): void => {
        call.operations = operations;
        setImmediate(() => void this.#commit());
      };
      prepared.then(ready, (error: unknown) => {
        reject(error);
        ready(null);
      });
    }).finally(() => {
      this.load.items -= items;
      this.load.bytes -= bytes;
      this.#unsettled.delete(committed);
    });
    this.#unsettled.add(committed);
    return committed;
  }

  /** Resolves once every call received so far has committed or failed. */
  async flush(): Promise<void> {
    await Promise.allSettled(this.#unsettled);
  }

  #take(): Call[] {
    const size = { items: 0, bytes: 0 };
    let count = 0;
    for (const { operations, items, bytes } of this.#calls) {
      size.items += items;
      size.bytes += bytes;
      if (operations === undefined || (count && !within(size, MAX_COMMIT))) break;
      count++;
    }
    return this.#calls.splice(0, count);
  }

  async #commit(): Promise<void> {
    if (this.#committing) return;
    this.#committing = true;
    for (let taken = this.#take(); taken.length; taken = this.#take()) {
      const batch = taken.filter(({ operations }) => operations);
      if (!batch.length) continue;
      try {
        const { state, calls } = await this.#intake.enqueue(batch.map(({ operations }) => operations ?? []));
        for (const [i, results] of calls.entries()) batch[i]?.resolve({ state, results });
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.#committing = false;
  }
}
