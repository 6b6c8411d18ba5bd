import type { CrawlState } from '../model/crawl-state.js';
import { JobError } from '../model/errors.js';
import type { Collection } from './collection.js';
import type { RunResult } from './crawler.js';

/* What makes a run that came to its end a failed job all the same. */

const SEEDS_SHOWN = 5;

async function causeOf(collection: Collection, url: string): Promise<string> {
  return `  ${url}\n    ${(await collection.explain(url)).explanation.replace(/ It is a seed\./, '')}`;
}

/** Fails the job if a seed that replaces others gave no page, unless a limit kept it from being tried. */
async function checkReplacements(collection: Collection, { awaitedSeeds, complete }: CrawlState): Promise<void> {
  const limited = complete === 'urls-limit' || complete === 'docs-limit';
  const causes: string[] = [];
  for (const key of awaitedSeeds) {
    const { record, targets } = await collection.store.reports.facts(key);
    if (record && !(limited && [record, ...targets].some(({ lane }) => lane !== null)))
      causes.push(await causeOf(collection, record.url));
  }
  if (!causes.length) return;
  throw new JobError(
    'failed',
    `A new seed could not be crawled, so the seeds that it replaces keep their pages.\n${causes.join('\n')}\n` +
      'Correct it or take it out of the seeds. If it is right and its site has been mended, refresh the crawl.',
  );
}

/** Fails the job if a replacement seed or the whole round delivered no page, and says what became of the seeds. */
export async function checkSeeds(collection: Collection): Promise<void> {
  const state = await collection.state();
  await checkReplacements(collection, state);
  if (state.round.pages) return;
  const seeds = (await collection.store.reports.seeds(SEEDS_SHOWN + 1)).filter(({ parentId }) => parentId === null);
  if (!seeds.length || seeds.some(({ outcome, lane }) => outcome === 'indexed' && lane === null)) return;
  const causes = await Promise.all(seeds.slice(0, SEEDS_SHOWN).map(({ url }) => causeOf(collection, url)));
  throw new JobError(
    'failed',
    `No seed could be crawled.\n${causes.join('\n')}${seeds.length > SEEDS_SHOWN ? '\n  seine urls lists the others.' : ''}`,
  );
}

export function checkDelivered({ end, undelivered }: RunResult): void {
  if ((end !== 'finished' && end !== 'time-limit') || !undelivered.length) return;
  const lines = undelivered.map(({ name, error }) => `${name} has not had everything: ${error}`);
  throw new JobError('failed', `${lines.join('\n')}\nNothing is lost: the next run sends the rest.`);
}
