const plain = (name: string): string => name.toLowerCase().replace(/[^a-z0-9]/g, '');

/** Edits between two words, where swapping two neighbours is one edit. */
function distance(a: string, b: string): number {
  let older: number[] = [];
  let above = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? older[j - 2] : undefined;
      const kept = (above[j - 1] ?? 0) - Number(a[i - 1] === b[j - 1]);
      row.push(1 + Math.min(above[j] ?? 0, row[j - 1] ?? 0, kept, swapped ?? Number.POSITIVE_INFINITY));
    }
    [older, above] = [above, row];
  }
  return above[b.length] ?? 0;
}

/** The name that was most likely meant, whatever its case and punctuation; undefined if none is close. */
export function nearestName(typed: string, names: readonly string[]): string | undefined {
  const word = plain(typed.slice(0, 100));
  const ranked = names.map((name) => ({ name, edits: distance(word, plain(name)) })).sort((a, b) => a.edits - b.edits);
  const close = ranked.find(({ edits }) => edits <= Math.max(1, word.length / 3));
  const stem = word.replace(/[sy]$/, '');
  const overlaps = (name: string): boolean => stem.length >= 4 && (name.includes(stem) || word.includes(name));
  return (close ?? ranked.find(({ name }) => overlaps(plain(name))))?.name;
}

/** A sentence to put after an error message, or nothing. */
export function suggestion(typed: string, names: readonly string[]): string {
  const nearest = nearestName(typed, names);
  return nearest ? ` Did you mean ${nearest}?` : '';
}
