import type { Dictionary } from '../reader/dictionary.js';
import type { Snapshot } from '../reader/snapshot.js';
import { ACCENTED, AFTER_ALL, plainOf, spellingOf } from '../text/terms.js';

const MAX_SUGGESTIONS = 6;
const ENDS = [ACCENTED, '\n'].map((character) => character.charCodeAt(0));

interface Reach {
  /** An edit adds, drops or changes a letter, or swaps two neighbours. */
  edits: number;
  /** Only terms that start with this are tried. */
  start: string;
  /** The word need only be near the beginning of a term. */
  isPrefix: boolean;
}

/**
 * Finds the terms near a word. Neighbours in the dictionary share the rows of the edit-distance table for their common
 * beginning, and all terms with a hopeless beginning are passed over at once.
 */
function near(
  dictionary: Dictionary,
  word: string,
  { edits, start, isPrefix }: Reach,
  found: (term: number, length: number) => void,
): void {
  const { text, starts } = dictionary;
  const width = word.length + 1;
  const table = new Uint8Array(width * (width + edits + 1)).map((_, at) => (at < width ? at : 0));
  // Words that start with a letter sort after all other kinds of term.
  let [index, end] = start ? dictionary.range(start) : [dictionary.lowerBound('a'), dictionary.size];
  for (let previous = 0, depth = 0; index < end; ) {
    const at = starts[index]!;
    let shared = 0;
    while (shared < depth && text.charCodeAt(at + shared) === text.charCodeAt(previous + shared)) shared++;
    previous = at;
    let isHopeless = false;
    for (depth = shared; !isHopeless && !ENDS.includes(text.charCodeAt(at + depth)); ) {
      const letter = text.charCodeAt(at + depth++);
      const row = depth * width;
      let least = (table[row] = depth);
      for (let column = 1; column < width; column++) {
        const typed = word.charCodeAt(column - 1);
        let cost = Math.min(
          table[row + column - 1]! + 1,
          table[row - width + column]! + 1,
          table[row - width + column - 1]! + Number(typed !== letter),
        );
        if (depth > 1 && letter === word.charCodeAt(column - 2) && typed === text.charCodeAt(at + depth - 2))
          cost = Math.min(cost, table[row - 2 * width + column - 2]! + 1);
        table[row + column] = cost;
        least = Math.min(least, cost);
      }
      isHopeless = least > edits;
      if (isPrefix && depth >= word.length && table[row + word.length]! <= edits) {
        found(index, depth);
        isHopeless = true;
      }
    }
    if (!isHopeless && !isPrefix && table[depth * width + word.length]! <= edits) found(index, depth);
    index++;
    if (!isHopeless) continue;
    const beginning = text.slice(at, at + depth);
    if (text.startsWith(beginning, starts[index])) index = dictionary.lowerBound(beginning + AFTER_ALL, index, end);
  }
}

/**
 * Gives the index's words that a misspelt one may stand for, in groups from the likeliest kind of slip. Within a group
 * the commonest come first. A word with digits is a code, and is never changed.
 */
export function* suggestionsFor(term: string, isUnfinished: boolean, snapshot: Snapshot): Generator<string[]> {
  const word = plainOf(term);
  if (!/^[\p{L}\p{M}]{4,}$/u.test(word)) return;
  const first = word[0]!;
  const reaches: (Reach | false)[] = [
    { edits: 1, start: first, isPrefix: false },
    { edits: 1, start: '', isPrefix: false },
    isUnfinished && word.length >= 6 && { edits: 1, start: first, isPrefix: true },
    word.length >= 8 && { edits: 2, start: first, isPrefix: false },
  ];
  // Any change to a short word makes another word, so only a swap is forgiven there.
  const isLikely = (other: string): boolean => word.length > 4 || [...other].sort().join() === [...word].sort().join();
  for (const reach of reaches) {
    if (!reach) continue;
    const sizes = new Map<string, number>();
    for (const { dictionary, offsets } of snapshot.segments.map(({ reader }) => reader)) {
      near(dictionary, word, reach, (index, length) => {
        const known = dictionary.at(index);
        const suggestion = reach.isPrefix ? known.slice(0, length) : spellingOf(known);
        if (isLikely(plainOf(known)) && !/\p{N}/u.test(suggestion))
          sizes.set(suggestion, (sizes.get(suggestion) ?? 0) + offsets[index + 1]! - offsets[index]!);
      });
    }
    if (sizes.size)
      yield [...sizes.keys()]
        .sort((a, b) => sizes.get(b)! - sizes.get(a)! || (a < b ? -1 : 1))
        .slice(0, MAX_SUGGESTIONS);
  }
}
