import { sql } from 'kysely';
import { type CommitBatch, type Condition, stateSection } from '../../catalog/index.js';
import { blankRow, type Db, defineTable } from '../../db/index.js';
import { type CrawlState, type HostRecord, hostOf, isWebUrl, type UrlRecord } from '../../model/index.js';
import {
  type Family,
  type FamilyYield,
  familyNames,
  familyOf,
  isClosed,
  MIN_BARREN_TO_WATCH,
} from '../../policy/index.js';
import type { WatchedFamily } from '../frontier/sync.js';

export interface FamilyRow extends FamilyYield {
  host: string;
  name: string;
  /** 1 while it is doubtful, and 2 while it is closed. */
  watch: number;
  /** The number of URLs refused because of this family since it last yielded. */
  refused: number;
  /** 1 once it has refused a URL. From then on its barren pages have no documents. */
  endless: number;
  /** The last round in which it was sampled again, and how many URLs that took. */
  round: number;
  resampled: number;
  /** The features of a barren member as JSON, so that a new process does not take them for new content. */
  template: string;
  /** When it was made, or when pruning last met one of its URLs. */
  usedAt: number;
}

declare module '../../db/index.js' {
  interface Tables {
    families: FamilyRow;
  }
}

const IS_WATCHED: Condition = sql`watch > 0`;

export const FAMILIES = defineTable(
  'families',
  {
    host: 'text',
    name: 'text',
    watch: 'integer',
    yields: 'integer',
    barren: 'integer',
    copies: 'integer',
    samples: 'integer',
    refused: 'integer',
    endless: 'integer',
    round: 'integer',
    resampled: 'integer',
    template: 'text',
    usedAt: 'integer',
  },
  {
    key: ['host', 'name'],
    clearedOnReset: true,
    indexes: { families_watched: { on: ['host', 'watch'], where: IS_WATCHED } },
  },
);

const BLANK_FAMILY = { ...blankRow(FAMILIES), template: '[]' };

const trapState = stateSection(() => ({ counts: { watchedFamilies: 0 } }));
/** The families of URLs that are doubtful or closed. */
export const trapCounts = (state: CrawlState) => trapState(state).counts;
const MAX_WATCHED = 5000;

/** What workers must know of the families of their hosts. */
export async function watchedFamilies({ db, state }: CommitBatch, hosts: HostRecord[]): Promise<WatchedFamily[]> {
  if (!trapCounts(state).watchedFamilies || !hosts.length) return [];
  const names = hosts.map(({ name }) => name);
  const rows = await db
    .selectFrom('families')
    .select(['host', 'name', 'watch'])
    .where('host', 'in', names)
    .where(IS_WATCHED)
    .limit(MAX_WATCHED)
    .execute();
  return rows.map(({ host, name, watch }) => ({ host, name, closed: watch === 2 }));
}

const selectFamilies = (db: Db, hosts: string[], names: string[]) =>
  db.selectFrom('families').selectAll().where('host', 'in', hosts).where('name', 'in', names);

export async function closedFamilyOf(db: Db, key: string): Promise<string | undefined> {
  const family = isWebUrl(key) ? familyOf(key) : undefined;
  if (!family) return;
  return (
    await selectFamilies(db, [hostOf(key)], familyNames(family))
      .where('watch', '=', 2)
      .executeTakeFirst()
  )?.name;
}

/** The families that one transaction reads and changes. */
export class FamilyTable {
  readonly #commit: CommitBatch;
  readonly #rows = new Map<string, { row: FamilyRow; stored: string | undefined }>();
  readonly #families = new Map<string, Family | undefined>();

  constructor(commit: CommitBatch) {
    this.#commit = commit;
  }

  familyOf(key: string): Family | undefined {
    if (!this.#families.has(key)) this.#families.set(key, isWebUrl(key) ? familyOf(key) : undefined);
    return this.#families.get(key);
  }

  /** Reads the families of these URLs in one query. */
  async prepare(records: Pick<UrlRecord, 'key' | 'host'>[]): Promise<void> {
    await this.#load(
      records.flatMap(({ key, host }) => {
        const family = this.familyOf(key);
        return family ? { host, names: familyNames(family) } : [];
      }),
    );
  }

  /** Its own family comes first. */
  async rowsOf({ host }: UrlRecord, family: Family): Promise<FamilyRow[]> {
    const names = familyNames(family);
    await this.#load([{ host, names }]);
    return names.map((name) => this.get(host, name));
  }

  async #load(wanted: { host: string; names: string[] }[]): Promise<void> {
    const [hosts, names, added] = [new Set<string>(), new Set<string>(), new Set<string>()];
    const { db, state, now } = this.#commit;
    for (const { host, names: ofHost } of wanted)
      for (const name of ofHost) {
        if (this.#rows.has(`${host} ${name}`)) continue;
        this.#rows.set(`${host} ${name}`, {
          row: { ...BLANK_FAMILY, host, name, round: state.round.number, usedAt: now },
          stored: undefined,
        });
        added.add(`${host} ${name}`);
        hosts.add(host);
        names.add(name);
      }
    if (!names.size) return;
    for (const row of await selectFamilies(db, [...hosts], [...names]).execute()) {
      const id = `${row.host} ${row.name}`;
      if (added.has(id)) this.#rows.set(id, { row, stored: JSON.stringify(row) });
    }
  }

  /** A family that has been loaded. Changes to it are written by `flush`. */
  get(host: string, name: string): FamilyRow {
    return (this.#rows.get(`${host} ${name}`) as { row: FamilyRow }).row;
  }

  async flush(): Promise<void> {
    const { db, state } = this.#commit;
    const changed: FamilyRow[] = [];
    for (const entry of this.#rows.values()) {
      const { row, stored } = entry;
      const watch = isClosed(row) ? 2 : Number(row.barren >= MIN_BARREN_TO_WATCH);
      trapCounts(state).watchedFamilies += Math.sign(watch) - Math.sign(row.watch);
      row.watch = watch;
      const isBlank = stored === undefined && !row.yields && !row.barren && !row.copies && !row.samples && !row.refused;
      if (isBlank || JSON.stringify(row) === stored) continue;
      entry.stored = JSON.stringify(row);
      changed.push(row);
    }
    await db.put(FAMILIES, changed);
  }
}
