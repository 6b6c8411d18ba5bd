import { newVector } from './vector';

const input = newVector();
export const newTerms = newVector();

/** Returns where the host may write a document. It replaces the one before. */
export function reserveInput(bytes: i32): usize {
  return input.reserve(bytes);
}

/** Returns where the host may write the tokens of a chunk for `defineChunk`. */
export function reserveTerms(bytes: i32): usize {
  return newTerms.reserve(bytes);
}

/** Asks the host to tokenize these bytes, and to return what `defineChunk` gives for the tokens. */
export declare function tokenize(from: usize, to: usize): i32;
