// Writes plain text and Markdown side by side. Gaps, line prefixes and inline marks are recorded when they are
// requested and written with the next word, so that empty elements leave nothing behind.

import { endMarkdownLine, endTextLine, placeBlocks } from './blocks';
import { BACKSLASH, BACKTICK, BANG, CLOSE, isWordy, NEWLINE, OPEN_BRACKET, SPACE, TAB } from './characters';
import { writeDestination } from './destinations';
import { closeSpan, openMark, openSpan, widenLastSpan } from './emphasis';
import { Text } from './host';
import { prefix, prefixBlankLine, prefixLine } from './prefixes';
import { markdown, text } from './text-buffer';

/** A gap separates two words. The kinds are in order of strength, weakest first. */
export enum Gap {
  none,
  space,
  hardBreak,
  line,
  paragraph,
}

/** In a heading or a table cell, every gap is a space. */
export enum OneLine {
  no,
  heading,
  cell,
}

export const NO_LINK = -1;

@unmanaged
class WriterState {
  /** The next words get this link (an attribute's index), this many asterisks and this style. */
  link: i32 = NO_LINK;
  mark: i32 = 0;
  code: bool = false;
  codeHasBacktick: bool = false;
  /** No word of the current code element has been written yet. */
  codeIsNew: bool = false;
  oneLine: OneLine = OneLine.no;
  gap: Gap = Gap.none;
  lineStart: i32 = 0;
}

export const writer = changetype<WriterState>(memory.data(offsetof<WriterState>()));
let openLink = NO_LINK;
let codeStart = -1;

export function beginWriter(): void {
  memory.fill(changetype<usize>(writer), 0, offsetof<WriterState>());
  writer.gap = Gap.paragraph;
  writer.link = openLink = NO_LINK;
  codeStart = -1;
}

export function separate(gap: Gap): void {
  if (writer.oneLine) writer.gap = writer.gap || Gap.space;
  else if (gap === Gap.hardBreak && writer.gap === gap) writer.gap = Gap.paragraph;
  else if (gap > writer.gap) writer.gap = gap;
}

export function writeImage(alt: Text, source: i32): void {
  prepare(false);
  markdown.write('![');
  markdown.copy(alt.units, alt.length);
  closeBracket(source);
}

/** `formula` points to its text and its Markdown, which is not escaped. */
export function writeFormula(formula: usize): void {
  const plain = load<Text>(formula);
  const marked = load<Text>(formula, 4);
  prepare(writer.code);
  text.copy(plain.units, plain.length);
  markdown.copy(marked.units, marked.length);
}

/** Called before writing Markdown that is not text, such as a table's bars. */
export function startSyntax(): void {
  closeInlines();
  if (writer.gap > Gap.space) writeGap();
  writer.gap = Gap.none;
}

export function writeCodeBlock(code: Text, language: Text): void {
  const fence = max(3, longestBackticks(code.units, code.length) + 1);
  startSyntax();
  markdown.repeat(BACKTICK, fence);
  markdown.copy(language.units, language.length);
  breakLine();
  for (let i = 0; i < code.length; i++) {
    const unit = i32(load<u16>(code.units + i * 2));
    if (unit === NEWLINE) {
      endTextLine();
      breakLine();
    } else {
      text.put(unit);
      markdown.put(unit);
    }
  }
  breakLine();
  markdown.repeat(BACKTICK, fence);
}

export function breakLine(): void {
  endMarkdownLine();
  markdown.copy(prefix.start, prefix.length);
}

/** Whether the last thing written is a code span that ends in a letter or a digit. */
export function endsInCodeWord(): bool {
  return codeStart >= 0 && isWordy(text.last());
}

/** Opens and closes inline marks to match `writer`. A link may contain emphasis, and emphasis may contain code. */
export function prepare(code: bool): void {
  // Markdown cannot write two code spans that touch, so those become one.
  const continuesCode = code && codeStart >= 0 && !(writer.codeIsNew && writer.gap);
  writer.codeIsNew = false;
  if (writer.gap > Gap.space) {
    // A link around several blocks applies only to the first block.
    if (writer.gap > Gap.hardBreak && writer.link === openLink) writer.link = NO_LINK;
    closeInlines();
  } else if (writer.link !== openLink) closeInlines();
  else if (continuesCode) {
    if (writer.gap) writeGap();
    return;
  } else {
    closeCode();
    if (openMark !== writer.mark) closeSpan();
  }
  if (writer.gap) writeGap();
  if (writer.link !== openLink) {
    if (markdown.last() === BANG) {
      widenLastSpan();
      markdown.insert(markdown.length - 1, BACKSLASH, 1);
    }
    markdown.put(OPEN_BRACKET);
    openLink = writer.link;
  }
  if (writer.mark && !openMark) openSpan(writer.mark);
  if (code) {
    codeStart = markdown.length;
    markdown.put(BACKTICK);
  }
}

function writeGap(): void {
  const gap = writer.gap;
  writer.gap = Gap.none;
  if (gap === Gap.space) {
    if (text.last() > SPACE) text.put(SPACE);
    if (markdown.last() !== SPACE) markdown.put(SPACE);
    return;
  }
  // An image leaves no text, so the text may already end in a gap.
  while (text.last() === SPACE || text.last() === TAB) text.length--;
  if (text.length && text.last() !== NEWLINE) endTextLine();
  if (text.length && gap === Gap.paragraph && text.at(text.length - 2) !== NEWLINE) endTextLine();
  if (markdown.length) {
    if (gap === Gap.hardBreak) markdown.put(BACKSLASH);
    endMarkdownLine();
    if (gap === Gap.paragraph) {
      prefixBlankLine();
      endMarkdownLine();
    }
  }
  placeBlocks();
  prefixLine();
  writer.lineStart = markdown.length;
}

export function closeInlines(): void {
  closeCode();
  closeSpan();
  if (openLink !== NO_LINK) closeBracket(openLink);
  openLink = NO_LINK;
}

function closeBracket(attribute: i32): void {
  markdown.write('](');
  writeDestination(attribute);
  markdown.put(CLOSE);
}

function closeCode(): void {
  if (codeStart < 0) return;
  if (writer.codeHasBacktick) {
    const longest = longestBackticks(markdown.addressOf(codeStart + 1), markdown.length - codeStart - 1);
    markdown.insert(codeStart + 1, SPACE, 1);
    markdown.insert(codeStart, BACKTICK, longest);
    markdown.put(SPACE);
    markdown.repeat(BACKTICK, longest);
  }
  markdown.put(BACKTICK);
  codeStart = -1;
  writer.codeHasBacktick = false;
}

function longestBackticks(units: usize, length: i32): i32 {
  let longest = 0;
  for (let i = 0, run = 0; i < length; i++) {
    run = load<u16>(units + i * 2) === BACKTICK ? run + 1 : 0;
    longest = max(longest, run);
  }
  return longest;
}
