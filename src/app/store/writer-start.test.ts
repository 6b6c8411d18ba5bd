import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';

test('a writer thread that nobody took ends by itself before the process does', () => {
  const script = `
    import { writerThreads } from '${new URL('../../../dist/app/store/writer-start.js', import.meta.url)}';
    process.on('worker', (thread) => thread.on('exit', (code) => console.log('ended with', String(code))));
    writerThreads.early();
  `;
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script], { timeout: 60_000 });
  expect(String(output)).toBe('ended with 0\n');
});
