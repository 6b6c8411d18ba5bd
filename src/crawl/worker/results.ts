import { clock, Lane, type Visit, type WakeTimer } from '../../model/index.js';
import type { Settings } from '../../settings/index.js';
import type { Listing, RobotsNote, SyncResult } from '../frontier/sync.js';
import type { Reading } from '../visit/reading.js';
import type { Job } from './host-queue.js';

/** Finished visits wait at most this long, so that several share one commit. */
const COMMIT_TIME = 200;
const MAX_UNWRITTEN_BYTES = 48 * 2 ** 20;
const SEEN_LINKS = 100_000;
const WITHOUT_LINKS: readonly string[] = ['redirect', 'soft-404', 'wall'];

interface Batch {
  visits: Visit[];
  listings: Listing[];
  robots: RobotsNote[];
  jobs: Job[];
  /** Call once the batch has committed. */
  done(outcomes: SyncResult['outcomes']): void;
}

function visitOf(job: Job, reading: Reading): Visit {
  const { queued, host } = job;
  const visit: Omit<Visit, 'outcome' | 'detail'> = {
    key: queued.key,
    stamp: queued.stamp,
    token: host.token,
    at: Date.now(),
    tries: job.failures + 1,
    redirects: job.trail.length,
    finalUrl: job.url,
    firstStatus: job.firstStatus,
    status: null,
    links: [],
    wireBytes: job.wireBytes,
    crawlDelay: host.crawlDelay === null ? null : Math.round(host.crawlDelay),
    proxied: false,
    conversions: [],
  };
  return Object.assign(visit, reading);
}

/** Results on their way to the store, bounded in number and in bytes. It wakes the crawl loop when a commit is due. */
export class Results {
  readonly robots: RobotsNote[] = [];
  /** Pages that have been fetched and are being converted. */
  extracting = 0;
  committing = 0;
  readonly #settings: Settings;
  readonly #wakeTimer: WakeTimer;
  readonly #finished: { job: Job; visit: Visit; size: number }[] = [];
  readonly #listings: { listing: Listing; committed(): void }[] = [];
  #bytes = 0;
  /** Links that are on disk, with the fewest hops sent for each. Two generations, so that the old can go at once. */
  #seen = new Map<string, number>();
  #seenBefore = new Map<string, number>();

  constructor(settings: Settings, wakeTimer: WakeTimer) {
    this.#settings = settings;
    this.#wakeTimer = wakeTimer;
  }

  get buffered(): number {
    return this.#finished.length;
  }

  get waiting(): boolean {
    return this.#finished.length + this.#listings.length > 0;
  }

  /** The one test for back-pressure: while it holds, no request starts. */
  get full(): boolean {
    return (
      this.extracting + this.buffered + this.committing >= this.#settings.outputQueue ||
      this.#bytes >= MAX_UNWRITTEN_BYTES
    );
  }

  async converting<T>(bytes: number, work: Promise<T>): Promise<T> {
    this.extracting++;
    this.#bytes += bytes;
    try {
      return await work;
    } finally {
      this.extracting--;
      this.#bytes -= bytes;
    }
  }

  add(job: Job, reading: Reading): void {
    const visit = visitOf(job, reading);
    const { host, queued } = job;
    const hops = queued.hops + 1;
    // The store judges a page of a doubtful family by all of its links, and not only by the new ones.
    if (!host.watchOn(queued))
      visit.links = visit.links.filter(
        (url) => !((this.#seen.get(url) ?? this.#seenBefore.get(url) ?? hops + 1) <= hops),
      );
    const content = visit.page?.content;
    const size = (content ? content.text.length + content.markdown.length : 0) + visit.links.length * 100;
    this.#finished.push({ job, visit, size });
    this.#bytes += size;

    const { indexBuffer, outputQueue } = this.#settings;
    const enough = this.buffered >= Math.min(indexBuffer, outputQueue / 2) || this.#bytes >= MAX_UNWRITTEN_BYTES / 2;
    // A host whose window is empty may be waiting for the links in this very result.
    const maxWait = host.waiting < host.connections ? Math.min(COMMIT_TIME, 2 + host.delay / 2) : COMMIT_TIME;
    this.#wakeTimer.set(enough || queued.lane <= Lane.enqueued ? 0 : clock() + maxWait);
  }

  /** Resolves when the entries are on disk. */
  list(listing: Listing): Promise<void> {
    return new Promise((committed) => {
      this.#listings.push({ listing, committed });
      this.#wakeTimer.set(0);
    });
  }

  take(): Batch {
    const finished = this.#finished.splice(0, this.#settings.indexBuffer);
    const listings = this.#listings.splice(0, 4);
    this.committing = finished.length;
    if (this.waiting) this.#wakeTimer.set(0);
    return {
      visits: finished.map(({ visit }) => visit),
      jobs: finished.map(({ job }) => job),
      listings: listings.map(({ listing }) => listing),
      robots: this.robots.splice(0),
      done: (outcomes) => {
        this.committing = 0;
        finished.forEach(({ job, visit, size }, i) => {
          this.#bytes -= size;
          job.host.held.delete(job);
          job.host.served++;
          // The links of a void visit were not stored, nor those of one that ended at a deleted or pushed URL and so is
          // only a redirect, nor those of a wall. Those of an enqueued one may go with its aborted group.
          const stored = outcomes[i] && !WITHOUT_LINKS.includes(outcomes[i]) && job.queued.lane > Lane.enqueued;
          if (stored) this.#remember(visit.links, job.queued.hops + 1);
        });
        for (const { committed } of listings) committed();
      },
    };
  }

  #remember(links: string[], hops: number): void {
    for (const url of links) if (!((this.#seen.get(url) ?? hops + 1) <= hops)) this.#seen.set(url, hops);
    if (this.#seen.size < SEEN_LINKS) return;
    this.#seenBefore = this.#seen;
    this.#seen = new Map();
  }
}
