// Reads the targets of links, which `kernel/links.ts` writes.

import { withKernel } from './kernel.js';

export const pageHash = (url: string): number => withKernel((kernel) => kernel.calls.pageHash(...kernel.input(url)));

export const pageAt = (bytes: Uint8Array, at: number): number =>
  ((bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24)) >>> 0) +
  bytes[at + 4]! * 2 ** 32;

export const anchorAt = (bytes: Uint8Array, at: number): number => bytes[at + 5]! | (bytes[at + 6]! << 8);
