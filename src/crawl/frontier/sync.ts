import type {
  Activity,
  CrawlState,
  HostCondition,
  HostRecord,
  Lane,
  Outcome,
  Visit,
  WorkerIdentity,
} from '../../model/index.js';

/* What a crawling worker and the store say to each other. */

export interface HostNote extends HostCondition {
  name: string;
  token: number;
  /** Milliseconds until it may next be asked. */
  wait: number;
  release: boolean;
  /** It was dead and has answered, so what failed meanwhile gets another chance. */
  recovered: boolean;
}

export interface RobotsNote {
  origin: string;
  /** Base64. */
  body: string;
  sitemaps: string[];
}

/** A robots.txt that another worker has read, `age` milliseconds ago. */
export type SharedRobots = Omit<RobotsNote, 'sitemaps'> & { age: number };

export interface Listing {
  sitemapKey: string;
  entries: { url: string; lastmod: number | null; sitemap: boolean }[];
}

export interface SyncRequest {
  worker: WorkerIdentity;
  /** The epoch whose settings the worker runs under. Visits from another are void. */
  epoch: number;
  visits: Visit[];
  listings: Listing[];
  robots: RobotsNote[];
  hosts: HostNote[];
  /** Keys of URLs that were tried and go back to disk unfinished. They go last, so that none blocks its host. */
  deferred: string[];
  /** Sent now and then, as a heartbeat. */
  activity: Activity | null;
  /** False while it stops. */
  wantsWork: boolean;
  /** Its last commit. If no other worker is up, that ends the session, in time for its hooks to be told. */
  leaving?: boolean;
  /** It holds no URL, so the store should say whether anybody has work left. */
  idle: boolean;
  enqueuedOnly: boolean;
  /** It stays up, so URLs come back when their interval has passed. */
  revisits: boolean;
}

/** A family of URLs that has yielded nothing for a while. */
export interface WatchedFamily {
  host: string;
  name: string;
  closed: boolean;
}

export interface SyncResult {
  state: CrawlState;
  now: number;
  /** What became of each visit; null if it was void. */
  outcomes: (Outcome | 'unchanged' | null)[];
  /** URLs that this commit refused for being on an excluded host. */
  banned: string[];
  /** Every host that the worker owns now. */
  hosts: HostRecord[];
  families: WatchedFamily[];
  /** Of the hosts that have just been handed over to it. */
  robots: SharedRobots[];
  /** How many it should own. */
  share: number;
  /** Hosts that are ready wait for a place. */
  crowded: boolean;
  /** A sweep or a backlog is under way, so the worker should sync again at once. */
  preparing: boolean;
  /** Nothing is left that a one-off crawl should wait for, on any worker. */
  finished: boolean;
}

export interface LoadRequest {
  host: string;
  lane: Lane;
  count: number;
  /** Ids that the worker already holds. */
  except: number[];
}
