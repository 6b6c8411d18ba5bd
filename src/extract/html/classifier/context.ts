import { slotOf, widened } from './features.js';
import type { Box, Outline } from './outline.js';
import type { Rows } from './rows.js';

/** Returns, for each block, a running mean of the chances of those before it in `order`, weighted by their length. */
function runningMeans({ blocks }: Outline, chances: Float32Array, order: number[]): Float32Array {
  const means = new Float32Array(blocks.length);
  let mean = 0;
  for (const i of order) {
    means[i] = mean;
    const letters = blocks[i]?.letters ?? 0;
    mean += (((chances[i] ?? 0) - mean) * letters) / (letters + 200);
  }
  return means;
}

/** Adds what the first pass thought of each block's surroundings, so that the second keeps or drops whole regions. */
export function addContext(rows: Rows, outline: Outline, chances: Float32Array): void {
  const { blocks, boxes } = outline;
  const [body] = boxes;
  const expected = new Float32Array(boxes.length);
  const slots = new Map<number, { letters: number; expected: number }>();
  const slotOfBlock = blocks.map((block, i) => {
    const own = block.letters * (chances[i] ?? 0);
    expected[block.box.index] = (expected[block.box.index] ?? 0) + own;
    const slot = slots.get(slotOf(block)) ?? { letters: 0, expected: 0 };
    if (!slot.letters) slots.set(slotOf(block), slot);
    slot.letters += block.letters;
    slot.expected += own;
    return slot;
  });
  const sum = (box: Box) => expected[box.index] ?? 0;
  for (const box of boxes.slice(1).reverse()) expected[box.parent.index] = sum(box.parent) + sum(box);
  const total = sum(body) + 1;
  // The core is the box that would give the best F1 if it were kept whole.
  const fit = (box: Box) => (2 * sum(box)) / (box.letters + total);
  const core = boxes.reduce((best, box) => (fit(box) > fit(best) ? box : best));
  const inCore = new Uint8Array(boxes.length);
  for (const box of boxes) inCore[box.index] = box === core ? 1 : (inCore[box.parent.index] ?? 0);
  const order = blocks.map((_, i) => i);
  const earlier = runningMeans(outline, chances, order);
  const later = runningMeans(outline, chances, order.reverse());
  const mean = (box: Box) => sum(box) / box.letters;

  let before = 0;
  for (const [i, { box, letters }] of blocks.entries()) {
    const chance = chances[i] ?? 0;
    const middle = widened(box.outer.outer, 400);
    const far = widened(middle.outer, body.letters / 8);
    const slot = slotOfBlock[i] ?? { letters, expected: 0 };
    rows.add(chance, chances[i - 1] ?? 0, chances[i + 1] ?? 0, slot.expected / slot.letters);
    rows.add(earlier[i] ?? 0, later[i] ?? 0, before / total, total);
    rows.add(mean(box.outer), mean(box.outer.outer), mean(middle), mean(far));
    rows.add(sum(box.outer) / total, sum(middle) / total, sum(far) / total, slot.expected / total);
    rows.add(inCore[box.index] ?? 0, fit(core), mean(core), chance / (mean(core) + 0.01));
    rows.next();
    before += letters * chance;
  }
}
