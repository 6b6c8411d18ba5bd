import type { UrlAction, UrlFilter } from '../../catalog/url-filter.js';
import type { Frontier } from '../../crawl/frontier/sync.js';
import type { AuditEntry, ItemResult, Operation } from '../../enqueue/items.js';
import type {
  Change,
  Content,
  CrawlState,
  Document,
  HostRecord,
  Incident,
  Period,
  SearchResult,
  UrlRecord,
  VisitRecord,
  WorkerIdentity,
  WorkerRecord,
} from '../../model/index.js';
import type { FeedMark, FeedPage, FollowerNote, Following } from '../../replication/protocol.js';
import type { SettingEffect, Settings, SettingsInput } from '../../settings/index.js';

/* Every argument and result here is plain data, so that a role can be served from another thread. */

export interface Configuration {
  /** As the user wrote it. */
  input: SettingsInput;
  /** With defaults, and with the excluded hosts' file read. Secrets are unresolved. */
  settings: Settings;
  /** The URLs, as written, of those sinks, proxies and webhooks that the operator named. */
  trustedEndpoints: string[];
}

type StatePatch = Partial<Pick<CrawlState, 'readOnly' | 'serving' | 'stoppingAt' | 'error'>>;

/** One pass over a seed list. */
export interface ListReading {
  /** The file's real path, or the empty string for a stream. */
  name: string;
  number: number;
  /** Its end may withdraw seeds, so its new seeds count as their replacements. */
  replacing: boolean;
}

/** What a list that has been read to its end showed of damage. */
export interface ListFlaws {
  skippedLines: number;
  endsMidLine: boolean;
  changedWhileRead: boolean;
}

export interface SettingsChange {
  /** What the new settings were worked out from. */
  previous: Configuration | undefined;
  /** The caller works these out from `previous`, so that the writer thread need not load the schema. */
  effects: SettingEffect[];
  /** Seeds that the operator named, which may be at private addresses. */
  trusted: string[];
  /** The seeds to withdraw. `others` is all that neither the new settings nor `list` name. */
  withdrawn: string[] | 'others';
  list?: (ListReading & ListFlaws) | undefined;
}

export interface ChangeResult {
  changed: boolean;
  /** The seeds that the list no longer has, if they were kept because it seems damaged. */
  kept?: { count: number; reason: string } | undefined;
}

export interface Control {
  /**
   * Stores the settings and their seeds in one commit. If they change what is wanted, that begins a sweep. Returns
   * `stale`, and changes nothing, if the stored settings are no longer `previous`.
   */
  configure(configuration: Configuration, change: SettingsChange): Promise<ChangeResult | 'stale'>;
  /** Begins a reading of a seed list, which `configure` ends. `replacesAll` says that it will withdraw the others. */
  openList(name: string, replacesAll: boolean): Promise<ListReading>;
  /** Returns how many were not seeds before. `trusted` seeds may be at private addresses. */
  addSeeds(urls: string[], trusted: boolean, reading?: ListReading): Promise<number>;
  /** Lets the crawler reach these hosts at private addresses, because the operator named them. */
  trust(hostnames: string[]): Promise<void>;
  startRound(): Promise<void>;
  /** Takes the sweep one page further. Returns false once there is none. */
  sweep(): Promise<boolean>;
  /** Forgets all but the settings and the seeds. Sinks are told of every document's deletion. */
  reset(): Promise<void>;
  /**
   * Acts on one page of matches. `afterId` is where the next page starts, or null after the last. `single-out` queues
   * them as if enqueued, apart from whatever their links will add.
   */
  act(
    action: UrlAction | 'single-out',
    filter: UrlFilter,
    afterId: number,
  ): Promise<{ count: number; afterId: number | null }>;
  patch(patch: StatePatch): Promise<void>;
  vacuum(): Promise<void>;
}

/** Work that applications push in. */
export interface Intake {
  /** One commit for all the calls. A call is refused whole, or has a result for every item of every operation. */
  enqueue(
    calls: Operation[][],
  ): Promise<{ state: CrawlState; calls: (ItemResult[][] | 'read-only' | 'terminating')[] }>;
  /** Aborts the open groups that have waited too long for a part. Every other commit does so too. */
  expireGroups(): Promise<void>;
  purgeAudit(throughId: number, originator: string | null): Promise<number>;
}

/** A sink, a hook or a follower, with its position in what it is sent. */
export interface Outlet {
  name: string;
  position: number;
  owner: string | null;
  error: string | null;
  deliveredAt: number | null;
}

export interface Rejected {
  outlet: string;
  id: string;
  url: string;
  reason: string;
  at: number;
}

export const HOOKS = ['sessionWebhook', 'sessionCommand', 'roundWebhook'] as const;
export type Hook = (typeof HOOKS)[number];

export interface Delivery {
  /** The position that what was sent follows. */
  after?: number | undefined;
  position?: number;
  error: string | null;
  /** The documents that were sent, and those of them that were refused for good. */
  sent?: string[];
  rejected?: Pick<Rejected, 'id' | 'url' | 'reason'>[];
}

export interface Feed {
  /** Takes an outlet unless another worker has it, and returns it either way. */
  claim(name: string, workerId: string): Promise<Outlet>;
  /** Returns false if the worker no longer owns the outlet, or the outlet is no longer where the delivery began. */
  advance(name: string, workerId: string, delivery: Delivery): Promise<boolean>;
}

/** Both sides of following. A call by one that is not the holder changes nothing. */
export interface Replica {
  /** Begins a rebase. The documents stay as they are until the source's have all arrived. */
  follow(source: { id: string; url: string; token: string }): Promise<void>;
  unfollow(): Promise<void>;
  /** Takes or renews the lease on following. Returns null if another has it, or there is no source. */
  hold(holder: WorkerIdentity): Promise<{ following: Following; token: string } | null>;
  release(holderId: string): Promise<void>;
  /** Takes the page that follows `from`. Throws `mismatch`, and changes nothing, if the copy fails its check. */
  receive(holderId: string, from: FeedMark | null, page: FeedPage): Promise<Following | null>;
  fail(holderId: string, error: string, startAgain: boolean): Promise<void>;
  noteFollower(note: Omit<FollowerNote, 'seenAt'>): Promise<void>;
}

/** All that may hold a secret, as it is stored. */
export interface StoredSecrets {
  configuration: Configuration;
  /** A follower's key to its source's feed. */
  sourceKey: string | null;
  /** The names of the outlets. */
  outlets: string[];
}

export interface Secrets {
  sourceKey(): Promise<string | null>;
  /** Changes how they are written and not what they mean, so no crawler restarts. What has changed since is left. */
  replace(before: StoredSecrets, after: StoredSecrets): Promise<void>;
}

export interface StoredPage {
  seq: number;
  url: string;
  content: Content;
}

/** The mark that a collection's pages pass through a program's transform. A change to it voids every visit under way. */
export interface Transforms {
  /** Marks a collection of format 2 whose documents came from a transform. */
  detect(): Promise<CrawlState>;
  /** A first transform gets the stored documents as its backlog. Another in its place has every page fetched again. */
  adopt(digest: string): Promise<void>;
  /** Removes the mark, and has every page fetched again. */
  drop(): Promise<void>;
  /** The next documents of the backlog, and the position that follows them. Null once there is none. */
  backlog(): Promise<{ pages: StoredPage[]; position: number } | null>;
  /** Stores what the transform made of them. Null deletes one, and one that has changed meanwhile is left. */
  rewrite(results: { seq: number; content: Content | null }[], position: number): Promise<void>;
}

export interface Documents {
  /** In order of id, so that one pass meets each document once, even during a crawl. */
  page(afterId: string, limit: number): Promise<Document[]>;
  get(id: string): Promise<Document | undefined>;
  /** The latest change of each document, oldest first. Past the limits it still ends only where an atomic group does. */
  changes(after: number, limit: number, maxBytes?: number): Promise<Change[]>;
  /** What a follower is sent. */
  feedPage(from: FeedMark | null): Promise<FeedPage>;
  /** The last changed first. `before` is where the next batch starts. */
  latest(before: number, limit: number): Promise<{ documents: Document[]; before: number }>;
  search(query: string, limit: number, offset: number): Promise<SearchResult>;
}

/** A URL as one round left it, with its redirects followed to their end. */
export type ReportRow = Pick<
  UrlRecord,
  | 'id'
  | 'key'
  | 'url'
  | 'discoveredAt'
  | 'round'
  | 'flags'
  | 'hops'
  | 'outcome'
  | 'detail'
  | 'visitedAt'
  | 'tries'
  | 'status'
  | 'characters'
  | 'crawlDelay'
  | 'target'
  | 'redirects'
  | 'documents'
> & { redirectedTo?: string };

export interface UrlFacts {
  record: UrlRecord | undefined;
  inScope: boolean;
  /** The narrowest scope beyond a folder that holds it, or the end of its redirects. */
  widerScope: 'host' | 'domain' | 'any';
  host: HostRecord | undefined;
  /** Base64 of its origin's robots.txt, as last fetched. */
  robots: string | undefined;
  /** From a seed to its parent, and from its target onward. */
  ancestors: UrlRecord[];
  targets: UrlRecord[];
  visits: VisitRecord[];
  rejections: Rejected[];
  /** The incidents on its host. */
  incidents: Incident[];
  /** The closed family that a URL which has no record would belong to. */
  closedFamily: string | undefined;
}

export interface Overview {
  state: CrawlState;
  now: number;
  /** All that worked in this round. One that was killed shows as ended. */
  workers: WorkerRecord[];
  /** The hosts with the most URLs, the longest backlogs, and trouble. */
  hosts: HostRecord[];
  outlets: (Outlet & { rejected: number; behind: number })[];
  followers?: FollowerNote[];
  /** The largest ones. */
  incidents: Incident[];
}

export interface Reports {
  state(): Promise<CrawlState>;
  configuration(): Promise<Configuration | undefined>;
  overview(): Promise<Overview>;
  inScope(key: string): Promise<boolean>;
  trusts(hostname: string): Promise<boolean>;
  /** In order of discovery. */
  urls(filter: UrlFilter, afterId: number, limit: number): Promise<UrlRecord[]>;
  /** What has been refused as a trap, by reason, the largest first. It reads every such record. */
  traps(limit: number): Promise<{ detail: string; count: number; url: string }[]>;
  seeds(limit: number): Promise<UrlRecord[]>;
  facts(key: string): Promise<UrlFacts>;
  /** The narrowest scope beyond a folder that holds any of them. */
  widerScope(keys: string[]): Promise<UrlFacts['widerScope']>;
  /** The rows of one round for the ids above `afterId` and up to `throughId`. */
  report(round: number, afterId: number, throughId: number): Promise<ReportRow[]>;
  /** The rows of the URLs that were visited last, the latest first. */
  latestReport(limit: number): Promise<ReportRow[]>;
  /** Ended ones, newest first. */
  periods(kind: 'session' | 'round', before: number, limit: number): Promise<Period[]>;
  /** The oldest event that a hook has not taken yet. */
  nextHook(outlet: Hook): Promise<{ id: number; period: Period } | undefined>;
  /** Results of the enqueued items among these that are done. */
  results(tickets: number[]): Promise<[number, ItemResult][]>;
  outlets(): Promise<Outlet[]>;
  /** What sinks have refused of these documents. */
  rejections(ids: string[]): Promise<Rejected[]>;
  audit(originator: string | null, limit: number): Promise<AuditEntry[]>;
  checkpoint(name: string): Promise<string | undefined>;
}

export interface Writers {
  frontier: Frontier;
  control: Control;
  intake: Intake;
  feed: Feed;
  replica: Replica;
  transforms: Transforms;
  secrets: Secrets;
}

export interface Store extends Writers {
  documents: Documents;
  reports: Reports;
  /** Settles when the collection is in the current format. Until then only `reports.state` and `configuration` answer. */
  readonly ready: Promise<void>;
  readonly upgrading: boolean;
  /** Its file has been removed or replaced since it was opened, so whatever is written now is lost. */
  readonly orphaned?: boolean;
  close(): Promise<void>;
  /** Closes the store and removes the collection. */
  destroy(): Promise<void>;
}
