const plain = (name: string): string => name.toLowerCase().replace(/[^a-z0-9]/g, '');

/** Counts the edits between two words. Swapping two neighbouring letters is one edit. */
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

/** Finds the name that was most likely meant, ignoring case and punctuation. */
export function nearestName(typed: string, names: readonly string[]): string | undefined {
  const word = plain(typed.slice(0, 100));
  const ranked = names.map((name) => ({ name, edits: distance(word, plain(name)) })).sort((a, b) => a.edits - b.edits);
  const close = ranked.find(({ edits }) => edits <= Math.max(1, word.length / 3));
  const stem = word.replace(/[sy]$/, '');
  const overlaps = (name: string): boolean => stem.length >= 4 && (name.includes(stem) || word.includes(name));
  return (close ?? ranked.find(({ name }) => overlaps(plain(name))))?.name;
}

export function suggestion(typed: string, names: readonly string[]): string {
  const nearest = nearestName(typed, names);
  return nearest ? ` Did you mean ${nearest}?` : '';
}
