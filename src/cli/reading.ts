import { jsonLines } from '../files/index.js';
import { counted, type SearchHit } from '../model/index.js';
import { type LocationFlags, withCollection } from './location.js';
import { plain, printJson, styled, table, write, writeAll } from './terminal.js';

function marked({ snippet, highlights }: SearchHit): string {
  const text = plain(snippet);
  const pieces = highlights.map(
    ([start, end], i) => text.slice(highlights[i - 1]?.[1] ?? 0, start) + styled('bold', text.slice(start, end)),
  );
  return pieces.join('') + text.slice(highlights.at(-1)?.[1] ?? 0);
}

export const search = (query: string, flags: LocationFlags & { json?: boolean; limit: number }): Promise<void> =>
  withCollection(flags, async (collection) => {
    const result = await collection.search(query, flags);
    if (flags.json) return printJson(result);
    const hits = result.hits.map(
      (hit, i) =>
        `${i + 1}. ${styled('bold', plain(hit.title || hit.url))}\n   ${styled('cyan', plain(hit.url))}\n   ${marked(hit)}\n\n`,
    );
    const shown = result.total > result.hits.length ? `; --limit shows more than these ${result.hits.length}` : '';
    await write(
      `${hits.join('')}${result.total ? `${counted(result.total, 'page matches', 'pages match')}${shown}.` : 'No page matches.'}\n`,
    );
  });

export const changes = (flags: LocationFlags & { after?: string }): Promise<void> =>
  withCollection(flags, (collection) => writeAll(jsonLines(collection.changes(flags.after))));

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
