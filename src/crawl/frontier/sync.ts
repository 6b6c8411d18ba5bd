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

/* The messages between a crawling worker and the store. */

export interface HostNote extends HostCondition {
  name: string;
  leaseToken: number;
  /** The milliseconds until the host may get its next request. */
  wait: number;
  release: boolean;
  /** The host was dead and has answered, so the URLs that failed meanwhile are tried again. */
  recovered: boolean;
}

export interface RobotsNote {
  origin: string;
  /** The file, in base64. */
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
  /** The version of the settings that the worker runs under. Visits that were made under another version are discarded. */
  settingsVersion: number;
  visits: Visit[];
  listings: Listing[];
  robots: RobotsNote[];
  hosts: HostNote[];
  /**
   * The keys of URLs that were tried and are given back unfinished. They move to the end of the queue, so that none
   * blocks its host.
   */
  deferred: string[];
  /** This is sent now and then, as a heartbeat. */
  activity: Activity | null;
  /** This is false while the worker is stopping. */
  wantsWork: boolean;
  /**
   * This is the worker's last commit. If no other worker is running, it ends the session, in time for the hooks to be
   * told.
   */
  leaving?: boolean;
  /** The worker holds no URL, so the store should say whether any worker has work left. */
  idle: boolean;
  enqueuedOnly: boolean;
  /** The worker stays up, so URLs are queued again when their interval has passed. */
  revisits: boolean;
  /** Other workers were running at its last sync, so this one commits beside theirs. A commit costs less alone. */
  hasPeers: boolean;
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
  /** The outcome of each visit, or null for a visit that was discarded. */
  outcomes: (Outcome | 'unchanged' | null)[];
  /** URLs that this commit refused for being on an excluded host. */
  banned: string[];
  /** Every host that the worker owns now. */
  hosts: HostRecord[];
  families: WatchedFamily[];
  /** The robots.txt files of the hosts that the worker has just taken over. */
  robots: SharedRobots[];
  /** The number of hosts that the worker should own. */
  share: number;
  /** The number of other workers that are running. */
  peers: number;
  /** More hosts are ready than the worker may own. */
  crowded: boolean;
  /** A sweep, a backlog or the mending of documents is under way, so the worker should sync again at once. */
  preparing: boolean;
  /** Nothing is left that a one-off crawl should wait for, on any worker. */
  finished: boolean;
}

export interface LoadRequest {
  host: string;
  lane: Lane;
  count: number;
  /** The ids of the URLs that the worker already holds. */
  except: number[];
}
