const WORDS = /[\p{L}\p{M}]+(?:[-\u2010][\p{L}\p{M}]+)*/gu;
const BROKEN = /[\p{L}\p{M}\d][-\u00ad\u2010]$/u;
/** After these, the hyphen stands for a part that two words share, as in "pre- and post-war". */
const CONJUNCTION = /^(and|or|und|oder|bzw\.|och|og|eller) /;
const ALWAYS_HYPHENATED = /^(self|well|non)$/;

export const endsInHyphen = (line: string): boolean => BROKEN.test(line.slice(-3));

/** Rejoins words that are broken across lines. It tells a compound's hyphen by how the document spells elsewhere. */
export class Speller {
  readonly #words = new Set<string>();

  constructor(lines: string[]) {
    for (const [at, line] of lines.entries()) {
      const words = line.toLowerCase().match(WORDS) ?? [];
      const whole = words.slice(endsInHyphen(lines[at - 1] ?? '') ? 1 : 0, endsInHyphen(line) ? -1 : undefined);
      for (const word of whole) this.#words.add(word.replaceAll('\u2010', '-'));
    }
  }

  /** Takes a line that ends in a hyphen, and returns it as it must end for the next line to be appended. */
  beforeJoining(line: string, next: string): string {
    const unbroken = line.slice(0, -1);
    if (line.endsWith('\u00ad')) return unbroken;
    const token = unbroken.slice(unbroken.lastIndexOf(' ') + 1).slice(-100);
    const start = /[\p{L}\p{M}]*$/u.exec(token)?.[0] ?? '';
    const end = /^[\p{L}\p{M}]*/u.exec(next)?.[0] ?? '';
    const [first, second] = [start.toLowerCase(), end.toLowerCase()];
    if (!first || !second || this.#words.has(`${first}-${second}`)) return line;
    if (this.#words.has(first + second)) return unbroken;
    if (CONJUNCTION.test(next)) return `${line} `;
    const isCompound =
      first.length === 1 ||
      /[-/]/.test(token) ||
      /\p{Lu}$/u.test(start) !== /^\p{Lu}/u.test(end) ||
      ALWAYS_HYPHENATED.test(first) ||
      [first, second].every((part) => part.length > 3 && this.#words.has(part));
    return isCompound ? line : unbroken;
  }
}
