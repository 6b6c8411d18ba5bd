import {
  checkSearchMode,
  counted,
  type PassageHit,
  type PassageSearchOptions,
  type SearchHit,
  type SearchOptions,
  type SearchResult,
  type Snippet,
} from '../model/index.js';
import { type LocationFlags, withCollection } from './location.js';
import { plain, printJson, styled, write } from './terminal.js';

function marked({ snippet, highlights }: Snippet): string {
  const text = plain(snippet);
  const pieces = highlights.map(
    ([start, end], i) => text.slice(highlights[i - 1]?.[1] ?? 0, start) + styled('bold', text.slice(start, end)),
  );
  return pieces.join('') + text.slice(highlights.at(-1)?.[1] ?? 0);
}

function headOf({ title, url, link, headings }: SearchHit | PassageHit, rank: number): string {
  const path = [title || url, ...headings.filter((heading, at) => at > 0 || !title.includes(heading))].join(' › ');
  return `${rank}. ${styled('bold', plain(path))}\n   ${styled('cyan', plain(link))}\n`;
}

function pageLines(hit: SearchHit, at: number): string {
  const others = hit.sections.map(
    ({ headings, link }) => `   - ${plain(headings.at(-1) ?? hit.title)}  ${styled('cyan', plain(link))}\n`,
  );
  return `${headOf(hit, at + 1)}   ${marked(hit)}\n${others.join('')}\n`;
}

const passageLines = (hit: PassageHit, at: number): string =>
  `${headOf(hit, at + 1)}\n${plain(hit.markdown, true)}\n\n`;

const notesOf = ({ corrected, partial, byMeaning, notice }: Omit<SearchResult, 'hits'>): string =>
  (notice ? `${plain(notice)}\n\n` : '') +
  (corrected ? `Searched for "${plain(corrected)}" instead.\n\n` : '') +
  (partial ? `No page has every word. These ${byMeaning ? 'are the closest' : 'have the most telling ones'}.\n\n` : '');

type Flags = LocationFlags & SearchOptions & PassageSearchOptions & { json?: boolean; passages?: boolean };

export function search(query: string, flags: Flags): Promise<void> {
  checkSearchMode(flags);
  return withCollection(flags, async (collection) => {
    if (flags.passages) {
      const found = await collection.searchPassages(query, flags);
      if (flags.json) return printJson(found);
      return write(
        `${notesOf(found)}${found.hits.map(passageLines).join('')}${plain(found.advice ?? `${counted(found.hits.length, 'passage')}.`)}\n`,
      );
    }
    const result = await collection.search(query, flags);
    if (flags.json) return printJson(result);
    const { total, hits } = result;
    const shown = total > hits.length ? `; --limit shows more than these ${hits.length}` : '';
    const summary = total ? `${counted(total, 'page matches', 'pages match')}${shown}.` : 'No page matches.';
    await write(`${notesOf(result)}${hits.map(pageLines).join('')}${summary}\n`);
  });
}
