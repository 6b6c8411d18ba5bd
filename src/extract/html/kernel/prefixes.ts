// Tracks the prefix of each line of Markdown inside lists, quotations and headings.

import { SPACE } from './characters';
import { markdown, TextBuffer } from './text-buffer';

/** Every line repeats its indentation, so deeper lists and quotations are flattened. */
const MAX_INDENT = 40;

/** `firstPrefix` starts the next line and holds any list markers. `prefix` starts the lines after that. */
export const firstPrefix = changetype<TextBuffer>(memory.data(offsetof<TextBuffer>()));
export const prefix = changetype<TextBuffer>(memory.data(offsetof<TextBuffer>()));
/** The last line and the next share this much of `prefix`, which a blank line between them repeats. */
let shared = 0;

export function beginPrefixes(): void {
  firstPrefix.begin(MAX_INDENT * 2);
  prefix.begin(MAX_INDENT * 2);
  shared = 0;
}

export function mayIndent(width: i32): bool {
  return prefix.length + width <= MAX_INDENT;
}

/** Restores the prefixes to their lengths from before the container. An outer marker that is still unused stays. */
export function leaveContainer(length: i32, firstLength: i32, wasEmpty: bool): void {
  prefix.length = length;
  shared = min(shared, length);
  if (wasEmpty) firstPrefix.length = firstLength;
  else dropMarkers();
}

function dropMarkers(): void {
  firstPrefix.length = 0;
  firstPrefix.copy(prefix.start, prefix.length);
}

export function continuesItem(): bool {
  if (prefix.last() !== SPACE || prefix.at(prefix.length - 2) !== SPACE) return false;
  return prefix.length === firstPrefix.length && !memory.compare(prefix.start, firstPrefix.start, prefix.length * 2);
}

export function prefixBlankLine(): void {
  let length = shared;
  while (prefix.at(length - 1) === SPACE) length--;
  markdown.copy(prefix.start, length);
}

export function prefixLine(): void {
  markdown.copy(firstPrefix.start, firstPrefix.length);
  dropMarkers();
  shared = prefix.length;
}
