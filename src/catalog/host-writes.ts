import { type SelectQueryBuilder, sql } from 'kysely';
import { blankRow, type Db, type Tables, WriteConflict } from '../db/index.js';
import type { HostRecord } from '../model/index.js';
import { HOSTS } from './tables.js';
import { differs, type Tracked } from './tracked.js';

const BLANK_HOST: HostRecord = { ...blankRow(HOSTS), health: 'ok' };

export type HostQuery = SelectQueryBuilder<Tables, 'hosts', HostRecord>;

/** The hosts that one transaction has read, made or claimed. Those that have changed in memory are written together. */
export class HostWrites {
  readonly #db: Db;
  readonly #now: number;
  readonly #isBesideOthers: boolean;
  readonly #hosts = new Map<string, Tracked<HostRecord>>();

  constructor(db: Db, now: number, isBesideOthers: boolean) {
    this.#db = db;
    this.#now = now;
    this.#isBesideOthers = isBesideOthers;
  }

  /** A host that is not stored gets a blank record. */
  async load(names: Iterable<string>): Promise<void> {
    const distinct = [...new Set(names)];
    await this.#loadStored(distinct);
    for (const name of distinct) {
      if (!this.#hosts.has(name))
        this.#hosts.set(name, { row: { ...BLANK_HOST, name, nextAt: this.#now }, before: undefined });
    }
  }

  /** Returns the record of a host that has been loaded. */
  get(name: string): HostRecord | undefined {
    return this.#hosts.get(name)?.row;
  }

  async find(name: string): Promise<HostRecord> {
    if (!this.#hosts.has(name)) await this.load([name]);
    return this.get(name) as HostRecord;
  }

  /** The owners of those of the hosts that are stored, as they were before this commit's unwritten changes. */
  async storedOwners(names: string[]): Promise<Map<string, string | null>> {
    await this.#loadStored(names);
    const stored = names.flatMap((name) => this.#hosts.get(name)?.before ?? []);
    return new Map(stored.map(({ name, owner }) => [name, owner]));
  }

  /** Selects hosts that other commits may want too. It leaves out those that one of them has, and keeps them off the rest. */
  async claim(query: (hosts: HostQuery) => HostQuery): Promise<HostRecord[]> {
    const wanted = query(this.#db.selectFrom('hosts').selectAll());
    if (!this.#isBesideOthers) return this.#track(await wanted.execute());
    const free = wanted.clearSelect().select('name').forUpdate().skipLocked();
    // The update changes nothing, but makes this commit the rows' last writer, so that it may replace them.
    const claim = this.#db.updateTable('hosts').set('owner', sql.ref<string>('owner'));
    const rows = await claim.where('name', '=', sql<string>`ANY(ARRAY${free})`).returningAll().execute();
    for (const row of rows) {
      const known = this.#hosts.get(row.name);
      if (known && differs({ row, before: known.before })) throw new WriteConflict();
    }
    return this.#track(rows);
  }

  /** Writes the changed hosts and forgets them all. */
  async write(): Promise<void> {
    const changed = [...this.#hosts.values()].filter(differs).map(({ row }) => row);
    await this.#db.put(HOSTS, changed);
    this.#hosts.clear();
  }

  async #loadStored(names: string[]): Promise<void> {
    const missing = names.filter((name) => !this.#hosts.has(name));
    if (!missing.length) return;
    this.#track(await this.#db.selectFrom('hosts').selectAll().where('name', 'in', missing).execute());
  }

  #track(rows: HostRecord[]): HostRecord[] {
    return rows.map((before) => {
      const entry = this.#hosts.get(before.name) ?? { row: { ...before }, before };
      this.#hosts.set(before.name, entry);
      return entry.row;
    });
  }
}
