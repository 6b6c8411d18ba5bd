import { type Extractor, sizeProblem } from '../extract/index.js';
import { OUTCOMES } from '../model/index.js';
import type { Settings } from '../settings/index.js';
import type { Item } from './items.js';
import type { RequestedItem, RequestedPush } from './protocol/request.js';

const IDLE_TIMEOUT = 60_000;
const MAX_THREADS = 2;

interface Pool {
  settings: Settings;
  extractor: Promise<Extractor>;
  users: number;
  timer?: NodeJS.Timeout;
}

/** Converts pushed content. Its threads start with the first push, and stop when idle or when the settings change. */
export class PushConverter {
  #pool: Pool | undefined;

  async convert(items: RequestedItem[], settings: Settings): Promise<Map<RequestedItem, Item>> {
    const pushes = items.filter((item) => item.kind === 'push');
    if (!pushes.length) return new Map();
    if (this.#pool?.settings !== settings) this.release();
    const extractThreads = Math.min(settings.extractThreads ?? 1, MAX_THREADS);
    this.#pool ??= {
      settings,
      extractor: import('../extract/index.js').then(({ Extractor }) => new Extractor({ ...settings, extractThreads })),
      users: 0,
    };
    const pool = this.#pool;
    clearTimeout(pool.timer);
    pool.users++;
    try {
      const extractor = await pool.extractor;
      const converted = pushes.map(async (item) => [item, await convertPush(item, extractor, settings)] as const);
      return new Map(await Promise.all(converted));
    } finally {
      pool.users--;
      this.#closeWhenUnused(pool);
    }
  }

  /** Stops the threads once they have finished their conversions. */
  release(): void {
    const pool = this.#pool;
    this.#pool = undefined;
    if (pool) this.#closeWhenUnused(pool);
  }

  #closeWhenUnused(pool: Pool): void {
    clearTimeout(pool.timer);
    if (pool.users) return;
    if (pool === this.#pool) pool.timer = setTimeout(() => this.release(), IDLE_TIMEOUT).unref();
    else pool.extractor.then((extractor) => extractor.close()).catch(() => {});
  }
}

/** A URL's documents are replaced together, so one part that cannot be read fails them all. */
async function convertPush({ data, ...item }: RequestedPush, extractor: Extractor, settings: Settings): Promise<Item> {
  const unconverted = { ...item, pages: [], conversions: [] };
  const failed = (i: number, why: string): Item => ({ ...unconverted, problem: `crawl-data ${i + 1}: ${why}` });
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
