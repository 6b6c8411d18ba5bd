import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { buildSync } from 'esbuild';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { hasService } from './support/services.js';
import { query, startPostgres } from './support/services-postgres.js';
import { serverFolder } from './support/services-process.js';

describe.skipIf(!hasService('postgres'))('the PostgreSQL test server', () => {
  it('keeps its address and its data across a stop', async () => {
    const postgres = await startPostgres();
    onTestFinished(postgres.close);
    const url = await postgres.createDatabase();
    await query(url, 'CREATE TABLE kept AS SELECT 7 AS n');
    await postgres.stop();
    await expect(query(url, 'SELECT 1')).rejects.toThrow('ECONNREFUSED');
    await postgres.start();
    await postgres.restart();
    expect(await query(url, 'SELECT n FROM kept')).toEqual([{ n: 7 }]);
  });
});

it.skipIf(!hasService('meilisearch'))('a test server ends when its test process is killed', async () => {
  const folder = serverFolder('orphan');
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  const contents = `import { startMeilisearch } from './support/services-meilisearch.js';
    startMeilisearch().then(({ url }) => process.stdout.write(url));`;
  const stdin = { contents, resolveDir: import.meta.dirname };
  const [script] = buildSync({ stdin, bundle: true, platform: 'node', write: false }).outputFiles;
  const owner = spawn(process.execPath, ['-e', script.text], { env: { ...process.env, TMPDIR: folder } });
  onTestFinished(() => void owner.kill());
  const [url] = await once(owner.stdout, 'data');
  const health = () =>
    fetch(`${url}/health`).then(
      ({ status }) => status,
      ({ cause }) => cause.code,
    );
  expect(await health()).toBe(200);
  owner.kill('SIGKILL');
  await expect.poll(health).toBe('ECONNREFUSED');
});

it('a missing service is skipped aloud, and fails in CI', () => {
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => {
    stderr.mockRestore();
    vi.unstubAllEnvs();
  });
  vi.stubEnv('SEINE_TEST_SERVICES', import.meta.dirname)
    .stubEnv('SEINE_TEST_SKIP_SERVICES', '')
    .stubEnv('PATH', '')
    .stubEnv('CI', '');
  expect(hasService('node22')).toBe(false);
  expect(stderr).toHaveBeenCalledWith(expect.stringContaining('node22 is not installed'));
  vi.stubEnv('CI', 'true');
  expect(() => hasService('node22')).toThrow('node22 is not installed');
  vi.stubEnv('SEINE_TEST_SKIP_SERVICES', '1');
  expect(() => hasService('node22')).toThrow('SEINE_TEST_SKIP_SERVICES is set, and with CI=true');
});
