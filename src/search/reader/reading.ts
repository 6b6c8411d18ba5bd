import type { Lists } from './lists.js';
import type { Scratch } from './scratch.js';
import type { Snapshot } from './snapshot.js';

/** What one search reads the index with. */
export interface Reading {
  snapshot: Snapshot;
  lists: Lists;
  scratch: Scratch;
}
