import { Worker } from 'node:worker_threads';
import { builtFile, CONVERT_MEMORY_MB, childEnvironment, headStart } from '../../model/index.js';

const YOUNG_HEAP_MB = 24;
/** This much is added for the converters' own code and tables. */
const BASE_HEAP_MB = 32;

const start = (memoryMb: number): Worker =>
  new Worker(builtFile('extract/workers/worker.js'), {
    // Some of the host program's flags, such as --input-type, would keep the thread from starting.
    execArgv: [],
    env: childEnvironment(process.env),
    resourceLimits: { maxOldGenerationSizeMb: memoryMb + BASE_HEAP_MB, maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
  });

export const usualThreads = headStart(() => start(CONVERT_MEMORY_MB));

/** The thread's JavaScript heap is capped, but its memory outside the heap is not. */
export const threadWithin = (memoryMb: number): Worker =>
  memoryMb === CONVERT_MEMORY_MB ? usualThreads.take() : start(memoryMb);
