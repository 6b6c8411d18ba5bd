import { type CommitBatch, keysUnder } from '../../catalog/index.js';
import { Flag, Lane, OUTCOMES, outcomesOf, type UrlRecord, type Verdict, type Visit } from '../../model/index.js';
import { isRedirect } from '../../policy/index.js';
import { forgetValidators, refusedByRule } from '../record/settle.js';

/* The limits for one host. They are counted when they are needed, so a crawl without them pays nothing. */

/** What the transaction has added so far to the host's records of one kind. */
function addedOn(commit: CommitBatch, host: string, count: (record: UrlRecord) => number): number {
  let added = 0;
  for (const { row, before } of commit.tracked())
    if (row.host === host) added += count(row) - (before ? count(before) : 0);
  return added;
}

type Input = Pick<UrlRecord, 'outcome' | 'lane' | 'status'>;

/** A redirect leaves its place to its target. The status shows one before the visit has its outcome. */
const takesPlace = ({ outcome, lane, status }: Input): boolean =>
  (outcome === 'pending' ? lane !== null : OUTCOMES[outcome].group !== 'refused') && !isRedirect(status ?? 0);

async function takenOn(commit: CommitBatch, host: string): Promise<number> {
  const stored = await commit.db
    .selectFrom('urls')
    .select(({ fn }) => ['outcome', 'lane', 'status', fn.countAll<number>().as('count')])
    .where(keysUnder(host, '/'))
    .where('outcome', 'not in', outcomesOf('refused'))
    .groupBy(['outcome', 'lane', 'status'])
    .execute();
  const added = addedOn(commit, host, (record) => Number(!(record.flags & Flag.sitemap) && takesPlace(record)));
  return stored.filter(takesPlace).reduce((sum, { count }) => sum + count, added);
}

/** Returns a function that counts one of `records` against `maxInputUrlsPerHost`, or gives the refusal. */
export async function hostInputCounter(commit: CommitBatch, records: UrlRecord[], lane: Lane) {
  const limit = commit.rules.settings.maxInputUrlsPerHost;
  if (limit === null || lane === Lane.forced) return;
  const taken = new Map<string, number>();
  const waiting = records.filter((record) => record.outcome === 'pending' || refusedByRule(record));
  for (const { host } of waiting) if (!taken.has(host)) taken.set(host, await takenOn(commit, host));
  return ({ host, flags }: UrlRecord): Verdict | undefined => {
    if (flags & Flag.sitemap) return;
    const count = taken.get(host) ?? 0;
    if (count >= limit) return { outcome: 'input-limit', detail: `maxInputUrlsPerHost is ${limit}` };
    taken.set(host, count + 1);
  };
}

/** Takes the content from a visit that would give its host more than `maxDocumentsPerHost` documents. */
export async function limitHostDocuments(commit: CommitBatch, record: UrlRecord, visit: Visit): Promise<void> {
  const limit = commit.rules.settings.maxDocumentsPerHost;
  if (limit === null || !visit.page || record.documents) return;
  const stored = (await commit.host(record.host)).documents;
  if (stored + addedOn(commit, record.host, ({ documents }) => documents) < limit) return;
  delete visit.page;
  // The same reply may find room at a later visit.
  forgetValidators(visit);
  visit.outcome = 'not-processed';
  visit.detail = `maxDocumentsPerHost is ${limit}`;
}
