// Turns a page's wanted text into a label for each of its blocks.

export const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];

function count(keys) {
  const counts = new Map();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}

const trigrams = (words) => words.slice(2).map((word, i) => `${words[i]} ${words[i + 1]} ${word}`);

/** Marks each word that is in a wanted run of three. */
function covered(words, wanted) {
  const marks = new Uint8Array(words.length);
  for (const [i, trigram] of trigrams(words).entries()) if (wanted.has(trigram)) marks.fill(1, i, i + 3);
  return marks;
}

const mean = (numbers) => numbers.reduce((a, b) => a + b, 0) / (numbers.length || 1);

/** `blocks` holds each block's words. A label is the share of them that is wanted. */
export function labelsOf(blocks, text) {
  const wanted = count(trigrams(wordsOf(text)));
  const lines = count(text.split(/\n|\||: | [-–—] /).map((line) => wordsOf(line).join(' ')));
  const marks = covered(blocks.flat(), wanted);
  let at = 0;
  const candidates = blocks.map((words, index) => {
    const key = words.join(' ');
    const own = lines.has(key) ? 1 : mean(marks.subarray(at, at + words.length));
    const around = mean(marks.subarray(Math.max(0, at - 15), at + words.length + 15));
    at += words.length;
    return { index, key, words, own, around };
  });
  // Text that the page repeats is wanted only as often as it was labelled, and the copy among other wanted text wins.
  const labels = new Float32Array(blocks.length);
  const used = new Map();
  for (const { index, key, words, own, around } of candidates.sort((a, b) => b.around - a.around)) {
    const found = trigrams(words).flatMap((trigram) => wanted.get(trigram) ?? []);
    const allowed = found.length ? Math.min(...found) : around > 0.7 ? Number.POSITIVE_INFINITY : (lines.get(key) ?? 1);
    used.set(key, (used.get(key) ?? 0) + 1);
    if (used.get(key) <= allowed && own > 0.4) labels[index] = own;
  }
  return labels;
}

export function compare(got, wanted) {
  const left = count(wanted);
  const common = got.filter((word) => left.get(word) > 0 && left.set(word, left.get(word) - 1)).length;
  if (!got.length && !wanted.length) return { f1: 1, recall: 1 };
  return { f1: (2 * common) / (got.length + wanted.length), recall: common / (wanted.length || 1) };
}
