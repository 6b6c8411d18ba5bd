import { AFTER_ALL } from '../text/terms.js';

/** A segment's sorted terms. They stay in one string, since a string for each would take several times the memory. */
export class Dictionary {
  readonly text: string;
  /** Where each term starts in `text`. A line feed ends it. */
  readonly starts: Int32Array;
  readonly size: number;

  constructor(text: string, size: number) {
    this.text = text;
    this.size = size;
    this.starts = new Int32Array(size + 1);
    for (let term = 0; term < size; term++) this.starts[term + 1] = text.indexOf('\n', this.starts[term]) + 1;
  }

  at(index: number): string {
    return this.text.slice(this.starts[index], this.starts[index + 1]! - 1);
  }

  lengthAt(index: number): number {
    return this.starts[index + 1]! - this.starts[index]! - 1;
  }

  /** The index of the first term that does not sort before `term`. */
  lowerBound(term: string, from = 0, to = this.size): number {
    let [low, high] = [from, to];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#precedes(middle, term)) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The indexes of the terms that start with `prefix`. */
  range(prefix: string): [from: number, to: number] {
    const from = this.lowerBound(prefix);
    const isEmpty = from === this.size || !this.text.startsWith(prefix, this.starts[from]);
    return [from, isEmpty ? from : this.lowerBound(prefix + AFTER_ALL, from)];
  }

  #precedes(index: number, term: string): boolean {
    const start = this.starts[index]!;
    const length = this.lengthAt(index);
    for (let at = 0; at < length && at < term.length; at++) {
      const difference = this.text.charCodeAt(start + at) - term.charCodeAt(at);
      if (difference) return difference < 0;
    }
    return length < term.length;
  }
}
