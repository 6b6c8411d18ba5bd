/** PDF.js gives text in these runs. `transform` ends with the position of the run's baseline. */
interface TextRun {
  str: string;
  transform: number[];
  height: number;
  hasEOL: boolean;
}

interface Line {
  text: string;
  y: number;
  size: number;
}

export interface Paragraph {
  text: string;
  size: number;
}

function linesOf(runs: TextRun[]): Line[] {
  const lines: Line[] = [];
  let line: Line | undefined;
  let longest = 0;
  for (const { str, transform, height, hasEOL } of runs) {
    const y = transform[5] ?? 0;
    const blank = !str.trim();
    if (line && !blank && Math.abs(y - line.y) > Math.max(height, line.size)) line = undefined;
    if (!line && !blank) {
      line = { text: '', y, size: height };
      lines.push(line);
      longest = 0;
    }
    if (line) line.text += str;
    // The longest run sets the line's position and size, so that a superscript or a drop capital does not.
    if (line && !blank && str.length > longest) {
      longest = str.length;
      Object.assign(line, { y, size: Math.round(height * 2) / 2 });
    }
    if (hasEOL) line = undefined;
  }
  return lines;
}

const UNSPACED = /^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u3000-\u303f\u30fc\uff00-\uffef]{2}$/u;

/** Decides how two lines of a paragraph are joined. A word that was hyphenated at the margin loses its hyphen. */
function lineJoin(before: string, after: string): { drop: number; gap: string } {
  if (/\p{Ll}[-\u00ad\u2010]$/u.test(before.slice(-3)) && /^\p{Ll}/u.test(after)) {
    // In a compound or a URL the hyphen was there before the line was broken.
    return { drop: /[-/]/.test(before.slice(before.lastIndexOf(' ') + 1, -1)) ? 0 : 1, gap: '' };
  }
  return { drop: 0, gap: UNSPACED.test(before.slice(-1) + after.charAt(0)) ? '' : '\n' };
}

/** Splits one page into paragraphs. A paragraph ends where the type size changes or the next line is not just below. */
export function paragraphsOf(runs: TextRun[]): Paragraph[] {
  const paragraphs: { parts: string[]; size: number }[] = [];
  let previous: Line | undefined;
  for (const line of linesOf(runs)) {
    line.text = line.text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
    const parts = paragraphs.at(-1)?.parts;
    const fall = previous ? previous.y - line.y : 0;
    if (parts && previous?.size === line.size && fall > 0 && fall < 1.65 * line.size) {
      const { drop, gap } = lineJoin(previous.text, line.text);
      parts.splice(-1, 1, previous.text.slice(0, previous.text.length - drop) + gap, line.text);
    } else paragraphs.push({ parts: [line.text], size: line.size });
    previous = line;
  }
  return paragraphs.map(({ parts, size }) => ({ text: parts.join(''), size })).filter(({ text }) => text.trim());
}

/** Returns each paragraph's heading level, or 0. A heading is short, and in larger type than most of the text. */
export function headingLevels(paragraphs: Paragraph[]): number[] {
  const amounts = new Map<number, number>();
  for (const { text, size } of paragraphs) amounts.set(size, (amounts.get(size) ?? 0) + text.length);
  const body = [...amounts].sort((a, b) => b[1] - a[1])[0]?.[0] ?? 0;
  const isHeading = ({ text, size }: Paragraph): boolean =>
    size >= 1.15 * body && size > 0 && text.length <= 200 && /\p{L}/u.test(text);
  const sizes = [...new Set(paragraphs.filter(isHeading).map(({ size }) => size))].sort((a, b) => b - a);
  return paragraphs.map((paragraph) => (isHeading(paragraph) ? Math.min(sizes.indexOf(paragraph.size) + 1, 6) : 0));
}
