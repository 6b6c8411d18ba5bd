import { decodeFingerprint, type EncodedFingerprint, resemblance } from '../../model/fingerprint.js';
import type { Outcome } from '../../model/outcome.js';
import { Flag, Lane, type PageFacts, type PageSigns, type UrlRecord } from '../../model/records.js';
import { hostOf, urlKey } from '../../model/url-key.js';
import {
  admission,
  barrenLimit,
  DOUBTFUL,
  type Family,
  familyOf,
  isClosed,
  isClosedByCopies,
  mayBeTrapped,
  namesOf,
  TOKEN_COPY_WEIGHT,
  trapDetail,
} from '../../policy/families.js';
import type { Param } from '../database.js';
import type { Link } from '../ledger/admission.js';
import type { Ledger } from '../ledger/ledger.js';
import { settle } from '../ledger/settle.js';
import { keysUnder } from '../url-conditions.js';
import { type FamilyRow, FamilyTable } from './family-table.js';
import { isFirstLink, pageNovelty, seedOf } from './page-novelty.js';

/** URLs of a closed family that each later round fetches, in case the family has come to life. */
const SAMPLES_PER_ROUND = 5;
/** One path alone must not close a parameter on every path. */
const MAX_COPIES_OF_ONE_PATH = { plain: 25, token: 3 };
/** A page with a session id has new links at every visit. Past this many refusals for one page, they get no record. */
const MAX_REFUSALS_RECORDED = 10;
/** Each yield of a family that has proved endless gives it this many more URLs. */
const URLS_PER_YIELD = 25;
const MAX_REFUSED_READ = 20_000;
/** New content is credited to this many barren pages on the way to it, such as a day and its month. */
const CREDITED_ANCESTORS = 2;
const MAX_ANCESTORS = 5;
/** A pager names a list and a page of it. With more parameters, links to known pages are a shop's filters at work. */
const MAX_PAGER_PARAMETERS = 2;

interface Seen {
  outcome: Outcome;
  signs: PageSigns;
  page: PageFacts | undefined;
  links: string[];
}

const pathOf = (key: string): string => key.split('?', 1)[0] ?? '';

/** Learns from the visits of one transaction what each family of URLs yields, and refuses the URLs of closed ones. */
export class Traps {
  readonly #ledger: Ledger;
  readonly #table: FamilyTable;
  readonly #families = new Map<string, Family | undefined>();
  readonly #byId = new Map<number, UrlRecord>();
  readonly #productive: UrlRecord[] = [];
  readonly #doubtful: { record: UrlRecord; links: string[] }[] = [];
  readonly #reopened = new Map<FamilyRow, number>();
  #anyBarren: boolean;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    this.#table = new FamilyTable(ledger);
    this.#anyBarren = ledger.state.counts.barren > 0;
  }

  async prepare(records: Pick<UrlRecord, 'key' | 'host'>[]): Promise<void> {
    await this.#table.load(
      records.flatMap(({ key, host }) => {
        const family = this.#familyOf(key);
        return family ? { host, names: namesOf(family) } : [];
      }),
    );
  }

  /**
   * Notes what a page has yielded. `known` is the fingerprint that it had before. Returns true if it must not have a
   * document, because it says nothing new and its family is endless.
   */
  async observe(record: UrlRecord, seen: Seen, known: EncodedFingerprint | null): Promise<boolean> {
    const { outcome, signs, page } = seen;
    const isFirst = known === null && !(record.flags & Flag.barren) && !record.documents;
    const family = this.#familyOf(record.key);
    const isOwnPage = outcome === 'indexed' || outcome === 'noindex' || outcome === 'not-processed';
    if (!family) {
      if (isFirst && outcome === 'indexed') this.#productive.push(record);
      return false;
    }
    // A known page that was not barren stays so, and one that was not read again costs nothing.
    if (!isFirst && !(record.flags & Flag.barren) && !family.parameterCount) return false;
    const rows = await this.#rowsOf(record, family);
    const [own] = rows as [FamilyRow];
    const fingerprint = decodeFingerprint(signs.fingerprint);
    const seed = seedOf(this.#ledger.state.id, record.host, family);
    const novelty = isOwnPage ? pageNovelty(record, signs, page, family, own, seed, fingerprint.wording) : 'nothing';

    if (isFirst && novelty === 'content') {
      this.#countYield(family, rows);
      if (outcome === 'indexed') this.#productive.push(record);
    } else if (isFirst) {
      record.flags |= Flag.barren;
      this.#anyBarren = true;
      const isCopy = novelty === 'nothing' && (await this.#showsItsPathAgain(record, family, outcome));
      this.#countBarren(record, family, rows, isCopy);
      if (own.barren >= DOUBTFUL) this.#doubtful.push({ record, links: seen.links });
    } else if (record.flags & Flag.barren && novelty === 'content' && known !== null) {
      // A new process has seen nothing yet, so a barren page must also have changed before it counts as new.
      if (decodeFingerprint(known).wording !== fingerprint.wording) this.#credit(record, family, rows);
    }
    const isSpared = record.flags & (Flag.wanted | Flag.seed | Flag.enqueued);
    return (
      outcome === 'indexed' && Boolean(record.flags & Flag.barren) && !isSpared && rows.some(({ endless }) => endless)
    );
  }

  /** Leaves out links that would only add one more record of a page under a new session id. */
  async worthRecording(links: Link[]): Promise<Link[]> {
    if (!this.#ledger.state.counts.watchedFamilies) return links;
    const keyed = links.map((link) => ({ link, key: urlKey(link.url) }));
    const withTokens = keyed.filter(({ key }) => this.#familyOf(key)?.hasToken);
    await this.prepare(withTokens.map(({ key }) => ({ key, host: hostOf(key) })));
    const spent = withTokens.filter(({ key }) => {
      const { name, parameters = '' } = this.#familyOf(key) as Family;
      const [own, wider] = [this.#table.get(hostOf(key), name), this.#table.get(hostOf(key), parameters)];
      return own.refused >= MAX_REFUSALS_RECORDED && own.yields < 2 && isClosedByCopies(wider);
    });
    const dropped = new Set(spent.map(({ link }) => link));
    return links.filter((link) => !dropped.has(link));
  }

  /** Decides on a queued URL whose family may be closed. Returns whether it stays queued. */
  async admit(record: UrlRecord): Promise<boolean> {
    const family = this.#familyOf(record.key);
    const rows = family ? await this.#rowsOf(record, family) : [];
    const [own] = rows;
    const closedRows = rows.filter(isClosed);
    const closed = closedRows.find(isClosedByCopies) ?? closedRows[0];
    if (family && own && closed) {
      const parent = await this.#parentOf(record);
      const parentFamily = parent && this.#familyOf(parent.key);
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

  /** Credits the pages that led to new content, and refuses those of the `discovered` URLs whose families are closed. */
  async finish(discovered: UrlRecord[]): Promise<void> {
    const ledger = this.#ledger;
    if (this.#anyBarren) await this.#creditAncestors();
    for (const { record, links } of this.#doubtful.splice(0)) await this.#creditKnownLinks(record, links);
    await this.#reopen();
    await this.#table.flush();
    if (!ledger.state.counts.watchedFamilies) return;
    const fresh = [...new Set(discovered)].filter((record) => record.lane === Lane.pass && mayBeTrapped(record));
    await this.prepare(fresh);
    for (const record of fresh) {
      const family = this.#familyOf(record.key);
      if (family && (await this.#rowsOf(record, family)).some(isClosed)) await this.admit(record);
    }
    await this.#table.flush();
  }

  #familyOf(key: string): Family | undefined {
    if (!this.#families.has(key)) this.#families.set(key, key.startsWith('http') ? familyOf(key) : undefined);
    return this.#families.get(key);
  }

  /** Its own family comes first. */
  async #rowsOf({ host }: UrlRecord, family: Family): Promise<FamilyRow[]> {
    const names = namesOf(family);
    await this.#table.load([{ host, names }]);
    return names.map((name) => this.#table.get(host, name));
  }

  async #loadIds(ids: (number | null)[]): Promise<void> {
    if (!this.#byId.size) for (const { row } of this.#ledger.tracked()) this.#byId.set(row.id, row);
    const missing = [...new Set(ids)].filter((id) => id !== null && !this.#byId.has(id)) as number[];
    if (missing.length)
      for (const record of await this.#ledger.where('id IN ?', missing)) this.#byId.set(record.id, record);
  }

  /** The page that links to it, behind any redirects. */
  async #parentOf(record: UrlRecord): Promise<UrlRecord | undefined> {
    let at: UrlRecord | undefined = record;
    for (let step = 0; at && step < MAX_ANCESTORS && (at === record || at.outcome === 'redirect'); step++) {
      await this.#loadIds([at.parentId]);
      at = this.#byId.get(at.parentId ?? 0);
    }
    return at;
  }

  /** Whether a page is another page of its own path once more, as under a session id or a reply link. */
  async #showsItsPathAgain(record: UrlRecord, family: Family, outcome: Outcome): Promise<boolean> {
    if (family.hasToken) return true;
    if (!family.parameterCount || record.fingerprint === null) return false;
    if (outcome === 'duplicate' || outcome === 'canonical') return pathOf(record.target ?? '') === pathOf(record.key);
    const parent = await this.#parentOf(record);
    if (!parent?.fingerprint || parent.flags & Flag.barren || pathOf(parent.key) !== pathOf(record.key)) return false;
    const [ofParent, own] = [decodeFingerprint(parent.fingerprint), decodeFingerprint(record.fingerprint)];
    return ofParent.longLines !== 0 && ofParent.longLines === own.longLines && resemblance(ofParent, own) >= 0.9;
  }

  #countBarren(record: UrlRecord, family: Family, rows: FamilyRow[], isCopy: boolean): void {
    const [own] = rows as [FamilyRow];
    // Members that only repeat each other may be a run of sold-out products, with real ones to come.
    const repeatsSibling = record.target !== null && this.#familyOf(record.target)?.name === family.name;
    const isView = isCopy && !family.hasToken && !repeatsSibling;
    if (isView) own.copies++;
    for (const row of rows) {
      if (row.name !== family.parameters) row.barren++;
      else if (isView || (isCopy && own.barren <= MAX_COPIES_OF_ONE_PATH[family.hasToken ? 'token' : 'plain']))
        row.copies += family.hasToken ? TOKEN_COPY_WEIGHT : 1;
    }
  }

  #countYield(family: Family, rows: FamilyRow[]): void {
    const [own] = rows as [FamilyRow];
    // A family of numbered pages that has never been barren needs no row, which keeps an ordinary crawl free of them.
    if (!family.parameterCount && !family.hasToken && !rows.some(({ barren, yields }) => barren || yields)) return;
    own.yields++;
    for (const row of rows) {
      // Under a session id the first URL of every page yields, which says nothing of the parameter.
      if (own.yields < 2 && (row.name === family.parameters || (row === own && family.hasToken))) continue;
      if (row !== own) row.yields++;
      if (row.refused) this.#reopened.set(row, (this.#reopened.get(row) ?? 0) + URLS_PER_YIELD);
      // One more product among a shop's filters does not earn all of them a fresh start.
      row.barren = row.endless ? Math.max(0, Math.min(row.barren, barrenLimit(row)) - URLS_PER_YIELD) : 0;
      row.copies = 0;
    }
  }

  #credit(record: UrlRecord, family: Family, rows: FamilyRow[]): void {
    record.flags &= ~Flag.barren;
    this.#countYield(family, rows);
  }

  async #creditAncestors(): Promise<void> {
    let children = this.#productive.splice(0);
    for (let level = 0; level < CREDITED_ANCESTORS && children.length; level++) {
      await this.#loadIds(children.map(({ parentId }) => parentId));
      const parents: UrlRecord[] = [];
      for (const child of children) {
        const parent = await this.#parentOf(child);
        const family = parent && parent.flags & Flag.barren ? this.#familyOf(parent.key) : undefined;
        // A copy under a session id leads to new pages only because it happened to be fetched first.
        if (!parent || !family || family.hasToken) continue;
        this.#credit(parent, family, await this.#rowsOf(parent, family));
        parents.push(parent);
      }
      children = parents;
    }
  }

  /** A page of a long archive may list only pages that a sitemap has named already. It still leads to content. */
  async #creditKnownLinks(record: UrlRecord, links: string[]): Promise<void> {
    const family = this.#familyOf(record.key);
    if (!family || family.hasToken || !(record.flags & Flag.barren)) return;
    const parent = await this.#parentOf(record);
    const isInChain = parent !== undefined && this.#familyOf(parent.key)?.name === family.name;
    const rows = await this.#rowsOf(record, family);
    // To a new process the site's menu is new too, which must not open a trap again in every round.
    if (!isInChain || family.parameterCount > MAX_PAGER_PARAMETERS || rows[0]?.endless) return;
    const keys = links.map(urlKey);
    await this.#ledger.load(keys);
    const seed = seedOf(this.#ledger.state.id, record.host, family);
    const content = keys.flatMap((key) => {
      const target = this.#ledger.get(key);
      const isContent = target?.documents && !(target.flags & Flag.barren) && this.#familyOf(key)?.name !== family.name;
      return isContent ? target : [];
    });
    if (content.filter((target) => isFirstLink(seed, record, target)).length) this.#credit(record, family, rows);
  }

  #sampleAgain(closed: FamilyRow): boolean {
    const { number } = this.#ledger.state.round;
    if (closed.round < number && closed.endless) Object.assign(closed, { round: number, resampled: SAMPLES_PER_ROUND });
    if (closed.resampled <= 0) return false;
    closed.resampled--;
    return true;
  }

  async #refuse(record: UrlRecord, own: FamilyRow, closed: FamilyRow): Promise<void> {
    const ledger = this.#ledger;
    await settle(ledger, record, 'trap', trapDetail(closed.name));
    for (const row of new Set([own, closed])) {
      row.refused++;
      if (row.endless) continue;
      Object.assign(row, { endless: 1, round: ledger.state.round.number });
      await this.#dropBarrenDocuments(row);
    }
  }

  /** SQL for the keys that the members of a family may have. A family of parameters has members anywhere on its host. */
  #keysOf({ host, name }: FamilyRow): [string, ...Param[]] {
    return keysUnder(host, name.startsWith('/') ? (/^[^#*?]*\??/.exec(name)?.[0] ?? '/') : '/');
  }

  #belongs(record: Pick<UrlRecord, 'key'>, { name }: FamilyRow): boolean {
    const family = this.#familyOf(record.key);
    return family !== undefined && namesOf(family).includes(name);
  }

  /** Until a family proved endless, its barren pages might have been thin real ones, and so they were indexed. */
  async #dropBarrenDocuments(row: FamilyRow): Promise<void> {
    const ledger = this.#ledger;
    const [condition, ...params] = this.#keysOf(row);
    await ledger.where(`${condition} AND documents > 0 AND (flags & ${Flag.barren}) > 0`, ...params);
    for (const { row: record } of ledger.tracked()) {
      const isSpared = record.flags & (Flag.wanted | Flag.seed | Flag.enqueued | Flag.staged) || record.hold !== null;
      if (
        record.flags & Flag.barren &&
        record.documents &&
        !isSpared &&
        record.host === row.host &&
        this.#belongs(record, row)
      ) {
        ledger.documents.set(record, [], ledger.now);
        record.outcome = 'repetitive';
      }
    }
  }

  /** A family that yields again gets back some of its refused URLs, those nearest to a seed first. */
  async #reopen(): Promise<void> {
    const ledger = this.#ledger;
    for (const [row, count] of this.#reopened) {
      const [condition, ...params] = this.#keysOf(row);
      const refused = await ledger.sql.all<Pick<UrlRecord, 'key' | 'hops'>>(
        `SELECT key, hops FROM urls WHERE ${condition} AND outcome || '' = 'trap' AND detail LIKE 'URLs like %' LIMIT ${MAX_REFUSED_READ}`,
        ...params,
      );
      const members = refused.filter((record) => this.#belongs(record, row)).sort((a, b) => a.hops - b.hops);
      const keys = members.slice(0, count).map(({ key }) => key);
      await ledger.load(keys);
      for (const record of keys.flatMap((key) => ledger.get(key) ?? [])) {
        if (record.outcome !== 'trap') continue;
        Object.assign(record, { outcome: 'pending', detail: null });
        ledger.queue(record, Lane.pass);
      }
      if (members.length <= count && refused.length < MAX_REFUSED_READ) row.refused = 0;
    }
    this.#reopened.clear();
  }
}
