import {
  type Configuration,
  type Explanation,
  editsOf,
  explain,
  FeedReading,
  type LinkFilter,
  type LinkView,
  listLinks,
  listRoundChanges,
  listUnlinked,
  notYetRead,
  parseFilter,
  type RoundChange,
  splitCursor,
  type UnlinkedKind,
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
  type ChangeKind,
  type CrawlState,
  checkCount,
  type Document,
  docId,
  mapBatches,
  type Passage,
  type PassageChange,
  type PassageResult,
  type PassageSearchOptions,
  parseCursor,
  type SearchOptions,
  type SearchResult,
  UsageError,
  urlKey,
} from '../model/index.js';
import { passagesOf } from '../passages/index.js';
import { Rules } from '../policy/index.js';
import type { SearchRequest } from '../search/index.js';
import { redactSecrets, type SettingsInput } from '../settings/index.js';
import { reconfigure } from './configuration.js';
import { embedQuery } from './searching/query-meaning.js';

const BATCH_SIZE = 100;
const MAX_BATCH_BYTES = 8 * 2 ** 20;

/** The views of what a collection has stored. They change nothing and do not depend on a running crawler. */
export class CollectionReader {
  readonly name: string;
  readonly store: Store;
  readonly allowPrivate: string[];
  #configuration: { settingsVersion: number; value: Configuration } | undefined;

  protected constructor(name: string, store: Store, allowPrivate: string[]) {
    this.name = name;
    this.store = store;
    this.allowPrivate = allowPrivate;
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

  /** Names the present version of the settings. A collection that is made again under its name repeats none. */
  async revision(): Promise<string> {
    const { id, settingsVersion } = await this.state();
    return `${id}-${settingsVersion}`;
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
    const settings = await this.#searchSettings();
    // Every page is somewhat near in meaning, so an order by date takes only those that have the words.
    const meaning = sort === 'date' ? undefined : await this.#embed(query);
    return this.store.search({ query, ...page, filter, sort, settings }, meaning);
  }

  async searchPassages(
    query: string,
    { limit = 10, offset = 0, filter = [], budget = 8000 }: PassageSearchOptions = {},
  ): Promise<PassageResult> {
    const page = {
      limit: checkCount(limit, 'limit', 0, 1000),
      offset: checkCount(offset, 'offset', 0, 1000),
      budget: checkCount(budget, 'budget', 1, 10_000_000),
    };
    const settings = await this.#searchSettings();
    return this.store.searchPassages({ query, ...page, filter, settings }, await this.#embed(query));
  }

  async #embed(query: string) {
    return embedQuery(await this.configuration(), this.allowPrivate, query);
  }

  async #searchSettings(): Promise<SearchRequest['settings']> {
    await this.store.ready;
    const { synonyms, boosts, pins, fields } = (await this.configuration()).settings;
    return { synonyms, boosts, pins, fields };
  }

  async document(url: string): Promise<Document | undefined> {
    const id = docId(urlKey(anyUrl(url)));
    await this.store.ready;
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
    const reading = new FeedReading(this.store.db, 'documents', cursor);
    const start = await reading.start(reading.cursor);
    yield* batchesOf<Change>(async (last) => {
      const after = last ? Number.parseInt(last.cursor, 10) : start;
      return reading.checked(after, await this.store.documents.changes(after, batchSize, MAX_BATCH_BYTES));
    });
  }

  /** The passages of every live document after the one with this id. A batch has those of whole documents. */
  async *passages(afterId = ''): AsyncGenerator<Passage[]> {
    await this.store.ready;
    for await (const documents of batchesOf<{ id: string; passages: Passage[] }>((last) =>
      this.store.passages.page(last?.id ?? afterId, BATCH_SIZE),
    )) {
      const passages = documents.flatMap((document) => document.passages);
      if (passages.length) yield passages;
    }
  }

  /** The passages of one document, if there is one with this id, as one batch. */
  async *passagesOf(id: string): AsyncGenerator<Passage[]> {
    const source = await this.store.passages.source(id);
    if (source) yield passagesOf(source).map(({ passage }) => passage);
  }

  /** The passages' change feed after a cursor, to its present end, in batches. */
  async *passageChanges(cursor?: string, batchSize = BATCH_SIZE): AsyncGenerator<PassageChange[]> {
    await this.store.ready;
    const reading = new FeedReading(this.store.db, 'passages', cursor);
    const [position, hash] = splitCursor(reading.cursor);
    const start = await reading.start(position);
    for (let after = start; ; ) {
      const batch = await this.store.passages.changes(after, batchSize, MAX_BATCH_BYTES);
      const changes = await reading.checked(after, notYetRead(batch?.changes ?? [], start, hash));
      if (!batch) return;
      if (changes.length) yield changes;
      after = batch.through;
    }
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

  /** The current links that match, in batches. `to` and `from` are URLs. */
  async *links({ problem, to, from }: LinkFilter, cursor?: string): AsyncGenerator<LinkView[]> {
    const keyOf = (url: string | undefined) => (url === undefined ? url : urlKey(anyUrl(url)));
    const filter = { problem, to: keyOf(to), from: keyOf(from) };
    await this.store.ready;
    yield* listLinks(this.store.db, filter, (await this.configuration()).settings.checkLinks, cursor);
  }

  /** The indexed pages that no other page links to, in batches. */
  async *unlinked(kind: UnlinkedKind, afterId = 0): AsyncGenerator<UrlView[]> {
    await this.store.ready;
    yield* mapBatches(listUnlinked(this.store.db, kind, afterId), urlView);
  }

  /** What a round added, changed and deleted, in batches. By default it is the latest. */
  async *roundChanges(round?: number, kind?: ChangeKind, cursor?: string): AsyncGenerator<RoundChange[]> {
    await this.store.ready;
    const latest = (await this.state()).round.number;
    const oldest = Math.max(1, latest - (await this.configuration()).settings.keepRounds + 1);
    if (round !== undefined && (round < oldest || round > latest))
      throw new UsageError(`round: the changes of rounds ${oldest} to ${latest} are kept.`, 'round');
    yield* listRoundChanges(this.store.db, round ?? latest, kind, cursor);
  }

  /** What changed in one page, the latest first. */
  async edits(url: string): Promise<RoundChange[]> {
    await this.store.ready;
    return editsOf(this.store.db, urlKey(anyUrl(url)));
  }

  async explain(typed: string): Promise<Explanation> {
    const url = anyUrl(typed);
    await this.store.ready;
    const facts = await this.store.reports.facts(urlKey(url));
    const way = await this.store.reports.wayTo(facts.record);
    return explain(url, { ...facts, ...way }, new Rules((await this.configuration()).settings));
  }
}
