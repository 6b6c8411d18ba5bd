import { blankRow, type Db, MustRunAlone, type Tables } from '../db/index.js';
import {
  type CrawlState,
  Flag,
  type HostRecord,
  hostOf,
  inputUrls,
  Lane,
  type UrlRecord,
  type Verdict,
} from '../model/index.js';
import type { Rules } from '../policy/index.js';
import { DocumentWrites } from './document-writes.js';
import type { StoreFeature } from './feature.js';
import { HostWrites } from './host-writes.js';
import { hasLinks, LinkWrites } from './links/link-writes.js';
import type { SideCommit } from './side-by-side/side-commit.js';
import { HISTORY, UNVISITED_URLS, URLS, VISITS } from './tables.js';
import { tally } from './tally.js';
import { differs, type Tracked } from './tracked.js';
import { selectUrls, type UrlQuery } from './url-query.js';
import { readUrls, writeUrls } from './url-rows.js';

const VISITS_KEPT = 10;
const BLANK_URL: UrlRecord = { ...blankRow(URLS), outcome: 'pending' };

export const blankUrl = (): UrlRecord => ({ ...BLANK_URL });

/**
 * The working set of one write transaction. Records are read in batches, changed in memory, and written in batches by
 * `flush`, with every counter that describes them. So the logic is the same on both databases, and its round trips do
 * not grow with the number of visits.
 */
export class CommitBatch {
  readonly db: Db;
  readonly state: CrawlState;
  readonly now: number;
  readonly documents: DocumentWrites;
  readonly links: LinkWrites;
  readonly hosts: HostWrites;
  /** It is set while the commit runs beside others. */
  readonly side: SideCommit | undefined;
  rules: Rules;
  readonly features: readonly StoreFeature[];
  /** Null marks a key that is known to have no record. */
  readonly #urls = new Map<string, Tracked<UrlRecord> | null>();
  readonly #visits = new Map<string, Tables['visits']>();
  #taken = 0;

  constructor(
    db: Db,
    features: readonly StoreFeature[],
    state: CrawlState,
    rules: Rules,
    now: number,
    side?: SideCommit,
  ) {
    this.db = db;
    this.features = features;
    this.state = state;
    this.rules = rules;
    this.now = now;
    this.side = side;
    this.hosts = new HostWrites(db, now, side !== undefined);
    this.links = new LinkWrites(side?.transaction);
    this.documents = new DocumentWrites(state, this.links, side);
  }

  /** What follows must not run beside other commits. If this one does, it is made again alone. */
  requireAlone(): void {
    if (this.side) throw new MustRunAlone();
  }

  /** Beside other commits, only the owner of these hosts may do what follows. */
  async requireOwner(names: string[]): Promise<void> {
    if (!this.side) return;
    const owners = await this.hosts.storedOwners(names);
    if (names.some((name) => owners.get(name) !== this.side?.transaction.name)) this.requireAlone();
  }

  async load(keys: Iterable<string>): Promise<void> {
    const missing: string[] = [];
    for (const key of keys) {
      if (this.#urls.has(key)) continue;
      this.#urls.set(key, null);
      missing.push(key);
    }
    if (missing.length) await this.select((urls) => urls.where('key', 'in', missing));
  }

  /** Returns the record of a key that has been loaded. */
  get(key: string): UrlRecord | undefined {
    return this.#urls.get(key)?.row;
  }

  async find(key: string): Promise<UrlRecord | undefined> {
    await this.load([key]);
    return this.get(key);
  }

  /** Selects by the stored values, but returns the records with this transaction's changes. */
  async select(query: (urls: UrlQuery) => UrlQuery): Promise<UrlRecord[]> {
    const rows = await readUrls(this.db, query(selectUrls(this.db)));
    return rows.map((before) => {
      const known = this.get(before.key);
      if (known) return known;
      const row = { ...before };
      this.#urls.set(row.key, { row, before });
      return row;
    });
  }

  *tracked(): Generator<Tracked<UrlRecord>> {
    for (const entry of this.#urls.values()) if (entry) yield entry;
  }

  create(key: string, url: string): UrlRecord {
    const row = blankUrl();
    row.id = this.side?.ids.url.take() ?? ++this.state.last.url;
    row.key = key;
    row.url = url;
    row.host = hostOf(key.startsWith('sitemap:') ? key.slice(8) : key);
    row.discoveredAt = this.now;
    row.round = this.state.round.number;
    this.#urls.set(key, { row, before: undefined });
    return row;
  }

  /** The round's own URLs are ordered breadth first. The other lanes are first come, first served. */
  queue(record: UrlRecord, lane: Lane, queueOrder = lane === Lane.pass ? record.hops : this.now): void {
    if (record.flags & (Flag.staged | Flag.pushed)) return;
    record.lane = record.lane !== null && record.lane < lane ? record.lane : lane;
    record.queueOrder = queueOrder;
    record.queueVersion++;
    record.dueAt = null;
  }

  /** Counts a URL against the limit on input URLs. Returns the refusal if the limit has been reached. */
  countInput(record: Pick<UrlRecord, 'flags'>, lane: Lane): Verdict | undefined {
    const limit = this.rules.settings.maxInputUrls;
    if (limit === null || record.flags & Flag.sitemap) return;
    if (lane !== Lane.forced && inputUrls(this.state) + this.#taken >= limit) {
      return { outcome: 'input-limit', detail: `maxInputUrls is ${limit}` };
    }
    this.#taken++;
  }

  unqueue(record: UrlRecord): void {
    if (record.lane === null) return;
    record.lane = null;
    record.queueVersion++;
  }

  logVisit(
    record: UrlRecord,
    changed: boolean,
    { status, detail }: Pick<UrlRecord, 'status' | 'detail'> = record,
  ): void {
    const { id: urlId, round, outcome, tries } = record;
    const slot = record.visits++ % VISITS_KEPT;
    const at = record.visitedAt ?? this.now;
    this.#visits.set(`${urlId} ${slot}`, { urlId, slot, at, round, outcome, status, tries, detail, changed: +changed });
  }

  /** The host's counts of URLs and documents are as of the last write. */
  host(name: string): Promise<HostRecord> {
    return this.hosts.find(name);
  }

  /** Lets each feature follow up on the changes so far, and then writes them. Every transaction ends with this. */
  async flush(): Promise<void> {
    for (const { beforeWrite } of this.features) await beforeWrite?.(this);
    await this.write();
    for (const { afterWrite } of this.features) afterWrite?.(this);
  }

  /** Writes everything and empties the working set, so records that were read before must not be used afterwards. */
  async write(): Promise<void> {
    const { db, state } = this;
    const changed = [...this.tracked()].filter(differs);
    const counts = (record?: UrlRecord): boolean =>
      record !== undefined && (record.lane !== null || record.documents > 0);
    await this.hosts.load(
      changed.filter(({ row, before }) => counts(row) || counts(before)).map(({ row }) => row.host),
    );

    const unvisited: UrlRecord[] = [];
    const others: Tracked<UrlRecord>[] = [];
    const history: UrlRecord[] = [];
    for (const { row, before } of changed) {
      const host = this.hosts.get(row.host);
      if (before) tally(state, host, before, -1);
      tally(state, host, row, 1);
      if ((row.visits || before?.documents) && !hasLinks(row)) this.links.remove(row);
      if (before || row.visits || row.documents || row.dueAt || row.unlinkedAt) others.push({ row, before });
      else unvisited.push(row);
      // A record's last state in a round is kept for the report when a later round first evaluates it.
      const kept = before && before.round < row.round && before.round > row.round - this.rules.settings.keepRounds;
      if (kept && !(row.flags & Flag.sitemap)) history.push(before);
    }
    await db.put(UNVISITED_URLS, unvisited);
    await writeUrls(db, others);
    await db.put(HISTORY, history);
    await db.put(VISITS, [...this.#visits.values()]);
    await this.hosts.write();
    await this.documents.write(db, this.rules.settings.passageSize);
    await this.links.write(db);
    this.#urls.clear();
    this.#visits.clear();
    this.#taken = 0;
  }
}
