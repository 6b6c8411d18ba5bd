import type { Param, Sql } from '../../db/database.js';
import {
  decodeFingerprint,
  type Hold,
  type HoldCause,
  holdOf,
  type Outcome,
  sitemapKey,
  type UrlRecord,
} from '../../model/index.js';
import { groupAnswers, groupBy, type HeldPage, SHORT, textChange, turnedToSameAnswer } from '../../policy/index.js';

type Row = Pick<
  UrlRecord,
  'id' | 'key' | 'outcome' | 'target' | 'documents' | 'fingerprint' | 'hold' | 'lane' | 'fetchedAt' | 'discoveredAt'
>;
const COLUMNS = 'id, key, outcome, target, documents, fingerprint, hold, lane, fetchedAt, discoveredAt';

export interface Held extends HeldPage {
  row: Row;
  hold: Hold;
  /** Another held page has the same answer. */
  hasTwin: boolean;
}

const BATCH = 5000;
const MAX_REDIRECTS_FOLLOWED = 10;
/** More documents than this that redirect to one page have not each moved to an address of their own. */
const MAX_SOURCES = 2;

async function selectIn(sql: Sql, condition: string, keys: string[]): Promise<Row[]> {
  const rows: Row[] = [];
  for (let at = 0; at < keys.length; at += BATCH)
    rows.push(...(await sql.all<Row>(`SELECT ${COLUMNS} FROM urls WHERE ${condition}`, keys.slice(at, at + BATCH))));
  return rows;
}

/** The page at which each held redirect ends, with the held pages that lead there. */
async function redirectEnds(sql: Sql, redirects: Held[]): Promise<Map<string, { end: Row; sources: Held[] }>> {
  const ends = new Map<string, { end: Row; sources: Held[] }>();
  let walks = redirects.map((source) => ({ source, key: source.row.target ?? '' }));
  for (let step = 0; walks.length && step < MAX_REDIRECTS_FOLLOWED; step++) {
    const rows = new Map(
      (await selectIn(sql, 'key IN ?', [...new Set(walks.map(({ key }) => key))])).map((row) => [row.key, row]),
    );
    walks = walks.filter((walk) => {
      const end = rows.get(walk.key);
      if (!end) return false;
      const leadsOn = end.target !== null && ['redirect', 'duplicate', 'canonical'].includes(end.outcome);
      if (leadsOn) walk.key = end.target ?? '';
      else if (ends.has(end.key)) ends.get(end.key)?.sources.push(walk.source);
      else ends.set(end.key, { end, sources: [walk.source] });
      return leadsOn;
    });
  }
  return ends;
}

const END_CAUSES: Partial<Record<Outcome, HoldCause>> = {
  'sign-in': 'denied',
  forbidden: 'denied',
  wall: 'wall',
  empty: 'wall',
  'server-error': 'wall',
  'soft-404': 'soft-404',
  'not-found': 'gone',
};

const FEWEST_ALIKE = 3;

/** Pages that have each lost a text of their own, and show one and the same new line, have met a wall. */
function markSharedNotices(pages: Held[]): void {
  const shrunk = pages.filter(({ cause }) => cause === 'rewrite' || cause === 'collapse');
  for (const [notice, sharing] of groupBy(shrunk, ({ hold }) => [...new Set(hold.lostText?.notices)])) {
    const losses = new Set(sharing.map(({ hold }) => hold.lostText?.lost)).size;
    for (const page of sharing) {
      if (losses >= FEWEST_ALIKE) Object.assign(page, { cause: 'same-answer', wall: `notice ${notice}` });
      else if (losses > 1) page.hasTwin = true;
    }
  }
}

/** On a host that answers 404 for what does not exist, a notice that a made-up URL gets too is a broken part of the site. */
async function markSoft404sOfHonestHost(sql: Sql, host: string, pages: Held[]): Promise<void> {
  const unexplained = pages.filter(({ cause, hold }) => cause === 'soft-404' && !hold.saysMissing);
  if (unexplained.length < FEWEST_ALIKE) return;
  const hasUrl = async (condition: string, ...params: Param[]): Promise<boolean> =>
    (await sql.all(`SELECT id FROM urls WHERE ${condition} AND hold IS NULL LIMIT 1`, ...params)).length > 0;
  // The trouble may have reached every missing URL by now, but their earlier visits are still on record.
  const once404 = `EXISTS (SELECT 1 FROM visits WHERE urlId = urls.id AND visits.outcome = 'not-found')`;
  const withOutcome = `outcome IN ? AND outcome NOT IN ('pending', 'indexed') AND host = ?`;
  const sitemaps = ['http', 'https'].map((scheme) => sitemapKey(`${scheme}://${host}/sitemap.xml`));
  const wasHonest =
    (await hasUrl(`key IN ? AND ${once404}`, sitemaps)) ||
    (await hasUrl(`${withOutcome} AND ${once404}`, ['not-found', 'soft-404'], host));
  if (!wasHonest || (await hasUrl(`${withOutcome} AND NOT ${once404}`, ['soft-404'], host))) return;
  for (const page of unexplained) Object.assign(page, { cause: 'same-answer', wall: 'soft-404' });
}

/** Reads the holds of a host, and works out what each amounts to beside the others. */
export async function readHeldPages(sql: Sql, host: string): Promise<Held[]> {
  const rows = await sql.all<Row>(`SELECT ${COLUMNS} FROM urls WHERE host = ? AND hold IS NOT NULL ORDER BY id`, host);
  const pages = rows.map((row): Held => {
    const hold = holdOf(row) as Hold;
    return { key: row.key, cause: hold.kind, hasDocument: row.documents > 0, hasTwin: false, row, hold };
  });
  const byKey = new Map(pages.map((page) => [page.key, page]));
  const ends = await redirectEnds(
    sql,
    pages.filter(({ cause }) => cause === 'redirect'),
  );

  const answers = pages.flatMap((page) => {
    if (page.hold.answer === null || page.cause === 'soft-404' || page.cause === 'denied' || page.cause === 'wall')
      return [];
    const old = page.hasDocument ? page.row.fingerprint : ends.get(page.key)?.sources[0]?.row.fingerprint;
    const item = {
      page,
      answer: decodeFingerprint(page.hold.answer),
      replaces: old ? decodeFingerprint(old) : undefined,
    };
    // A page that is only marked noindex still has its own text.
    return page.cause === 'gone' && item.replaces && textChange(item.replaces, item.answer) === 'edit' ? [] : item;
  });
  for (const group of groupAnswers(answers)) {
    const isWall = turnedToSameAnswer(group);
    for (const { page } of group) {
      page.hasTwin = group.length === 2 && group.some((one) => one.page.hasDocument);
      // Copies of a page that is indexed are duplicates, however many they are.
      if (isWall) page.wall = group[0]?.page.key ?? '';
      if (isWall && page.cause !== 'duplicate') page.cause = 'same-answer';
    }
  }

  // What was found to be a wall stays one for as long as the page shows it, however few others still do.
  for (const page of pages)
    if (page.hold.cause === 'same-answer' && page.hold.kind !== 'redirect') page.cause = 'same-answer';
  markSharedNotices(pages);
  await markSoft404sOfHonestHost(sql, host, pages);

  for (const { end, sources } of ends.values()) {
    const held = byKey.get(end.key);
    const isNotice =
      held?.cause === 'new-page' && held.hold.answer !== null && decodeFingerprint(held.hold.answer).words < SHORT;
    if (held && isNotice && sources.length > MAX_SOURCES) Object.assign(held, { cause: 'same-answer', wall: end.key });
    const heldCause = held?.cause;
    const isPage = end.outcome === 'indexed' || heldCause === 'new-page' || heldCause === 'rewrite';
    const moved = isPage && sources.length <= MAX_SOURCES;
    const cause = heldCause === 'same-answer' ? heldCause : (END_CAUSES[end.outcome] ?? (moved ? 'move' : 'redirect'));
    for (const source of sources) Object.assign(source, { cause }, !moved && { wall: held?.wall ?? end.key });
  }

  // A page that is gone has moved if its content has appeared under a new URL since it was last seen.
  const gone = pages
    .filter(({ hold, row }) => hold.kind === 'gone' && row.outcome === 'not-found')
    .map(({ key }) => key);
  for (const copy of await selectIn(sql, `target IN ? AND outcome || '' = 'duplicate'`, gone)) {
    const original = byKey.get(copy.target ?? '');
    if (original && copy.discoveredAt > (original.row.fetchedAt ?? 0)) original.cause = 'move';
  }
  return pages;
}

/** The new pages to which the given held pages redirect. */
export const targetsAmong = (pages: Held[], sources: Iterable<Held>): Held[] => {
  const targets = new Set([...sources].map(({ row }) => row.target));
  return pages.filter(({ key, hasDocument }) => !hasDocument && targets.has(key));
};
