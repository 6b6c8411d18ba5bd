import type { Cell } from '../../files/index.js';
import { docId, Flag, mapBatches, OUTCOMES, UsageError } from '../../model/index.js';
import type { CatalogReports, ReportRow } from '../reports.js';
import { isoTime, reasonOf } from './view.js';

const BATCH_SIZE = 1000;

/** Names a document apart from any server's address. Its last part is the document's `id`. */
export const documentUri = (collection: string, id: string): string => `seine://${collection}/${id}`;

/** Whether the URL was requested in the row's round. If not, the row may still hold the facts of an earlier round. */
const requested = ({ outcome, tries }: ReportRow): boolean =>
  tries > 0 && outcome !== 'pending' && OUTCOMES[outcome].group !== 'refused';

function crawled(row: ReportRow): boolean {
  const { status, outcome, flags } = row;
  if (outcome === 'deleted' || outcome === 'unwanted-type' || outcome === 'redirect') return false;
  return Boolean(flags & Flag.pushed) || (requested(row) && status !== null && (status < 300 || status === 304));
}

const processed = (row: ReportRow): boolean => crawled(row) && Boolean(row.flags & Flag.processed);

function crawlStatus(row: ReportRow): string {
  if (row.outcome === 'indexed' && row.flags & Flag.skipped)
    return "Not requested: its sitemap's lastmod has not changed";
  return crawled(row) ? 'Success' : reasonOf(row);
}

function processResponse(row: ReportRow): string | null {
  if (!crawled(row)) return null;
  if (row.outcome !== 'indexed') return reasonOf(row);
  if (!processed(row)) return row.status === 304 ? 'Not modified' : 'Already processed';
  return row.detail ? `Success (${row.detail})` : 'Success';
}

/** Diffbot's columns, in its order. */
const COLUMNS: Record<string, (row: ReportRow, collection: string) => Cell> = {
  URL: ({ url }) => url,
  'Doc ID': ({ key }) => docId(key),
  'URL Discovered Time': ({ discoveredAt }) => isoTime(discoveredAt),
  'Crawled Time': (row) => (requested(row) || row.flags & Flag.pushed ? isoTime(row.visitedAt) : null),
  'Content Length': (row) => (crawled(row) ? row.characters : null),
  'Duplicate Of': ({ outcome, target }) => (outcome === 'duplicate' && target ? docId(target) : null),
  Redirects: ({ outcome, redirects }) => (outcome === 'redirect' ? redirects : 0),
  'Redirected To': ({ redirectedTo }) => redirectedTo ?? null,
  'Robots.txt Crawl Delay (ms)': ({ crawlDelay }) => crawlDelay,
  'Crawl Round': ({ round }) => round,
  'Crawl Try #': (row) => (requested(row) ? row.tries : 0),
  'Hop Count': ({ hops }) => hops,
  'Crawl Status': crawlStatus,
  'Diffbot URI': ({ documents, key }, collection) => (documents ? documentUri(collection, docId(key)) : null),
  'Process Attempted': (row) => (processed(row) ? 'Yes' : 'No'),
  'Process Response': processResponse,
  'Proxy Used': (row) => (requested(row) && row.flags & Flag.proxied ? 'Yes' : 'No'),
};

/** Rows of the URL report as CSV, in pieces. */
export async function* reportCsv(collection: string, batches: AsyncIterable<ReportRow[]>): AsyncGenerator<string> {
  const { csvLines } = await import('../../files/index.js');
  const cells = (row: ReportRow): Cell[] => Object.values(COLUMNS).map((cell) => cell(row, collection));
  yield* csvLines(Object.keys(COLUMNS), mapBatches(batches, cells));
}

/** The report's rows in batches. Without `round`, they are those of every round that is kept. */
export async function reportRows(reports: CatalogReports, keepRounds: number, round?: number) {
  const state = await reports.state();
  const last = state.round.number;
  const first = Math.max(1, last - keepRounds + 1);
  if (round !== undefined && (round < first || round > last)) {
    const kept = first === last ? `only round ${last}` : `rounds ${first} to ${last}`;
    throw new UsageError(`There is no round ${round} in the report, which holds ${kept}.`, 'round');
  }
  async function* batches(): AsyncGenerator<ReportRow[]> {
    for (let number = round ?? first; number <= (round ?? last); number++)
      for (let after = 0; after < state.last.url; after += BATCH_SIZE)
        yield reports.report(number, after, after + BATCH_SIZE);
  }
  return batches();
}

export async function* urlReport(reports: CatalogReports, collection: string, keepRounds: number, round?: number) {
  yield* reportCsv(collection, await reportRows(reports, keepRounds, round));
}

/** The rows of the URLs that were visited last, the latest first. */
export async function* latestReportRows(reports: CatalogReports, limit: number): AsyncGenerator<ReportRow[]> {
  const rows = await reports.latestReport(limit);
  for (let at = 0; at < rows.length; at += BATCH_SIZE) yield rows.slice(at, at + BATCH_SIZE);
}
