// A unit is a piece of Markdown that no passage cuts: a paragraph, a code block, a table's row, or a part of a paragraph
// that is too long.

import type { Section } from '../model/index.js';

export interface Unit {
  /** Its offsets in the Markdown. */
  start: number;
  end: number;
  /** The index of its section, or -1 before the first. */
  section: number;
  /** It is a section's heading, which stays with what follows it. */
  isHeading: boolean;
  /** For a table's row after the first, the header that a passage which starts here repeats. */
  header: string;
}

/** The marks of quotations and lists may stand before these. */
const FENCE = /^[\s>]*(?:(?:[-*+]|\d+[.)]) +[\s>]*)*(`{3,}(?=[^`]*$)|~{3,})/;
const TABLE_RULE = /^[\s>]*\|(?: *:?-+:? *\|)+\s*$/;
const TABLE_ROW = /^[\s>]*\|/;
const BLANK = /^[\s>]*$/;
/** A long paragraph is divided at the strongest of these that it has: line ends, sentence ends, and spaces outside a link's text. */
const BREAKS = [/\n/g, /(?<=[.!?:;]["')*]*) (?![^[\]]{0,200}\]\()|(?<=[。！？])/g, / (?![^[\]]{0,200}\]\()/g, / /g];

function* piecesOf(
  markdown: string,
  start: number,
  end: number,
  size: number,
  strength = 0,
): Generator<[number, number]> {
  const breaks = BREAKS[strength];
  if (end - start <= size) yield [start, end];
  else if (!breaks) {
    for (let from = start, to = from; from < end; from = to) {
      to = Math.min(end, from + size);
      if (to < end && /[\udc00-\udfff]/.test(markdown.charAt(to))) to--;
      yield [from, to];
    }
  } else {
    let from = start;
    for (const { 0: gap, index } of [...markdown.slice(start, end).matchAll(breaks), { 0: '', index: end - start }]) {
      if (start + index > from) yield* piecesOf(markdown, from, start + index, size, strength + 1);
      from = start + index + gap.length;
    }
  }
}

export function unitsOf(markdown: string, sections: readonly Section[], size: number): Unit[] {
  const lines = markdown.split('\n');
  const starts = [0];
  for (const { length } of lines) starts.push((starts.at(-1) ?? 0) + length + 1);
  const lineAt = (index: number): string => lines[index] ?? '';
  const startOf = (index: number): number => starts[index] ?? markdown.length + 1;
  const units: Unit[] = [];
  let section = -1;
  let header = '';

  for (let first = 0, end = 1; first < lines.length; first = end, end = first + 1) {
    const previous = section;
    while ((sections[section + 1]?.markdownLine ?? lines.length) <= first) section++;
    if (!TABLE_ROW.test(lineAt(first))) header = '';
    if (BLANK.test(lineAt(first))) continue;
    const add = (start: number, to: number, isHeading = false): void =>
      void units.push({ start, end: to, section, isHeading, header });
    const startsSection = (line: number): boolean => line === sections[section + 1]?.markdownLine;
    const fence = FENCE.exec(lineAt(first))?.[1];

    if (fence) {
      const closes = new RegExp(`^[\\s>]*${fence}+\\s*$`);
      while (end < lines.length && !closes.test(lineAt(end++)));
      add(startOf(first), startOf(end) - 1);
    } else if (header) add(startOf(first), startOf(end) - 1);
    else if (lineAt(first).includes('|') && TABLE_RULE.test(lineAt(first + 1))) {
      // The header stays with the first row.
      end = first + (TABLE_ROW.test(lineAt(first + 2)) ? 3 : 2);
      while (startsSection(first + 1) || startsSection(end - 1)) section++;
      add(startOf(first), startOf(end) - 1);
      header = `${lineAt(first)}\n${lineAt(first + 1)}\n`.replace(/^[^|\n]*/gm, '');
    } else {
      const goesOn = (line: number): boolean =>
        !BLANK.test(lineAt(line)) &&
        !FENCE.test(lineAt(line)) &&
        !TABLE_RULE.test(lineAt(line + 1)) &&
        !startsSection(line);
      while (end < lines.length && goesOn(end)) end++;
      const isHeading = section !== previous && end === first + 1 && isOnlyHeading(lineAt(first), sections[section]);
      for (const [from, to] of piecesOf(markdown, startOf(first), startOf(end) - 1, size)) add(from, to, isHeading);
    }
  }
  return units;
}

const lettersIn = (text: string): number => text.replace(/\]\(\S*\)|[^\p{L}\p{N}]/gu, '').length;

/** An entry such as a list item may have its text on the line of its name. */
const isOnlyHeading = (line: string, section: Section | undefined): boolean =>
  Boolean(section?.heading) && lettersIn(line) <= lettersIn(section?.heading ?? '') + 3;
