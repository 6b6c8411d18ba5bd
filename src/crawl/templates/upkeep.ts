import { sql } from 'kysely';
import { type CommitBatch, sectionedContentOf, withinSize } from '../../catalog/index.js';
import { decodeEdges, docId, Lane, withBody } from '../../model/index.js';
import { findTemplate, openLanes, templateBlocks } from '../../policy/index.js';
import { hasForwardedLinks } from '../frontier/forwarding.js';
import { anyWork } from '../frontier/leases.js';
import type { SyncRequest } from '../frontier/sync.js';
import { cut, restore } from './cuts.js';
import { droppedLines } from './page-writes.js';
import {
  Due,
  FIRST_GUESS_PAGES,
  hashesIn,
  PAGES,
  type PageRow,
  TEMPLATES,
  type TemplateRow,
  templateState,
} from './tables.js';

/*
 * Finds each host's template, and mends the documents that were stored under another.
 *
 * When a crawl ends, a template is a function of the host's pages and of the template that the last whole crawl left.
 * The sample is chosen by URL, and the guesses that are made on the way count for nothing. So the documents do not
 * depend on the order of the crawl, or on where it was interrupted.
 */

const SAMPLE_SIZE = 128;
/** A commit reads about this many rows of pages, so that none is long. */
const ROWS_PER_COMMIT = 1000;
const ROWS_PER_STEP = 200;
const HOSTS_PER_COMMIT = 50;

/** Returns the number of rows that it read. */
async function learn(commit: CommitBatch, template: TemplateRow, quiet: boolean): Promise<number> {
  const { db, state } = commit;
  const rows = await db
    .selectFrom('template_pages')
    .select(['rank', 'edges'])
    .select((eb) => eb.selectFrom('urls').select('language').whereRef('urls.id', '=', 'urlId').as('language'))
    .where('host', '=', template.host)
    .orderBy('rank')
    .limit(SAMPLE_SIZE)
    .execute();
  const sample = rows.map(({ edges, language }) => ({ blocks: decodeEdges(edges), language }));
  const blocks = JSON.stringify(findTemplate(sample, hashesIn(template.settled)));
  if (blocks !== template.blocks) {
    Object.assign(template, { blocks, mendedThrough: -1 });
    templateState(state).anyDropped = true;
  }
  template.lastRank = rows[SAMPLE_SIZE - 1]?.rank ?? null;
  // A sample is renewed as its host doubles, so the guesses cost little however large the host grows.
  template.changesLeft = rows.length < FIRST_GUESS_PAGES ? FIRST_GUESS_PAGES : SAMPLE_SIZE;
  template.isFinal = Number(quiet);
  if (quiet) {
    const { pending, revisit } = await commit.host(template.host);
    if (pending === revisit) template.settled = blocks;
  }
  return rows.length;
}

/** Mends the next few documents of a host from their stored text. Returns the number of rows that it read. */
async function mend(commit: CommitBatch, template: TemplateRow, after: number): Promise<number> {
  const { db, documents } = commit;
  const hashes = hashesIn(template.blocks);
  const rows = await db
    .selectFrom('template_pages')
    .selectAll()
    .select((eb) => eb.selectFrom('urls').select('key').whereRef('urls.id', '=', 'urlId').as('key'))
    .where('host', '=', template.host)
    .where('rank', '>', after)
    .orderBy('rank')
    .limit(ROWS_PER_STEP)
    .execute();
  const stale = rows.flatMap(({ key, ...page }) => {
    const blocks = decodeEdges(page.edges);
    const dropped = templateBlocks(blocks, hashes);
    return key === null || droppedLines(dropped) === page.dropped ? [] : { id: docId(key), page, blocks, dropped };
  });
  const ofPages = (pages: { id: string }[]) =>
    db.selectFrom('documents').where(
      'id',
      'in',
      pages.map(({ id }) => id),
    );
  const sizes = new Map((await ofPages(stale).select(['id', 'size']).execute()).map(({ id, size }) => [id, size]));
  const taken = withinSize(stale.map((each) => ({ ...each, size: sizes.get(each.id) ?? null })));
  const stored = new Map((await ofPages(taken).selectAll().execute()).map((row) => [row.id, withBody(row)]));
  const mended: PageRow[] = [];
  for (const { id, page, blocks, dropped } of taken) {
    const row = stored.get(id);
    if (!row) continue;
    const { body, removed } = cut(restore(sectionedContentOf(row), page.removed), blocks, dropped);
    if (body.markdown !== row.markdown) documents.amend(row, body);
    mended.push({ ...page, removed, dropped: droppedLines(dropped) });
  }
  await db.put(PAGES, mended);
  // Another worker may be deleting one of them as a duplicate.
  if (mended.length) commit.side?.reliesOn(sql`id = ANY(${mended.map(({ urlId }) => urlId)})`);
  await commit.flush();
  const last = taken.length < stale.length ? taken.at(-1)?.page : rows[ROWS_PER_STEP - 1];
  template.mendedThrough = last?.rank ?? null;
  // Writing a document again costs far more than reading its row.
  return rows.length + taken.length * 4;
}

/** No page is left that could still change a sample, apart from revisits. */
async function isQuiet(commit: CommitBatch, { idle, enqueuedOnly }: SyncRequest): Promise<boolean> {
  const { state, rules } = commit;
  const queued = state.lanes[Lane.forced] + state.lanes[Lane.enqueued] + state.lanes[Lane.pass];
  if (!queued && !hasForwardedLinks(state)) return true;
  return idle && !(await anyWork(commit, openLanes(state, rules.settings, enqueuedOnly)));
}

/** Does a part of what is due. Call it after a flush. Returns true if the crawl must not end yet, because there is more. */
export async function keepTemplates(commit: CommitBatch, request: SyncRequest): Promise<boolean> {
  const { db, state, side } = commit;
  const summary = templateState(state);
  if (!summary.due) return false;
  const quiet = await isQuiet(commit, request);
  if (!quiet && summary.due < Due.now) return false;
  const waiting = db.selectFrom('templates').where('due', 'is not', null);
  const templates = await waiting
    .selectAll()
    .where('due', '>=', quiet ? Due.whenQuiet : Due.now)
    // No document of a host changes during its incident.
    .where('host', 'not in', db.selectFrom('incidents').select('host'))
    // While the crawl goes on, each worker looks after its own hosts.
    .$if(side !== undefined && !quiet, (due) =>
      due.where('host', 'in', db.selectFrom('hosts').select('name').where('owner', '=', request.worker.id)),
    )
    .limit(HOSTS_PER_COMMIT)
    .execute();
  await commit.requireOwner(templates.map(({ host }) => host));
  let rows = 0;
  for (const template of templates) {
    if (rows >= ROWS_PER_COMMIT) break;
    if (template.changesLeft <= 0 || (quiet && !template.isFinal)) rows += await learn(commit, template, quiet);
    while (template.mendedThrough !== null && rows < ROWS_PER_COMMIT)
      rows += await mend(commit, template, template.mendedThrough);
    template.due = template.mendedThrough !== null ? Due.now : template.isFinal ? null : Due.whenQuiet;
  }
  await db.put(TEMPLATES, templates);
  const more = templates.length === HOSTS_PER_COMMIT || rows >= ROWS_PER_COMMIT;
  if (!more) summary.due = (await db.exists(waiting.select('host'))) ? Due.whenQuiet : 0;
  return more;
}
