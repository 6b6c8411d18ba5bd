import { getPriority, setPriority } from 'node:os';

/**
 * Lets searches and the API go first when the cores are busy. It costs a crawl nothing otherwise. Only Linux keeps a
 * priority for each thread, and elsewhere the call would lower the whole process.
 */
export function yieldToSearches(): void {
  if (process.platform === 'linux') setPriority(Math.min(19, getPriority() + 5));
}
