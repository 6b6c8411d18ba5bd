import { sql } from 'kysely';
import { type CommitBatch, HAS_PENDING } from '../../catalog/index.js';
import { docId, Lane, type UrlRecord, urlKey } from '../../model/index.js';
import type { Item } from '../items.js';
import type { Entry, ItemTable } from './item-table.js';

/** It was enqueued and is not fetched yet, whether or not it has an entry. */
const awaitsFetch = (record: UrlRecord | undefined): boolean => (record?.lane ?? Lane.pass) <= Lane.enqueued;

const keyGate = (vseKey: string): string => `vse ${vseKey}`;

/** The vse-key whose documents an item deletes. */
export const deletedKey = (item: Item): string | undefined => (item.kind === 'delete' ? item.vseKey : undefined);

/**
 * Operations that share a gate keep their order: those on one URL or one checkpoint, and a delete by vse-key with
 * any on a URL that has that key or is to get it. URLs that only share a key do not wait for each other.
 */
export class Gates {
  readonly #commit: CommitBatch;
  readonly #items: ItemTable;
  /** For each vse-key, the URLs that may have it: those that were read, and those that got it since the last flush. */
  readonly #holders = new Map<string, { read: boolean; keys: Set<string> }>();
  /** By Doc ID, the URLs that are on their way to having a document. It is filled only if a vertex is not found. */
  #pendingByDocId: Map<string, string> | undefined;

  constructor(commit: CommitBatch, items: ItemTable) {
    this.#commit = commit;
    this.#items = items;
  }

  /** The gate of each item. Null is for one that acts on nothing. */
  async of(items: Item[]): Promise<(string | null)[]> {
    const gates = items.map((item) => {
      if (item.kind === 'state') return `state ${item.name}`;
      if ('url' in item && item.url) return urlKey(item.url);
      const vseKey = deletedKey(item);
      return vseKey === undefined ? null : keyGate(vseKey);
    });
    for (const [i, item] of items.entries()) {
      if (item.kind === 'delete' && item.vertex !== undefined) gates[i] = await this.#ofVertex(item.vertex, gates);
    }
    return gates;
  }

  async loadAhead(gates: string[]): Promise<void> {
    await this.#commit.load(gates);
    await this.#items.loadGates(gates);
  }

  /** Reads at once what `blocked` would read for each of these. */
  async load(entries: Entry[]): Promise<void> {
    await this.#commit.load(entries.flatMap(({ gate }) => gate ?? []));
    if (this.#items.anyStored) await this.#items.loadGates(entries.flatMap((entry) => this.#ownGates(entry)));
  }

  async holders(vseKey: string): Promise<UrlRecord[]> {
    const known = this.#holdersOf(vseKey);
    if (!known.read)
      for (const { key } of await this.#commit.select((urls) => urls.where('vseKey', '=', vseKey))) known.keys.add(key);
    known.read = true;
    return [...known.keys].flatMap((key) => this.#commit.get(key) ?? []).filter((one) => one.vseKey === vseKey);
  }

  noteHolder({ key, vseKey }: UrlRecord): void {
    if (vseKey !== null) this.#holdersOf(vseKey).keys.add(key);
  }

  /** Whether an earlier operation is in the way. A `plain` fetch may join one that is queued already. */
  async blocked(members: Entry[], plain: boolean): Promise<boolean> {
    const operation = members[0]?.operation ?? 0;
    const earlier = (other: Entry): boolean => other.operation < operation;
    const { gates, shared } = await this.around(members);
    if (!plain && gates.some((gate) => awaitsFetch(this.#commit.get(gate)))) return true;
    await this.#items.loadGates(gates);
    for (const gate of gates) for (const other of this.#items.at(gate)) if (earlier(other)) return true;
    for (const vseKey of shared) if ((await this.#items.withVseKey(vseKey)).some(earlier)) return true;
    return false;
  }

  /** The gates of these entries according to the current records, and the vse-keys that they delete. */
  async around(members: Entry[]): Promise<{ gates: string[]; shared: string[] }> {
    const gates = new Set<string>();
    const shared: string[] = [];
    for (const entry of members) {
      for (const gate of this.#ownGates(entry)) gates.add(gate);
      const vseKey = deletedKey(entry.item);
      if (vseKey === undefined) continue;
      shared.push(vseKey);
      for (const { key } of await this.holders(vseKey)) gates.add(key);
    }
    return { gates: [...gates], shared };
  }

  /** The operations that are next at these gates, and those that give these vse-keys. */
  async next({ gates, shared }: { gates: string[]; shared: string[] }): Promise<number[]> {
    await this.#items.loadGates(gates);
    const operations: number[] = [];
    for (const gate of gates) {
      let first = Number.POSITIVE_INFINITY;
      for (const { operation, stage } of this.#items.at(gate)) if (stage === 'gate') first = Math.min(first, operation);
      if (Number.isFinite(first)) operations.push(first);
    }
    for (const vseKey of shared) {
      for (const { operation, stage } of await this.#items.withVseKey(vseKey))
        if (stage === 'gate') operations.push(operation);
    }
    return operations;
  }

  /** The gates that this transaction's fetches have opened. */
  opened(): string[] {
    return [...this.#commit.tracked()]
      .filter(({ row, before }) => awaitsFetch(before) && !awaitsFetch(row))
      .flatMap(({ row: { key, vseKey } }) => (vseKey === null ? key : [key, keyGate(vseKey)]));
  }

  /** Call it once the records have been flushed. */
  clearCache(): void {
    this.#holders.clear();
    this.#pendingByDocId = undefined;
  }

  #ownGates({ gate, sharedGate }: Entry): string[] {
    if (gate === null) return [];
    const held = this.#commit.get(gate)?.vseKey ?? null;
    return [gate, ...[sharedGate, held].filter((vseKey) => vseKey !== null).map(keyGate)];
  }

  #holdersOf(vseKey: string): { read: boolean; keys: Set<string> } {
    const known = this.#holders.get(vseKey) ?? { read: false, keys: new Set<string>() };
    this.#holders.set(vseKey, known);
    return known;
  }

  async #ofVertex(vertex: string, arriving: (string | null)[]): Promise<string | null> {
    const commit = this.#commit;
    const id = vertex.replace(/-\d+$/, '');
    const { db } = commit;
    const urlId = db.selectFrom('documents').select('urlId').where('id', '=', id);
    const [indexed] = await commit.select((urls) => urls.where('id', 'in', urlId));
    if (indexed) return indexed.key;
    if (!this.#pendingByDocId) {
      const hosts = db.selectFrom('hosts').select('name').where(HAS_PENDING).where(sql<boolean>`forced + enqueued > 0`);
      const queued = db.selectFrom('urls').select('key').where('host', 'in', hosts).where('lane', '<=', Lane.enqueued);
      const waiting = db
        .selectFrom('items')
        .select('gate as key')
        .where('gate', 'is not', null)
        .$narrowType<{ key: string }>();
      const stored = await queued.unionAll(waiting).execute();
      const keys = [...stored.map(({ key }) => key), ...arriving.filter((key) => key !== null)];
      this.#pendingByDocId = new Map(keys.map((key) => [docId(key), key]));
    }
    return this.#pendingByDocId.get(id) ?? null;
  }
}
