import { spawnSync } from 'node:child_process';
import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import { SEINE } from './support/command.js';
import { openCollection } from './support/enqueue.js';
import { outputOf } from './support/program.js';

/** As in a container with the host's network: the same host name, and process ids of its own. */
const OWN_PIDS = ['--user', '--map-root-user', '--pid', '--fork'];

test.skipIf(spawnSync('unshare', [...OWN_PIDS, 'true']).status !== 0)(
  'a process that cannot see a worker of the same host name does not take it for dead',
  async () => {
    const { data } = await openCollection();
    const status = await outputOf('unshare', [
      ...OWN_PIDS,
      process.execPath,
      SEINE,
      'status',
      '--json',
      '--data',
      data,
    ]);
    expect(JSON.parse(status)).toMatchObject({ 'service-status': 'running', 'crawler-status': [{ host: hostname() }] });
  },
);
