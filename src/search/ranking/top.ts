import TinyQueue from 'tinyqueue';

/** The `count` documents with the highest scores, best first. Of equals, the one that was stored first leads. */
export function topOf(
  documents: Int32Array,
  count: number,
  scores: Float32Array | Float64Array,
  numbers: Float64Array,
): number[] {
  const worstFirst = (a: number, b: number): number => scores[a]! - scores[b]! || numbers[b]! - numbers[a]!;
  const best = new TinyQueue<number>([], worstFirst);
  for (let at = 0, least = Number.NEGATIVE_INFINITY; at < documents.length && count > 0; at++) {
    const document = documents[at]!;
    if (scores[document]! < least || (best.length === count && worstFirst(document, best.peek()!) < 0)) continue;
    best.push(document);
    if (best.length > count) best.pop();
    if (best.length === count) least = scores[best.peek()!]!;
  }
  return best.data.sort((a, b) => worstFirst(b, a));
}
