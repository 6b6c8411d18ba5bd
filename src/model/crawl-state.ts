import type { Incident } from './incident.js';
import { type Outcome, type OutcomeGroup, outcomesOf } from './outcome.js';

export type Completion =
  'complete' | 'aborted' | 'unexpected' | 'docs-limit' | 'urls-limit' | 'input-urls-limit' | 'time-limit';

export const CHANGE_KINDS = ['added', 'changed', 'deleted'] as const;
export type ChangeKind = (typeof CHANGE_KINDS)[number];

/** A session or a round, with its statistics. */
export interface Period {
  number: number;
  startedAt: number;
  endedAt: number | null;
  /** The URLs that were visited, whatever the outcome. */
  urls: number;
  /** `pages` counts the visits that gave a page or showed it unchanged, and `processed` those that have a document. */
  pages: number;
  processed: number;
  notModified: number;
  errors: number;
  /** Documents written and deleted. */
  changed: number;
  deleted: number;
  /** The pages that it added, changed and deleted. A round counts each page once. */
  documents: Record<ChangeKind, number>;
  bytes: number;
  /** The largest of the incidents that were open when it ended. */
  incidents: Incident[];
}

export const newPeriod = (number: number, startedAt: number): Period => ({
  number,
  startedAt,
  endedAt: null,
  urls: 0,
  pages: 0,
  processed: 0,
  notModified: 0,
  errors: 0,
  changed: 0,
  deleted: 0,
  documents: { added: 0, changed: 0, deleted: 0 },
  bytes: 0,
  incidents: [],
});

interface ConverterTiming {
  n: number;
  errors: number;
  ms: number;
  bytesIn: number;
  bytesOut: number;
}

/**
 * A sweep applies the current settings to all URL records, a batch in each commit. Nothing is fetched until it ends,
 * and it survives a crash.
 */
interface Sweep {
  afterId: number;
  /** The sweep queues every URL for a new round. */
  round: boolean;
  /** Every page is to be fetched in full, because the same bytes would now give another result. */
  reread: boolean;
  /** Failed URLs and sitemaps are fetched again, because a new login or proxy may get through to them. */
  retry?: boolean;
}

/** How far a round has come that finds its pages again from the seeds. `crawl/afresh/` describes the stages. */
interface Afresh {
  stage: 'marking' | 'keeping' | 'dropping';
  afterId: number;
  /** The present pass over the unfound URLs has kept one. */
  kept: boolean;
}

/** The hop histograms count all deeper URLs here. */
export const MAX_COUNTED_HOPS = 100;

const noCounts = () => ({
  // These counters describe the records as they are now.
  urlsWithDocuments: 0,
  documents: 0,
  httpErrors: 0,
  httpRedirects: 0,
  shells: 0,
  held: 0,
  barren: 0,

  queuedSitemaps: 0,
  busyHosts: 0,
  // These counters only grow.
  visits: 0,
  failedVisits: 0,
  notModified: 0,
  deleted: 0,
  bytes: 0,
  downloadedBytes: 0,
  converted: 0,
});

/**
 * The counters and the mode of a collection, in one row of constant size. Every write transaction changes that row
 * together with the records that it counts, so the two never disagree. Features keep further values in the same row,
 * which only they know: see `stateSection`.
 */
export interface CrawlState {
  id: string;
  createdAt: number;
  /** Rises when the settings change or the crawl starts afresh. Workers then restart with the stored settings. */
  settingsVersion: number;
  /** The last number of each kind that has been given out, or that a worker has reserved. */
  last: { url: number; document: number; change: number; leaseToken: number };

  outcomes: Partial<Record<Outcome, number>>;
  /** Queued URLs by lane. */
  lanes: [number, number, number, number];
  counts: ReturnType<typeof noCounts>;
  hopsIn: Record<number, number>;
  hopsOut: Record<number, number>;
  converters: Record<string, ConverterTiming>;

  round: Period;
  session: Period;
  sweep: Sweep | null;
  afresh: Afresh | null;
  /** The keys of the first few new seeds that must give a page before the seeds that they replace are dropped. */
  awaitedSeeds: string[];
  /** The latest period during which any worker was running. */
  run: { startedAt: number; seenAt: number; firstSession: number; enqueuedOnly?: boolean } | null;
  earlierRunsMs: number;
  complete: Completion | null;
  /** What stopped the crawler. */
  error: string | null;
  /** When the operator stopped it. A crawler that ran out of work leaves this null. */
  stoppingAt: number | null;
  /** Something has been enqueued since a crawler last found its work done. */
  enqueuedWork: boolean;
  /** The mode in which `serve` starts the collection again after a restart. */
  serving: 'resume' | 'resume-and-idle' | null;
  readOnly: boolean;
  /** Set while its records are a copy of another collection's. It then neither crawls nor takes changes. */
  following: { url: string } | null;
  /** The process that is compacting the database. */
  vacuuming: { machine: string; pid: number } | null;
}

export const initialCounters = (now: number) =>
  ({
    outcomes: {},
    lanes: [0, 0, 0, 0],
    counts: noCounts(),
    hopsIn: {},
    hopsOut: {},
    converters: {},
    round: newPeriod(1, now),
    session: newPeriod(1, now),
    sweep: null,
    afresh: null,
    awaitedSeeds: [],
    run: null,
    earlierRunsMs: 0,
    complete: null,
    error: null,
  }) satisfies Partial<CrawlState>;

export const newCrawlState = (id: string, now: number): CrawlState => ({
  id,
  createdAt: now,
  settingsVersion: 0,
  last: { url: 0, document: 0, change: 0, leaseToken: 0 },
  ...initialCounters(now),

  stoppingAt: null,
  enqueuedWork: false,
  serving: null,
  readOnly: false,
  following: null,

  vacuuming: null,
});

/** An enqueue may start a crawler, unless the operator, an error or the time limit has ended the last one. */
export const mayWake = ({ stoppingAt, error, complete, readOnly, following }: CrawlState): boolean =>
  stoppingAt === null && error === null && complete !== 'time-limit' && !readOnly && !following;

export const queuedPages = ({ lanes, counts }: CrawlState): number =>
  lanes[0] + lanes[1] + lanes[2] + lanes[3] - counts.queuedSitemaps;

export const countOf = ({ outcomes }: CrawlState, group: OutcomeGroup): number =>
  outcomesOf(group).reduce((sum, outcome) => sum + (outcomes[outcome] ?? 0), 0);

/** All URLs that have a record, apart from sitemaps. */
export const knownUrls = ({ outcomes }: CrawlState): number =>
  Object.values(outcomes).reduce((sum, count) => sum + count, 0);

/** URLs that the collection's own rules refused. */
export const filteredUrls = (state: CrawlState): number => countOf(state, 'refused') - (state.outcomes.robots ?? 0);

/** URLs that those rules let in. */
export const inputUrls = (state: CrawlState): number => knownUrls(state) - filteredUrls(state);
