import { Worker } from 'node:worker_threads';
import { builtFile, headStart } from '../../model/index.js';

export const writerThreads = headStart(
  () =>
    new Worker(builtFile('app/store/writer-thread.js'), {
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 24 },
    }),
  (spare) => {
    // It must end by itself: cutting a thread short while it loads the native driver aborts the process.
    spare.ref();
    spare.postMessage(null);
  },
);
