import { realpath, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { SeedList } from '../app/index.js';
import { readSeedList, type SeedBatch } from '../crawl/index.js';
import { counted, JobError, UsageError } from '../model/index.js';
import { plain } from './terminal.js';

const MAX_PROBLEMS_SHOWN = 50;

/** Identifies one version of a file. A pipe has no versions, and neither has the path of an open descriptor. */
async function versionOf(file: string): Promise<string | undefined> {
  if (file === '-' || /^\/(dev\/(stdin$|fd\/)|proc\/)/.test(resolve(file))) return;
  const stats = await stat(file).catch(() => undefined);
  return stats?.isFile() ? `${stats.size} ${stats.mtimeMs}` : undefined;
}

/** Reads up to the first usable URL, so that a list with none is refused before anything is made. */
export async function openSeedList(file: string): Promise<SeedList> {
  const version = await versionOf(file);
  let skippedLines = 0;
  let endsMidLine = false;
  async function* usable(batches: AsyncIterable<SeedBatch>): AsyncGenerator<string[]> {
    for await (const batch of batches) {
      for (const { line, text, problem } of batch.problems) {
        if (++skippedLines <= MAX_PROBLEMS_SHOWN)
          console.error(plain(`seine: ${file}, line ${line} skipped (${text}): ${problem}`));
      }
      if (batch.urls.length) yield batch.urls;
    }
    if (skippedLines > MAX_PROBLEMS_SHOWN)
      console.error(`seine: ${file}: ${counted(skippedLines, 'line')} skipped in all.`);
  }
  const batches = usable(
    readSeedList(file, () => {
      endsMidLine = true;
    }),
  );
  const first = await batches.next();
  if (first.done) throw new UsageError(`${file} holds no usable URL. Put one on each line, or in one column.`, 'seeds');
  return {
    name: version ? await realpath(file) : '',
    batches: (async function* () {
      yield first.value;
      yield* batches;
    })(),
    flaws: async () => ({ skippedLines, endsMidLine, changedWhileRead: version !== (await versionOf(file)) }),
  };
}

export async function* untilStopped(
  file: string,
  batches: SeedList['batches'],
  signal: AbortSignal,
): SeedList['batches'] {
  for await (const batch of batches) {
    if (signal.aborted)
      throw new JobError('failed', `Stopped before the end of ${file}. Run the same command to read it all.`);
    yield batch;
  }
}

export const keptWarning = (file: string, { count, reason }: { count: number; reason: string }): string =>
  `seine: ${file} lacks ${counted(count, 'seed')} that it had. Nothing was withdrawn, because ${reason}. ` +
  'If the list is right, add --set seeds= to make its URLs the only seeds.';
