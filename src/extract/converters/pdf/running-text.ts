// Finds running headers, footers and page numbers: rows at the edge of a page that stand apart from its text, and that
// recur at the same place on the pages nearby.

import { bodySize, type Line, onSameBaseline } from './lines.js';

export interface Page {
  number: number;
  height: number;
  lines: Line[];
}

interface Row {
  pieces: Line[];
  text: string;
  y: number;
  size: number;
  page: number;
}

/** The share of a page's height, at its top and at its bottom, in which running text can stand. */
const MARGIN = 0.2;
/** Past the first gap, the text proper may have begun, so only rows this near to the edge can be running text too. */
const OUTER_MARGIN = 0.085;
const MAX_ROWS = 4;
/** Left and right pages may differ, and a chapter's first page may have no header. */
const NEARBY_PAGES = 4;
const NUMBERS = /\d+|\b(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})\b/g;
const PAGE_NUMBER =
  /^[-–—[( ]*(?:(?:page|p\.|seite|página|pagina|sida|side|strona|стр\.) ?)?(\d{1,4}|[ivx]{1,6})(?: ?(?:\/|of|von|de|sur|di|van|av|z|из) ?\d{1,4})?[-–—\]) ]*$/i;

function rowsOf({ lines, number }: Page): Row[] {
  const groups: Line[][] = [];
  for (const line of lines.filter(({ isTurned }) => !isTurned).sort((a, b) => a.y - b.y)) {
    const group = groups.at(-1);
    if (group?.[0] && onSameBaseline(group[0], line)) group.push(line);
    else groups.push([line]);
  }
  return groups.map((pieces) => {
    pieces.sort((a, b) => a.left - b.left);
    const text = pieces.map((piece) => piece.text).join(' ');
    return { pieces, text, y: pieces[0]?.y ?? 0, size: bodySize(pieces), page: number };
  });
}

/** Takes rows that are listed from an edge inwards. Returns those in the margin, and whether a gap follows each. */
function edgeRows(rows: Row[], shareFromEdge: (row: Row) => number): { row: Row; isApart: boolean }[] {
  const distance = (at: number): number => Math.abs((rows[at + 1]?.y ?? Infinity) - (rows[at]?.y ?? 0));
  const found: { row: Row; isApart: boolean }[] = [];
  for (const [at, row] of rows.slice(0, MAX_ROWS).entries()) {
    if (shareFromEdge(row) > (found.some(({ isApart }) => isApart) ? OUTER_MARGIN : MARGIN)) break;
    // The rows of a table are evenly spaced, however far apart they are.
    const isEven = Math.abs(distance(at) - distance(at + 1)) < 1 && Math.abs(distance(at) - distance(at + 2)) < 1;
    found.push({ row, isApart: distance(at) > 1.5 * row.size && !isEven });
  }
  return found;
}

function numberOf(written: string): number {
  const digits = [...written.toLowerCase()].map((letter) => ({ i: 1, v: 5, x: 10 })[letter] ?? 0);
  return (
    Number(written) || digits.reduce((sum, digit, at) => sum + (digit < (digits[at + 1] ?? 0) ? -digit : digit), 0)
  );
}

/** Returns the numbers that stand by themselves at the ends of a row. A footnote's number is closer to its text. */
function numbersAtEnds({ pieces, size }: Row): number[] {
  return [
    [pieces[0], pieces[1]],
    [pieces.at(-1), pieces.at(-2)],
  ].flatMap(([end, next]) => {
    const isApart = end && (!next || Math.max(next.left - end.right, end.left - next.right) > 2 * size);
    const written = isApart && PAGE_NUMBER.exec(end.text)?.[1];
    return written ? numberOf(written) : [];
  });
}

const isAtSamePlace = (a: Row, b: Row): boolean => Math.abs(a.y - b.y) < 3 && Math.abs(a.size - b.size) <= 0.5;

/** Two rows are the same running text if they differ only by the page's number, or if both carry that number. */
function recurs(row: Row, other: Row): boolean {
  const pages = other.page - row.page;
  if (pages === 0 || !isAtSamePlace(row, other)) return false;
  if (numbersAtEnds(row).some((number) => numbersAtEnds(other).includes(number + pages))) return true;
  if (row.text.replace(NUMBERS, '#') !== other.text.replace(NUMBERS, '#')) return false;
  // A sentence that happens to hold its page's number is text.
  if (row.text !== other.text && /\p{L}{2}.* .* .* .*[.!?]$/u.test(row.text.slice(-100))) return false;
  const [own = [], others = []] = [row, other].map(({ text }) => text.match(NUMBERS)?.map(numberOf));
  return own.every((number, at) => others[at] === number || others[at] === number + pages);
}

/** Returns the pages without their running text. */
export function withoutRunningText(pages: Page[]): Page[] {
  const body = bodySize(pages.flatMap(({ lines }) => lines));
  const edges = pages.map((page) => {
    const rows = rowsOf(page);
    return [edgeRows(rows, ({ y }) => y / page.height), edgeRows(rows.toReversed(), ({ y }) => 1 - y / page.height)];
  });
  const candidates = edges.map((both) => both.flat().map(({ row }) => row));
  const nearby = (at: number): Row[] => candidates.slice(Math.max(at - NEARBY_PAGES, 0), at + NEARBY_PAGES + 1).flat();

  function isRunning(row: Row, at: number): boolean {
    const others = nearby(at).filter((other) => recurs(row, other));
    // Large type is a heading, such as "Chapter 2" or a slide's title, unless nearly every page has the very same.
    if (row.size > 1.15 * body) {
      const needed = Math.max(Math.min(pages.length - 2, NEARBY_PAGES), 2);
      return at > 0 && others.filter(({ text }) => text === row.text).length >= needed;
    }
    const written = PAGE_NUMBER.exec(row.text)?.[1];
    return others.length > 0 || (written !== undefined && numberOf(written) <= pages.length);
  }
  const running = new Set(candidates.flatMap((rows, at) => rows.filter((row) => isRunning(row, at))));

  return pages.map((page, at) => {
    // A header that names its section may be unlike all others, but it stands where most of theirs do.
    const isAmongRunning = (row: Row): boolean => {
      const others = nearby(at).filter((other) => other !== row && isAtSamePlace(row, other));
      const count = others.filter((other) => running.has(other)).length;
      return row.size <= body && count >= 3 && count > 0.6 * others.length;
    };
    const dropped = (edges[at] ?? []).flatMap((rows) => {
      const end = rows.findIndex(({ row }) => !running.has(row) && !isAmongRunning(row));
      const outer = end < 0 ? rows : rows.slice(0, end);
      return outer.slice(0, outer.findLastIndex(({ isApart }) => isApart) + 1).flatMap(({ row }) => row.pieces);
    });
    // A watermark, or a note up the side of the page, is the same on the pages around.
    const isStamp = (line: Line): boolean =>
      pages.length > 1 &&
      [pages[at - 1], pages[at + 1]].every(
        (other) => other?.lines.some(({ text, y }) => text === line.text && Math.abs(y - line.y) < 3) ?? true,
      );
    return {
      ...page,
      lines: page.lines.filter((line) => !dropped.includes(line) && !(line.isTurned && isStamp(line))),
    };
  });
}
