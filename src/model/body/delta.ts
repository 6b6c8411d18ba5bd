// Runs the WebAssembly that is built from `kernel/`, which makes a document's text from its Markdown.

import { instantiate } from '../wasm.js';

/** `kernel/index.ts` exports these functions, which take addresses. */
interface Calls {
  memory: { buffer: ArrayBuffer; grow(pages: number): void };
  removeInlineMarks(from: number, to: number, out: number): number;
  writeSteps(text: number, textEnd: number, plain: number, plainEnd: number, out: number): number;
  followSteps(steps: number, stepsEnd: number, plain: number, out: number): void;
}

const PAGE = 2 ** 16;
/** The kernel takes the address 0 for "not found", and its loops pass the ends of their data. */
const GAP = 32;
/** WebAssembly's memory never shrinks, so an instance that has needed more than this is not kept. */
const MAX_KEPT_BYTES = 16 * 2 ** 20;

let kept: Calls | undefined;

/** Returns a kernel whose memory has areas of these sizes, and their addresses. */
function layOut<Sizes extends number[]>(...sizes: Sizes) {
  let end = GAP;
  const areas = sizes.map((size) => {
    end += size + GAP;
    return end - size - GAP;
  }) as { [Area in keyof Sizes]: number };
  const calls = kept ?? instantiate<Calls>('model/body/kernel.wasm');
  kept = end <= MAX_KEPT_BYTES ? calls : undefined;
  const lacking = end - calls.memory.buffer.byteLength;
  if (lacking > 0) calls.memory.grow(Math.ceil(lacking / PAGE));
  return { calls, bytes: new Uint8Array(calls.memory.buffer), areas };
}

/** Returns what makes this text from this Markdown. It is valid until the next call of either function. */
export function deltaOf(text: Uint8Array, markdown: Uint8Array): Uint8Array {
  const { calls, bytes, areas } = layOut(
    markdown.length,
    markdown.length,
    text.length,
    4 * text.length + (markdown.length >> 6),
  );
  const [source, plain, target, steps] = areas;
  bytes.set(markdown, source);
  bytes.set(text, target);
  const plainEnd = calls.removeInlineMarks(source, source + markdown.length, plain);
  return bytes.subarray(steps, calls.writeSteps(target, target + text.length, plain, plainEnd, steps));
}

export function applyDelta(delta: Uint8Array, markdown: Uint8Array, length: number): Uint8Array {
  const { calls, bytes, areas } = layOut(markdown.length, markdown.length, length, delta.length);
  const [source, plain, target, steps] = areas;
  bytes.set(markdown, source);
  bytes.set(delta, steps);
  calls.removeInlineMarks(source, source + markdown.length, plain);
  calls.followSteps(steps, steps + delta.length, plain, target);
  return bytes.slice(target, target + length);
}
