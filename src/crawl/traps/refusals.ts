import { type CommitBatch, type Condition, HAS_DOCUMENT, hasFlag, hasOutcome, keysUnder } from '../../catalog/index.js';
import { Flag, hostOf, Lane, type UrlRecord, urlKey } from '../../model/index.js';
import {
  ANY_PATH,
  admission,
  type Family,
  familyNames,
  isClosed,
  isClosedByCopies,
  mayBeTrapped,
  trapDetail,
} from '../../policy/index.js';
import type { Link } from '../frontier/admission.js';
import type { Parents } from '../record/parents.js';
import { settle } from '../record/settle.js';
import { type FamilyRow, type FamilyTable, trapCounts } from './family-table.js';

/** URLs of a closed family that each later round fetches, in case the family has come to life. */
const SAMPLES_PER_ROUND = 5;
/** A page with a session id has new links at every visit. Past this many refusals for one page, they get no record. */
const MAX_REFUSALS_RECORDED = 10;
const MAX_REFUSED_READ = 20_000;

/** Refuses the URLs of closed families, and takes some back when a family yields again. */
export class TrapRefusals {
  readonly #commit: CommitBatch;
  readonly #table: FamilyTable;
  readonly #parents: Parents;

  constructor(commit: CommitBatch, table: FamilyTable, parents: Parents) {
    this.#commit = commit;
    this.#table = table;
    this.#parents = parents;
  }

  /** Leaves out links that would only add another record of a known page under a new session id. */
  async withoutSessionCopies(links: Link[]): Promise<Link[]> {
    if (!trapCounts(this.#commit.state).watchedFamilies) return links;
    const keyed = links.map((link) => ({ link, key: urlKey(link.url) }));
    const withTokens = keyed.filter(({ key }) => this.#table.familyOf(key)?.hasToken);
    await this.#table.prepare(withTokens.map(({ key }) => ({ key, host: hostOf(key) })));
    const copies = withTokens.filter(({ key }) => {
      const { name, parameters = '' } = this.#table.familyOf(key) as Family;
      const [own, wider] = [this.#table.get(hostOf(key), name), this.#table.get(hostOf(key), parameters)];
      return own.refused >= MAX_REFUSALS_RECORDED && own.yields < 2 && isClosedByCopies(wider);
    });
    const dropped = new Set(copies.map(({ link }) => link));
    return links.filter((link) => !dropped.has(link));
  }

  /** Decides on a queued URL whose family may be closed. Returns whether it stays queued. */
  async admit(record: UrlRecord): Promise<boolean> {
    const family = this.#table.familyOf(record.key);
    const rows = family ? await this.#table.rowsOf(record, family) : [];
    const [own] = rows;
    const closedRows = rows.filter(isClosed);
    const closed = closedRows.find(isClosedByCopies) ?? closedRows[0];
    if (family && own && closed) {
      const parent = await this.#parents.of(record);
      const parentFamily = parent && this.#table.familyOf(parent.key);
      const verdict = admission({
        family,
        own,
        closed,
        parentIsBarren: Boolean(parent && parent.flags & Flag.barren),
        narrowsParent: parentFamily?.peers === family.peers && parentFamily.parameterCount < family.parameterCount,
      });
      if (verdict === 'sample') own.samples++;
      if (verdict === 'refuse' && !this.#sampleAgain(closed)) {
        await this.#refuse(record, own, closed);
        return false;
      }
    }
    record.flags |= Flag.admitted;
    return true;
  }

  /** Decides at once on newly found URLs of closed families, which spares each a trip to a worker. */
  async screenDiscovered(discovered: UrlRecord[]): Promise<void> {
    if (!trapCounts(this.#commit.state).watchedFamilies) return;
    const fresh = [...new Set(discovered)].filter((record) => record.lane === Lane.pass && mayBeTrapped(record));
    await this.#table.prepare(fresh);
    for (const record of fresh) {
      const family = this.#table.familyOf(record.key);
      if (family && (await this.#table.rowsOf(record, family)).some(isClosed)) await this.admit(record);
    }
    await this.#table.flush();
  }

  /** A family that yields again gets back some of its refused URLs, those nearest to a seed first. */
  async reopen(earned: [FamilyRow, number][]): Promise<void> {
    const commit = this.#commit;
    for (const [row, count] of earned) {
      const refused = await commit.db
        .selectFrom('urls')
        .select(['key', 'hops'])
        .where(this.#keysOf(row))
        .where(hasOutcome('trap'))
        .where('detail', 'like', 'URLs like %')
        .limit(MAX_REFUSED_READ)
        .execute();
      const members = refused.filter((record) => this.#belongs(record, row)).sort((a, b) => a.hops - b.hops);
      const keys = members.slice(0, count).map(({ key }) => key);
      await commit.load(keys);
      for (const record of keys.flatMap((key) => commit.get(key) ?? [])) {
        if (record.outcome !== 'trap') continue;
        Object.assign(record, { outcome: 'pending', detail: null });
        commit.queue(record, Lane.pass);
      }
      if (members.length <= count && refused.length < MAX_REFUSED_READ) row.refused = 0;
    }
  }

  #sampleAgain(closed: FamilyRow): boolean {
    const { number } = this.#commit.state.round;
    if (closed.round < number && closed.endless) Object.assign(closed, { round: number, resampled: SAMPLES_PER_ROUND });
    if (closed.resampled <= 0) return false;
    closed.resampled--;
    return true;
  }

  async #refuse(record: UrlRecord, own: FamilyRow, closed: FamilyRow): Promise<void> {
    const commit = this.#commit;
    await settle(commit, record, 'trap', trapDetail(closed.name));
    for (const row of new Set([own, closed])) {
      row.refused++;
      if (row.endless) continue;
      Object.assign(row, { endless: 1, round: commit.state.round.number });
      if (row.name !== ANY_PATH) await this.#dropBarrenDocuments(row);
    }
  }

  /** The keys that the members of a family may have. A family of parameters has members anywhere on its host. */
  #keysOf({ host, name }: FamilyRow): Condition {
    return keysUnder(host, name.startsWith('/') ? (/^[^#*?]*\??/.exec(name)?.[0] ?? '/') : '/');
  }

  #belongs(record: Pick<UrlRecord, 'key'>, { name }: FamilyRow): boolean {
    const family = this.#table.familyOf(record.key);
    return family !== undefined && familyNames(family).includes(name);
  }

  /** A family's barren pages were indexed until it proved endless, because they might have been short real pages. */
  async #dropBarrenDocuments(row: FamilyRow): Promise<void> {
    const commit = this.#commit;
    await commit.select((urls) => urls.where(this.#keysOf(row)).where(HAS_DOCUMENT).where(hasFlag(Flag.barren)));
    for (const { row: record } of commit.tracked()) {
      const isExempt = record.flags & (Flag.wanted | Flag.seed | Flag.enqueued | Flag.staged) || record.hold !== null;
      if (
        record.flags & Flag.barren &&
        record.documents &&
        !isExempt &&
        record.host === row.host &&
        this.#belongs(record, row)
      ) {
        commit.documents.set(record, [], commit.now);
        record.outcome = 'repetitive';
      }
    }
  }
}
