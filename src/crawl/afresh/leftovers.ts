import { type CommitBatch, hasLinks, LinkReader, pageAfter } from '../../catalog/index.js';
import { Flag, type Outcome, type UrlRecord } from '../../model/index.js';
import { incidentCounts } from '../incidents/incident-table.js';
import { Parents } from '../record/parents.js';
import { refusedByRule, settle } from '../record/settle.js';
import { markFound } from './marks.js';

/*
 * When a round that crawls afresh has nothing left to fetch, a URL that is still unfound may only be out of reach for
 * now, behind a page that the round could not read. The stage `keeping` queues each such URL, and the links of those may
 * find more. Only after a whole pass that has kept none does the stage `dropping` delete the rest.
 */

const PAGE = 2000;
/** The links of so many pages are unpacked at a time. */
const LINKED_PAGES = 200;
/** With these outcomes a URL's links have been read. */
const READ: readonly Outcome[] = [
  'indexed',
  'duplicate',
  'canonical',
  'repetitive',
  'noindex',
  'not-processed',
  'sitemap',
];
const GONE: readonly Outcome[] = ['not-found', 'soft-404', 'robots'];

const isLeftover = ({ flags, outcome }: UrlRecord): boolean => (flags & Flag.unfound) !== 0 && outcome !== 'unlinked';

/** A URL that is gone has no links, but only the review that deleted its document shows that this is no outage. */
const isSurelyGone = ({ outcome, flags, changedAt }: UrlRecord): boolean =>
  GONE.includes(outcome) && !(flags & Flag.seed) && (changedAt !== null || (flags & Flag.sitemap) !== 0);

/** Whether the round has learnt all that a URL leads to. */
async function linksAreKnown(commit: CommitBatch, parent: UrlRecord): Promise<boolean> {
  if (parent.flags & Flag.unfound || parent.outcome === 'deleted' || refusedByRule(parent)) return true;
  let at: UrlRecord | undefined = parent;
  for (let step = 0; at && step <= commit.rules.settings.maxRedirects; step++) {
    if (at.lane !== null || at.hold !== null || at.status === 304 || at.flags & (Flag.pushed | Flag.staged)) break;
    if (at.outcome !== 'redirect') return READ.includes(at.outcome) || isSurelyGone(at);
    at = at.target === null ? undefined : await commit.find(at.target);
  }
  return false;
}

/** Keeps the unfound URLs that these pages linked to when they were last read, if this round could not read them. */
async function keepStoredLinks(commit: CommitBatch, pages: UrlRecord[]): Promise<boolean> {
  const unread: number[] = [];
  for (const page of pages)
    if (hasLinks(page) && !(page.flags & Flag.pushed) && !(await linksAreKnown(commit, page))) unread.push(page.id);
  const reader = new LinkReader(commit.db);
  let kept = false;
  while (unread.length) {
    const keys = (await reader.of(unread.splice(0, LINKED_PAGES))).flatMap(({ links }) => links.map(({ key }) => key));
    await commit.load(keys);
    for (const record of keys.flatMap((key) => commit.get(key) ?? [])) {
      if (!isLeftover(record)) continue;
      markFound(commit, record);
      kept = true;
    }
  }
  return kept;
}

/** Those of the URLs' hosts that have an incident or have been given up on. */
async function troubledHosts(commit: CommitBatch, records: UrlRecord[]): Promise<Set<string>> {
  const names = [...new Set(records.map(({ host }) => host))];
  const incidents = commit.db.selectFrom('incidents').select('host').where('host', 'in', names);
  const troubled = incidentCounts(commit.state).incidents ? (await incidents.execute()).map(({ host }) => host) : [];
  await commit.hosts.load(names);
  for (const name of names) if ((await commit.host(name)).abandoned) troubled.push(name);
  return new Set(troubled);
}

/** Decides on the unfound URLs among the next page of records. A round that a limit has `cutShort` keeps them all. */
export async function judgeLeftovers(commit: CommitBatch, cutShort: boolean): Promise<void> {
  const { state } = commit;
  const { afresh } = state;
  if (!afresh) return;
  const page = await commit.select((urls) => pageAfter(urls, afresh.afterId, PAGE));
  if (await keepStoredLinks(commit, page)) afresh.kept = true;
  const records = page.filter(isLeftover);
  // The link table has no redirects, nor the links of a page that has turned into an error, so the parent is asked too.
  const parents = new Parents(commit);
  await parents.load(records.map(({ parentId }) => parentId));
  const troubled = await troubledHosts(commit, records);
  for (const record of records) {
    const parent = await parents.direct(record);
    if (record.outcome === 'deleted' || refusedByRule(record)) record.flags &= ~Flag.unfound;
    else if (cutShort || troubled.has(record.host) || (parent && !(await linksAreKnown(commit, parent)))) {
      markFound(commit, record);
      afresh.kept = true;
    } else if (afresh.stage === 'dropping') await settle(commit, record, 'unlinked', null);
  }
  await commit.flush();

  if (page.length === PAGE) afresh.afterId = page.at(-1)?.id ?? 0;
  else if (afresh.stage === 'dropping' && !afresh.kept) state.afresh = null;
  else state.afresh = { stage: afresh.kept ? 'keeping' : 'dropping', afterId: 0, kept: false };
}
