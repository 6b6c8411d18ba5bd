// A clock that can be moved, for this thread and for every thread that it starts, such as SQLite's writer.

const threads = require('node:worker_threads');

if (threads.isMainThread) threads.setEnvironmentData('clockOffset', new SharedArrayBuffer(8));
const offset = new Float64Array(threads.getEnvironmentData('clockOffset'));
const realNow = Date.now;
Date.now = () => realNow() + offset[0];

threads.Worker = class extends threads.Worker {
  constructor(file, options = {}) {
    super(file, { ...options, execArgv: [...(options.execArgv ?? []), '--require', __filename] });
  }
};
require('node:module').syncBuiltinESMExports();

exports.setOffset = (ms) => {
  offset[0] = ms;
};
