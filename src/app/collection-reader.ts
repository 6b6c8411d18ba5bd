import {
  type Configuration,
  type Explanation,
  explain,
  parseFilter,
  type UrlFilterInput,
  type UrlView,
  urlReport,
  urlView,
} from '../catalog/index.js';
import type { Store } from '../crawl/index.js';
import {
  anyUrl,
  batchesOf,
  type Change,
  type CrawlState,
  checkCount,
  type Document,
  parseCursor,
  type SearchOptions,
  type SearchResult,
  UsageError,
  urlKey,
} from '../model/index.js';
import { Rules } from '../policy/index.js';
import { redactSecrets, type SettingsInput } from '../settings/index.js';
import { reconfigure } from './configuration.js';

const BATCH_SIZE = 100;
const MAX_BATCH_BYTES = 8 * 2 ** 20;

/** The views of what a collection has stored. They change nothing and do not depend on a running crawler. */
export class CollectionReader {
  readonly name: string;
  readonly store: Store;
  #configuration: { settingsVersion: number; value: Configuration } | undefined;

  protected constructor(name: string, store: Store) {
    this.name = name;
    this.store = store;
  }

  state(): Promise<CrawlState> {
    return this.store.reports.state();
  }

  async configuration(): Promise<Configuration> {
    const { settingsVersion } = await this.store.reports.state();
    if (this.#configuration?.settingsVersion !== settingsVersion) {
      const stored = (await this.store.reports.configuration()) ?? (await reconfigure(undefined, {}, 'api'));
      this.#configuration = { settingsVersion, value: stored };
    }
    return this.#configuration.value;
  }

  /** The settings that were given, with any secret masked. */
  async settings(): Promise<SettingsInput> {
    return redactSecrets((await this.configuration()).input);
  }

  async search(
    query: string,
    { limit = 10, offset = 0, filter = [], sort = 'relevance' }: SearchOptions = {},
  ): Promise<SearchResult> {
    const page = { limit: checkCount(limit, 'limit', 0, 10_000), offset: checkCount(offset, 'offset', 0, 100_000) };
    await this.store.ready;
    const { synonyms, boosts, pins, fields } = (await this.configuration()).settings;
    return this.store.search({ query, ...page, filter, sort, settings: { synonyms, boosts, pins, fields } });
  }

  async document(url: string): Promise<Document | undefined> {
    const { id } = await this.explain(url);
    return this.store.documents.get(id);
  }

  /** Every live document after the one with this id, in batches. */
  async *documents(afterId = '', batchSize = BATCH_SIZE): AsyncGenerator<Document[]> {
    await this.store.ready;
    yield* batchesOf<Document>((last) => this.store.documents.page(last?.id ?? afterId, batchSize));
  }

  /** The change feed after a cursor, to its present end, in batches. */
  async *changes(cursor?: string, batchSize = BATCH_SIZE): AsyncGenerator<Change[]> {
    await this.store.ready;
    if (parseCursor(cursor) > (await this.state()).last.change)
      throw new UsageError(
        `after: ${cursor} is beyond the end of the feed, so it is another collection's. Read from the start.`,
        'after',
      );
    yield* batchesOf<Change>((last) =>
      this.store.documents.changes(parseCursor(last?.cursor ?? cursor), batchSize, MAX_BATCH_BYTES),
    );
  }

  async *report({ round }: { round?: number | undefined } = {}): AsyncGenerator<string> {
    await this.store.ready;
    yield* urlReport(this.store.reports, this.name, (await this.configuration()).settings.keepRounds, round);
  }

  /** The URLs that match, in order of discovery, in batches. */
  async *urls(input: UrlFilterInput, cursor?: string, batchSize = 1000): AsyncGenerator<UrlView[]> {
    const filter = parseFilter(input);
    await this.store.ready;
    for (let after = parseCursor(cursor); ; ) {
      const batch = await this.store.reports.urls(filter, after, batchSize);
      if (batch.length) yield batch.map(urlView);
      if (batch.length < batchSize) return;
      after = batch.at(-1)?.id ?? after;
    }
  }

  async explain(typed: string): Promise<Explanation> {
    const url = anyUrl(typed);
    await this.store.ready;
    return explain(url, await this.store.reports.facts(urlKey(url)), new Rules((await this.configuration()).settings));
  }
}
