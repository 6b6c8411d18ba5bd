import type { CommitBatch } from '../../catalog/index.js';
import {
  decodeFingerprint,
  type EncodedFingerprint,
  type Fingerprint,
  Flag,
  type Outcome,
  resemblance,
  type UrlRecord,
  urlKey,
  type Visit,
  withoutQuery,
} from '../../model/index.js';
import { ANY_PATH, barrenLimit, type Family, MIN_BARREN_TO_WATCH, TOKEN_COPY_WEIGHT } from '../../policy/index.js';
import type { Parents } from '../record/parents.js';
import { forgetValidators } from '../record/settle.js';
import type { FamilyRow, FamilyTable } from './family-table.js';
import { isFirstLink, pageNovelty, saltOf } from './page-novelty.js';

/** One path alone must not close a parameter on every path. */
const MAX_COPIES_OF_ONE_PATH = { plain: 25, token: 3 };
/** Each yield of a family that has proved endless gives it this many more URLs. */
const URLS_PER_YIELD = 25;
/** New content is credited to this many barren pages on the way to it, such as a day and its month. */
const MAX_CREDITED_ANCESTORS = 2;
/** A pager names a list and a page of it. With more parameters, links to known pages come from a shop's filters. */
const MAX_PAGER_PARAMETERS = 2;

/** Learns from the visits of one transaction what each family of URLs yields. */
export class FamilyYields {
  readonly #commit: CommitBatch;
  readonly #table: FamilyTable;
  readonly #parents: Parents;
  readonly #productive: UrlRecord[] = [];
  readonly #doubtful: { record: UrlRecord; links: string[] }[] = [];
  readonly #reopened = new Map<FamilyRow, number>();
  #anyBarren: boolean;

  constructor(commit: CommitBatch, table: FamilyTable, parents: Parents) {
    this.#commit = commit;
    this.#table = table;
    this.#parents = parents;
    this.#anyBarren = commit.state.counts.barren > 0;
  }

  /**
   * Notes what a page has yielded. `known` is the fingerprint that it had before. Returns true if it must not have a
   * document, because it says nothing new and its family is endless.
   */
  async observe(
    record: UrlRecord,
    outcome: Outcome,
    visit: Visit,
    fingerprint: Fingerprint,
    known: EncodedFingerprint | null,
  ): Promise<boolean> {
    const isFirst = known === null && !(record.flags & Flag.barren) && !record.documents;
    const family = this.#table.familyOf(record.key);
    const isOwnPage = outcome === 'indexed' || outcome === 'noindex' || outcome === 'not-processed';
    if (!family) {
      if (isFirst && outcome === 'indexed') this.#productive.push(record);
      return false;
    }
    // A known page that was not barren never becomes so, and one without parameters need not be read again.
    if (!isFirst && !(record.flags & Flag.barren) && !family.parameterCount) return false;
    const rows = await this.#table.rowsOf(record, family);
    const [own] = rows as [FamilyRow];
    const salt = saltOf(this.#commit.state.id, record.host, family);
    const novelty = isOwnPage ? pageNovelty(record, visit, family, own, salt, fingerprint.wording) : 'nothing';

    if (isFirst && novelty === 'content') {
      this.#countYield(family, rows);
      if (outcome === 'indexed') this.#productive.push(record);
    } else if (isFirst) {
      record.flags |= Flag.barren;
      this.#anyBarren = true;
      const isCopy = novelty === 'nothing' && (await this.#repeatsPageOfItsPath(record, family, outcome, fingerprint));
      this.#countBarren(record, family, rows, isCopy, outcome === 'duplicate');
      if (own.barren >= MIN_BARREN_TO_WATCH) this.#doubtful.push({ record, links: visit.links });
    } else if (record.flags & Flag.barren && novelty === 'content') {
      // A new process has seen nothing yet, so a barren page must also have changed before it counts as new.
      if (known === null || decodeFingerprint(known).wording !== fingerprint.wording)
        this.#credit(record, family, rows);
    }
    const isExempt = record.flags & (Flag.wanted | Flag.seed | Flag.enqueued);
    return (
      outcome === 'indexed' &&
      Boolean(record.flags & Flag.barren) &&
      !isExempt &&
      rows.some(({ name, endless }) => endless && name !== ANY_PATH)
    );
  }

  /** Credits the pages that led to new content. Returns how many of its refused URLs each family has earned back. */
  async finish(): Promise<[FamilyRow, number][]> {
    if (this.#anyBarren) await this.#creditAncestors();
    for (const { record, links } of this.#doubtful.splice(0)) await this.#creditKnownLinks(record, links);
    const earned = [...this.#reopened];
    this.#reopened.clear();
    return earned;
  }

  /** Whether a page repeats another one with the same path, as under a session id or a reply link. */
  async #repeatsPageOfItsPath(record: UrlRecord, family: Family, outcome: Outcome, own: Fingerprint): Promise<boolean> {
    if (family.hasToken) return true;
    // Values that are short words, as in ?lang=de, are few, and one of them may matter on another page.
    if (!/=[^&]*(\d|[^&]{8})/.test(record.key) || record.fingerprint === null) return false;
    if (outcome === 'duplicate' || outcome === 'canonical')
      return withoutQuery(record.target ?? '') === withoutQuery(record.key);
    const parent = await this.#parents.of(record);
    if (!parent?.fingerprint || parent.flags & Flag.barren || withoutQuery(parent.key) !== withoutQuery(record.key))
      return false;
    const ofParent = decodeFingerprint(parent.fingerprint);
    return ofParent.longLines !== 0 && ofParent.longLines === own.longLines && resemblance(ofParent, own) >= 0.9;
  }

  #countBarren(record: UrlRecord, family: Family, rows: FamilyRow[], isCopy: boolean, isDuplicate: boolean): void {
    const [own] = rows as [FamilyRow];
    // Members that only repeat each other may be a run of sold-out products, with real ones to come.
    const repeatsSibling = record.target !== null && this.#table.familyOf(record.target)?.name === family.name;
    const isView = isCopy && !family.hasToken && !repeatsSibling;
    if (isView) own.copies++;
    for (const row of rows) {
      if (row.name === ANY_PATH) row.barren += Number(isDuplicate);
      else if (row.name !== family.parameters) row.barren++;
      else if (isView || (isCopy && own.barren <= MAX_COPIES_OF_ONE_PATH[family.hasToken ? 'token' : 'plain']))
        row.copies += family.hasToken ? TOKEN_COPY_WEIGHT : 1;
    }
  }

  #countYield(family: Family, rows: FamilyRow[]): void {
    const [own] = rows as [FamilyRow];
    // A family of numbered pages that has never been barren needs no row, which keeps an ordinary crawl free of them.
    if (!family.parameterCount && !family.hasToken && !rows.some(({ barren }) => barren) && !own.yields) return;
    own.yields++;
    for (const row of rows) {
      // Under a session id the first URL of every page yields, which says nothing of the parameter.
      if (
        own.yields < 2 &&
        row.name !== ANY_PATH &&
        (row.name === family.parameters || (row === own && family.hasToken))
      )
        continue;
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
    for (let level = 0; level < MAX_CREDITED_ANCESTORS && children.length; level++) {
      await this.#parents.load(children.map(({ parentId }) => parentId));
      const parents: UrlRecord[] = [];
      for (const child of children) {
        const parent = await this.#parents.of(child);
        const family = parent && parent.flags & Flag.barren ? this.#table.familyOf(parent.key) : undefined;
        // A copy under a session id passes that id on, and leads to new pages only because it was fetched first.
        const mayHoldId = family?.hasToken || (family?.parameterCount && parent?.outcome === 'duplicate');
        const passesTokenOn = mayHoldId && this.#table.familyOf(child.key)?.parameters === family?.parameters;
        if (!parent || !family || passesTokenOn) continue;
        this.#credit(parent, family, await this.#table.rowsOf(parent, family));
        if (parent.outcome === 'repetitive') forgetValidators(parent);
        parents.push(parent);
      }
      children = parents;
    }
  }

  /** Credits a page of a long archive that lists only known pages, since a sitemap may have named them first. */
  async #creditKnownLinks(record: UrlRecord, links: string[]): Promise<void> {
    const family = this.#table.familyOf(record.key);
    if (!family || family.hasToken || !(record.flags & Flag.barren)) return;
    const parent = await this.#parents.of(record);
    const isInChain = parent !== undefined && this.#table.familyOf(parent.key)?.name === family.name;
    const rows = await this.#table.rowsOf(record, family);
    // A new process takes even the site's menu for new links, which must not reopen an endless family in every round.
    if (!isInChain || family.parameterCount > MAX_PAGER_PARAMETERS || rows[0]?.endless) return;
    const keys = links.map(urlKey);
    await this.#commit.load(keys);
    const salt = saltOf(this.#commit.state.id, record.host, family);
    const content = keys.flatMap((key) => {
      const target = this.#commit.get(key);
      const isContent =
        target?.documents && !(target.flags & Flag.barren) && this.#table.familyOf(key)?.name !== family.name;
      return isContent ? target : [];
    });
    if (content.filter((target) => isFirstLink(salt, record, target)).length) this.#credit(record, family, rows);
  }
}
