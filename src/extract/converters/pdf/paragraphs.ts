import { endsInHyphen, Speller } from './hyphens.js';
import { commonest, type Line } from './lines.js';
import type { Page } from './running-text.js';

export interface Paragraph {
  text: string;
  size: number;
  page: number;
  /** Its level in the outline, if it is a heading there. */
  level?: number;
}

/** Word's and LibreOffice's bullets are in symbol fonts, whose characters have no place in Unicode. */
export const BULLET = /^[•◦▪■●‣\uf0a7\uf0b7]\s*/;
const UNSPACED = /^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u3000-\u303f\u30fc\uff00-\uffef]{2}$/u;

const startsInLowerCase = (text: string): boolean => /^\p{Ll}/u.test(text);
const endsSentence = (text: string): boolean => /[.!?:。]["'”’)]?$/.test(text.slice(-2));

/** Returns the greatest distance between two lines of a paragraph, in type sizes. Some documents are double-spaced. */
function maxLeading(lines: Line[]): number {
  const leadings = lines.flatMap((line, at) => {
    const above = lines[at - 1];
    const isWrapped = above?.size === line.size && startsInLowerCase(line.text) && !endsSentence(above.text);
    return isWrapped ? Math.round((10 * (line.y - above.y)) / line.size) / 10 : [];
  });
  return Math.max(
    1.65,
    1.1 *
      commonest(
        leadings,
        (leading) => leading,
        (leading) => Number(leading > 1 && leading < 2.6),
      ),
  );
}

function continues(above: Line, line: Line, leading: number): boolean {
  if (above.outline || line.outline) return above.outline?.entry === line.outline?.entry;
  if (above.size !== line.size || above.isTurned !== line.isTurned || BULLET.test(line.text)) return false;
  const fall = (line.y - above.y) / line.size;
  const runsOn = startsInLowerCase(line.text) && !endsSentence(above.text);
  // A sentence goes on at the top of the next column.
  if (fall <= 0) return runsOn && line.left > above.right && (fall < -2 || endsInHyphen(above.text));
  if (runsOn && endsInHyphen(above.text)) return fall < 3;
  const isIndented = line.left > above.left + 0.8 * line.size && line.right > above.right + line.size;
  return fall < leading && !(isIndented && endsSentence(above.text));
}

/** A line has wrapped if the next word would not have fitted. Other line ends, as in a table or an address, are kept. */
function hasWrapped(line: Line, next: Line, margin: number): boolean {
  // The spaces of a justified line can be as wide as those between cells.
  const isRow = startsInLowerCase(next.text) ? line.hasCells && next.hasCells : line.hasCells || next.hasCells;
  if (isRow || /^(\d{1,3}[.)]|[-–*]) /.test(next.text)) return false;
  const nextWord = ((next.right - next.left) * (next.text.indexOf(' ') + 1 || next.text.length)) / next.text.length;
  const isLong = line.right - line.left > 15 * line.size || startsInLowerCase(next.text);
  return isLong && (next.y < line.y || line.right + nextWord + 2 * line.size > margin);
}

function textOf(lines: Line[], speller: Speller): string {
  const parts = lines.map((line, at) => {
    const next = lines[at + 1];
    if (!next) return line.text;
    if (endsInHyphen(line.text) && (!next.hasCells || startsInLowerCase(next.text)))
      return speller.beforeJoining(line.text, next.text);
    if (UNSPACED.test(line.text.slice(-1) + next.text.charAt(0))) return line.text;
    const around = lines.slice(Math.max(at - 3, 0), at + 4).filter(({ left }) => left < line.right);
    return line.text + (hasWrapped(line, next, Math.max(...around.map(({ right }) => right))) ? ' ' : '\n');
  });
  return parts.join('');
}

/** A word that is broken across pages goes to the page on which it starts. Footnotes may stand between its parts. */
function rejoinAcrossPages(before: Paragraph[], [first]: Paragraph[], speller: Speller): void {
  const last = before.findLast(({ size }) => size === first?.size);
  if (!first || !last || !endsInHyphen(last.text) || !startsInLowerCase(first.text)) return;
  const [rest = ''] = first.text.split(/\s/, 1);
  last.text = speller.beforeJoining(last.text, first.text) + rest;
  first.text = first.text.slice(rest.length + 1);
}

/** Splits pages, whose lines are in reading order, into paragraphs. */
export function paragraphsOf(pages: Page[]): Paragraph[] {
  const all = pages.flatMap(({ lines }) => lines);
  const speller = new Speller(all.map(({ text }) => text));
  const leading = maxLeading(all);
  const byPage = pages.map(({ lines, number }) => {
    const groups: [Line, ...Line[]][] = [];
    for (const [at, line] of lines.entries()) {
      const above = lines[at - 1];
      if (above && continues(above, line, leading)) groups.at(-1)?.push(line);
      else groups.push([line]);
    }
    return groups.map((group): Paragraph => {
      const [{ size, outline }] = group;
      return { text: textOf(group, speller), size, page: number, level: outline?.level };
    });
  });
  for (const [at, page] of byPage.entries()) rejoinAcrossPages(byPage[at - 1] ?? [], page, speller);
  return byPage.flat().filter(({ text }) => text);
}
