import { jsonLines } from '../files/index.js';

import { type LocationFlags, withCollection } from './location.js';
import { plain, printJson, styled, table, write, writeAll } from './terminal.js';

export const changes = (flags: LocationFlags & { after?: string; passages?: boolean }): Promise<void> =>
  withCollection(flags, (collection) =>
    writeAll(
      flags.passages ? jsonLines(collection.passageChanges(flags.after)) : jsonLines(collection.changes(flags.after)),
    ),
  );

export const report = (flags: LocationFlags & { round?: number }): Promise<void> =>
  withCollection(flags, (collection) => writeAll(collection.report({ round: flags.round })));

export const explain = (url: string, flags: LocationFlags & { json?: boolean }): Promise<void> =>
  withCollection(flags, async (collection) => {
    const found = await collection.explain(url);
    if (flags.json) return printJson(found);
    let text = `${styled('bold', plain(found.url))}\n${plain(found.explanation)}\n`;
    if (found.path.length > 1) text += `\nPath:\n${table(found.path.map((step) => [step]))}`;
    const visits = found.visits.map(({ at, round, status, reason, changed, tries }) => [
      at ?? '',
      `round ${round}`,
      String(status ?? '-'),
      `${reason}${changed ? ', document written' : ''}${tries > 1 ? `, after ${tries} tries` : ''}`,
    ]);
    if (visits.length) text += `\nVisits:\n${table(visits)}`;
    if (found.queued) text += '\nNext visit: it is queued.\n';
    else if (found.nextVisit) text += `\nNext visit: the next round, or ${found.nextVisit} if the crawler stays up.\n`;
    await write(text);
  });
