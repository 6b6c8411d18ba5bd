import { type SelectQueryBuilder, sql } from 'kysely';
import type { CommitBatch } from '../../catalog/commit-batch.js';
import { bump } from '../../catalog/tally.js';
import type { Tables } from '../../db/index.js';
import { unpack, type Visit } from '../../model/index.js';
import type { Item, ItemResult, ItemStage } from '../items.js';
import { enqueueState, ITEMS, type ItemRow } from '../tables.js';
import type { Standing } from './effects.js';

export interface Entry {
  id: number;
  /** Entries of one operation share this number. On each gate, operations go in its order. */
  operation: number;
  stage: ItemStage;
  /** What it acts on, such as a URL's key, and the vse-key that it gives. */
  gate: string | null;
  sharedGate: string | null;
  /** The enqueue-id of a group that is still open. */
  groupId: string | null;
  result: ItemResult | null;
  visit: Visit | null;
  item: Item;
  awaited: boolean;
  atomic: boolean;
  abortOnError: boolean;
  /** How its URL stood before it was queued, in case its group is aborted. */
  before?: Standing | undefined;
}

type ItemQuery = SelectQueryBuilder<Tables, 'items', ItemRow>;

/** How much of the offline queue one transaction takes. */
const OFFLINE_ITEMS = 2000;
const OFFLINE_CHARACTERS = 16 * 2 ** 20;
const NONE: ReadonlySet<Entry> = new Set();

const byId = (entries: Iterable<Entry> = []): Entry[] => [...entries].sort((a, b) => a.id - b.id);

function addTo<Key>(index: Map<Key, Set<Entry>>, key: Key, entry: Entry): void {
  index.set(key, (index.get(key) ?? new Set()).add(entry));
}

/** JSON has no bytes, so a page's text is set aside as text. */
const visitJson = ({ page, ...visit }: Visit): string =>
  JSON.stringify({ ...visit, page: page && { ...page, content: unpack(page.content) } });

/** The enqueued items that one transaction has read or made. Those that finish within it are never written. */
export class ItemTable {
  readonly #commit: CommitBatch;
  readonly #entries = new Map<number, Entry>();
  /** How each stored entry stood when it was read. */
  readonly #stored = new Map<Entry, Pick<Entry, 'stage' | 'operation'>>();
  /** These two hold the unfinished entries of closed operations. */
  readonly #byGate = new Map<string, Set<Entry>>();
  readonly #bySharedGate = new Map<string, Set<Entry>>();
  readonly #byGroup = new Map<string, Set<Entry>>();
  readonly #byOperation = new Map<number, Set<Entry>>();
  readonly #wholeGates = new Set<string>();
  readonly #wholeSharedGates = new Set<string>();
  readonly #wholeOperations = new Set<number>();

  constructor(commit: CommitBatch) {
    this.#commit = commit;
  }

  /** Whether any unfinished item is stored. Usually none is, and nothing need be read. */
  get anyStored(): boolean {
    for (const stage in enqueueState(this.#commit.state).items)
      if (stage !== 'done' && stage !== 'expired') return true;
    return false;
  }

  #add(entry: Entry): void {
    const { id, gate, sharedGate, groupId, operation } = entry;
    this.#entries.set(id, entry);
    addTo(this.#byOperation, operation, entry);
    if (groupId !== null) addTo(this.#byGroup, groupId, entry);
    else if (gate !== null) addTo(this.#byGate, gate, entry);
    if (groupId === null && sharedGate !== null) addTo(this.#bySharedGate, sharedGate, entry);
  }

  close(entry: Entry): void {
    entry.stage = 'done';
    if (entry.gate !== null) this.#byGate.get(entry.gate)?.delete(entry);
    if (entry.sharedGate !== null) this.#bySharedGate.get(entry.sharedGate)?.delete(entry);
  }

  /** Makes entries the whole of a new operation. */
  number(entries: Entry[], operation: number): void {
    this.#wholeOperations.add(operation);
    for (const entry of entries) {
      this.#byOperation.get(entry.operation)?.delete(entry);
      entry.operation = operation;
      this.#add(entry);
    }
  }

  async #select(query: (items: ItemQuery) => ItemQuery): Promise<Entry[]> {
    const rows = this.anyStored ? await query(this.#commit.db.selectFrom('items').selectAll()).execute() : [];
    return rows.map(({ id, operation, stage, gate, sharedGate, groupId, result, visit, body }) => {
      const known = this.#entries.get(id);
      if (known) return known;
      const parsed = { ...JSON.parse(body), result: JSON.parse(result ?? 'null'), visit: JSON.parse(visit ?? 'null') };
      const entry: Entry = { id, operation, stage, gate, sharedGate, groupId, ...parsed };
      this.#stored.set(entry, { stage, operation });
      this.#add(entry);
      return entry;
    });
  }

  async loadGates(gates: string[]): Promise<void> {
    if (!this.anyStored) return;
    const missing = gates.filter((gate) => !this.#wholeGates.has(gate));
    for (const gate of missing) this.#wholeGates.add(gate);
    if (missing.length) await this.#select((items) => items.where('gate', 'in', missing));
  }

  /** The entries at a gate that has been loaded. */
  at(gate: string): ReadonlySet<Entry> {
    return this.#byGate.get(gate) ?? NONE;
  }

  /** The entries that are to give a URL this vse-key. */
  async giving(vseKey: string): Promise<Entry[]> {
    if (!this.#wholeSharedGates.has(vseKey)) await this.#select((items) => items.where('sharedGate', '=', vseKey));
    this.#wholeSharedGates.add(vseKey);
    return [...(this.#bySharedGate.get(vseKey) ?? [])];
  }

  async members(operation: number): Promise<Entry[]> {
    if (!this.#wholeOperations.has(operation)) await this.#select((items) => items.where('operation', '=', operation));
    this.#wholeOperations.add(operation);
    return byId(this.#byOperation.get(operation));
  }

  /** Whether a fetch of a group is still out. The pages that a large group has set aside are not read for this. */
  async isFetching(operation: number): Promise<boolean> {
    const known = [...(this.#byOperation.get(operation) ?? [])];
    if (known.some(({ stage }) => stage === 'fetching')) return true;
    const { db } = this.#commit;
    const ids = known.map(({ id }) => id);
    const fetching = db.selectFrom('items').select('id').where('stage', '=', 'fetching');
    return db.exists(fetching.where('operation', '=', operation).where('id', 'not in', ids));
  }

  /** Takes the earlier parts of a group out of their wait for its last. */
  async takeParts(groupId: string): Promise<Entry[]> {
    if (enqueueState(this.#commit.state).items.open)
      await this.#select((items) => items.where('groupId', '=', groupId).where('stage', '=', 'open'));
    const parts = byId(this.#byGroup.get(groupId));
    this.#byGroup.delete(groupId);
    for (const entry of parts) entry.groupId = null;
    return parts;
  }

  /** The entries of operations that have begun their fetches and are not applied yet. */
  underWay(): Promise<Entry[]> {
    return this.#select((items) => items.where('stage', 'in', ['fetching', 'fetched']));
  }

  async oldestOffline(): Promise<Entry[]> {
    const oldest = this.#commit.db.selectFrom('items').where('stage', '=', 'offline').orderBy('operation');
    const sizes = await oldest.select(sql<number>`LENGTH(body)`.as('size')).limit(OFFLINE_ITEMS).execute();
    let count = 0;
    for (let total = 0; count < sizes.length && total < OFFLINE_CHARACTERS; count++) total += sizes[count]?.size ?? 0;
    return this.#select(() => oldest.selectAll().limit(count));
  }

  async flush(): Promise<void> {
    const { db, state, now } = this.#commit;
    const rows: ItemRow[] = [];
    const dropped: number[] = [];
    for (const entry of this.#entries.values()) {
      const before = this.#stored.get(entry);
      if (before?.stage === entry.stage && before.operation === entry.operation) continue;
      if (before) bump(enqueueState(state).items, before.stage, -1);
      const done = entry.stage === 'done';
      // A result is kept only for a caller who was given a ticket for it.
      if (done && !(before && entry.awaited)) {
        if (before) dropped.push(entry.id);
        continue;
      }
      bump(enqueueState(state).items, entry.stage, 1);
      const { id, operation, stage, gate, sharedGate, groupId, result, visit, ...body } = entry;
      const stored = { id, operation, stage, groupId, result: result && JSON.stringify(result) };
      rows.push(
        done
          ? { ...stored, gate: null, sharedGate: null, finishedAt: now, visit: null, body: '{}' }
          : {
              ...stored,
              gate,
              sharedGate,
              finishedAt: stage === 'open' ? now : null,
              visit: visit && visitJson(visit),
              body: JSON.stringify(body),
            },
      );
    }
    await db.put(ITEMS, rows);
    if (dropped.length) await db.deleteFrom('items').where('id', 'in', dropped).execute();
    for (const index of [
      this.#entries,
      this.#stored,
      this.#byGate,
      this.#bySharedGate,
      this.#byGroup,
      this.#wholeSharedGates,
      this.#byOperation,
      this.#wholeGates,
      this.#wholeOperations,
    ]) {
      index.clear();
    }
  }

  /** Drops results that no caller can still be waiting for. */
  async prune(): Promise<void> {
    const { db, state, now, rules } = this.#commit;
    if (!enqueueState(state).items.done) return;
    const before = now - rules.settings.enqueueWait - 10_000;
    const gone = await db
      .deleteFrom('items')
      .where('finishedAt', '<', before)
      .where('groupId', 'is', null)
      .returning('id')
      .execute();
    bump(enqueueState(state).items, 'done', -gone.length);
  }
}
