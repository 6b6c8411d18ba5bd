/** Every row has room for this many features. */
export const WIDTH = 144;

/** A table of features, with a row for each block. It is filled row by row, and may then be extended in the same way. */
export class Rows {
  readonly values: Float32Array;
  readonly count: number;
  /** Counts the features that every row has so far. */
  filled = 0;
  private row = 0;
  private at = 0;

  constructor(count: number) {
    this.count = count;
    this.values = new Float32Array(count * WIDTH);
  }

  /** Features come in fours, because a rest parameter would allocate a list on every call. */
  add(a: number, b: number, c: number, d: number): void {
    const { values, at } = this;
    values[at] = a;
    values[at + 1] = b;
    values[at + 2] = c;
    values[at + 3] = d;
    this.at += 4;
  }

  addAll(source: Float32Array, from: number, count: number): void {
    for (let i = 0; i < count; i++) this.values[this.at++] = source[from + i] ?? 0;
  }

  next(): void {
    if (++this.row === this.count) {
      this.filled = this.at - (this.row - 1) * WIDTH;
      if (this.filled > WIDTH) throw new RangeError(`${this.filled} features do not fit in a row of ${WIDTH}`);
      this.row = 0;
    }
    this.at = this.row * WIDTH + this.filled;
  }
}
