import type { CommitBatch } from '../../catalog/commit-batch.js';
import {
  type Conversion,
  type CrawlState,
  decodeFingerprint,
  Flag,
  Lane,
  OUTCOMES,
  type Outcome,
  type PageFacts,
  type PageSigns,
  type UrlRecord,
  urlKey,
  type Visit,
} from '../../model/index.js';
import { classifyAnswer, isTransient, updateChangeHistory } from '../../policy/index.js';
import { duplicateDetail, NearDuplicates } from '../duplicates/near-duplicates.js';
import { signsOfStored } from '../duplicates/stored-text.js';
import { discover, extendScope, type Link } from '../frontier/admission.js';
import { Holds, holdRedirect } from '../incidents/holds.js';
import { isWaypoint, rootsOf } from '../seeds/seeds.js';
import { countVisit } from '../sessions/periods.js';
import { FamilyTable } from '../traps/family-table.js';
import { Parents } from '../traps/parents.js';
import { TrapRefusals } from '../traps/refusals.js';
import { FamilyYields } from '../traps/yields.js';
import { handOver, landAt } from './redirects.js';
import { dropHold, forgetValidators, settle, yields } from './settle.js';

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

interface Result {
  outcome: Outcome;
  detail: string | null;
}

/** The relative links of a page that answers for any path would make new paths without end. */
const hasUsefulLinks = ({ outcome, key }: UrlRecord): boolean =>
  outcome !== 'wall' && (outcome !== 'soft-404' || key.includes('?'));

/** Applies visits to the records of one transaction. `prepare` reads all that they need; `finish` adds their links. */
export class VisitRecorder {
  readonly #commit: CommitBatch;
  readonly #duplicates: NearDuplicates;
  readonly #holds: Holds;
  readonly #families: FamilyTable;
  readonly #yields: FamilyYields;
  readonly #traps: TrapRefusals;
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
    // A visit that an older format stored for its atomic group has no signs.
    for (const visit of visits) if (visit.page) visit.signs ??= signsOfStored(visit.page.content);
    const others = visits.flatMap(({ redirects, finalUrl, location, page }) =>
      [redirects ? finalUrl : null, location, page?.canonical].filter((url) => typeof url === 'string'),
    );
    const keys = [...visits.map(({ key }) => key), ...others.map(urlKey)];
    await commit.load(keys);
    await commit.load(visits.flatMap(({ key }) => commit.get(key)?.target ?? []));
    const records = keys.flatMap((key) => commit.get(key) ?? []);
    await commit.loadHosts(records.map(({ host }) => host));
    await this.#duplicates.prepare(records, visits);
    await this.#families.prepare(visits.flatMap(({ key }) => commit.get(key) ?? []));
  }

  /** Decides on a URL that a worker did not fetch because its family is closed. Null means that it stays queued. */
  async refer(record: UrlRecord): Promise<Outcome | null> {
    return (await this.#traps.admit(record)) ? null : 'trap';
  }

  /** Returns the record that took the reply, which is not the visited one after a redirect. */
  async record(visited: UrlRecord, visit: Visit): Promise<{ record: UrlRecord; changed: boolean }> {
    const commit = this.#commit;
    const { state } = commit;
    const lane = visited.lane ?? Lane.enqueued;
    const record = await landAt(commit, visited, visit);
    if (!record) return { record: visited, changed: false };

    const { status, at, page } = visit;
    const delivered = status !== null && (status < 300 || status === 304);
    const wasWaypoint = isWaypoint(record);
    const lastChange = state.last.change;
    const lastAnswer = record.failures ? record.fetchedAt : record.visitedAt;
    Object.assign(record, { visitedAt: at, status, tries: visit.tries, crawlDelay: visit.crawlDelay });
    record.failures = isTransient(visit.outcome, status) ? record.failures + 1 : 0;
    setFlag(record, Flag.proxied, visit.proxied);

    const { outcome, detail } =
      visit.outcome === 'unchanged'
        ? await this.#confirm(record)
        : await this.#weigh(record, visit, visit.outcome, lane);
    if (outcome !== 'redirect' && outcome !== 'too-many-redirects') record.chain = 0;

    const changed = state.last.change > lastChange;
    // A 404 or a redirect that stays as it is comes back less and less often, like any page.
    if (!record.failures && lastAnswer !== null)
      Object.assign(record, updateChangeHistory(record, at - lastAnswer, changed));
    if (delivered && (outcome === 'indexed' || !record.documents)) record.fetchedAt = at;
    await settle(commit, record, outcome, detail);
    if (wasWaypoint && !isWaypoint(record)) await extendScope(commit, record, rootsOf(record));
    commit.logVisit(record, changed);
    const failed = visit.outcome !== 'unchanged' && OUTCOMES[visit.outcome].group === 'failed';
    countConversions(state, visit.conversions, failed);
    if (!(record.flags & Flag.sitemap)) await countVisit(commit, record, visit, delivered);

    if (hasUsefulLinks(record)) for (const url of visit.links) this.#link(url, record.hops + 1, record.id);
    for (const url of visit.actionLinks ?? []) this.#actionLinks.add(url);
    if (page?.canonical && outcome === 'indexed' && record.target && !commit.rules.settings.bulk) {
      this.#link(page.canonical, record.hops + 1, record.id);
    }
    return { record, changed };
  }

  async finish(): Promise<void> {
    const links = await this.#traps.worthRecording([...this.#links.values()]);
    this.#links.clear();
    const records = links.length ? await discover(this.#commit, links, 'pages') : [];
    if (this.#actionLinks.size)
      records.forEach((record, i) => {
        if (this.#actionLinks.has(links[i]?.url ?? '')) record.flags |= Flag.action;
      });
    await this.#traps.reopen(await this.#yields.finish());
    await this.#families.flush();
    await this.#traps.screen(records);
  }

  #link(url: string, hops: number, parentId: number): void {
    const known = this.#links.get(url);
    if (!known || hops < known.hops) this.#links.set(url, { url, hops, parentId });
  }

  /** A 304 says that the last answer still stands. */
  async #confirm(record: UrlRecord): Promise<Result> {
    dropHold(record);
    setFlag(record, Flag.processed, false);
    let outcome = record.documents ? 'indexed' : record.outcome;
    // Its canonical target may have been indexed while it was failing.
    if (
      outcome === 'indexed' &&
      record.target !== null &&
      (await yields(this.#commit, record, record.target, record.fingerprint))
    )
      outcome = 'canonical';
    return { outcome, detail: outcome === record.outcome ? record.detail : null };
  }

  /** Classifies a full answer, and lets it take effect unless it must be held. */
  async #weigh(record: UrlRecord, visit: Visit, outcome: Outcome, lane: Lane): Promise<Result> {
    const commit = this.#commit;
    const { page, signs, location, at, detail, links } = visit;
    const { target: formerTarget } = record;
    const stored = record.documents && record.fingerprint && signs ? decodeFingerprint(record.fingerprint) : undefined;
    const signInLikely = record.outcome === 'sign-in' || record.chain > 0;
    const answer = classifyAnswer({ outcome, detail, signs }, { stored, signInLikely });

    // A failure says nothing of the page, so what is known of its document stands.
    if (record.documents && answer.kind === 'failure') setFlag(record, Flag.processed, visit.conversions.length > 0);
    else this.#describe(record, visit, answer.kind === 'page');
    if (record.flags & Flag.sitemap) return answer;
    if (location) {
      const result = await handOver(commit, record, visit, location, lane);
      if (result.outcome === 'redirect') await holdRedirect(commit, record, formerTarget, at);
      return result;
    }

    const offered = answer.kind === 'page' && signs ? page : undefined;
    const place = offered && signs && (await this.#placeOf(record, offered, signs, formerTarget, at));
    if (place) [answer.outcome, record.target] = [place.outcome, place.target];
    if (offered && place?.original) answer.detail = duplicateDetail(offered.sourceHash, place.original);
    const held = await this.#holds.weigh(record, answer, visit, lane);
    if (held) return held;
    if (answer.kind === 'failure') return answer;

    const known = record.fingerprint;
    record.fingerprint = answer.kind === 'page' && signs ? signs.fingerprint : null;
    record.flags &= ~Flag.reread;
    if (offered) record.sourceHash = offered.sourceHash;
    if (signs && answer.kind === 'missing') this.#duplicates.recheckAlike(record, signs);
    if (signs && (await this.#yields.observe(record, { outcome: answer.outcome, signs, page, links }, known)))
      return { outcome: 'repetitive', detail: null };
    if (offered && place?.outcome === 'indexed') this.#index(record, offered, place.copies, at);
    return answer;
  }

  #describe(record: UrlRecord, visit: Visit, isPage: boolean): void {
    record.contentType = visit.contentType ?? null;
    record.bytes = visit.bytes ?? null;
    record.characters = visit.characters ?? null;
    record.etag = visit.etag ?? null;
    record.lastModified = visit.lastModified ?? null;
    record.target = null;
    record.redirects = 0;
    setFlag(record, Flag.shell, visit.signs?.shell);
    setFlag(record, Flag.processed, visit.page !== undefined || (!isPage && visit.conversions.length > 0));
    if (!isPage || visit.location) forgetValidators(record);
  }

  /** Whether a page would have a document of its own, and if so, which documents it would take the place of. */
  async #placeOf(
    record: UrlRecord,
    page: PageFacts,
    { fingerprint }: PageSigns,
    formerTarget: string | null,
    at: number,
  ): Promise<{ outcome: Outcome; target: string | null; original?: UrlRecord; copies: UrlRecord[] }> {
    const named = page.canonical === null ? null : urlKey(page.canonical);
    const target = named === record.key ? null : named;
    if (target !== null && (await yields(this.#commit, record, target, fingerprint)))
      return { outcome: 'canonical', target, copies: [] };
    const { original, copies } = await this.#duplicates.find(record, page, fingerprint, formerTarget, at);
    return original
      ? { outcome: 'duplicate', target: original.key, original, copies: [] }
      : { outcome: 'indexed', target, copies };
  }

  #index(record: UrlRecord, page: PageFacts, copies: UrlRecord[], at: number): void {
    const commit = this.#commit;
    if (record.documents && commit.rules.settings.onlyProcessIfNew) setFlag(record, Flag.processed, false);
    else if (!record.documents || record.contentHash !== page.contentHash) {
      commit.documents.set(record, [page.content], at);
      record.contentHash = page.contentHash;
    }
    this.#duplicates.file(record, copies);
  }
}
