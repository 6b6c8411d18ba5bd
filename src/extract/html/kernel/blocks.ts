// Records where each rendered block starts in the text and in the Markdown. The sections and edges are made from that.

import { allocate } from './arena';
import { NEWLINE, SPACE, TAB } from './characters';
import { markdown, text } from './text-buffer';

@unmanaged
export class Block {
  node: i32 = 0;
  /** The index of the block's first unit in the text. */
  start: i32 = 0;
  line: i32 = 0;
  markdownLine: i32 = 0;
}

let list: usize = 0;
let opened = 0;
/** The blocks from this one on have no content yet, so their places are not known. */
export let blockCount = 0;
let line = 0;
let markdownLine = 0;

export function blockAt(index: i32): Block {
  return changetype<Block>(list + index * offsetof<Block>());
}

export function beginBlocks(nodes: i32): void {
  list = allocate(nodes * offsetof<Block>());
  opened = blockCount = line = markdownLine = 0;
}

export function openBlock(node: i32): void {
  blockAt(opened++).node = node;
}

// Every line end is written by one of these two functions, so that the lines are counted.

export function endTextLine(): void {
  text.put(NEWLINE);
  line++;
}

export function endMarkdownLine(): void {
  markdown.put(NEWLINE);
  markdownLine++;
}

/** Called at the start of each line that gets content. */
export function placeBlocks(): void {
  for (; blockCount < opened; blockCount++) {
    const block = blockAt(blockCount);
    block.start = text.length;
    block.line = line;
    block.markdownLine = markdownLine;
  }
}

/** Removes the white space that ends the text. The blocks that lay in it hold only images, and move to just after the text. */
export function trimText(): void {
  for (; text.last() === SPACE || text.last() === TAB || text.last() === NEWLINE; text.length--)
    line -= i32(text.last() === NEWLINE);
  for (let index = blockCount - 1; index >= 0 && blockAt(index).start >= text.length; index--) {
    blockAt(index).start = text.length;
    blockAt(index).line = text.length ? line + 1 : 0;
  }
}
