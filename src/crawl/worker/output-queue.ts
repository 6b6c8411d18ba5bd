import { type CrawlState, clock, Flag, Lane, type Visit, type WakeTimer } from '../../model/index.js';
import type { Settings } from '../../settings/index.js';
import type { Listing, RobotsNote, SyncResult } from '../frontier/sync.js';
import { pruningState } from '../pruning/state.js';
import type { VisitTask } from './host-queue.js';

/** Finished visits wait at most this long, so that several share one commit. */
const MAX_COMMIT_DELAY = 200;
const MAX_UNWRITTEN_BYTES = 48 * 2 ** 20;
const MAX_KNOWN_LINKS = 30_000;
const WITHOUT_LINKS: readonly string[] = ['redirect', 'soft-404', 'wall'];

/** What waits to be committed, bounded in number and in bytes. It wakes the crawl loop when a commit is due. */
export class OutputQueue {
  readonly robots: RobotsNote[] = [];
  extracting = 0;
  committing = 0;
  readonly #settings: Settings;
  readonly #wakeTimer: WakeTimer;
  readonly #finished: { task: VisitTask; visit: Visit; size: number }[] = [];
  readonly #listings: { listing: Listing; committed(): void }[] = [];
  #bytes = 0;
  /**
   * Links that are already stored, with their lowest hop count. This is only for speed: most links are menus, which
   * the commit would look up again, and it saves 9% of the CPU time of a crawl of the JDK manual. There are two
   * generations, so that the older can be dropped at once.
   */
  #knownLinks = new Map<string, number>();
  #olderKnownLinks = new Map<string, number>();
  /** When the last pass of pruning began, of those that this worker has seen ended. */
  #prunedAt: number | undefined;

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

  async whileExtracting<T>(bytes: number, work: Promise<T>): Promise<T> {
    this.extracting++;
    this.#bytes += bytes;
    try {
      return await work;
    } finally {
      this.extracting--;
      this.#bytes -= bytes;
    }
  }

  add(task: VisitTask, visit: Visit): void {
    const { host, queued } = task;
    const hops = queued.hops + 1;
    // The store judges a page of a doubtful family by all of its links, and not only by the new ones.
    if (!host.familyState(queued)) visit.links = visit.links.filter((url) => this.#knownHops(url) > hops);
    const content = visit.page?.content;
    const linkBytes = visit.links.length * 100 + (visit.linkList?.length ?? 0);
    const size = (content ? content.text.length + content.markdown.length : 0) + linkBytes;
    this.#finished.push({ task, visit, size });
    this.#bytes += size;

    const { indexBuffer, outputQueue } = this.#settings;
    const enough = this.buffered >= Math.min(indexBuffer, outputQueue / 2) || this.#bytes >= MAX_UNWRITTEN_BYTES / 2;
    // A host that has run out of tasks may be waiting for the links of this visit.
    const maxWait = host.waiting < host.connections ? Math.min(MAX_COMMIT_DELAY, 2 + host.delay / 2) : MAX_COMMIT_DELAY;
    this.#wakeTimer.set(enough || queued.lane <= Lane.enqueued ? 0 : clock() + maxWait);
  }

  /** Resolves when the entries are on disk. */
  addListing(listing: Listing): Promise<void> {
    return new Promise((committed) => {
      this.#listings.push({ listing, committed });
      this.#wakeTimer.set(0);
    });
  }

  /** Takes what goes into the next commit. Call the batch's `done` once it has committed. */
  take() {
    const finished = this.#finished.splice(0, this.#settings.indexBuffer);
    const listings = this.#listings.splice(0, 4);
    this.committing = finished.length;
    if (this.waiting) this.#wakeTimer.set(0);
    return {
      visits: finished.map(({ visit }) => visit),
      tasks: finished.map(({ task }) => task),
      listings: listings.map(({ listing }) => listing),
      robots: this.robots.splice(0),
      done: (outcomes: SyncResult['outcomes']): void => {
        this.committing = 0;
        finished.forEach(({ task, visit, size }, i) => {
          this.#bytes -= size;
          task.host.tasks.delete(task);
          task.host.committed++;
          // No links are stored for a void visit, for a wall, or for a visit that ended at a deleted or pushed URL and
          // so counts only as a redirect. Those of an enqueued visit are lost if its group aborts.
          const stored = outcomes[i] && !WITHOUT_LINKS.includes(outcomes[i]) && task.queued.lane > Lane.enqueued;
          // Nor do the links of a page count while a round that crawls afresh has not found it.
          if (stored && !(task.queued.flags & Flag.unfound)) this.#rememberLinks(visit.links, task.queued.hops + 1);
        });
        for (const { committed } of listings) committed();
      },
    };
  }

  /** Pruning removes records, and must hear of the next link to one that it has found unlinked. */
  noticePruning(state: CrawlState): void {
    const { pass, marks } = pruningState(state);
    if (marks.at(-1)?.at === this.#prunedAt) return;
    if (!pass) this.#prunedAt = marks.at(-1)?.at;
    this.#knownLinks.clear();
    this.#olderKnownLinks.clear();
  }

  #knownHops(url: string): number {
    return this.#knownLinks.get(url) ?? this.#olderKnownLinks.get(url) ?? Number.POSITIVE_INFINITY;
  }

  #rememberLinks(links: string[], hops: number): void {
    for (const url of links) this.#knownLinks.set(url, Math.min(hops, this.#knownLinks.get(url) ?? hops));
    if (this.#knownLinks.size < MAX_KNOWN_LINKS) return;
    this.#olderKnownLinks = this.#knownLinks;
    this.#knownLinks = new Map();
  }
}
