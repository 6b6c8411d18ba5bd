import { jsonLines } from '../files/index.js';
import { counted, type SearchHit, type SearchOptions, type Snippet } from '../model/index.js';
import { type LocationFlags, withCollection } from './location.js';
import { plain, printJson, styled, table, write, writeAll } from './terminal.js';

function marked({ snippet, highlights }: Snippet): string {
  const text = plain(snippet);
  const pieces = highlights.map(
    ([start, end], i) => text.slice(highlights[i - 1]?.[1] ?? 0, start) + styled('bold', text.slice(start, end)),
  );
  return pieces.join('') + text.slice(highlights.at(-1)?.[1] ?? 0);
}

function hitLines(hit: SearchHit, rank: number): string {
  const { title, url, link, headings, sections } = hit;
  const path = [title || url, ...headings.filter((heading, at) => at > 0 || !title.includes(heading))].join(' › ');
  const others = sections.map(
    (section) => `   - ${plain(section.headings.at(-1) ?? title)}  ${styled('cyan', plain(section.link))}\n`,
  );
  return `${rank}. ${styled('bold', plain(path))}\n   ${styled('cyan', plain(link))}\n   ${marked(hit)}\n${others.join('')}\n`;
}

export const search = (query: string, flags: LocationFlags & SearchOptions & { json?: boolean }): Promise<void> =>
  withCollection(flags, async (collection) => {
    const result = await collection.search(query, flags);
    if (flags.json) return printJson(result);
    const { total, hits, corrected, partial } = result;
    const notes = [
      corrected && `Searched for "${plain(corrected)}" instead.\n\n`,
      partial && 'No page has every word. These have the most telling ones.\n\n',
    ];
    const shown = total > hits.length ? `; --limit shows more than these ${hits.length}` : '';
    const summary = total ? `${counted(total, 'page matches', 'pages match')}${shown}.` : 'No page matches.';
    await write(
      `${notes.filter(Boolean).join('')}${hits.map((hit, at) => hitLines(hit, at + 1)).join('')}${summary}\n`,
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
