import { hash, randomBytes } from 'node:crypto';
import { lstat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { errorCode } from '../model/index.js';

const MACHINE = hash('sha256', hostname()).slice(0, 8);
const STALE = 3_600_000;

/** Returns a unique tag for the name of a file in progress, which identifies the machine and process that write it. */
export const ownerTag = (): string => `${MACHINE}-${process.pid}-${randomBytes(4).toString('hex')}`;

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

/**
 * Tells whether the process that was writing a file has ended. Another machine's processes cannot be seen and process
 * ids are reused, so a file also counts as abandoned if its owner has not touched it for an hour.
 */
export async function isAbandoned(path: string): Promise<boolean> {
  const [, machine, pid] = /-([\da-f]{8})-(\d+)-[\da-f]{8}\.[a-z.]+$/.exec(path) ?? [];
  const stats = machine ? await lstat(path).catch(() => undefined) : undefined;
  if (!stats?.isFile()) return false;
  if (Date.now() - stats.mtimeMs > STALE) return true;
  if (machine !== MACHINE) return false;
  // A restarted container often has the same process id as before.
  return Number(pid) === process.pid ? stats.mtimeMs < performance.timeOrigin : !isRunning(Number(pid));
}
