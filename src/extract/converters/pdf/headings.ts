import { bodySize, type Line } from './lines.js';
import type { Paragraph } from './paragraphs.js';

/** An entry of the outline, which viewers show as bookmarks. */
export interface OutlineEntry {
  title: string;
  level: number;
  /** The distance from the top of the page to the place that it opens. */
  y: number;
}

const MAX_HEADING_LINES = 4;
const MAX_LEVEL = 6;
/** Either the outline or the page may leave out a number such as "2.1" or "Appendix B". */
const NUMBERING = /^(\p{L}+ )?(\d+|[A-Z]|[IVX]+)(\.\d+)*[.:)]? /u;

const lettersOf = (text: string): string =>
  text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
const spellingsOf = (text: string): string[] =>
  [lettersOf(text), lettersOf(text.replace(NUMBERING, ''))].filter(Boolean);

/** Marks the lines of a page that its entries name. An entry whose title is not on the page marks nothing. */
export function markOutline(lines: Line[], entries: OutlineEntry[]): void {
  if (entries.length === 0) return;
  const spans = lines.flatMap((first, start) =>
    Array.from({ length: Math.min(MAX_HEADING_LINES, lines.length - start) }, (_, more) => {
      const span = lines.slice(start, start + more + 1);
      return { first, span, spellings: spellingsOf(span.map(({ text }) => text).join(' ')) };
    }),
  );
  for (const [entry, { title, level, y }] of entries.entries()) {
    const wanted = spellingsOf(title);
    const [best] = spans
      .filter(
        ({ span, spellings }) => spellings.some((one) => wanted.includes(one)) && !span.some(({ outline }) => outline),
      )
      .filter(({ span }) => span.every(({ text }) => lettersOf(text)))
      .sort(
        (a, b) =>
          b.first.size - a.first.size ||
          Math.abs(a.first.y - y) - Math.abs(b.first.y - y) ||
          b.span.length - a.span.length,
      );
    for (const line of best?.span ?? []) line.outline = { entry, level: Math.min(level, MAX_LEVEL) };
  }
}

/**
 * Returns each paragraph's heading level, or 0. Besides those of the outline, a heading is a short paragraph in larger type
 * than most of the text. It has the level that the outline gives to its size, or else ranks below the larger sizes.
 */
export function headingLevels(paragraphs: Paragraph[]): number[] {
  const body = bodySize(paragraphs);
  const isLarge = ({ text, size }: Paragraph): boolean =>
    // A line with a row of dots belongs to a table of contents.
    size >= 1.15 * body && size > 0 && text.length <= 200 && /\p{L}/u.test(text) && !/ … \w+$/.test(text);
  const outlined = new Map<number, number>();
  for (const { size, level } of paragraphs) if (level) outlined.set(size, Math.min(level, outlined.get(size) ?? level));
  const sizes = new Set([...paragraphs.filter(isLarge).map(({ size }) => size), ...outlined.keys()]);
  const levels = new Map<number, number>();
  let last = 0;
  for (const size of [...sizes].sort((a, b) => b - a)) {
    last = outlined.get(size) ?? Math.min(last + 1, MAX_LEVEL);
    levels.set(size, last);
  }
  return paragraphs.map((paragraph) => paragraph.level ?? (isLarge(paragraph) ? (levels.get(paragraph.size) ?? 0) : 0));
}
