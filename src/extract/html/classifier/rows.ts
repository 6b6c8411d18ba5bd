/** Counts the features of a block. */
export const WIDTH = 110;

/** A table of features, with a row for each block. It is filled row by row. */
export class Rows {
  readonly values: Float32Array;
  readonly count: number;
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

  endRow(): void {
    if (this.at % WIDTH) throw new RangeError(`a row has ${this.at} features, not ${WIDTH}`);
  }
}
