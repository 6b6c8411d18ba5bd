import { type CommitBatch, hasLinks } from '../../catalog/index.js';
import {
  type Conversion,
  type CrawlState,
  decodeFingerprint,
  type ExtractedPage,
  type Fingerprint,
  Flag,
  Lane,
  OUTCOMES,
  type Outcome,
  type UrlRecord,
  urlKey,
  type Visit,
} from '../../model/index.js';
import { classifyAnswer, type Decision, isTransient, updateChangeHistory } from '../../policy/index.js';
import { isUnfound, markFound } from '../afresh/marks.js';
import { yieldsToCanonical } from '../duplicates/dependants.js';
import { duplicateDetail, NearDuplicates } from '../duplicates/near-duplicates.js';
import { traitsOfStored } from '../duplicates/stored-text.js';
import { discover, extendScope, type Link } from '../frontier/admission.js';
import type { Keepers } from '../frontier/forwarding.js';
import { limitHostDocuments } from '../frontier/host-limits.js';
import { Holds } from '../incidents/holds.js';
import { isWaypoint, rootsOf } from '../seeds/seeds.js';
import { countVisit } from '../sessions/periods.js';
import { checkLastmod } from '../sitemaps/lastmod-evidence.js';
import { PageWrites } from '../templates/page-writes.js';
import { FamilyTable } from '../traps/family-table.js';
import { TrapRefusals } from '../traps/refusals.js';
import { FamilyYields } from '../traps/yields.js';
import { Parents } from './parents.js';
import { recordFollowedRedirects, recordLoop, recordRedirect } from './redirects.js';
import { dropHold, forgetValidators, settle } from './settle.js';

export function countConversions({ converters, counts }: CrawlState, conversions: Conversion[], failed: boolean): void {
  conversions.forEach(({ converter, ms, bytesIn, bytesOut }, i) => {
    converters[converter] ??= { n: 0, errors: 0, ms: 0, bytesIn: 0, bytesOut: 0 };
    const timing = converters[converter];
    timing.n++;
    timing.ms += ms;
    timing.bytesIn += bytesIn;
    timing.bytesOut += bytesOut;
    if (failed && i === conversions.length - 1) timing.errors++;
  });
  if (conversions.length) counts.converted++;
}

const setFlag = (record: UrlRecord, flag: number, on: boolean | undefined): void => {
  record.flags = on ? record.flags | flag : record.flags & ~flag;
};

/** A wall or a soft 404 answers for any path, so its relative links would make new paths without end. */
const hasUsefulLinks = ({ outcome, key }: UrlRecord): boolean =>
  outcome !== 'wall' && (outcome !== 'soft-404' || key.includes('?'));

function describeReply(record: UrlRecord, visit: Visit, isPage: boolean): void {
  record.contentType = visit.contentType ?? null;
  record.bytes = visit.bytes ?? null;
  record.characters = visit.characters ?? null;
  record.etag = visit.etag ?? null;
  record.lastModified = visit.lastModified ?? null;
  record.replyHash = visit.replyHash ?? null;
  record.target = null;
  record.redirects = 0;
  setFlag(record, Flag.shell, visit.traits?.unrendered !== undefined);
  setFlag(record, Flag.processed, visit.page !== undefined || (!isPage && visit.conversions.length > 0));
  if (!isPage || visit.location) forgetValidators(record);
}

/** Applies visits to the records of one transaction. `prepare` reads all that they need; `finish` adds their links. */
export class VisitRecorder {
  readonly #commit: CommitBatch;
  readonly #duplicates: NearDuplicates;
  readonly #holds: Holds;
  readonly #families: FamilyTable;
  readonly #yields: FamilyYields;
  readonly #traps: TrapRefusals;
  /** Several steps need a visit's fingerprint, so it is decoded once. */
  readonly #fingerprints = new Map<Visit, Fingerprint>();
  /** The links of all the visits, each with its lowest hop count. */
  readonly #links = new Map<string, Link>();
  readonly #actionLinks = new Set<string>();

  constructor(commit: CommitBatch) {
    this.#commit = commit;
    this.#duplicates = new NearDuplicates(commit);
    this.#holds = new Holds(commit);
    const parents = new Parents(commit);
    this.#families = new FamilyTable(commit);
    this.#yields = new FamilyYields(commit, this.#families, parents);
    this.#traps = new TrapRefusals(commit, this.#families, parents);
  }

  async prepare(visits: Visit[]): Promise<void> {
    const commit = this.#commit;
    for (const visit of visits) {
      // Format 2 stored the visits of an enqueue group without this field.
      if (visit.page) visit.traits ??= traitsOfStored(visit.page.content);
      if (visit.traits) this.#fingerprints.set(visit, decodeFingerprint(visit.traits.fingerprint));
    }
    const others = visits.flatMap(({ redirects, finalUrl, location, page }) =>
      [redirects ? finalUrl : null, location, page?.canonical].filter((url) => typeof url === 'string'),
    );
    const keys = [...visits.map(({ key }) => key), ...others.map(urlKey)];
    await commit.load(keys);
    await commit.load(visits.flatMap(({ key }) => commit.get(key)?.target ?? []));
    const records = keys.flatMap((key) => commit.get(key) ?? []);
    const read = visits.filter(({ outcome }) => outcome !== 'unchanged');
    // These reads do not depend on each other, so on PostgreSQL they share their round trips.
    await Promise.all([
      commit.hosts.load(records.map(({ host }) => host)),
      this.#duplicates.prepare(records, [...this.#fingerprints.values()]),
      PageWrites.of(commit).load(visits.flatMap(({ key, page }) => (page && commit.get(key)) ?? [])),
      this.#families.prepare(read.flatMap(({ key }) => commit.get(key) ?? [])),
    ]);
  }

  /** Decides on a URL that a worker did not fetch because its family is closed. Null means that it stays queued. */
  async admitOrRefuse(record: UrlRecord): Promise<Outcome | null> {
    return (await this.#traps.admit(record)) ? null : 'trap';
  }

  /** Returns the record that took the reply, which is not the visited one after a redirect. */
  async record(visited: UrlRecord, visit: Visit): Promise<{ record: UrlRecord; changed: boolean }> {
    const before = visited.sitemapId === null ? undefined : { ...visited };
    const result = await this.#apply(visited, visit);
    for (const record of [visited, result.record]) record.flags &= ~Flag.skipped;
    if (before) await checkLastmod(this.#commit, visited, before);
    return result;
  }

  async #apply(visited: UrlRecord, visit: Visit): Promise<{ record: UrlRecord; changed: boolean }> {
    const commit = this.#commit;
    const { state } = commit;
    const lane = visited.lane ?? Lane.enqueued;
    const record = await recordFollowedRedirects(commit, visited, visit);
    if (!record) return { record: visited, changed: false };

    await limitHostDocuments(commit, record, visit);
    const { status, at, page } = visit;
    const delivered = status !== null && (status < 300 || status === 304);
    const wasWaypoint = isWaypoint(record);
    const earlier = record.outcome;
    const lastChange = state.last.change;
    const lastAnswer = record.failures ? record.fetchedAt : record.visitedAt;
    Object.assign(record, { visitedAt: at, status, tries: visit.tries, crawlDelay: visit.crawlDelay });
    record.failures = isTransient(visit.outcome, status) ? record.failures + 1 : 0;
    setFlag(record, Flag.proxied, visit.proxied);

    const { outcome, detail } = await this.#decide(record, visit, lane);
    if (outcome !== 'redirect' && outcome !== 'too-many-redirects') record.chain = 0;

    const changed = state.last.change > lastChange;
    // A 404 or a redirect that stays as it is comes back less and less often, like any page.
    if (!record.failures && lastAnswer !== null)
      Object.assign(record, updateChangeHistory(record, at - lastAnswer, changed));
    if (delivered && (outcome === 'indexed' || !record.documents)) record.fetchedAt = at;
    await settle(commit, record, outcome, detail);
    if (wasWaypoint && !isWaypoint(record)) await extendScope(commit, record, rootsOf(record));
    // An answer that is held may be an error page, so the document's own links stand.
    if (visit.linkList && hasLinks(record) && (outcome === 'indexed' || !record.documents)) {
      commit.links.set(record, visit.linkList);
      record.flags &= ~Flag.linksUnknown;
    }
    commit.logVisit(record, changed);
    if (visit.loop) await recordLoop(commit, record, visit);
    const failed = visit.outcome !== 'unchanged' && OUTCOMES[visit.outcome].group === 'failed';
    countConversions(state, visit.conversions, failed);
    if (!(record.flags & Flag.sitemap)) await countVisit(commit, record, visit, delivered, earlier);

    // An unfound page is fetched only to check its site's health, and must not make others count as found.
    if (isUnfound(commit, record)) return { record, changed };
    const canonical = outcome === 'canonical' && record.target ? commit.get(record.target) : undefined;
    if (canonical && isUnfound(commit, canonical)) markFound(commit, canonical);
    if (hasUsefulLinks(record)) for (const url of visit.links) this.#addLink(url, record);
    for (const url of visit.actionLinks ?? []) this.#actionLinks.add(url);
    if (page?.canonical && outcome === 'indexed' && record.target && !commit.rules.settings.bulk) {
      this.#addLink(page.canonical, record);
    }
    return { record, changed };
  }

  /** Takes links that other workers have found. */
  addForwarded(links: Link[]): void {
    for (const link of links) {
      this.#keepLink(link);
      if (link.isAction) this.#actionLinks.add(link.url);
    }
  }

  /** With `keepers`, the links to hosts that other workers keep are left to them. */
  async finish(keepers?: Keepers): Promise<void> {
    const found = [...this.#links.values()];
    this.#links.clear();
    if (this.#actionLinks.size) for (const link of found) if (this.#actionLinks.has(link.url)) link.isAction = true;
    const links = await this.#traps.withoutSessionCopies((await keepers?.forward(found)) ?? found);
    const records = links.length ? await discover(this.#commit, links, 'pages') : [];
    records.forEach((record, i) => {
      if (links[i]?.isAction) record.flags |= Flag.action;
    });
    await this.#traps.reopen(await this.#yields.finish());
    await this.#families.flush();
    await this.#traps.screenDiscovered(records);
  }

  #addLink(url: string, from: UrlRecord): void {
    this.#keepLink({ url, hops: from.hops + 1, parentId: from.id, unlinkedAt: from.unlinkedAt });
  }

  /** Of several links to one URL, the shortest way stands. It is within reach if any of them is. */
  #keepLink(link: Link): void {
    const known = this.#links.get(link.url);
    const kept = known && known.hops <= link.hops ? known : link;
    if (link.unlinkedAt === null || known?.unlinkedAt === null) kept.unlinkedAt = null;
    this.#links.set(link.url, kept);
  }

  /**
   * Decides a URL's outcome, and writes its document if it gets one. `classifyAnswer` says what the answer is. The
   * steps after it need other records, and apply in this order: redirect, canonical or duplicate, held, repetitive.
   */
  async #decide(record: UrlRecord, visit: Visit, lane: Lane): Promise<Decision> {
    if (visit.outcome === 'unchanged') return this.#repeatLastAnswer(record, visit);
    const { traits, location, at } = visit;
    const { target: formerTarget, fingerprint: formerFingerprint } = record;
    const fingerprint = this.#fingerprints.get(visit);
    const classified = classifyAnswer(record, visit, fingerprint);
    const { kind } = classified;
    // A failure says nothing about the page, so what is known of its document stands.
    if (record.documents && kind === 'failure') setFlag(record, Flag.processed, visit.conversions.length > 0);
    else describeReply(record, visit, kind === 'page');
    if (record.flags & Flag.sitemap) return classified;
    if (location) return recordRedirect(this.#commit, record, visit, formerTarget, lane);

    const page = kind === 'page' ? visit.page : undefined;
    const match = page && fingerprint && (await this.#findOriginal(record, page, fingerprint, formerTarget, visit));
    const answer = match && 'outcome' in match ? { kind, ...match } : classified;
    const held = await this.#holds.hold(record, answer, visit, fingerprint, lane);
    if (held || kind === 'failure') return held ?? answer;

    record.fingerprint = kind === 'page' && traits ? traits.fingerprint : null;
    record.flags &= ~(Flag.reread | Flag.cameCloser);
    if (page) record.sourceHash = page.sourceHash;
    if (!fingerprint) return answer;
    if (kind === 'missing') this.#duplicates.recheckAlike(record, fingerprint);
    if (await this.#yields.observe(record, answer.outcome, visit, fingerprint, formerFingerprint))
      return { outcome: 'repetitive', detail: null };
    if (page && match && 'copies' in match) {
      await this.#writeDocument(record, page, at);
      this.#duplicates.register(record, fingerprint, match.copies);
    }
    return answer;
  }

  /** The last answer still stands. If the same bytes say so and not a 304, they may have come with new validators. */
  async #repeatLastAnswer(record: UrlRecord, { etag, lastModified }: Visit): Promise<Decision> {
    if (etag !== undefined) record.etag = etag;
    if (lastModified !== undefined) record.lastModified = lastModified;
    dropHold(record);
    setFlag(record, Flag.processed, false);
    let outcome = record.documents ? 'indexed' : record.outcome;
    // Its canonical target may have been indexed while it was failing.
    if (outcome === 'indexed' && (await yieldsToCanonical(this.#commit, record, record.target, record.fingerprint)))
      outcome = 'canonical';
    return { outcome, detail: outcome === record.outcome ? record.detail : null };
  }

  /** Sets the record's target. Returns why the page gets no document, or else the documents that it replaces. */
  async #findOriginal(
    record: UrlRecord,
    page: ExtractedPage,
    fingerprint: Fingerprint,
    formerTarget: string | null,
    { at, detail, traits }: Visit,
  ): Promise<Decision | { copies: UrlRecord[] }> {
    const named = page.canonical === null ? null : urlKey(page.canonical);
    const canonical = named === record.key ? null : named;
    if (await yieldsToCanonical(this.#commit, record, canonical, traits?.fingerprint ?? null)) {
      record.target = canonical;
      return { outcome: 'canonical', detail };
    }
    const { original, copies } = await this.#duplicates.find(record, page, fingerprint, formerTarget, at);
    record.target = original?.key ?? canonical;
    return original ? { outcome: 'duplicate', detail: duplicateDetail(page.sourceHash, original) } : { copies };
  }

  async #writeDocument(record: UrlRecord, page: ExtractedPage, at: number): Promise<void> {
    const commit = this.#commit;
    if (record.documents && commit.rules.settings.onlyProcessIfNew) setFlag(record, Flag.processed, false);
    else {
      const { content, changed } = await PageWrites.of(commit).documentOf(record, page);
      if (changed) commit.documents.set(record, [content], at);
      else commit.documents.setSections(record, content.sections);
      record.contentHash = page.contentHash;
    }
  }
}
