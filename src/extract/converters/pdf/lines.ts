/** PDF.js gives text in these runs. `transform` ends with the position of the run's baseline. */
export interface TextRun {
  str: string;
  dir: string;
  transform: number[];
  width: number;
  height: number;
}

/** Text on one baseline. It is measured in points, with `y` growing down the page. */
export interface Line {
  text: string;
  left: number;
  right: number;
  y: number;
  size: number;
  /** It runs in another direction than most of its page, as a stamp or the label of an axis does. */
  isTurned?: boolean;
  /** It was joined from pieces that stand far apart, as a table's row is. */
  hasCells?: boolean;
  /** The number and the level of the outline's entry that it is the heading of. */
  outline?: { entry: number; level: number };
}

/** A gap of this many times the type size may lie between columns. */
const MIN_GUTTER = 0.9;
const LEADER = /(?: ?\.){5,} ?/;

/** Returns the value with the greatest weight in all. */
export function commonest<Item>(items: Item[], value: (item: Item) => number, weight: (item: Item) => number): number {
  const sums = new Map<number, number>();
  for (const item of items) sums.set(value(item), (sums.get(value(item)) ?? 0) + weight(item));
  return [...sums].reduce((best, one) => (one[1] > best[1] ? one : best), [0, 0])[0];
}

export const bodySize = (lines: { size: number; text: string }[]): number =>
  commonest(
    lines,
    ({ size }) => size,
    ({ text }) => text.length,
  );

export const onSameBaseline = (a: Line, b: Line): boolean => Math.abs(a.y - b.y) <= 0.6 * Math.max(a.size, b.size);

const gapBetween = (a: Line, b: Line): number => Math.max(b.left - a.right, a.left - b.right);

/** The direction of a run in degrees, counterclockwise. Vertical writing goes down the page. */
function angleOf({ dir, transform: [a = 1, b = 0] }: TextRun): number {
  const degrees = (Math.atan2(b, a) * 180) / Math.PI - (dir === 'ttb' ? 90 : 0);
  return (Math.round(degrees / 15) * 15 + 360) % 360;
}

/** Measures a run as if the page were turned until the run reads from left to right. */
function measure(run: TextRun, [x0 = 0, y0 = 0, x1 = 0, y1 = 0]: number[]): Line & { pageHeight: number } {
  const radians = (angleOf(run) * Math.PI) / 180;
  const [cos, sin] = [Math.cos(radians), Math.sin(radians)];
  const [x, y] = [(run.transform[4] ?? 0) - (x0 + x1) / 2, (run.transform[5] ?? 0) - (y0 + y1) / 2];
  const [length, size] = run.dir === 'ttb' ? [run.height, run.width] : [run.width, run.height];
  const pageHeight = Math.abs((x1 - x0) * sin) + Math.abs((y1 - y0) * cos);
  const left = x * cos + y * sin;
  const down = x * sin - y * cos + pageHeight / 2;
  return { text: run.str, left, right: left + length, y: down, size: Math.round(size * 2) / 2, pageHeight };
}

/** Joins a page's runs into pieces of lines, in the order in which they are drawn. A wide gap ends a piece. */
export function piecesOf(runs: TextRun[], box: number[]): { lines: Line[]; height: number } {
  const mainAngle = commonest(runs, angleOf, ({ str }) => str.trim().length);
  const lines: Line[] = [];
  let [height, longest, space] = [0, 0, ''];
  let previous: Line | undefined;
  for (const run of runs) {
    if (!run.str.trim()) {
      space ||= run.str && ' ';
      continue;
    }
    const { pageHeight, ...next } = measure(run, box);
    next.isTurned = angleOf(run) !== mainAngle;
    if (!next.isTurned) height = pageHeight;
    // Some programs make text bold by drawing it twice.
    if (previous?.text === next.text && Math.hypot(previous.left - next.left, previous.y - next.y) < 0.1 * next.size)
      continue;
    previous = { ...next };
    const line = lines.at(-1);
    const gap = line ? gapBetween(line, next) / Math.max(line.size, next.size) : 0;
    // A formula's large brackets stand further from the baseline than a superscript does.
    const isBeside = line && (onSameBaseline(line, next) || (gap > -0.2 && Math.abs(line.y - next.y) < line.size));
    if (line && line.isTurned === next.isTurned && isBeside && gap < MIN_GUTTER) {
      line.text += (gap > 0.2 ? ' ' : space) + next.text;
      line.left = Math.min(line.left, next.left);
      line.right = Math.max(line.right, next.right);
      // The longest run sets the line's position and size, so that a superscript or a drop capital does not.
      if (next.text.length > longest) Object.assign(line, { y: next.y, size: next.size });
      longest = Math.max(longest, next.text.length);
    } else {
      lines.push(next);
      longest = next.text.length;
    }
    space = '';
  }
  for (const line of lines) line.text = line.text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return { lines: lines.filter(({ text }) => text), height };
}

/** Joins the pieces that follow each other on one baseline. Call this once they are in reading order. */
export function joinPieces(pieces: Line[]): Line[] {
  const lines: Line[] = [];
  for (const piece of pieces) {
    const line = lines.at(-1);
    if (!line || line.isTurned !== piece.isTurned || !onSameBaseline(line, piece)) {
      lines.push({ ...piece });
      continue;
    }
    // A bullet or a section's number is no cell.
    line.hasCells ||= gapBetween(line, piece) > 1.5 * piece.size && !/^(\S|[\d.]+[.)])$/.test(line.text);
    if (piece.text.length > line.text.length) Object.assign(line, { y: piece.y, size: piece.size });
    line.text += ` ${piece.text}`;
    line.left = Math.min(line.left, piece.left);
    line.right = Math.max(line.right, piece.right);
  }
  // The dots that lead to a page's number in a table of contents are shortened.
  return lines.map((line) =>
    LEADER.test(line.text) ? { ...line, text: line.text.replace(LEADER, ' … ').trim(), hasCells: true } : line,
  );
}
