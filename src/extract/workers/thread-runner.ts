import { Worker } from 'node:worker_threads';
import { builtFile, childEnvironment } from '../../model/index.js';
import type { ExtractSettings } from '../extraction.js';
import type { Report, Runner, Task } from './task.js';

const YOUNG_HEAP_MB = 24;
/** This much is added for the converters' own code and tables. */
const BASE_HEAP_MB = 32;

/** Copies the tasks, with all their bytes in one buffer that can be transferred to the thread. */
function copyForTransfer(tasks: Task[]): [Task[], ArrayBuffer] {
  const { buffer } = Buffer.allocUnsafeSlow(tasks.reduce((sum, { bytes }) => sum + bytes.length, 0));
  let at = 0;
  const copies = tasks.map((task) => {
    const bytes = new Uint8Array(buffer, at, task.bytes.length);
    bytes.set(task.bytes);
    at += bytes.length;
    return { ...task, bytes };
  });
  return [copies, buffer];
}

export function startThread(settings: ExtractSettings, report: (report: Report) => void): Runner {
  const worker = new Worker(builtFile('extract/workers/worker.js'), {
    workerData: settings,
    // Some of the host program's flags, such as --input-type, would keep the thread from starting.
    execArgv: [],
    env: childEnvironment(process.env),
    // These cap the thread's JavaScript heap, but not its memory outside the heap.
    resourceLimits: {
      maxOldGenerationSizeMb: settings.convertMemoryMb + BASE_HEAP_MB,
      maxYoungGenerationSizeMb: YOUNG_HEAP_MB,
    },
  });
  let ending: Report = { kind: 'crashed', message: 'the thread ended' };
  worker.on('message', report);
  worker.on('error', (error: NodeJS.ErrnoException) => {
    const outOfMemory = error.code === 'ERR_WORKER_OUT_OF_MEMORY';
    ending = outOfMemory ? { kind: 'out-of-memory' } : { kind: 'crashed', message: error.message };
  });
  // All earlier results have arrived only by 'exit', so only then is the first task in the queue the one that failed.
  worker.on('exit', () => report(ending));

  const unsent: Task[] = [];
  function flush(): void {
    // The originals stay here, so that they can be sent again if an earlier task kills the thread.
    const [copies, buffer] = copyForTransfer(unsent.splice(0));
    worker.postMessage(copies, [buffer]);
  }

  return {
    send(task) {
      if (unsent.push(task) === 1) setImmediate(flush);
    },
    keepAlive: (alive) => (alive ? worker.ref() : worker.unref()),
    stop() {
      worker.unref();
      void worker.terminate();
    },
  };
}
