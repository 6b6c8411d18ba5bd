// Most programs draw text in the order in which it is read, and that order is the only sign of a table's cells. So it is
// kept, unless the positions show that it is wrong.

import { bodySize, type Line } from './lines.js';

const MIN_COLUMN_LINES = 3;
/** A page with more pieces is a map or a drawing, and sorting them would take long. */
const MAX_PIECES = 3000;
const MAX_GUTTERS = 8;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}]/u;

const share = (lines: Line[], test: (line: Line) => boolean): number => lines.filter(test).length / lines.length;
const widthOf = ({ left, right }: Line): number => right - left;

/** Lines of running text have several words and fill their column, and the cells of a table seldom do. */
function isProse(lines: Line[]): boolean {
  if (lines.length < MIN_COLUMN_LINES) return false;
  const width = lines.map(widthOf).sort((a, b) => a - b)[Math.floor(lines.length * 0.8)] ?? 0;
  const runsOn = share(lines, ({ text }) => /^[\p{Ll}\p{Lo}]/u.test(text)) >= 0.3;
  const wordsIn = (text: string): number =>
    text.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]{1,2}|\p{L}+/gu)?.length ?? 0;
  const isFull = (line: Line): boolean =>
    widthOf(line) >= Math.max(0.65 * width, 7 * line.size) && wordsIn(line.text) >= (runsOn ? 3 : 5);
  return share(lines, isFull) >= 0.6;
}

/** Tells whether the lines are drawn as the rows of a table are: a cell of several lines, and then the one beside it. */
function isDrawnByCells(band: Line[], isLeft: (line: Line) => boolean): boolean {
  const cells: Line[][] = [];
  for (const line of band) {
    const cell = cells.at(-1);
    if (cell?.[0] && isLeft(cell[0]) === isLeft(line)) cell.push(line);
    else cells.push([line]);
  }
  const isTall = (cell: Line[]): boolean => cell.some(({ y, size }) => y - (cell[0]?.y ?? y) > size);
  const rows = cells.filter((cell, at) => {
    const [top] = cell;
    const beside = cells[at + 1] ?? [];
    return (
      top && isLeft(top) && beside[0] && Math.abs(beside[0].y - top.y) < 4 * top.size && isTall(cell) && isTall(beside)
    );
  });
  return rows.length >= 2 && rows.length >= cells.length / 4;
}

/** Lists the positions at which several lines start, from the left. A second column would start at one of them. */
function columnStarts(lines: Line[]): number[] {
  const counts = new Map<number, number>();
  for (const { left } of lines) counts.set(Math.round(left), (counts.get(Math.round(left)) ?? 0) + 1);
  const common = [...counts].filter(([, count]) => count >= MIN_COLUMN_LINES).sort((a, b) => b[1] - a[1]);
  return common
    .slice(0, MAX_GUTTERS)
    .map(([left]) => left)
    .sort((a, b) => a - b);
}

/** Finds two columns of prose that are not drawn one after the other. Returns the parts of the page in reading order. */
function splitAtColumns(lines: Line[]): Line[][] | undefined {
  const size = bodySize(lines);
  for (const start of columnStarts(lines)) {
    const gutter = start - size / 2;
    const isLeft = (line: Line): boolean => line.left < gutter;
    const isAlone = (line: Line): boolean =>
      !lines.some((other) => !isLeft(other) && Math.abs(other.y - line.y) < 1.5 * size);
    // A line across the gutter, or a heading with nothing beside it, ends the columns above it.
    const breaks = lines
      .filter((line) => isLeft(line) && (line.right > gutter || (line.size > 1.1 * size && isAlone(line))))
      .map(({ y }) => y)
      .sort((a, b) => a - b);
    for (let at = 0; at <= breaks.length; at++) {
      const top = (breaks[at - 1] ?? -Infinity) + size / 2;
      const bottom = (breaks[at] ?? Infinity) - size / 2;
      const band = lines.filter(({ y }) => y > top && y < bottom);
      const [left, right] = [band.filter(isLeft), band.filter((line) => !isLeft(line))];
      const end = Math.max(...right.map(({ y }) => y)) + size / 2;
      const isInOrder = band.findLastIndex((line) => isLeft(line) && line.y < end) < band.indexOf(right[0] as Line);
      if (isInOrder || !isProse(left) || !isProse(right) || isDrawnByCells(band, isLeft)) continue;
      return [lines.filter(({ y }) => y <= top), left, right, lines.filter(({ y }) => y >= bottom)];
    }
  }
}

/** Moves a stretch of text that is drawn late, such as a title in a frame, before the text that stands below it. */
function topDown(lines: Line[]): Line[] {
  const stretches: Line[][] = [];
  for (const [at, line] of lines.entries()) {
    if (line.y < (lines[at - 1]?.y ?? Infinity) - line.size) stretches.push([]);
    stretches.at(-1)?.push(line);
  }
  const ordered: Line[] = [];
  for (const stretch of stretches) {
    const top = stretch[0] as Line;
    const bottom = Math.max(...stretch.map(({ y }) => y));
    const isBelow = (line: Line): boolean =>
      line.y > bottom + line.size && line.left < top.right && line.right > top.left;
    const before = ordered.findIndex(isBelow);
    // It goes before the whole row of that line.
    let at = before < 0 ? ordered.length : before;
    while (before >= 0 && at > 0 && Math.abs((ordered[at - 1]?.y ?? 0) - (ordered[before]?.y ?? 0)) < 1) at--;
    ordered.splice(at, 0, ...stretch);
  }
  return ordered;
}

const ordered = (lines: Line[]): Line[] => splitAtColumns(lines)?.flatMap(ordered) ?? topDown(lines);

const mirrored = (lines: Line[]): Line[] => lines.map((line) => ({ ...line, left: -line.right, right: -line.left }));

/** Orders the pieces of one page. A page that is written from right to left is returned as its mirror image. */
export function inReadingOrder(pieces: Line[]): Line[] {
  if (pieces.length > MAX_PIECES) return pieces;
  const upright = pieces.filter(({ isTurned }) => !isTurned);
  const isRightToLeft = share(upright, ({ text }) => RIGHT_TO_LEFT.test(text)) > 0.5;
  return [...ordered(isRightToLeft ? mirrored(upright) : upright), ...pieces.filter(({ isTurned }) => isTurned)];
}
