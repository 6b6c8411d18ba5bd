// Records where each block starts in the text and in the Markdown, from which the host makes the page's sections.

import { allocate } from './arena';
import { NEWLINE } from './characters';
import { markdown, TextBuffer, text } from './text-buffer';

@unmanaged
class Block {
  node: i32 = 0;
  /** The address of the block's first character in the text. It is an offset until `listBlocks`. */
  start: i32 = 0;
  /** Both are offsets until `listBlocks` makes them line numbers, which do not depend on an encoding. */
  line: i32 = 0;
  markdownLine: i32 = 0;
}

let list: usize = 0;
let count = 0;
/** The blocks from this one on have no content yet, so their places are not known. */
let placed = 0;

const HEADER_BYTES = 8;

function blockAt(index: i32): Block {
  return changetype<Block>(list + HEADER_BYTES + index * offsetof<Block>());
}

export function beginBlocks(nodes: i32): void {
  list = allocate(HEADER_BYTES + nodes * offsetof<Block>());
  count = placed = 0;
}

export function openBlock(node: i32): void {
  blockAt(count++).node = node;
}

/** Called at the start of each line that gets content. */
export function placeBlocks(): void {
  for (; placed < count; placed++) {
    const block = blockAt(placed);
    block.start = text.length;
    block.markdownLine = markdown.length;
  }
}

function newlines(buffer: TextBuffer, from: i32, to: i32): i32 {
  let found = 0;
  for (let at = from; at < to; at += 8) {
    const matches = i16x8.bitmask(i16x8.eq(v128.load(buffer.addressOf(at)), i16x8.splat(i16(NEWLINE))));
    found += popcnt(matches & ((1 << min(8, to - at)) - 1));
  }
  return found;
}

/** Returns the address of the number of blocks and the end of the text, which the blocks follow. */
export function listBlocks(): usize {
  for (let index = 0, offset = 0, markdownOffset = 0, line = 0, markdownLine = 0; index < placed; index++) {
    const block = blockAt(index);
    const start = max(offset, min(block.start, text.length));
    line += newlines(text, offset, start);
    markdownLine += newlines(markdown, markdownOffset, block.markdownLine);
    offset = start;
    markdownOffset = block.markdownLine;
    block.start = i32(text.addressOf(start));
    // Only images follow, and the text has lost its last line ends.
    block.line = start && start === text.length ? line + 1 : line;
    block.markdownLine = markdownLine;
  }
  store<i32>(list, placed);
  store<usize>(list, text.addressOf(text.length), 4);
  return list;
}
