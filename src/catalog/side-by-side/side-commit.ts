import { type RawBuilder, sql } from 'kysely';
import type { Db, SideTransaction } from '../../db/index.js';
import type { CrawlState } from '../../model/index.js';
import { SideIndexWriter } from '../../search/index.js';
import { addCounters, type Ceiling, stayBelow, storedSum } from './counters.js';
import type { ReservedIds } from './reserved-ids.js';

const FEED_TABLES = ['documents', 'tombstones', 'passage_changes'] as const;

/** What a commit needs in order to run beside others, and the tail that puts it in its place among them. */
export class SideCommit {
  readonly transaction: SideTransaction;
  readonly ids: Record<ReservedIds['kind'], ReservedIds>;
  readonly index: SideIndexWriter;
  readonly #state: CrawlState;
  readonly #before: CrawlState;

  /** `state` is the commit's own copy. Its changes of documents get provisional positions in the feed. */
  constructor(db: Db, transaction: SideTransaction, state: CrawlState, ids: Record<ReservedIds['kind'], ReservedIds>) {
    this.transaction = transaction;
    this.ids = ids;
    this.index = new SideIndexWriter(db, transaction);
    this.#state = state;
    this.#before = structuredClone(state);
    state.last.change = transaction.provisional;
  }

  /** The commit is made again if another has written one of these URL records, or has made one, since it began. */
  reliesOn(urls: RawBuilder<unknown>): void {
    const written = this.transaction.writtenByOthers('urls');
    this.transaction.requireAtCommit(sql`NOT EXISTS (SELECT FROM urls WHERE ${urls} AND ${written})`);
  }

  /** Call it after the last flush. */
  async finish(ceilings: Ceiling[]): Promise<void> {
    const { transaction } = this;
    const [before, state] = [this.#before, this.#state];
    const changes = state.last.change - transaction.provisional;
    if (changes) this.#placeInFeed(changes);
    state.last.change = before.last.change + changes;
    addCounters(transaction, before, state);
    for (const ceiling of ceilings) stayBelow(transaction, before, state, ceiling);
    await this.index.publish();
  }

  /** The changes follow those of the last tail, which has committed. So a reader never sees a position before an earlier one. */
  #placeInFeed(changes: number): void {
    const { provisional } = this.transaction;
    const shift = sql`(SELECT ${storedSum(['last.change'])} - ${provisional} AS shift OFFSET 0)`;
    for (const table of FEED_TABLES.filter((name) => this.transaction.hasPutInto(name)))
      this.transaction.atCommit(sql`UPDATE ${sql.table(table)}
        SET seq = seq + shift, "firstSeq" = CASE WHEN "firstSeq" < 0 THEN "firstSeq" + shift ELSE "firstSeq" END
        FROM ${shift} AS placed WHERE seq > ${provisional} AND seq <= ${provisional + changes}`);
  }
}
