/*
 * A code keeps one bit for each dimension of a vector: on which side of the centre it lies. With two numbers that undo
 * the loss on average, it gives an estimate of the vector's similarity to a query, as in RaBitQ (Gao and Long, 2024).
 *
 * Layout, little-endian: the key (float64), the scale and the bias (float32), and then the bits in 32-bit words.
 */

const [SCALE, BIAS, BITS] = [8, 12, 16];
/** Further dimensions would slow the scan, and these are enough to choose what is compared exactly. */
const MAX_CODED_DIMENSIONS = 1024;

type Centre = readonly number[] | null;

const codedDimensions = (dimensions: number): number => Math.min(dimensions, MAX_CODED_DIMENSIONS);
export const codeSize = (dimensions: number): number => BITS + 4 * Math.ceil(codedDimensions(dimensions) / 32);

export const viewOf = (codes: Uint8Array): DataView => new DataView(codes.buffer, codes.byteOffset, codes.byteLength);
export const keyAt = (codes: DataView, at: number): number => codes.getFloat64(at, true);

export function keysIn(codes: Uint8Array, dimensions: number): number[] {
  const [view, size] = [viewOf(codes), codeSize(dimensions)];
  return Array.from({ length: Math.floor(codes.length / size) }, (_, index) => keyAt(view, index * size));
}

/** The codes of vectors, one after another. A blob is never empty, so no vectors give one byte. */
export function encode(vectors: [key: number, vector: Float32Array][], centre: Centre): Uint8Array {
  const dimensions = vectors[0]?.[1].length;
  if (!dimensions) return new Uint8Array(1);
  const [size, coded] = [codeSize(dimensions), codedDimensions(dimensions)];
  const codes = new Uint8Array(size * vectors.length);
  const view = viewOf(codes);
  vectors.forEach(([key, vector], index) => {
    const start = index * size;
    let [squares, magnitudes, bias] = [0, 0, 0];
    for (let at = 0; at < dimensions; at++) {
      const offset = vector[at]! - (centre?.[at] ?? 0);
      squares += offset * offset;
      bias += offset * (centre?.[at] ?? 0);
      if (at >= coded) continue;
      magnitudes += Math.abs(offset);
      if (offset > 0) codes[start + BITS + (at >> 3)]! |= 1 << (at & 7);
    }
    view.setFloat64(start, key, true);
    view.setFloat32(start + SCALE, magnitudes && squares / magnitudes, true);
    view.setFloat32(start + BIAS, bias, true);
  });
  return codes;
}

/** For each byte of a code's bits, what each of its 256 values adds to the similarity to this query. */
export function lookupTable(query: Float32Array, centre: Centre): Float32Array {
  const table = new Float32Array((codeSize(query.length) - BITS) * 256);
  for (let at = 0; at < codedDimensions(query.length); at++) {
    const offset = query[at]! - (centre?.[at] ?? 0);
    for (let value = 0; value < 256; value++)
      table[(at >> 3) * 256 + value]! += value & (1 << (at & 7)) ? offset : -offset;
  }
  return table;
}

/** Estimates the similarity of the code at an offset, less the query's similarity to the centre. */
export function estimate(table: Float32Array, codes: DataView, at: number): number {
  let sum = 0;
  for (let row = 0, place = at + BITS; row < table.length; row += 1024, place += 4) {
    const word = codes.getInt32(place, true);
    sum +=
      table[row + (word & 255)]! +
      table[row + 256 + ((word >> 8) & 255)]! +
      (table[row + 512 + ((word >> 16) & 255)]! + table[row + 768 + (word >>> 24)]!);
  }
  return sum * codes.getFloat32(at + SCALE, true) + codes.getFloat32(at + BIAS, true);
}
