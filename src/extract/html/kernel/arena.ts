import { grow } from './host';

/** A vector may be read or written this far past the end of anything. */
const SLACK = 32;

let free: usize = 0;

/** Frees all that was allocated for the last page. */
export function emptyArena(): void {
  free = (__heap_base + 15) & ~15;
}

/** The memory is not cleared, and lasts until the next page. */
export function allocate(bytes: usize): usize {
  const start = free;
  const end = (u64(start) + u64(bytes) + SLACK + 15) & ~15;
  if (end > u64(memory.size()) << 16) grow(f64(end));
  free = usize(end);
  return start;
}

/** Copies `bytes` bytes into a new allocation of `capacity` bytes. */
export function reallocate(start: usize, bytes: usize, capacity: usize): usize {
  const larger = allocate(capacity);
  memory.copy(larger, start, bytes);
  return larger;
}
