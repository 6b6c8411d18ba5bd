import type { CollectionService, OpenCollection } from '../../crawl/index.js';
import { clock, messageOf, Semaphore } from '../../model/index.js';
import { type CountedSearch, KEPT_SEARCHES, logWriter, readSearches, type Search } from './table.js';
import { Typing } from './typing.js';

/** Searches wait in memory for this long, so that many share one commit. */
const WRITE_INTERVAL = 30_000;
const MAX_CHARACTERS = 100;
/** An e-mail address, or a number as long as a telephone's or an account's, may say who searched. */
const PERSONAL = /[\p{L}\p{N}]@[\p{L}\p{N}]|(?:\d[ ()-]{0,2}){9}/u;

const normalized = (query: string): string =>
  [
    ...query
      .normalize('NFC')
      .toLowerCase()
      .replace(/[\s\p{Cc}\p{Cs}\p{Bidi_Control}]+/gu, ' ')
      .trim(),
  ]
    .slice(0, MAX_CHARACTERS)
    .join('');

/** Counts a collection's searches in memory and writes them in batches, so that no search waits for a write. */
export class SearchLog implements CollectionService {
  readonly #collection: OpenCollection;
  readonly #typing = new Typing((search) => this.#count({ ...search, count: 1 }));
  readonly #unwritten = new Map<string, CountedSearch>();
  readonly #mutex = new Semaphore(1);
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(collection: OpenCollection) {
    this.#collection = collection;
  }

  note(visitor: string, search: Search): void {
    const query = normalized(search.query);
    if (!query) return;
    this.#typing.note(visitor, { ...search, query }, clock());
    this.#schedule();
  }

  async read(limit: number) {
    const { store } = this.#collection;
    await store.ready;
    await this.#write(clock());
    return readSearches(store.db, limit);
  }

  /** Returns the number of different queries that were removed. */
  async clear(): Promise<number> {
    await this.#write(Number.POSITIVE_INFINITY);
    return this.#collection.store.use(logWriter).clear();
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
    await this.#write(Number.POSITIVE_INFINITY);
  }

  /** A personal query is left out only once it is finished, so that its beginning is not counted in its place. */
  #count(search: CountedSearch): void {
    const earlier = this.#unwritten.get(search.query);
    if (PERSONAL.test(search.query) || (!earlier && this.#unwritten.size >= KEPT_SEARCHES)) return;
    this.#unwritten.set(search.query, { ...search, count: search.count + (earlier?.count ?? 0) });
  }

  #schedule(): void {
    if (this.#closed) return;
    this.#timer ??= setTimeout(async () => {
      await this.#write(clock());
      this.#timer = undefined;
      if (!this.#typing.isEmpty || this.#unwritten.size) this.#schedule();
    }, WRITE_INTERVAL).unref();
  }

  /** Writes the searches that are finished by `now`. After a failure they are kept for the next time. */
  #write(now: number): Promise<void> {
    const { store, events } = this.#collection;
    return this.#mutex.run(async () => {
      this.#typing.advance(now);
      const searches = [...this.#unwritten.values()];
      this.#unwritten.clear();
      try {
        if (searches.length && !store.orphaned) await store.use(logWriter).add(searches);
      } catch (error) {
        for (const search of searches) this.#count(search);
        events.emit('event', { type: 'notice', message: `The log of searches was not written: ${messageOf(error)}` });
      }
    });
  }
}
