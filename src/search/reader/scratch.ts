const MAX_KEPT = 24;
let free: ArrayBuffer[] = [];

/**
 * Lends a search arrays with a number for each document. Fresh memory costs more to touch than most searches do, so the
 * thread uses the same arrays again.
 */
export class Scratch {
  readonly #length: number;
  readonly #taken: ArrayBuffer[] = [];

  constructor(length: number) {
    this.#length = length;
  }

  zeros(): Float32Array {
    return new Float32Array(this.#take(), 0, this.#length).fill(0);
  }

  /** The array may hold anything. It has one spare place, so that a loop can write before it decides to keep. */
  integers(): Int32Array {
    return new Int32Array(this.#take(), 0, this.#length + 1);
  }

  /** None of the arrays may be used afterwards. */
  release(): void {
    free = [...free, ...this.#taken.splice(0)].slice(-MAX_KEPT);
  }

  #take(): ArrayBuffer {
    const bytes = 4 * (this.#length + 1);
    const used = free.pop();
    // A collection that is being crawled grows, so a new array gets room to spare.
    const buffer = used && used.byteLength >= bytes ? used : new ArrayBuffer(4 * Math.ceil(bytes / 3));
    this.#taken.push(buffer);
    return buffer;
  }
}
