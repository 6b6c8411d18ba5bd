// A clock that can be moved, for this thread and for every thread that it starts, such as SQLite's writer.

const { syncBuiltinESMExports } = require('node:module');
const threads = require('node:worker_threads');

const [realNow, RealWorker] = [Date.now, threads.Worker];
if (threads.isMainThread) threads.setEnvironmentData('clockOffset', new SharedArrayBuffer(8));
const offset = new Float64Array(threads.getEnvironmentData('clockOffset'));

class WorkerWithClock extends RealWorker {
  constructor(file, options = {}) {
    super(file, { ...options, execArgv: [...(options.execArgv ?? []), '--require', __filename] });
  }
}

function use(now, Worker) {
  Date.now = now;
  threads.Worker = Worker;
  syncBuiltinESMExports();
}

const movedNow = () => realNow() + offset[0];
if (!threads.isMainThread) use(movedNow, WorkerWithClock);

exports.setOffset = (ms) => {
  offset[0] = ms;
  use(movedNow, WorkerWithClock);
};

exports.restore = () => {
  offset[0] = 0;
  use(realNow, RealWorker);
};
