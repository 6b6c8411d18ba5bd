import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Writable } from 'node:stream';

const HAS_PROCESS_GROUPS = process.platform !== 'win32';
const WATCHDOG_SCRIPT = 'read -r line || { kill -TERM "-$0" && sleep 1 && kill -KILL "-$0"; }';

/**
 * Ends a process group once the returned pipe closes without a line. The system closes it when this process ends,
 * so that also works after a kill.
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
 * Runs the operator's command. The event goes to its input and never into its text. Its output goes to our log.
 * If the crawler ends first, so does the command, with whatever it has started.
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
