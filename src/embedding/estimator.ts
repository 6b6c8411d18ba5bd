/*
 * Estimates the similarity of many codes to a query. Each dimension of the query is rounded to one of 64 levels, and a plane
 * holds one bit of every dimension's level. The sum over a code's set bits is then a few counts of the bits that it shares.
 */

import { instantiate } from '../model/index.js';
import { type Centre, codedDimensions, codeSize } from './codes.js';

interface Kernel {
  memory: { buffer: ArrayBuffer; grow(pages: number): void };
  /** `kernel/index.ts` names the parameters. */
  estimate(...addressesAndNumbers: number[]): void;
}

const PLANES = 6;
const CODES_AT_A_TIME = 512;
/** The kernel's memory is one page of 64 KiB. The planes are at its start, and the estimates and the codes at these bytes. */
const [ESTIMATES, CODES] = [1024, 4096];

let kernel: Kernel | undefined;

function loadKernel(): Kernel {
  const kernel = instantiate<Kernel>('embedding/kernel.wasm');
  kernel.memory.grow(1);
  return kernel;
}

/** Returns a function that writes, for each of some codes, its similarity to the query less that of the centre. */
export function estimatorFor(query: Float32Array, centre: Centre): (words: Int32Array, out: Float32Array) => void {
  const values = query.slice(0, codedDimensions(query.length)).map((value, at) => value - (centre?.[at] ?? 0));
  const least = Math.min(...values);
  const step = (Math.max(...values) - least) / (2 ** PLANES - 1);
  const planes = new Uint8Array(ESTIMATES);
  let total = 0;
  values.forEach((value, at) => {
    const level = step && Math.round((value - least) / step);
    total += least + step * level;
    for (let plane = 0; plane <= PLANES; plane++)
      if (plane === PLANES || level & (1 << plane))
        planes[8 * ((at >> 6) * (PLANES + 1) + plane) + ((at & 63) >> 3)]! |= 1 << (at & 7);
  });

  const size = codeSize(query.length);
  return (words, out) => {
    kernel ??= loadKernel();
    const { buffer } = kernel.memory;
    new Uint8Array(buffer).set(planes);
    for (let first = 0; first < out.length; first += CODES_AT_A_TIME) {
      const count = Math.min(CODES_AT_A_TIME, out.length - first);
      new Int32Array(buffer, CODES).set(words.subarray(first * size, (first + count) * size));
      kernel.estimate(0, CODES, CODES + 4 * size * count, 4 * size, ESTIMATES, least, step, total);
      out.set(new Float32Array(buffer, ESTIMATES, count), first);
    }
  };
}
