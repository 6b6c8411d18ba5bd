import type { Caller, OpenCollection } from '../crawl/open-collection.js';
import { Extractor, sizeProblem } from '../extract/index.js';
import { OUTCOMES } from '../model/index.js';
import { addressRefusal, bareHost, privateKind, rangeMatcher } from '../policy/index.js';
import type { Settings } from '../settings/index.js';
import type { Item, Operation } from './items.js';
import { type RequestedItem, type RequestedOperation, reaches } from './protocol/request.js';

const IDLE = 60_000;
const MAX_THREADS = 2;
const IP_ADDRESS = /^(\[|[\d.]+$)/;

interface Converters {
  settings: Settings;
  extractor: Promise<Extractor>;
  users: number;
  timer?: NodeJS.Timeout;
}

/** Turns what was asked for into what the store takes: content converted, and addresses put to the guard. */
export class Preparer {
  readonly #collection: OpenCollection;
  #converters: Converters | undefined;

  constructor(collection: OpenCollection) {
    this.#collection = collection;
  }

  async prepare(requested: RequestedOperation[], settings: Settings, caller: Caller): Promise<Operation[]> {
    const items = requested.flatMap((operation) => operation.items);
    await this.#guard(items, settings, caller);
    const converted = await this.#convertAll(items, settings);
    return requested.map(({ items, level, atomic }) => ({
      items: items.map((item) => (item.kind === 'push' ? (converted.get(item) as Item) : item)),
      awaited: reaches(level, 'to-be-indexed'),
      ...(atomic && { atomic }),
    }));
  }

  /** Stops the converters once they have finished what they hold. */
  release(): void {
    const converters = this.#converters;
    this.#converters = undefined;
    if (converters) this.#rest(converters);
  }

  /** A name is judged when it is resolved, at its fetch. Here only literal addresses can be. */
  async #guard(items: RequestedItem[], settings: Settings, caller: Caller): Promise<void> {
    const { store, allowPrivate } = this.#collection;
    const fetches = items.filter((item) => item.kind === 'fetch');
    const hostnames = fetches.map(({ url }) => url.split('/', 3)[2]?.replace(/:\d+$/, '') ?? '');
    const distinct = [...new Set(hostnames)];
    if (caller === 'operator') {
      if (distinct.length) await store.control.trust(distinct);
      return;
    }
    const allowed = rangeMatcher([...settings.allowPrivate, ...allowPrivate]);
    const refusals = new Map<string, string>();
    for (const hostname of distinct.filter((name) => IP_ADDRESS.test(name))) {
      const address = bareHost(hostname);
      if (!privateKind(address) || allowed(address) || (await store.reports.trusts(hostname))) continue;
      refusals.set(hostname, addressRefusal(address, address));
    }
    if (refusals.size) for (const [i, item] of fetches.entries()) item.refused = refusals.get(hostnames[i] ?? '');
  }

  async #convertAll(items: RequestedItem[], settings: Settings): Promise<Map<RequestedItem, Item>> {
    const pushes = items.filter((item) => item.kind === 'push');
    if (!pushes.length) return new Map();
    if (this.#converters?.settings !== settings) this.release();
    const extractThreads = Math.min(settings.extractThreads ?? 1, MAX_THREADS);
    this.#converters ??= {
      settings,
      extractor: import('../extract/index.js').then(({ Extractor }) => new Extractor({ ...settings, extractThreads })),
      users: 0,
    };
    const converters = this.#converters;
    clearTimeout(converters.timer);
    converters.users++;
    try {
      const extractor = await converters.extractor;
      return new Map(
        await Promise.all(pushes.map(async (item) => [item, await convert(item, extractor, settings)] as const)),
      );
    } finally {
      converters.users--;
      this.#rest(converters);
    }
  }

  #rest(converters: Converters): void {
    clearTimeout(converters.timer);
    if (converters.users) return;
    if (converters === this.#converters) converters.timer = setTimeout(() => this.release(), IDLE).unref();
    else converters.extractor.then((extractor) => extractor.close()).catch(() => {});
  }
}

/** A URL's documents are replaced together, so one part that cannot be read fails them all. */
async function convert(
  { data, ...item }: Extract<RequestedItem, { kind: 'push' }>,
  extractor: Extractor,
  settings: Settings,
): Promise<Item> {
  const failed = (i: number, why: string): Item => ({
    ...item,
    pages: [],
    conversions: [],
    problem: `crawl-data ${i + 1}: ${why}`,
  });
  for (const [i, source] of data.entries()) {
    const problem = sizeProblem({ url: item.url, ...source }, source.bytes.length, settings);
    if (problem) return failed(i, problem);
  }
  const results = await Promise.all(data.map((source) => extractor.extract({ url: item.url, ...source })));
  const pages = [];
  for (const [i, { extraction, failure }] of results.entries()) {
    if (failure) return failed(i, `${OUTCOMES[failure.outcome].label}: ${failure.detail}`);
    pages.push({ content: extraction.content, contentHash: extraction.contentHash });
  }
  return { ...item, pages, conversions: results.map(({ conversion }) => conversion) };
}
