import { type EnqueueFlags, enqueueCommand } from '../enqueue/index.js';
import { commandLine, type LocationFlags, withCollection } from './location.js';
import { interruption, write } from './terminal.js';

export const enqueue = (urls: string[], flags: LocationFlags & EnqueueFlags): Promise<void> =>
  enqueueCommand(urls, flags, {
    withCollection: (work) => withCollection(flags, work, true),
    write,
    interruption,
    crawlCommand: commandLine(flags, 'crawl'),
  });
