// Lists of a snapshot's documents, in order. The loops avoid branches, because whether a document matches is as
// unpredictable as a coin.

/** Numbers that are not negative compare as their bits do, and a subtraction compares integers without a branch. */
const bitsOf = ({ buffer, byteOffset, length }: Float32Array): Int32Array => new Int32Array(buffer, byteOffset, length);

/** Fills `list` with the live documents whose strength is above 0. */
export function listMatches(strengths: Float32Array, live: Uint8Array, list: Int32Array): Int32Array {
  const bits = bitsOf(strengths);
  let count = 0;
  for (let from = 0; from < live.length; from += 4) {
    // Most words are in few documents.
    if (from + 4 <= live.length && !(bits[from]! | bits[from + 1]! | bits[from + 2]! | bits[from + 3]!)) continue;
    for (let document = from, end = Math.min(from + 4, live.length); document < end; document++) {
      list[count] = document;
      count += ((0 - bits[document]!) >>> 31) & live[document]!;
    }
  }
  return list.subarray(0, count);
}

/** Fills `list`, which may be `documents` itself, with those whose strength is above `least`, or else those whose is not. */
export function keepWhere(
  documents: Int32Array,
  strengths: Float32Array,
  isAbove: boolean,
  list = documents,
  least = 0,
): Int32Array {
  const unwanted = isAbove ? 0 : 1;
  const bits = bitsOf(strengths);
  const bound = bitsOf(Float32Array.of(least))[0]!;
  let count = 0;
  for (let at = 0; at < documents.length; at++) {
    const document = documents[at]!;
    list[count] = document;
    count += ((bound - bits[document]!) >>> 31) ^ unwanted;
  }
  return list.subarray(0, count);
}

export interface Matched {
  /** How strongly each document of the snapshot matches. It is 0 where one does not. */
  strengths: Float32Array;
  /** The live documents that match. */
  documents: Int32Array;
}

/** Fills `list` with the documents that match all of at least one thing. */
export function intersection(all: Matched[], list: Int32Array): Int32Array {
  const [rarest, ...rest] = all.toSorted((a, b) => a.documents.length - b.documents.length) as [Matched, ...Matched[]];
  if (!rest.length) list.set(rarest.documents);
  return rest.length
    ? rest.reduce((kept, { strengths }) => keepWhere(kept, strengths, true, list), rarest.documents)
    : list.subarray(0, rarest.documents.length);
}
