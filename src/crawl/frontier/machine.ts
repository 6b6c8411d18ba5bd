import { hash } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';

/** On Linux, the kernel's boot and the namespace within which a process id means something. */
function pidScope(): string {
  try {
    const scope = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8') + readlinkSync('/proc/self/ns/pid');
    return ` ${hash('sha256', scope).slice(0, 12)}`;
  } catch {
    return '';
  }
}

/**
 * The same for processes that can see each other's ids. A host name alone is not: containers and cloned machines share
 * one, and would take each other's workers for dead.
 */
export const MACHINE = hostname() + pidScope();

export const hostNameOf = (machine: string): string => machine.replace(/ [\da-f]{12}$/, '');

/** A record with only a host name is taken at its word. */
export const isThisMachine = (machine: string | undefined): boolean => machine === MACHINE || machine === hostname();
