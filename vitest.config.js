import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';
import { withBundledEntryPoints } from './test/support/bundles.js';

export default defineConfig({
  plugins: [{ name: 'bundled-entry-points', transform: withBundledEntryPoints }],
  test: {
    globalSetup: 'test/support/bundles.js',
    setupFiles: 'test/support/forget-hosts.ts',
    include: ['src/**/*.test.ts', 'test/**/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 180_000,
    // Many tests wait for a retry or a timer, so one worker more than there are cores keeps the cores busy.
    // In CI the services take up that slack.
    maxWorkers: process.env.CI === 'true' ? 2 : Math.min(availableParallelism() + 1, 8),
    // A worker loads the source once for all its files, so a test must undo whatever it changes in the process.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    // Tests must not touch the key that the user's own PostgreSQL collections are encrypted with.
    env: { XDG_STATE_HOME: join(tmpdir(), `seine-test-state-${process.getuid?.()}`), SEINE_KEY: '' },
    expect: { requireAssertions: true, poll: { timeout: 30_000 } },
  },
});
