// The model has two linear parts, over hashed class names and words, whose scores are among the features of gradient-boosted trees.

import { readFileSync } from 'node:fs';
import { builtFile } from '../../../model/index.js';
import { featuresOf, type PageFacts } from './features.js';
import type { Outline } from './outline.js';
import { type Rows, WIDTH } from './rows.js';
import { BUCKETS } from './tokens.js';

/** Every tree is complete. It is stored as a heap from index 1: a feature and a threshold for each split, then the leaves. */
export const DEPTH = 6;
export const LEAVES = 1 << DEPTH;
export const TREE_SIZE = LEAVES * 3;
/** A box inherits this much of its parent's score. */
export const INHERITED = 0.85;

export interface Model {
  names: Float32Array;
  words: Float32Array;
  trees: Float32Array;
}

let stored: Model | undefined;

/** The file is the three parts in order, as 32-bit floats. */
export function storedModel(): Model {
  if (stored) return stored;
  const numbers = new Float32Array(new Uint8Array(readFileSync(builtFile('extract/html/classifier/model.bin'))).buffer);
  stored = {
    names: numbers.subarray(0, BUCKETS),
    words: numbers.subarray(BUCKETS, 2 * BUCKETS),
    trees: numbers.subarray(2 * BUCKETS),
  };
  return stored;
}

function scoreOf(tokens: number[], weights: Float32Array): number {
  let sum = 0;
  for (const token of tokens) sum += weights[token] ?? 0;
  return sum / Math.sqrt(tokens.length || 1);
}

export function nameScores({ boxes }: Outline, weights: Float32Array): Float32Array {
  const scores = new Float32Array(boxes.length);
  for (const box of boxes)
    scores[box.index] = scoreOf(box.names, weights) + INHERITED * (scores[box.parent.index] ?? 0);
  return scores;
}

export function wordScores({ blocks }: Outline, weights: Float32Array): Float32Array {
  return new Float32Array(blocks.map((block) => scoreOf(block.wording.words, weights)));
}

export function predict({ values, count }: Rows, trees: Float32Array): Float32Array {
  const sums = new Float32Array(count);
  const nodes = new Int32Array(count);
  for (let tree = 0; tree < trees.length; tree += TREE_SIZE) {
    nodes.fill(1);
    // All rows go down one level at a time, so that the processor need not wait for one step before it starts the next.
    for (let level = 0; level < DEPTH; level++) {
      for (let row = 0; row < count; row++) {
        const node = nodes[row] as number;
        const value = values[row * WIDTH + ((trees[tree + node * 2] as number) | 0)] as number;
        nodes[row] = node * 2 + +(value > (trees[tree + node * 2 + 1] as number));
      }
    }
    for (let row = 0; row < count; row++) {
      sums[row] = (sums[row] as number) + (trees[tree + LEAVES + (nodes[row] as number)] as number);
    }
  }
  return sums.map((sum) => 1 / (1 + Math.exp(-sum)));
}

/** Returns each block's chance of being main content. */
export function chancesOf(outline: Outline, page: PageFacts, model: Model): Float32Array {
  const scores = { names: nameScores(outline, model.names), words: wordScores(outline, model.words) };
  return predict(featuresOf(outline, page, scores), model.trees);
}
