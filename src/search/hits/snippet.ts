import { asBuffer, type Snippet } from '../../model/index.js';
import type { Occurrences } from '../ranking/occurrences.js';
import { lastAtMost } from '../reader/segment-reader.js';
import type { Region } from '../segments/outline.js';
import { ChunkReader } from '../text/chunk-reader.js';
import { tokenize } from '../text/tokenizer.js';

const LENGTH = 220;
const LEAD_IN = 50;
/** These are the same two lengths in words, roughly. */
const WINDOW_WORDS = 22;
const LEAD_IN_WORDS = 9;
/** This many bytes hold a snippet in any script. */
const MAX_BYTES = 3 * LENGTH;

type Range = [start: number, end: number];

/** An occurrence, with its position counted from the start of its region. */
export interface Mark {
  position: number;
  span: number;
  concept: number;
  weight: number;
}

/** The marks of a region, in order. A concept of weight 0 is left out. */
export function marksIn({ start, words }: Region, occurrences: Occurrences[], weights: number[]): Mark[] {
  const marks: Mark[] = [];
  occurrences.forEach(({ positions, spans, weights: ofForms }, concept) => {
    for (let at = lastAtMost(positions, start - 1) + 1; weights[concept] && positions[at]! < start + words; at++)
      marks.push({
        position: positions[at]! - start,
        span: spans[at]!,
        concept,
        weight: weights[concept]! * ofForms[at]!,
      });
  });
  return marks.sort((a, b) => a.position - b.position);
}

/** The position from which the most of the query lies close together. A hit shows the heading anyway, so the text leads. */
function bestStart(marks: Mark[], heading: number): number {
  let best = { position: 0, value: 0 };
  marks.forEach(({ position }, first) => {
    let [value, seen, last] = [0, 0, position];
    for (let at = first; at < marks.length && marks[at]!.position < position + WINDOW_WORDS; at++) {
      const mark = marks[at]!;
      if (seen & (1 << mark.concept)) continue;
      seen |= 1 << mark.concept;
      value += mark.weight;
      last = mark.position;
    }
    value *= (position < heading ? 0.9 : 1) - (last - position) / 1000;
    if (value > best.value) best = { position, value };
  });
  return best.position;
}

/**
 * Decodes the text from the chunk that holds word `first`, for `length` bytes past the chunk of word `anchor`. Returns
 * it with the ranges of the marks, and the offset of the anchor.
 */
function readMarked(
  bytes: Uint8Array,
  [from, to]: Range,
  marks: Mark[],
  first: number,
  anchor: number,
  length: number,
) {
  const chunks = new ChunkReader(bytes, from, to);
  const buffer = asBuffer(bytes);
  const ranges: Range[] = [];
  let [text, words, decodedTo, start, anchorAt, limit, next] = ['', 0, from, from, 0, to, 0];
  while (chunks.next() && chunks.start < limit) {
    const before = words;
    words += chunks.words;
    if (words <= first || words === before) continue;
    if (before <= first && first > 0) start = decodedTo = chunks.start;
    if (before <= anchor && anchor < words) limit = Math.min(to, chunks.end + length);
    while (next < marks.length && marks[next]!.position + marks[next]!.span <= before) next++;
    if (next === marks.length || marks[next]!.position >= words) continue;
    text += buffer.toString('utf8', decodedTo, chunks.start);
    const chunk = buffer.toString('utf8', chunks.start, (decodedTo = chunks.end));
    const tokens = tokenize(chunk);
    for (let at = next; at < marks.length && marks[at]!.position < words; at++) {
      const { position, span } = marks[at]!;
      const covered = tokens.filter(
        (token) => before + token.position >= position && before + token.position + token.span <= position + span,
      );
      if (!covered.length) continue;
      const range: Range = [
        text.length + Math.min(...covered.map((token) => token.start)),
        text.length + Math.max(...covered.map(({ end }) => end)),
      ];
      if (position === anchor && position >= before) anchorAt = range[0];
      // A phrase goes on from the chunk before.
      if (position < before && ranges.length) range[0] = ranges.at(-1)![1];
      if (range[0] <= (ranges.at(-1)?.[1] ?? -1)) ranges.at(-1)![1] = Math.max(ranges.at(-1)![1], range[1]);
      else ranges.push(range);
      if (range[0] > anchorAt + length && position > anchor) break;
    }
    text += chunk;
  }
  const end = Math.max(decodedTo, limit);
  return {
    text: text + buffer.toString('utf8', decodedTo, end),
    ranges,
    anchorAt,
    isCutBefore: start > from,
    isCutAfter: end < to,
  };
}

export const highlightsIn = (title: string, marks: Mark[]): Range[] => {
  const bytes = Buffer.from(title);
  return marks.length ? readMarked(bytes, [0, bytes.length], marks, 0, -1, bytes.length).ranges : [];
};

/** A passage of the text between two offsets, around the best of the marks. */
export function snippetOf(bytes: Uint8Array, bounds: Range, marks: Mark[], heading: number): Snippet {
  const anchor = bestStart(marks, heading);
  const first = anchor < heading ? 0 : Math.max(heading, anchor - LEAD_IN_WORDS);
  const { text, ranges, anchorAt, isCutBefore, isCutAfter } = readMarked(
    bytes,
    bounds,
    marks,
    first,
    anchor,
    MAX_BYTES,
  );

  // Both ends are moved to a space if one is near, and never split a character.
  let from = Math.max(0, anchorAt - LEAD_IN);
  if (from) from += /^\S{0,20}\s+|^\p{Cs}|/u.exec(text.slice(from, anchorAt))![0].length;
  let to = Math.min(text.length, from + LENGTH);
  if (to < text.length || isCutAfter)
    to -= /\s+\S{0,20}$|[\p{Cs}\ufffd]$|$/u.exec(text.slice(Math.max(from, to - 30), to))![0].length;

  let snippet = from || (isCutBefore && first > heading) ? '…' : '';
  const highlights: Range[] = [];
  const append = (end: number): void => {
    const piece = text.slice(from, end).replace(/\s+/g, ' ');
    snippet += snippet ? piece : piece.trimStart();
    from = end;
  };
  for (const [start, end] of ranges) {
    if (end <= from || start >= to) continue;
    append(Math.max(from, start));
    const { length } = snippet;
    append(Math.min(end, to));
    highlights.push([length, snippet.length]);
  }
  append(to);
  return { snippet: snippet.trimEnd() + (isCutAfter || text.slice(to).trim() ? '…' : ''), highlights };
}
