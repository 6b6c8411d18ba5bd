import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The folders in use. They are also removed if the program exits inside its loop. */
const temporary = new Set<string>();

export function removeTemporary(folder: string): void {
  temporary.delete(folder);
  if (!temporary.size) process.off('exit', removeAllTemporary);
  rmSync(folder, { recursive: true, force: true });
}

function removeAllTemporary(): void {
  for (const folder of temporary) removeTemporary(folder);
}

export function makeTemporary(): string {
  const folder = mkdtempSync(join(tmpdir(), 'seine-'));
  if (!temporary.size) process.on('exit', removeAllTemporary);
  temporary.add(folder);
  return folder;
}
