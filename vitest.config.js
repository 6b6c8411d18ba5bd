import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['src/**/*.test.ts', 'test/**/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 180_000,
    maxWorkers: 2,
    // Tests must not touch the key that the user's own PostgreSQL collections are encrypted with.
    env: { XDG_STATE_HOME: join(tmpdir(), `seine-test-state-${process.getuid?.()}`), SEINE_KEY: '' },
    expect: { requireAssertions: true, poll: { timeout: 30_000 } },
  },
});
