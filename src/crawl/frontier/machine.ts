import { hash } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';

/** On Linux, a process id is unique only within one boot of the kernel and one namespace. This names those two. */
function pidScope(): string {
  try {
    const scope = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8') + readlinkSync('/proc/self/ns/pid');
    return ` ${hash('sha256', scope).slice(0, 12)}`;
  } catch {
    return '';
  }
}

/**
 * Processes that can see each other's ids have the same value. A host name is not enough, because containers and cloned
 * machines share one, and would take each other's workers for dead.
 */
export const MACHINE = hostname() + pidScope();

export const hostNameOf = (machine: string): string => machine.replace(/ [\da-f]{12}$/, '');

/** A record of format 2 may have only a host name, and then that has to be trusted. */
export const isThisMachine = (machine: string | undefined): boolean => machine === MACHINE || machine === hostname();
