import { parseTypedUrl } from '../../model/index.js';
import { readRow } from './list-rows.js';

export interface Layout {
  /** A plain list has no delimiter, so its lines are never split at a comma or semicolon. */
  delimiter?: string;
  column: number;
  /** `heading` is the header's cell in the URL column, and `firstLine` is the first line below the header. */
  heading?: string;
  firstLine: number;
}

interface Line {
  cells: string[];
  at: number;
  end: number;
}

/** These patterns match the heading of a column of URLs, best first. */
const HEADINGS = [
  /^((seed|start|page|full|web|website|site) ?)?(urls?|uris?)$|^seeds?$/,
  /^(web ?)?(address(es)?|adresse|links?|loc|pages?|sites?)$|^(top|landing|home) ?pages?$/,
  /^(\S+ ){0,2}(urls?|uris?|links?|websites?)( \S+)?$/,
  /^(domains?|hosts?)( ?names?)?$/,
];
const MAX_TITLE_ROWS = 20;
const MAX_COLUMNS = 200;

export const isComment = (line: string): boolean => /^\s*(#|\/\/(\s|$))/.test(line);
/** "#,URL,Title" is a header, though it looks like a comment. */
export const isPreamble = (line: string): boolean => isComment(line) && !/^#[\t;,|]/.test(line);
const isUrl = (cell = ''): boolean => 'url' in parseTypedUrl(cell);
const hasScheme = (cell = ''): boolean => /^\W*https?:\/\//i.test(cell);
const filled = ({ cells }: Line): number => cells.filter((cell) => cell.trim()).length;

function headingRank(cell = ''): number {
  const words = cell.toLowerCase().replace(/[\s_"'#:*()-]+/g, ' ');
  const rank = isUrl(cell) ? -1 : HEADINGS.findIndex((heading) => heading.test(words.trim()));
  return rank < 0 ? 0 : HEADINGS.length - rank;
}

function rowsOf(lines: string[], delimiter: string): Line[] {
  const rows: Line[] = [];
  for (let at = 0; at < lines.length; ) {
    const { cells, span } = isPreamble(lines[at] ?? '') ? { cells: [], span: 1 } : readRow(lines, at, delimiter);
    const row = { cells, at, end: at + span };
    if (filled(row)) rows.push(row);
    at = row.end;
  }
  return rows;
}

/** Finds the row that names a column. That row lies above the column's URLs, with only titles above it. */
function headerOf(rows: Line[], column: number): Line | undefined {
  const top = rows.slice(0, MAX_TITLE_ROWS);
  const widest = Math.max(...top.map(filled));
  const firstData = top.findIndex((row) => isUrl(row.cells[column]) && filled(row) > widest / 2);
  const above = firstData < 0 ? top : top.slice(0, firstData);
  const named = above.findLast((row) => headingRank(row.cells[column]));
  return named ?? above.find((row) => widest > 1 && row.cells[column]?.trim() && filled(row) > Math.max(1, widest - 2));
}

interface Column {
  column: number;
  header: Line | undefined;
  /** These rows lie below the header and have a URL in this column. */
  data: Line[];
  rank: number;
}

function urlColumn(rows: Line[]): Column | undefined {
  const width = Math.min(MAX_COLUMNS, Math.max(0, ...rows.map(({ cells }) => cells.length)));
  const columns = Array.from({ length: width }, (_, column) => {
    const header = headerOf(rows, column);
    const data = rows.filter(({ at, cells }) => at >= (header?.end ?? 0) && isUrl(cells[column]));
    const full = data.filter(({ cells }) => hasScheme(cells[column])).length;
    return { column, header, data, rank: headingRank(header?.cells[column]), weight: data.length + full };
  });
  return columns.filter(({ data }) => data.length).sort((a, b) => b.rank - a.rank || b.weight - a.weight)[0];
}

/** "https://a.example/x,y" is one URL unless it has something that a URL would not. */
function cannotBeOneUrl(line: string, cells: string[]): boolean {
  const bare = line.replace(/\s#.*/, '').trim();
  if (/[\s"]/.test(bare.replace(/^"([^"]*)"$/, '$1')) || !isUrl(bare)) return true;
  return cells.at(-1) === '' || (!cells[0]?.includes('?') && cells.slice(1).some(hasScheme));
}

function isTable({ header, data, rank }: Column, lines: string[]): boolean {
  const split = data.filter(({ cells }) => cells.length > 1);
  if (header && header.cells.length > 1) {
    // A title with a comma in it can pass for a header, but the lines below it then fail to line up.
    const tooWide = data.filter(({ cells }) => cells.length > header.cells.length).length;
    return rank === HEADINGS.length || (tooWide <= split.length / 2 && (rank > 0 || split.length > data.length / 2));
  }
  const proof = split.filter(({ at, cells }) => cannotBeOneUrl(lines[at] ?? '', cells)).length;
  return split.length >= data.length * 0.9 && proof >= Math.max(1, split.length / 10);
}

function tableOf(lines: string[], delimiter: string): (Layout & { score: number }) | undefined {
  const found = urlColumn(rowsOf(lines, delimiter));
  if (!found || !isTable(found, lines)) return undefined;
  const { column, header, data, rank } = found;
  const regular = data.filter(({ cells }) => cells.length === (header ?? data[0])?.cells.length).length;
  const score = (header && header.cells.length > 1 ? 1000 * (1 + rank) : 0) + regular;
  return { delimiter, column, heading: header?.cells[column], firstLine: header?.end ?? 0, score };
}

export function findLayout(lines: string[]): Layout {
  const tables = ['\t', ';', ',', '|'].flatMap((delimiter) => tableOf(lines, delimiter) ?? []);
  const [table] = tables.sort((a, b) => b.score - a.score);
  if (table) return table;
  const header = headerOf(rowsOf(lines, '\n'), 0);
  return { column: 0, heading: header?.cells[0], firstLine: header?.end ?? 0 };
}
