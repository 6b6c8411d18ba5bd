// Logistic regression over hashed tokens, by AdaGrad with one page to a step.
import { INHERITED, nameScores, wordScores } from '../../dist/extract/html/classifier/model.js';
import { BUCKETS } from '../../dist/extract/html/classifier/tokens.js';

const EPOCHS = 3;
const RATE = 0.35;
/** This keeps the steps small for tokens that few pages have. */
const DAMPING = 0.01;

const errorOf = (page, i, score) => page.weights[i] * (1 / (1 + Math.exp(-score)) - page.labels[i]);

function fit(pages, addErrors) {
  const weights = new Float32Array(BUCKETS);
  const squares = new Float32Array(BUCKETS).fill(DAMPING);
  const gradient = new Float32Array(BUCKETS);
  const add = (tokens, error) => {
    for (const token of tokens) gradient[token] += error / Math.sqrt(tokens.length);
  };
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    for (const page of pages) {
      addErrors(page, weights, add);
      for (let i = 0; i < BUCKETS; i++) {
        if (!gradient[i]) continue;
        squares[i] += gradient[i] ** 2;
        weights[i] -= (RATE * gradient[i]) / Math.sqrt(squares[i]);
        gradient[i] = 0;
      }
    }
  }
  return weights;
}

export const fitWords = (pages) =>
  fit(pages, (page, weights, add) => {
    const scores = wordScores(page.outline, weights);
    page.outline.blocks.forEach((block, i) => {
      // Short labels say the most by their words, so they count for more here than their length.
      add(block.wording.words, errorOf(page, i, scores[i]) * Math.max(1, 60 / (block.letters + 5)));
    });
  });

export const fitNames = (pages) =>
  fit(pages, (page, weights, add) => {
    const { boxes, blocks } = page.outline;
    const scores = nameScores(page.outline, weights);
    const errors = new Float32Array(boxes.length);
    for (const [i, { box }] of blocks.entries()) errors[box.index] += errorOf(page, i, scores[box.index]);
    for (let i = boxes.length - 1; i > 0; i--) {
      add(boxes[i].names, errors[i]);
      errors[boxes[i].parent.index] += INHERITED * errors[i];
    }
  });
