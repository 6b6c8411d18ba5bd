import { writerThreads } from '../app/index.js';
import { usualThreads } from '../extract/index.js';

/** Starts the threads that a crawl is about to need. Call it before the rest of the service is imported. */
export function warmUp({ database }: { database?: string }): void {
  if (!database) writerThreads.early();
  usualThreads.early();
}
