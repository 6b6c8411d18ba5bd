import { basename, dirname, resolve } from 'node:path';
import { isMissing } from '../app/index.js';
import { type CrawlEvent, counted, JobError } from '../model/index.js';
import { withCollection } from './location.js';
import { givenSettings, type SettingsFlags } from './settings-flags.js';
import { interruption, plain, write } from './terminal.js';
import { statisticsLine, traceLines } from './trace.js';

export async function fetchPending(dir: string, flags: SettingsFlags & { verbose?: boolean }): Promise<void> {
  const [file, assigned] = await givenSettings(flags);
  const folder = resolve(dir);
  await withCollection({ data: dirname(folder), collection: basename(folder) }, async (collection) => {
    let { settings } = await collection.configuration();
    const prepare = async (): Promise<void> => {
      settings = await collection.configure({ ...file, ...assigned }, 'operator', true);
      if (flags.verbose) settings = { ...settings, traceLong: true, traceSuccess: true, traceNotFound: true };
    };
    let visits = 0;
    let statisticsAt = performance.now();
    collection.events.on('event', (event: CrawlEvent) => {
      const lines = event.type === 'notice' ? [event.message] : traceLines(event, settings);
      if (event.type === 'visit') visits++;
      if (event.type === 'commit' && performance.now() - statisticsAt >= settings.statsInterval) {
        statisticsAt = performance.now();
        lines.push(statisticsLine(event, settings.traceLong));
      }
      for (const line of lines) console.error(plain(line));
    });
    await (await collection.start({ begin: 'pending', prepare, signal: interruption() })).done;
    const status = await collection.status();
    await write(
      `${counted(visits, 'URL')} visited; ${counted(status['n-pending'], 'URL')} pending for the next fetch.\n`,
    );
  }).catch((error: unknown) => {
    if (!isMissing(error)) throw error;
    throw new JobError(
      'not-found',
      `${dir} holds no collection. Name a collection's own folder, such as seine-data/default.`,
    );
  });
}
