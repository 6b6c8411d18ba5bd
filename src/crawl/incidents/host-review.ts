import { type CommitBatch, HAS_DOCUMENT, keysUnder } from '../../catalog/index.js';
import {
  type Hold,
  type HoldStage,
  type HostRecord,
  INCIDENT_CAUSES,
  type Incident,
  type IncidentCause,
  isWall,
  Lane,
  OUTCOMES,
  pathStart,
  type UrlRecord,
  waitsADay,
} from '../../model/index.js';
import {
  byFolder,
  findIncidentPages,
  foldersOf,
  groupBy,
  isIncidentSize,
  MAX_DISAGREEMENTS,
  MAX_DOCUMENTS_PER_HELD_PAGE,
  MIN_IN_FOLDER,
  showsRealPage,
} from '../../policy/index.js';
import { fetchAgain } from '../record/settle.js';
import { CHECK_SIZE, CHECK_SIZE_AFTER_PASS, checkResult, pagesToCheck } from './health-checks.js';
import { type HeldRecord, readHeldPages, targetsAmong } from './held-pages.js';
import { replaceIncidents } from './incident-table.js';
import type { ReviewState } from './review-table.js';

/** How far a review may go. `count` only brings the incidents up to date, and fetches nothing. */
export type ReviewMode = 'count' | 'fetch' | 'fetch-as-enqueued';

const MAX_CHECKS = 200;
/** If every page of a host is held, this many are let through first, so that the others can be checked against them. */
const MAX_APPROVED_UNCHECKED = 3;
const BATCH_SIZE = 2000;

const folderOf = ({ key }: HeldRecord): string => foldersOf(key)[0] ?? '/';

/** Reviews all the holds of a host. It finds the incidents among them, and moves the others towards taking effect. */
export class HostReview {
  readonly #commit: CommitBatch;
  readonly #host: HostRecord;
  readonly #saved: ReviewState;
  readonly #mode: ReviewMode;
  readonly #stages = new Map<HeldRecord, HoldStage>();
  readonly #toFetch = new Set<HeldRecord>();
  #pages: HeldRecord[] = [];

  constructor(commit: CommitBatch, host: HostRecord, saved: ReviewState, mode: ReviewMode) {
    this.#commit = commit;
    this.#host = { ...host };
    this.#saved = saved;
    this.#mode = mode;
  }

  /** Returns whether any hold still awaits a decision. The commit batch must have been flushed. */
  async run(): Promise<boolean> {
    const { db, state, now } = this.#commit;
    const pages = await readHeldPages(db, this.#host.name);
    this.#pages = pages;
    const members = await this.#findMembers();
    const isDown = this.#host.health !== 'ok' && this.#host.abandoned === 1;
    if (this.#mode !== 'count' && !isDown) await this.#decideOthers(members);
    for (const page of [...members, ...targetsAmong(pages, members)]) this.#stages.set(page, 'incident');

    const incidents = await this.#describe([...members], isDown);
    await replaceIncidents(db, state, this.#host.name, incidents);
    this.#saved.members = pages.filter((page) => this.#stageOf(page) === 'incident').length;
    this.#saved.notBefore = now + pages.length / 10;
    await this.#write();
    return pages.some((page) => this.#isUndecided(page));
  }

  #stageOf(page: HeldRecord): HoldStage {
    return this.#stages.get(page) ?? page.hold.stage;
  }

  #isUndecided(page: HeldRecord): boolean {
    return page.cause !== 'failure' && ['new', 'checking'].includes(this.#stageOf(page));
  }

  async #findMembers(): Promise<Set<HeldRecord>> {
    // Pages that the operator has released are left out.
    const pages = this.#pages.filter(({ hold, row }) => hold.stage !== 'approved' || row.lane === null);
    const members = findIncidentPages(pages, await this.#countDocuments(pages));
    const former = pages.filter(({ hold }) => hold.stage === 'incident');
    if (former.length >= this.#saved.members) {
      // An incident that health checks found may be too small a share of its site to be counted, so it is kept.
      const troubles = new Set(former.map((page) => `${page.cause} ${folderOf(page)}`));
      for (const page of pages)
        if (!showsRealPage(page.cause) && troubles.has(`${page.cause} ${folderOf(page)}`)) members.add(page);
    }
    // A page that has left an incident is fetched again, because its answer from then is out of date.
    const joined = new Set(targetsAmong(pages, members));
    for (const page of former.filter((one) => !members.has(one) && !joined.has(one))) {
      // A wall stays held even when few pages show it, since a site may keep its maintenance page afterwards.
      const wasWall = isWall(page.hold.cause);
      this.#stages.set(page, wasWall ? 'kept' : page.cause === 'failure' ? 'new' : 'outdated');
      if (page.row.lane === null) this.#toFetch.add(page);
    }
    return members;
  }

  async #countDocuments(pages: HeldRecord[]): Promise<Map<string, number>> {
    const { name, documents } = this.#host;
    const counts = new Map([['/', documents]]);
    for (const [folder, held] of byFolder(pages)) {
      if (folder === '/' || held.filter(({ cause }) => !showsRealPage(cause)).length < MIN_IN_FOLDER) continue;
      const { db } = this.#commit;
      const indexed = db.selectFrom('urls').select('id').where(keysUnder(name, folder)).where(HAS_DOCUMENT);
      counts.set(folder, await db.count(indexed.limit(held.length * MAX_DOCUMENTS_PER_HELD_PAGE + 1)));
    }
    return counts;
  }

  /** Has each folder with holds checked, and approves the holds of those that prove healthy. */
  async #decideOthers(members: Set<HeldRecord>): Promise<void> {
    const commit = this.#commit;
    const joined = new Set(targetsAmong(this.#pages, members));
    const open = this.#pages.filter((page) => this.#isUndecided(page) && !members.has(page) && !joined.has(page));
    const heldById = new Map(this.#pages.map((page) => [page.row.id, page]));
    const { checks } = this.#saved;
    this.#saved.checks = {};
    let asked = 0;
    for (const [folder, pages] of groupBy(open, (page) => [folderOf(page)])) {
      const check = checks[folder];
      const result = check && (await checkResult(commit, check, heldById));
      if (check && result?.state === 'waiting') this.#saved.checks[folder] = check;
      if (result?.state === 'failing') for (const page of pages) if (!showsRealPage(page.cause)) members.add(page);
      if (result?.state === 'healthy')
        for (const page of pages) if (page.hold.stage === 'checking' || showsRealPage(page.cause)) this.#approve(page);
      const waiting = pages.filter((page) => this.#isUndecided(page) && !members.has(page));
      if (!waiting[0] || result?.state === 'waiting' || asked++ >= MAX_CHECKS) continue;

      const passed = commit.state.round.endedAt === null && this.#host.pass === 0;
      const few = passed || waiting.every(({ cause }) => showsRealPage(cause));
      const count =
        check && result?.state === 'again' ? 2 * check.ids.length : few ? CHECK_SIZE_AFTER_PASS : CHECK_SIZE;
      const known = await pagesToCheck(commit, this.#host.name, waiting[0].key, count);
      if (!known.length) {
        const rest = open.filter((page) => this.#isUndecided(page) && !members.has(page));
        this.#approveWithoutCheck(members.size ? rest.filter(({ cause }) => showsRealPage(cause)) : rest);
        return;
      }
      for (const record of known) this.#fetch(record);
      for (const page of waiting) this.#stages.set(page, 'checking');
      this.#saved.checks[folder] = {
        ids: known.map(({ id }) => id),
        visits: known.map(({ visits }) => visits),
        failed: result?.state === 'again' ? result.failed : 0,
      };
    }
  }

  /** Every document of the host is held, and these are in no incident. So they have been rewritten or have moved. */
  #approveWithoutCheck(pages: HeldRecord[]): void {
    if (
      this.#pages.some(
        (page) => this.#stageOf(page) === 'approved' && (page.row.lane !== null || this.#toFetch.has(page)),
      )
    )
      return;
    const own = pages
      .filter(({ cause, sharesAnswer }) => showsRealPage(cause) && !sharesAnswer)
      .sort((a, b) => a.hold.since - b.hold.since);
    const first = own.length ? own.slice(0, MAX_APPROVED_UNCHECKED) : pages;
    for (const page of [...first, ...targetsAmong(pages, first)]) this.#approve(page);
  }

  #approve(page: HeldRecord): void {
    this.#stages.set(page, isWall(page.cause) ? 'kept' : 'approved');
    const confirmsNow = !isWall(page.cause) && !waitsADay({ ...page.hold, cause: page.cause });
    if (confirmsNow && page.hold.disagreements <= MAX_DISAGREEMENTS) this.#toFetch.add(page);
  }

  #fetch(record: UrlRecord): void {
    if (this.#mode === 'fetch-as-enqueued') this.#commit.queue(record, Lane.enqueued);
    else fetchAgain(this.#commit, record, -1);
  }

  /** One incident for each cause. The few pages with another cause are counted with the largest. */
  async #describe(members: HeldRecord[], isDown: boolean): Promise<Incident[]> {
    const { name, pending, documents, reason } = this.#host;
    const commit = this.#commit;
    const held = members.filter(({ hasDocument }) => hasDocument);
    const groups = [...groupBy(held, ({ cause }) => [cause])].sort(([, a], [, b]) => b.length - a.length);
    const named = groups.filter(
      ([cause], i) => isIncidentCause(cause) && (i === 0 || (groups[i]?.[1].length ?? 0) >= MIN_IN_FOLDER),
    );
    const others = held.filter(({ cause }) => !named.some(([one]) => one === cause));
    const incidents: Incident[] = [];
    for (const [cause, own] of named) {
      const pages = incidents.length ? own : [...own, ...others];
      const sample = (await commit.find(own[0]?.key ?? '')) as UrlRecord;
      const target = sample.outcome === 'redirect' ? ` to ${sample.target}` : '';
      incidents.push({
        host: name,
        cause: cause as IncidentCause,
        folder: commonFolder(pages.map(({ key }) => key)),
        since: pages.reduce((first, { hold }) => Math.min(first, hold.since), Number.POSITIVE_INFINITY),
        pages: pages.length,
        sampleUrl: sample.url,
        detail: target ? `it redirects${target}` : (sample.detail ?? OUTCOMES[sample.outcome].label),
      });
    }

    // A host that has been given up on has its pages still in the queue, so most of them have no hold to be counted by.
    const failing = this.#pages.filter(({ cause, row }) => cause === 'failure' && row.lane === null);
    const unreached = Math.min(documents, pending + failing.length);
    if (!isDown || !isIncidentSize('failure', unreached, documents, true)) return incidents;
    const [sample] = await commit.select((urls) =>
      urls.where('host', '=', name).where('lane', 'is not', null).where(HAS_DOCUMENT).limit(1),
    );
    if (!sample) return incidents;
    const since = failing.reduce((first, { hold }) => Math.min(first, hold.since), commit.now);
    const down: Incident = {
      host: name,
      cause: 'down',
      folder: `${new URL(sample.key).origin}/`,
      since,
      pages: unreached,
      sampleUrl: sample.url,
      detail: reason ?? 'the host does not answer',
    };
    return [...incidents.filter(({ cause }) => cause !== 'failure'), down];
  }

  async #write(): Promise<void> {
    const commit = this.#commit;
    const changed = this.#pages.filter(
      (page) => this.#stageOf(page) !== page.hold.stage || page.cause !== page.hold.cause || this.#toFetch.has(page),
    );
    for (let at = 0; at < changed.length; at += BATCH_SIZE) {
      const batch = changed.slice(at, at + BATCH_SIZE);
      await commit.load(batch.map(({ key }) => key));
      for (const page of batch) {
        const record = commit.get(page.key) as UrlRecord;
        record.hold = JSON.stringify({ ...page.hold, cause: page.cause, stage: this.#stageOf(page) } satisfies Hold);
        if (this.#toFetch.has(page)) this.#fetch(record);
      }
      await commit.flush();
    }
    await commit.flush();
  }
}

const isIncidentCause = (cause: string): boolean => (INCIDENT_CAUSES as readonly string[]).includes(cause);

/** The URL of the deepest folder that holds all of these keys. */
function commonFolder([first = '', ...others]: string[]): string {
  const { origin } = new URL(first);
  const shared = foldersOf(first.replace(/\/$/, '/.')).find((folder) =>
    others.every((key) => key.startsWith(folder, pathStart(key))),
  );
  return origin + (shared ?? '/');
}
