import { fork } from 'node:child_process';
import { builtFile, childEnvironment } from '../../model/index.js';
import type { ExtractSettings } from '../extraction.js';
import type { Report, Runner } from './task.js';

/** Sources that can take memory outside the heap go to a process, because only a process can be measured as a whole. */
export function startProcess(settings: ExtractSettings, report: (report: Report) => void): Runner {
  const child = fork(builtFile('extract/workers/supervisor.js'), {
    execArgv: [],
    env: childEnvironment(process.env),
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    // The child leaves the terminal's process group, or Ctrl-C would fail its file. It ends when its channel closes.
    detached: true,
    windowsHide: true,
  });
  // A send fails only when the child has gone, which 'close' reports.
  const send = (message: object): void => void (child.connected && child.send(message, () => {}));
  child.on('message', report);
  child.on('error', (error) => report({ kind: 'crashed', message: error.message }));
  child.on('close', (code, signal) => {
    // The supervisor and the system send SIGKILL when memory runs out, and V8 aborts.
    if (signal === 'SIGKILL' || signal === 'SIGABRT') report({ kind: 'out-of-memory' });
    else report({ kind: 'crashed', message: `the process ended with ${signal ?? `code ${code}`}` });
  });
  send(settings);

  function keepAlive(alive: boolean): void {
    child[alive ? 'ref' : 'unref']();
    child.channel?.[alive ? 'ref' : 'unref']();
  }
  return {
    send,
    keepAlive,
    stop() {
      keepAlive(false);
      child.kill('SIGKILL');
    },
  };
}
