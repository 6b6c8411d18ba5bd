/*
 * While workers commit side by side, each host has one keeper, which alone admits the links to it. That is its owner,
 * or else the worker that its name falls to. The others forward their links to the keeper through a table, in the
 * commit of the page that had them. So two workers seldom write the same record, however much their hosts link to
 * each other. A commit that runs alone keeps every host, and admits all that is waiting.
 */

import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import { type CommitBatch, type StoreFeature, stateSection } from '../../catalog/index.js';
import { defineTable } from '../../db/index.js';
import { type CrawlState, hashText, hostOf, urlKey, type WorkerRecord } from '../../model/index.js';
import type { Link } from './admission.js';

declare module '../../db/index.js' {
  interface Tables {
    /** `keeper` is a place in the list of live workers. If that list changes, whoever gets the links forwards them again. */
    forwarded_links: { id: string; keeper: number; links: string };
  }
}

const FORWARDED_LINKS = defineTable(
  'forwarded_links',
  { id: 'text', keeper: 'integer', links: 'text' },
  { key: ['id'] },
);

const forwardingState = stateSection(() => ({ counts: { forwardedBatches: 0 } }));
const countsOf = (state: CrawlState) => forwardingState(state).counts;

export const forwardingFeature: StoreFeature = {
  tables: [FORWARDED_LINKS],
  async recordsReplaced({ db, state }) {
    await db.deleteFrom('forwarded_links').execute();
    countsOf(state).forwardedBatches = 0;
  },
};

/** Links are on their way to their keepers, so the queue may be about to grow. */
export const hasForwardedLinks = (state: CrawlState): boolean => countsOf(state).forwardedBatches !== 0;

/** Who keeps which host, as one commit sees it. Workers join and are retired only by commits that run alone. */
export class Keepers {
  readonly #commit: CommitBatch;
  readonly #workers: string[];
  readonly #own: number;

  constructor(commit: CommitBatch, live: WorkerRecord[], workerId: string) {
    this.#commit = commit;
    this.#workers = live.map(({ id }) => id);
    this.#own = this.#workers.indexOf(workerId);
  }

  /** Takes the links that have been forwarded to this worker. */
  async receive(): Promise<Link[]> {
    const { db, state, side } = this.#commit;
    if (!hasForwardedLinks(state)) return [];
    const all = db.deleteFrom('forwarded_links').returning('links');
    const rows = await (side ? all.where(sql`keeper % ${this.#workers.length}`, '=', this.#own) : all).execute();
    countsOf(state).forwardedBatches -= rows.length;
    return rows.flatMap(({ links }) => JSON.parse(links) as Link[]);
  }

  /** Forwards the links to hosts that others keep, and returns the rest. */
  async forward(links: Link[]): Promise<Link[]> {
    const { db, state, side } = this.#commit;
    if (!side) return links;
    const hosts = links.map(({ url }) => hostOf(urlKey(url)));
    const elsewhere = await this.#keptElsewhere(hosts);
    const batches = new Map<number | undefined, Link[]>();
    links.forEach((link, i) => {
      const keeper = elsewhere.get(hosts[i] as string);
      if (!batches.get(keeper)?.push(link)) batches.set(keeper, [link]);
    });
    const rows = [...batches].flatMap(([keeper, batch]) =>
      keeper === undefined ? [] : { id: randomUUID(), keeper, links: JSON.stringify(batch) },
    );
    await db.put(FORWARDED_LINKS, rows);
    countsOf(state).forwardedBatches += rows.length;
    return batches.get(undefined) ?? [];
  }

  /** Those of the records whose hosts this commit keeps. */
  async kept<T extends { host: string }>(records: T[]): Promise<T[]> {
    if (!this.#commit.side) return records;
    const elsewhere = await this.#keptElsewhere(records.map(({ host }) => host));
    return records.filter(({ host }) => !elsewhere.has(host));
  }

  /** The keepers of those of the hosts that this commit must leave alone. */
  async #keptElsewhere(names: string[]): Promise<Map<string, number>> {
    const commit = this.#commit;
    const elsewhere = new Map<string, number>();
    const unowned = new Set<string>();
    const distinct = [...new Set(names)];
    const stored = await commit.hosts.storedOwners(distinct);
    for (const name of distinct) {
      const owner = this.#workers.indexOf(stored.get(name) ?? '');
      const keeper = owner >= 0 ? owner : (hashText(name) >>> 0) % this.#workers.length;
      if (keeper !== this.#own) elsewhere.set(name, keeper);
      else if (owner < 0 && stored.has(name)) unowned.add(name);
    }
    if (!unowned.size) return elsewhere;
    // Any worker may lease these. The links to one that is being leased wait for this worker's next commit.
    const claimed = await commit.hosts.claim((hosts) =>
      hosts.where('name', 'in', [...unowned]).where('owner', 'is', null),
    );
    for (const { name } of claimed) unowned.delete(name);
    for (const name of unowned) elsewhere.set(name, this.#own);
    return elsewhere;
  }
}
