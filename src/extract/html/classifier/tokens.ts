// Words reach the model only as hashes (the "hashing trick"), so it needs no vocabulary and holds no text.

export const BUCKETS = 1 << 14;
/** The start of a block says enough about its kind. */
const MAX_CHARACTERS = 240;
const MAX_WORDS = 24;

const mix = (hash: number, unit: number): number => Math.imul(hash ^ unit, 0x01000193);
const bucketOf = (hash: number): number => Math.imul(hash, 0x9e3779b1) >>> 18;
const isLower = (unit: number): boolean => unit >= 97 && unit <= 122;

/** Adds the words of a class list, split at punctuation and capitals. Returns a hash of the first class's letters. */
export function hashNames(source: string, from: number, to: number, names: number[]): number {
  let first = 0;
  let inFirst = true;
  let hash = 0;
  let before = 0;
  for (let at = from; at <= to; at++) {
    const unit = at < to ? source.charCodeAt(at) : 32;
    const isLetter = isLower(unit | 32);
    if (hash && (!isLetter || (unit < 97 && isLower(before)))) {
      names.push(bucketOf(hash));
      if (inFirst) first = mix(first, hash);
      hash = 0;
    }
    if (isLetter) hash = mix(hash, unit | 32);
    else if (unit <= 32 && first) inFirst = false;
    before = unit;
  }
  return first;
}

/** Measures the start of a block's text. */
export class Wording {
  readonly words: number[] = [];
  /** Blocks that start with the same text have the same hash. */
  hash = 0;
  characters = 0;
  digits = 0;
  capitals = 0;
  commas = 0;
  stops = 0;
  currencies = 0;
  /** The block's last character. */
  last = 0;

  read(source: string, from: number, to: number): void {
    let end = to;
    while (end > from && source.charCodeAt(end - 1) <= 32) end--;
    this.last = source.charCodeAt(end - 1);
    let word = 0;
    for (let at = from; at < end && this.characters < MAX_CHARACTERS; at++) {
      const unit = source.charCodeAt(at);
      if (unit > 32) {
        this.characters++;
        this.hash = mix(this.hash, unit);
      }
      if (isLower(unit | 32) || (unit >= 0xc0 && unit < 0x2000) || unit > 0x3040) {
        if (unit < 97) this.capitals++;
        word = mix(word, unit | 32);
      } else if (unit >= 48 && unit <= 57) {
        this.digits++;
        word = mix(word, 48);
      } else {
        this.addWord(word);
        word = 0;
        if (unit > 32) this.addMark(unit);
      }
    }
    this.addWord(word);
  }

  private addWord(hash: number): void {
    if (hash && this.words.length < MAX_WORDS) this.words.push(bucketOf(hash));
  }

  private addMark(unit: number): void {
    if (unit === 44 || unit === 0x3001) this.commas++;
    else if (endsSentence(unit)) this.stops++;
    else if (unit === 36 || unit === 0xa3 || unit === 0xa5 || (unit >= 0x20a0 && unit <= 0x20bf)) this.currencies++;
    else this.addWord(unit);
  }
}

export function endsSentence(unit: number): boolean {
  return unit === 46 || unit === 33 || unit === 63 || unit === 0x3002 || unit === 0x964;
}
