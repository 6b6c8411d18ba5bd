// The index holds words as they were written. Stems are applied here, by finding the terms that share one with a slot.

import { WEIGHTS } from '../ranking/weights.js';
import type { Dictionary } from '../reader/dictionary.js';
import type { SegmentReader } from '../reader/segment-reader.js';
import type { Snapshot } from '../reader/snapshot.js';
import { beginningsFor, stemmerOf, stemOf } from '../text/stems.js';
import { ACCENTED, LINK, PART, plainOf, spellingOf, WHOLE, withoutAccents } from '../text/terms.js';
import { isUnspaced } from '../text/tokenizer.js';
import type { Slot } from './concepts.js';

/** A term of one segment that matches a slot. */
export interface Form {
  term: number;
  weight: number;
  /** If it is not 0, the form counts only in documents that have this stemmer. */
  stemmer: number;
}

export interface Forms {
  text: Form[];
  links: Form[];
  /** The ranges of terms that start with the slot's. */
  completions: { from: number; to: number; weight: number }[];
}

/** The terms of one kind that are `plain` with any accents. */
function spellings(dictionary: Dictionary, kind: string, plain: string): number[] {
  const found: number[] = [];
  for (let at = dictionary.lowerBound(kind + plain); at < dictionary.size; at++) {
    const term = dictionary.at(at);
    if (term !== kind + plain && !term.startsWith(kind + plain + ACCENTED)) break;
    found.push(at);
  }
  return found;
}

/** Stemmers change at most the last letter of what they keep, as in "happy" and "happi", so only such terms are tried. */
function withStem(dictionary: Dictionary, kind: string, stem: string, stemmer: number): number[] {
  const found: number[] = [];
  const plain = withoutAccents(stem);
  for (const beginning of beginningsFor(stemmer)) {
    const [from, to] = dictionary.range(kind + beginning + plain.slice(0, Math.max(2, plain.length - 1)));
    const whole = kind + beginning + plain;
    for (let at = from; at < to; at++) {
      // A short stem's range is large, and few of its terms can have it.
      const isFar = plain.length < 6 && !dictionary.text.startsWith(whole, dictionary.starts[at]);
      if (isFar && dictionary.lengthAt(at) > 2 * whole.length + 5) continue;
      const term = dictionary.at(at);
      if (isFar && plainOf(term).length > whole.length + 2) continue;
      if (withoutAccents(stemOf(spellingOf(term.slice(kind.length)), stemmer)) === plain) found.push(at);
    }
  }
  return found;
}

/** A word typed without its accents may stem differently, so the stems of the index's spellings of it count too. */
function stemsOf({ term }: Slot, snapshot: Snapshot): [stem: string, stemmer: number][] {
  if (term[0] === WHOLE || !/^[\p{L}\p{M}]{2,}$/u.test(spellingOf(term)) || isUnspaced(term)) return [];
  const written = new Set([spellingOf(term)]);
  const stemmers = new Set(snapshot.languages.map((language) => stemmerOf(language)).filter(Boolean));
  if (snapshot.languages.some((language) => language !== 'en'))
    for (const { dictionary } of snapshot.segments.map(({ reader }) => reader))
      for (const at of spellings(dictionary, '', plainOf(term))) written.add(spellingOf(dictionary.at(at)));
  return [...stemmers].flatMap((stemmer) =>
    [...new Set([...written].map((word) => stemOf(word, stemmer)))].map((stem): [string, number] => [stem, stemmer]),
  );
}

function findForms(
  { dictionary }: SegmentReader,
  { term, isExact, isPrefix }: Slot,
  stems: [string, number][],
  ofCompletion: number,
): Forms {
  const plain = plainOf(term);
  const ofKind = (kind: string, weight: number): Form[] => {
    const exact = spellings(dictionary, kind, plain);
    const forms = exact.map((at) => ({
      term: at,
      weight: weight * (dictionary.at(at) === kind + term ? 1 : WEIGHTS.otherAccents),
      stemmer: 0,
    }));
    for (const [stem, stemmer] of stems) {
      for (const at of withStem(dictionary, kind, stem, stemmer))
        if (!exact.includes(at)) forms.push({ term: at, weight: weight * WEIGHTS.sameStem, stemmer });
    }
    return forms;
  };
  const hasParts = !isExact && term[0] !== WHOLE;
  const completions = (kind: string, weight: number): Forms['completions'][number] => {
    const [from, to] = dictionary.range(kind + plain);
    return { from, to, weight: weight * ofCompletion };
  };
  // Two letters start too many parts of words to tell anything.
  const kinds =
    hasParts && plain.length > 2 ? [completions('', 1), completions(PART, WEIGHTS.partOfWord)] : [completions('', 1)];
  return {
    text: [...ofKind('', 1), ...(hasParts ? ofKind(PART, WEIGHTS.partOfWord) : [])],
    links: isExact ? [] : ofKind(LINK, 1),
    completions: isPrefix ? kinds.filter(({ from, to }) => from < to) : [],
  };
}

/** Whether some segment has the term, with any accents. Its documents may all have been deleted. */
export const isKnown = (term: string, { segments }: Snapshot): boolean =>
  segments.some(({ reader }) => spellings(reader.dictionary, '', plainOf(term)).length);

const MAX_REMEMBERED = 1000;
const remembered = new WeakMap<SegmentReader, Map<string, Forms>>();

/** The slot's forms in each of the snapshot's segments. */
export function formsOf(slot: Slot, snapshot: Snapshot): Forms[] {
  const stems = slot.isExact || slot.isUninflected ? [] : stemsOf(slot, snapshot);
  const ofCompletion = !slot.isPrefix
    ? 0
    : !slot.isExact && isKnown(slot.term, snapshot)
      ? WEIGHTS.longerWord
      : WEIGHTS.completion;
  const key = `${Number(slot.isExact)}${ofCompletion} ${slot.term} ${stems}`;
  return snapshot.segments.map(({ reader }) => {
    let known = remembered.get(reader);
    if (!known || known.size > MAX_REMEMBERED) remembered.set(reader, (known = new Map()));
    if (!known.has(key)) known.set(key, findForms(reader, slot, stems, ofCompletion));
    return known.get(key)!;
  });
}

/** The length of the forms' postings, which tells how common they are without reading them. */
export function postingBytes(forms: Forms[], { segments }: Snapshot): number {
  let bytes = 0;
  forms.forEach(({ text, completions }, index) => {
    const { offsets } = segments[index]!.reader;
    for (const { term } of text) bytes += offsets[term + 1]! - offsets[term]!;
    for (const { from, to } of completions) bytes += offsets[to]! - offsets[from]!;
  });
  return bytes;
}
