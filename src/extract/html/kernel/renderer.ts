// Turns elements into Markdown's structures. The tree's depth limit bounds its recursion.

import { Attribute, BLOCK, CODE, EMPHASIS, HEADING, PREFORMATTED, Raised, STRONG, Tag, TEXT } from '../codes';
import { allocate } from './arena';
import { beginBlocks, openBlock, trimText } from './blocks';
import { headsCallout } from './callouts';
import { HASH, isWordy, SPACE, TAB, ZERO } from './characters';
import { isDestination } from './destinations';
import { beginSpans, encodeMarkdown, maxAsterisks } from './emphasis';
import { altOf, codeOf, firstNumberOf, formulaOf, gridOf, holdsCode, languageOf, markOfRaised, sourceOf } from './host';
import { traitsOf } from './names';
import { sourceLength, unitAt } from './page';
import { beginPrefixes, continuesItem, firstPrefix, leaveContainer, mayIndent, prefix } from './prefixes';
import { markdown, text } from './text-buffer';
import { findAttribute, isHeading, nodeAt, tree } from './tree';
import { encode } from './utf8';
import { writeLiteral, writeText } from './words';
import {
  beginWriter,
  breakLine,
  closeInlines,
  endsInCodeWord,
  Gap,
  NO_LINK,
  OneLine,
  separate,
  startSyntax,
  writeCodeBlock,
  writeFormula,
  writeImage,
  writer,
} from './writer';

const BULLETS = -1;

/** A marker goes before a container's first line. */
enum Marker {
  none,
  item,
  quotation,
  heading,
}

/** Points to a byte for each node, which is set if the node is to be left out. */
let dropped: usize = 0;
/** These describe the innermost list: its next number, and the Markdown's length when its last item ended. */
let nextNumber = BULLETS;
let itemEnd = -1;
/** These are the parent of the last term or definition, and the Markdown's length when that ended. */
let termParent = 0;
let termEnd = -1;

export function isDropped(index: i32): bool {
  return load<bool>(dropped + index);
}

export function startRender(marks: usize): void {
  dropped = marks;
  nextNumber = BULLETS;
  itemEnd = termEnd = -1;
  text.begin(max(sourceLength, 1 << 16));
  markdown.begin(max(sourceLength, 1 << 17));
  // A node opens two spans at most, and a table may repeat twice its own nodes.
  beginSpans(tree.size * 6);
  beginBlocks(tree.size);
  beginPrefixes();
  beginWriter();
}

export function renderRoot(index: i32): void {
  renderNode(index);
  separate(Gap.paragraph);
}

/** Returns the address of two lengths, which the text and then the Markdown follow in UTF-8. */
export function finishRender(): usize {
  closeInlines();
  trimText();
  const result = allocate(8 + usize(text.length + markdown.length) * 3 + maxAsterisks());
  const textEnd = encode(text, 0, text.length, result + 8);
  store<usize>(result, textEnd - result - 8);
  store<usize>(result, encodeMarkdown(textEnd) - textEnd, 4);
  return result;
}

function renderNode(index: i32): void {
  const tag = nodeAt(index).tag;
  const traits = traitsOf(tag);
  if (isDropped(index)) {
    if (traits & BLOCK) separate(Gap.paragraph);
  } else if (tag === TEXT) writeText(index);
  else if (traits & BLOCK) {
    separate(Gap.paragraph);
    if (writer.oneLine) children(index);
    else block(index, tag, traits);
    separate(Gap.paragraph);
  } else if (tag === Tag.a) link(index);
  else if (tag === Tag.br) separate(Gap.hardBreak);
  else if (tag === Tag.sup || tag === Tag.sub) raised(index, tag);
  else if (tag === Tag.math || tag === Tag.script) formula(index);
  else if (tag === Tag.img) image(index);
  else if (traits & CODE && !writer.code) {
    // Two spans that touch are two words, unless a sign joins them, as in `os.` and `path`.
    if (endsInCodeWord() && startsWithWord(index)) separate(Gap.space);
    writer.code = writer.codeIsNew = true;
    children(index);
    writer.code = false;
  } else if (traits & (STRONG | EMPHASIS) && !writer.mark && !writer.code) {
    writer.mark = traits & STRONG ? 2 : 1;
    children(index);
    writer.mark = 0;
  } else if (tag === Tag.button) {
    separate(Gap.space);
    children(index);
    separate(Gap.space);
  } else children(index);
}

function children(parent: i32): void {
  for (let index = parent + 1, end = nodeAt(parent).end; index < end; index = nodeAt(index).end) renderNode(index);
}

function block(index: i32, tag: i32, traits: i32): void {
  openBlock(index);
  if (tag === Tag.li) item(index);
  else if (tag === Tag.ul || tag === Tag.ol) list(index);
  else if (tag === Tag.dt || tag === Tag.dd) definition(index, tag);
  else if (tag === Tag.blockquote || isCallout(index, tag)) contain(index, Marker.quotation, 2);
  else if (traits & HEADING) {
    writer.oneLine = OneLine.heading;
    if (headsCallout(index)) containBold(index, Marker.none, 0);
    else contain(index, Marker.heading, 0);
    writer.oneLine = OneLine.no;
  } else if (traits & PREFORMATTED || (tag === Tag.table && holdsCode(index))) {
    const code = codeOf(index);
    if (code.length) writeCodeBlock(code, languageOf(index));
  } else {
    const grid = tag === Tag.table ? gridOf(index) : 0;
    if (grid) table(grid);
    else children(index);
  }
}

function isCallout(index: i32, tag: i32): bool {
  if ((tag !== Tag.div && tag !== Tag.aside && tag !== Tag.section) || nodeAt(index).end === index + 1) return false;
  return isHeading(index + 1) && headsCallout(index + 1);
}

/** CommonMark has no definition lists, so a term is a list item in bold, and its definitions are the rest of that item. */
function definition(index: i32, tag: i32): void {
  const parent = nodeAt(index).parent;
  const written = markdown.length;
  const followsTerm = written === termEnd && parent === termParent;
  if (tag === Tag.dd) contain(index, Marker.none, followsTerm ? 2 : 0);
  else {
    const outerNumber = nextNumber;
    nextNumber = BULLETS;
    containBold(index, Marker.item, 2);
    nextNumber = outerNumber;
  }
  if (!followsTerm && (tag === Tag.dd || markdown.length === written)) return;
  termParent = parent;
  termEnd = markdown.length;
}

function containBold(index: i32, marker: Marker, indent: i32): void {
  const mark = writer.mark;
  writer.mark = 2;
  contain(index, marker, indent);
  writer.mark = mark;
}

/** Writes an element's content with a marker before its first line, and the rest indented. */
function contain(index: i32, marker: Marker, indent: i32): void {
  const length = prefix.length;
  const firstLength = firstPrefix.length;
  const written = markdown.length;
  if (mayIndent(indent)) {
    if (marker === Marker.quotation) {
      firstPrefix.write('> ');
      prefix.write('> ');
    } else {
      if (marker === Marker.item) markItem();
      else if (marker === Marker.none) firstPrefix.repeat(SPACE, indent);
      else {
        firstPrefix.repeat(HASH, nodeAt(index).tag - Tag.h1 + 1);
        firstPrefix.put(SPACE);
      }
      prefix.repeat(SPACE, indent);
    }
  }
  children(index);
  leaveContainer(length, firstLength, markdown.length === written);
}

function markItem(): void {
  const start = firstPrefix.length;
  firstPrefix.write(nextNumber === BULLETS ? '- ' : '. ');
  for (let rest = nextNumber; rest >= 0; rest = rest < 10 ? -1 : rest / 10)
    firstPrefix.insert(start, ZERO + (rest % 10), 1);
}

function markerWidth(number: i32): i32 {
  if (number < 0) return 2;
  return number < 10 ? 3 : markerWidth(number / 10) + 1;
}

function list(index: i32): void {
  const node = nodeAt(index);
  const outerNumber = nextNumber;
  const outerEnd = itemEnd;
  const parent = nodeAt(node.parent).tag;
  // Editors often write a nested list beside its item, not in it.
  const isBeside = (parent === Tag.ul || parent === Tag.ol) && markdown.length === outerEnd;
  nextNumber = node.tag === Tag.ul ? BULLETS : firstNumberOf(index);
  itemEnd = -1;
  contain(index, Marker.none, isBeside ? markerWidth(outerNumber - 1) : 0);
  nextNumber = outerNumber;
  itemEnd = isBeside ? markdown.length : outerEnd;
}

function item(index: i32): void {
  const written = markdown.length;
  // Only a bullet or the number 1 may start a list directly under a line of text.
  if (written === itemEnd || (abs(nextNumber) === 1 && continuesItem())) writer.gap = Gap.line;
  contain(index, Marker.item, markerWidth(nextNumber));
  if (markdown.length === written) return;
  itemEnd = markdown.length;
  if (nextNumber !== BULLETS) nextNumber++;
}

function table(grid: usize): void {
  const caption = load<i32>(grid);
  const columns = load<i32>(grid, 4);
  if (caption) renderNode(caption);
  let cells = grid + 12;
  for (let row = 0, rows = load<i32>(grid, 8); row < rows; row++) {
    if (load<i32>(cells)) openBlock(load<i32>(cells));
    cells += 4;
    const length = load<i32>(cells);
    syntax('|');
    writer.oneLine = OneLine.cell;
    for (let column = 0, end = row ? min(length, columns) : columns; column < end; column++) {
      const cell = column < length ? load<i32>(cells + column * 4, 4) : 0;
      syntax(' ');
      if (column) text.put(TAB);
      if (cell) children(cell);
      syntax(' |');
    }
    writer.oneLine = OneLine.no;
    if (!row) underline(columns);
    separate(Gap.line);
    cells += (length + 1) * 4;
  }
}

function underline(columns: i32): void {
  breakLine();
  markdown.write('|');
  for (let column = 0; column < columns; column++) markdown.write(' --- |');
}

function syntax(marks: string): void {
  startSyntax();
  markdown.write(marks);
}

function link(index: i32): void {
  const href = findAttribute(nodeAt(index), Attribute.href);
  if (href >= 0) writer.link = isDestination(href) ? href : NO_LINK;
  children(index);
  if (href >= 0) writer.link = NO_LINK;
}

function raised(index: i32, tag: i32): void {
  const mark = writer.gap ? Raised.joined : markOfRaised(index, text.last());
  if (mark === Raised.spaced) separate(Gap.space);
  else if (mark !== Raised.joined) writeLiteral(tag === Tag.sup ? '^' : '_');
  if (mark === Raised.bracketed) writeLiteral('(');
  children(index);
  if (mark === Raised.bracketed) writeLiteral(')');
}

/** Returns whether the element was a formula. */
function formula(index: i32): bool {
  const found = formulaOf(index, writer.oneLine === OneLine.cell);
  if (!found) return false;
  const isBlock = load<i32>(found, 8) !== 0;
  if (isBlock) separate(Gap.paragraph);
  writeFormula(found);
  if (isBlock) separate(Gap.paragraph);
  return true;
}

function image(index: i32): void {
  if (formula(index)) return;
  const source = sourceOf(index);
  if (source >= 0 && isDestination(source)) writeImage(altOf(index), source);
}

function startsWithWord(element: i32): bool {
  let index = element + 1;
  while (index < nodeAt(element).end && nodeAt(index).tag !== TEXT) index++;
  if (index === nodeAt(element).end) return false;
  return isWordy(unitAt(nodeAt(index).from));
}
