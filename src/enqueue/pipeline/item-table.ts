import { type SelectQueryBuilder, sql } from 'kysely';
import { bump, type CommitBatch } from '../../catalog/index.js';
import type { Tables } from '../../db/index.js';
import { asBuffer, unpack, type Visit } from '../../model/index.js';
import type { Item, ItemResult } from '../items.js';
import { enqueueState, ITEMS, type ItemRow } from '../tables.js';
import type { UrlSnapshot } from './item-actions.js';

export interface Entry extends Omit<ItemRow, 'finishedAt' | 'result' | 'visit' | 'body'> {
  result: ItemResult | null;
  visit: Visit | null;
  item: Item;
  awaited: boolean;
  atomic: boolean;
  abortOnError: boolean;
  /** Its URL's state before it was queued, which is restored if its group is aborted. */
  before?: UrlSnapshot | undefined;
}

type ItemQuery = SelectQueryBuilder<Tables, 'items', ItemRow>;

/** How much of the offline queue one transaction takes. */
const MAX_OFFLINE_ITEMS = 2000;
const MAX_OFFLINE_CHARACTERS = 16 * 2 ** 20;
const NONE: ReadonlySet<Entry> = new Set();

const byId = (entries: Iterable<Entry> = []): Entry[] => [...entries].sort((a, b) => a.id - b.id);

function addTo<Key>(index: Map<Key, Set<Entry>>, key: Key, entry: Entry): void {
  index.set(key, (index.get(key) ?? new Set()).add(entry));
}

/** JSON cannot hold bytes, so a page's packed content is stored unpacked, and its links as base64. */
const visitJson = ({ page, ...visit }: Visit): string =>
  JSON.stringify({
    ...visit,
    page: page && { ...page, content: unpack(page.content) },
    linkList: visit.linkList && asBuffer(visit.linkList).toString('base64'),
  });

function parseVisit(json: string): Visit {
  const visit = JSON.parse(json);
  return { ...visit, linkList: visit.linkList && Buffer.from(visit.linkList, 'base64') };
}

/** The enqueued items that one transaction has read or made. Those that finish within it are never written. */
export class ItemTable {
  readonly #commit: CommitBatch;
  readonly #entries = new Map<number, Entry>();
  /** The stage and operation that each stored entry had when it was read. */
  readonly #stored = new Map<Entry, Pick<Entry, 'stage' | 'operation'>>();
  /** These two hold the unfinished entries of closed operations. */
  readonly #byGate = new Map<string, Set<Entry>>();
  readonly #bySharedGate = new Map<string, Set<Entry>>();
  readonly #byGroup = new Map<string, Set<Entry>>();
  readonly #byOperation = new Map<number, Set<Entry>>();
  readonly #loadedGates = new Set<string>();
  readonly #loadedSharedGates = new Set<string>();
  readonly #loadedOperations = new Set<number>();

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

  /** Makes these entries the members of a new operation. */
  assign(entries: Entry[], operation: number): void {
    this.#loadedOperations.add(operation);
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
      const parsed = {
        ...JSON.parse(body),
        result: JSON.parse(result ?? 'null'),
        visit: visit ? parseVisit(visit) : null,
      };
      const entry: Entry = { id, operation, stage, gate, sharedGate, groupId, ...parsed };
      this.#stored.set(entry, { stage, operation });
      this.#add(entry);
      return entry;
    });
  }

  async loadGates(gates: string[]): Promise<void> {
    if (!this.anyStored) return;
    const missing = gates.filter((gate) => !this.#loadedGates.has(gate));
    for (const gate of missing) this.#loadedGates.add(gate);
    if (missing.length) await this.#select((items) => items.where('gate', 'in', missing));
  }

  /** The entries at a gate that has been loaded. */
  at(gate: string): ReadonlySet<Entry> {
    return this.#byGate.get(gate) ?? NONE;
  }

  /** The entries that are to give a URL this vse-key. */
  async withVseKey(vseKey: string): Promise<Entry[]> {
    if (!this.#loadedSharedGates.has(vseKey)) await this.#select((items) => items.where('sharedGate', '=', vseKey));
    this.#loadedSharedGates.add(vseKey);
    return [...(this.#bySharedGate.get(vseKey) ?? [])];
  }

  async members(operation: number): Promise<Entry[]> {
    if (!this.#loadedOperations.has(operation)) await this.#select((items) => items.where('operation', '=', operation));
    this.#loadedOperations.add(operation);
    return byId(this.#byOperation.get(operation));
  }

  /** Whether a fetch of a group is unfinished. The pages that a large group has set aside are not read for this. */
  async isFetching(operation: number): Promise<boolean> {
    const known = [...(this.#byOperation.get(operation) ?? [])];
    if (known.some(({ stage }) => stage === 'fetching')) return true;
    const { db } = this.#commit;
    const ids = known.map(({ id }) => id);
    const fetching = db.selectFrom('items').select('id').where('stage', '=', 'fetching');
    return db.exists(fetching.where('operation', '=', operation).where('id', 'not in', ids));
  }

  /** Removes the earlier parts of a group from the open groups, and returns them. */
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
    const sizes = await oldest.select(sql<number>`LENGTH(body)`.as('size')).limit(MAX_OFFLINE_ITEMS).execute();
    let count = 0;
    for (let total = 0; count < sizes.length && total < MAX_OFFLINE_CHARACTERS; count++)
      total += sizes[count]?.size ?? 0;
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
      const row = { id, operation, stage, groupId, result: result && JSON.stringify(result) };
      if (done) rows.push({ ...row, gate: null, sharedGate: null, finishedAt: now, visit: null, body: '{}' });
      else {
        const json = { visit: visit && visitJson(visit), body: JSON.stringify(body) };
        rows.push({ ...row, gate, sharedGate, finishedAt: stage === 'open' ? now : null, ...json });
      }
    }
    await db.put(ITEMS, rows);
    if (dropped.length) await db.deleteFrom('items').where('id', 'in', dropped).execute();
    for (const index of [this.#byGate, this.#bySharedGate, this.#byGroup, this.#byOperation]) index.clear();
    for (const loaded of [this.#loadedGates, this.#loadedSharedGates, this.#loadedOperations]) loaded.clear();
    this.#entries.clear();
    this.#stored.clear();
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
