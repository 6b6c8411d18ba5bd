// Writes the HTML that converters hand to the HTML reader, which makes the text, the Markdown and the sections.

import { escapeUTF8 as escapeHtml } from 'entities/escape';

export interface Format {
  bold?: boolean;
  italic?: boolean;
  script?: 'sup' | 'sub';
  href?: string;
}

/** A line feed in a run's text is a line break. */
export interface Run extends Format {
  text: string;
}

export interface Paragraph {
  runs: Run[];
  /** The level of a heading, from 1. */
  heading?: number;
  /** The depth of a list's item, from 0. */
  item?: { depth: number; ordered: boolean };
}

export interface Cell {
  flow: Flow;
  columns?: number;
  rows?: number;
}

export type Flow = (Paragraph | { table: Cell[][] })[];

export const plainText = ({ runs }: Paragraph): string => runs.map(({ text }) => text).join('');

/** Links to places in the file, or to the author's own disk, lead nowhere for a reader. */
export const isOuterLink = (href: string): boolean => !/^(#|$|file:|[a-z]:[\\/]|\\\\)/i.test(href);

/** Returns the target of one of Word's fields, such as `HYPERLINK "url" \l "anchor"`, if it is a link. */
export function linkOfField(instruction: string): string | undefined {
  const [, quoted, bare] = /^\s*HYPERLINK\s+(?:"([^"]+)"|([^\s\\"]+))/i.exec(instruction) ?? [];
  const anchor = /\\l\s+"([^"]+)"/.exec(instruction)?.[1];
  const url = quoted ?? bare;
  return url && (anchor ? `${url}#${anchor}` : url);
}

/** Programs split a run anywhere, even within a word, so neighbours that agree share one element. */
function runsHtml(runs: Run[], keys: (keyof Format)[]): string {
  const [key, ...inner] = keys;
  if (!key) {
    const text = runs.map((run) => run.text).join('');
    return escapeHtml(text.replace(/[^\P{Cc}\n\t]|\u00ad/gu, '')).replaceAll('\n', '<br>');
  }
  let html = '';
  for (let start = 0, end = 0; start < runs.length; start = end) {
    const value = runs[start]?.[key] || false;
    while (end < runs.length && (runs[end]?.[key] || false) === value) end++;
    const content = runsHtml(runs.slice(start, end), inner);
    const tag = key === 'bold' ? 'b' : key === 'italic' ? 'i' : value;
    if (!value) html += content;
    else if (key !== 'href') html += `<${tag}>${content}</${tag}>`;
    else html += isOuterLink(String(value)) ? `<a href="${escapeHtml(String(value))}">${content}</a>` : content;
  }
  return html;
}

const lineHtml = ({ runs }: Paragraph): string => runsHtml(runs, ['href', 'bold', 'italic', 'script']);

export function headingHtml({ runs }: Paragraph, level: number, anchor?: string): string {
  const tag = `h${Math.min(Math.max(Math.trunc(level), 1), 6)}`;
  const content = runsHtml(runs, ['href', 'script']).replaceAll('<br>', ' ');
  return `<${tag}${anchor ? ` id="${escapeHtml(anchor)}"` : ''}>${content}</${tag}>`;
}

function tableHtml(table: Cell[][]): string {
  const cellHtml = ({ flow, columns = 1, rows = 1 }: Cell): string =>
    `<td${columns > 1 ? ` colspan=${columns}` : ''}${rows > 1 ? ` rowspan=${rows}` : ''}>${flowHtml(flow)}</td>`;
  return `<table>${table.map((cells) => `<tr>${cells.map(cellHtml).join('')}</tr>`).join('')}</table>`;
}

export function flowHtml(flow: Flow): string {
  let html = '';
  const lists: { depth: number; tag: string }[] = [];
  for (const block of flow) {
    if ('runs' in block && !plainText(block).trim()) continue;
    const item = 'runs' in block && !block.heading ? block.item : undefined;
    const [depth, tag] = [item?.depth ?? -1, item?.ordered ? 'ol' : 'ul'];
    for (let last = lists.at(-1); last; last = lists.at(-1)) {
      if (last.depth < depth || (last.depth === depth && last.tag === tag)) break;
      html += `</li></${lists.pop()?.tag}>`;
    }
    if ('table' in block) html += tableHtml(block.table);
    else if (block.heading) html += headingHtml(block, block.heading);
    else if (!item) html += `<p>${lineHtml(block)}</p>`;
    else if (lists.at(-1)?.depth === depth) html += `</li><li>${lineHtml(block)}`;
    else {
      lists.push({ depth, tag });
      html += `<${tag}><li>${lineHtml(block)}`;
    }
  }
  return lists.reduceRight((closed, { tag }) => `${closed}</li></${tag}>`, html);
}

/** Footnotes follow the text, each under the number that marks its place there. */
export class Footnotes {
  readonly #notes: Flow[] = [];

  /** Returns the mark. The note may still be filled in afterwards. */
  add(note: Flow): Run {
    return { text: ` [${this.#notes.push(note)}]` };
  }

  get flow(): Flow {
    return this.#notes.flatMap((note, at) =>
      note.map((block, index) =>
        index === 0 && 'runs' in block ? { runs: [{ text: `[${at + 1}] ` }, ...block.runs] } : block,
      ),
    );
  }
}
