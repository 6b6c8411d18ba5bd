import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Writable } from 'node:stream';

const HAS_PROCESS_GROUPS = process.platform !== 'win32';
const WATCHDOG_SCRIPT = 'read -r line || { kill -TERM "-$0" && sleep 1 && kill -KILL "-$0"; }';

/**
 * Starts a watchdog that kills a process group if the returned pipe closes before a line is written to it. The system
 * closes the pipe when this process ends, so the group is killed even after a SIGKILL.
 */
function watchProcessGroup(group: number): Writable | undefined {
  const watcher = spawn('/bin/sh', ['-c', WATCHDOG_SCRIPT, String(group)], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  watcher.on('error', () => {}).unref();
  return watcher.stdin?.on('error', () => {});
}

/**
 * Runs the operator's command, whose output goes to the log. The event goes to standard input, so that the shell never
 * interprets it. If the crawler ends first, the command and its children end too.
 */
export async function runCommand(command: string, event: object, signal: AbortSignal): Promise<string | null> {
  signal.throwIfAborted();
  const child = spawn(command, { shell: true, detached: HAS_PROCESS_GROUPS, stdio: ['pipe', 2, 2], signal });
  const watchdog = HAS_PROCESS_GROUPS && child.pid ? watchProcessGroup(child.pid) : undefined;
  child.stdin?.on('error', () => {}).end(`${JSON.stringify(event)}\n`);
  try {
    const [code, killedBy] = await once(child, 'close');
    watchdog?.write('\n');
    return code === 0 ? null : `the command ended with ${code ?? killedBy}`;
  } finally {
    watchdog?.end();
  }
}
